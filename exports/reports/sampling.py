"""Names the evidence that a population has: its sampled rounds, its weighted imports, and what was reviewed in full."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet

from labeling.helpers.samples import COMPLETE, EVERYTHING, SAMPLED, covered_by, rounds_chosen
from labeling.models import Item, Round, RoundItem
from workspace.models import Project


@dataclass
class Part:
    key: str
    label: str
    round: Round | None = None


def find_parts(project: Project, population: QuerySet[Item]) -> list[Part]:
    """Oldest first. A report uses them all, unless it is asked for some."""
    drawn = RoundItem.objects.filter(round=OuterRef("pk"), stratum__isnull=False, item__in=population.values("pk"))
    rounds = rounds_chosen(project, *SAMPLED).filter(Exists(drawn)).exclude(state=Round.State.PREPARING)
    parts = [
        Part(f"round-{round.pk}", f"the {round.get_selection_display().lower()} “{round.name}”", round)
        for round in rounds.order_by("pk")
    ]
    weighted = population.filter(weight__isnull=False).values_list("source_import", "source_import__name")
    imports = [
        Part(f"import-{pk}", f"the weighted sample in {name}")
        for pk, name in weighted.distinct().order_by("source_import")
    ]
    unweighted = population.filter(weight=None)
    if parts:
        is_taken = covered_by(project, *(each for each in Round.Selection.values if each not in SAMPLED))
        in_full = (
            unweighted.filter(is_taken).exists()
            or unweighted.filter(final_labels__isnull=False, round_items=None).exists()
        )
        return parts + imports + [Part(COMPLETE, "the items that were reviewed in full")] * in_full
    if imports:
        return imports + [Part(EVERYTHING, "every item that came without a weight")] * unweighted.exists()
    return [Part(EVERYTHING, "every item")]


def combinable(parts: Sequence[Part]) -> list[Part]:
    """Any samples can be taken together, whether or not they overlap."""
    return list(parts)
