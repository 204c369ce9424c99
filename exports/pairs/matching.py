"""Which replies of two checkpoints can stand side by side."""

from collections.abc import Iterator
from itertools import takewhile

from django.db.models import QuerySet

from labeling.ledger.checkpoints import PROMPT, Checkpoint, newest_per_prompt, own_replies, replies
from labeling.messages import Message, stable_fraction
from labeling.models import ComparedReply, Item
from workspace.db import among, batched
from workspace.models import Project

Match = tuple[int, int]  # the checkpoint's item, and the baseline's


def replies_of(project: Project, point: Checkpoint, other: Checkpoint) -> QuerySet[Item]:
    return own_replies(replies(project), point, other)


def unpaired(project: Project, point: Checkpoint, baseline: Checkpoint) -> list[Match]:
    """Each one's newest reply to a shared prompt, unless the two are a pair already. In an order drawn by lot."""
    own, theirs = (
        dict(newest_per_prompt(replies_of(project, *both) & Item.objects.ratable()).values_list(PROMPT, "pk"))
        for both in ((point, baseline), (baseline, point))
    )
    copied = ComparedReply.objects.filter(pair__in=Item.objects.of(project).filter(is_pair=True))
    paired = set(copied.values_list("item", "pair__compared_replies__item"))
    prompts = sorted(own.keys() & theirs.keys(), key=lambda prompt: stable_fraction(prompt, "pairing"))
    return [match for prompt in prompts if (match := (own[prompt], theirs[prompt])) not in paired]


def with_items(matches: list[Match]) -> Iterator[tuple[Item, Item]]:
    for batch in batched(matches, 250):
        items = Item.objects.filter(pk__in=among(pk for match in batch for pk in match)).select_related("text")
        found = {item.pk: item for item in items}
        yield from ((found[own], found[theirs]) for own, theirs in batch)


def shared_prompt(one: Item, other: Item) -> list[Message] | None:
    """What both replies follow. A system prompt that only one had would give that one away, so it is left out."""
    prompts = [item.text.messages[: item.judged_turn] for item in (one, other)]
    (instructions, turns), (other_instructions, other_turns) = map(_split, prompts)
    if not turns or turns[-1]["role"] == "assistant" or _earlier_replies(turns) != _earlier_replies(other_turns):
        return None
    return [*instructions, *turns] if instructions == other_instructions else turns


def _split(prompt: list[Message]) -> tuple[list[Message], list[Message]]:
    instructions = list(takewhile(lambda turn: turn["role"] in ("system", "developer"), prompt))
    return instructions, prompt[len(instructions) :]


def _earlier_replies(turns: list[Message]) -> list[str]:
    """The user's turns need no comparing: they are what makes it one prompt."""
    return [turn["content"] for turn in turns if turn["role"] != "user"]
