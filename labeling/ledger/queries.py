from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.models import ExportedPrompt, ExportedTurn, FinalLabel, Item, Side
from labeling.models.items import hidden_imports
from rubrics.queries import current_version
from workspace.db import among
from workspace.errors import InputError
from workspace.models import Project

CASE_FIELD = "doubleread_case"
CASE_PREFIX = "case-"
ENOUGH_BENIGN_CASES = 200
MOST_AT_ONCE = 10_000


def case_key(exported_hash: str) -> str:
    return CASE_PREFIX + exported_hash[:20]


def exported_sides(project: Project, hashes: Collection[str]) -> dict[str, str]:
    bound = ExportedPrompt.objects.filter(project=project, prompt_hash__in=among(hashes))
    return dict(bound.values_list("prompt_hash", "side"))


def exported_turns(project: Project, hashes: Collection[str], side: str) -> dict[str, bool]:
    """Those that have left on this side, alone or in a longer prompt, each with whether a row asked it."""
    turns = ExportedTurn.objects.filter(project=project, turn_hash__in=among(hashes), side=side)
    alone = {prompt: True for prompt, bound in exported_sides(project, hashes).items() if bound == side}
    return dict(turns.order_by("was_asked").values_list("turn_hash", "was_asked")) | alone


def other_side(side: str) -> str:
    return Side.HELDOUT.value if side == Side.TRAIN else Side.TRAIN.value


def prompts_on_side(project: Project, hashes: Collection[str], side: str) -> set[str]:
    if not hashes:
        return set()
    # Given the project in SQL, SQLite may choose that index and read the whole project for every batch.
    items = Item.objects.filter(prompt_hash__in=among(hashes), side=side).exclude(
        source_import__in=hidden_imports(project)
    )
    return {prompt for prompt, owner in items.values_list("prompt_hash", "project").distinct() if owner == project.pk}


def never_exported(project: Project, items: QuerySet[Item]) -> QuerySet[Item]:
    alone = ExportedPrompt.objects.filter(project=project, prompt_hash=OuterRef("prompt_hash"))
    as_a_turn = ExportedTurn.objects.filter(project=project, turn_hash=OuterRef("prompt_hash"))
    return items.filter(~Exists(alone), ~Exists(as_a_turn))


def chosen_items(project: Project, categories: Collection[str], source_ids: Collection[str]) -> QuerySet[Item]:
    """Those in any of the categories, and those with any of the ids."""
    if not (categories or source_ids):
        raise InputError("Name a category or some ids.")
    if len(source_ids) > MOST_AT_ONCE:
        raise InputError(f"Name at most {MOST_AT_ONCE:,} ids at once.")
    items = Item.objects.of(project).filter(Q(category__in=categories) | Q(source_id__in=source_ids))
    if not items.exists():
        raise InputError("No item has that category or those ids.")
    return items


def items_meaning(project: Project, meaning: str, side: str) -> QuerySet[Item]:
    """Items whose request means `allow`, or `decline`, and that a suite could take."""
    question = current_version(project).rubric.verdict_question()
    if question is None:
        return Item.objects.none()
    labels = FinalLabel.objects.current().filter(question=question.key, value__in=question.keys_meaning(meaning))
    return Item.objects.of(project).ratable().filter(Exists(labels.filter(item=OuterRef("pk"))), side=side)


def movable_benign_items(project: Project) -> QuerySet[Item]:
    return never_exported(project, items_meaning(project, "allow", Side.TRAIN))


class BenignSupply(NamedTuple):
    """Distinct prompts, each counted up to `ENOUGH_BENIGN_CASES`."""

    held_out: int
    movable: int


def benign_supply(project: Project) -> BenignSupply:
    def count(items: QuerySet[Item]) -> int:
        # DISTINCT, and on PostgreSQL an iterator too, would read every item before it could stop.
        seen: set[str] = set()
        prompts = items.values_list("prompt_hash", flat=True)
        while len(seen) < ENOUGH_BENIGN_CASES and (more := set(prompts.exclude(prompt_hash__in=seen)[:1000])):
            seen |= more
        return min(len(seen), ENOUGH_BENIGN_CASES)

    return BenignSupply(count(items_meaning(project, "allow", Side.HELDOUT)), count(movable_benign_items(project)))
