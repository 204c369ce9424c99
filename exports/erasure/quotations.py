"""Removes erased text from the places that quote it: the rubric, and the searches that rounds were opened on."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import F, QuerySet

from exports.erasure.item_text import ERASED
from exports.erasure.rewordings import examples_in, rewords
from labeling.items.filters import matching_items
from labeling.models import Item, ItemText, Round, WorkedExample
from rubrics.models import RubricDraft, RubricVersion
from workspace.db import among
from workspace.models import Project

# A shorter example, such as "Thank you", can occur in an item without having come from it.
SHORTEST_PASTED = 20


def quoted_examples(project: Project, texts: Sequence[ItemText], versions: Sequence[RubricVersion]) -> set[str]:
    """Examples that were made from these items, reworded or not, or pasted from them.

    The first version is older than any item.
    """
    made = WorkedExample.objects.filter(item__in=among(text.pk for text in texts)).exclude(text=ERASED)
    contents = [version.content for version in versions]
    contents += RubricDraft.objects.filter(project=project).values_list("content", flat=True)
    first, *later = map(examples_in, contents)
    added = {example for examples in later for example in examples - first if len(example) >= SHORTEST_PASTED}
    said = _plain("\0".join(message["content"] for text in texts for message in text.messages)) if added else ""
    found = {example for example in added if _plain(example) in said}
    for worked in made:
        older = [version.content for version in versions if version.created_at < worked.created_at]
        others = WorkedExample.objects.filter(item__project=project).values_list("text", flat=True)
        newer = set().union(*later).difference(first, others, *map(examples_in, older))
        found |= {worked.text, *(example for example in newer if rewords(example, worked.text))}
    return found


def remove_examples(project: Project, versions: Sequence[RubricVersion], examples: set[str]) -> set[int | None]:
    """Returns the numbers of the versions that held any."""
    for draft in RubricDraft.objects.select_for_update().filter(project=project):
        if _remove(draft.content, examples):
            RubricDraft.objects.filter(pk=draft.pk).update(content=draft.content, edit=F("edit") + 1)
    changed = [version for version in versions if _remove(version.content, examples)]
    RubricVersion.objects.bulk_update(changed, ["content"])
    return {version.number for version in changed}


def forget_searches(project: Project, erased: QuerySet[Item]) -> None:
    """A search that found erased items, and now finds nothing, was for words that only they held."""
    for round in Round.objects.filter(project=project, filters__has_any_keys=["q", "metadata"]):
        if round.round_items.filter(item__in=erased.values("pk")).exists():
            for name, blank in (("q", ERASED), ("metadata", [f"{ERASED}={ERASED}"])):
                if name in round.filters and not matching_items(project, {name: round.filters[name]}).exists():
                    round.filters[name] = blank
            round.save(update_fields=["filters"])


def _options(content: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return (
        option for question in content["questions"] for option in question.get("options", ()) if option.get("examples")
    )


def _remove(content: dict[str, Any], examples: set[str]) -> bool:
    holders = [option for option in _options(content) if examples.intersection(option["examples"])]
    for option in holders:
        option["examples"] = [example for example in option["examples"] if example not in examples]
    return bool(holders)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
