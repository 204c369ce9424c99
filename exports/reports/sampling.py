"""Names the evidence that a population has: its sampled rounds, its weighted imports, and what was reviewed in full."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from django.db.models import Count, Exists, Max, Min, OuterRef, Q, QuerySet

from labeling.helpers.samples import COMPLETE, EVERYTHING, SAMPLED, covered_by, rounds_chosen
from labeling.items.evidence import in_sample
from labeling.models import Item, Round, RoundItem
from workspace.models import Project

FACETS = ("blocked", "category", "model", "run")


@dataclass
class Part:
    """One sample. A report needs only its name and round; `find_parts` also says what it holds."""

    key: str
    label: str
    labelled: int = 0
    ids: tuple[int, int] | None = None  # unknown for a sample that was drawn elsewhere
    times: tuple[datetime, datetime] | None = None
    facets: dict[str, set[object]] = field(default_factory=dict)  # only those that limit its population
    round: Round | None = None
    taken_by: int | None = None  # where known, every item was in a round by the time of this round

    def is_apart_from(self, other: "Part") -> bool:
        """Whether the two are known to stand for different items. In doubt they overlap."""
        for one, next_one in ((self, other), (other, self)):
            if one.ids and next_one.ids and one.ids[1] < next_one.ids[0]:
                return True
            if one.times and next_one.times and one.times[1] < next_one.times[0]:
                return True
            if one.taken_by and next_one.round and next_one.round.only_new and one.taken_by < next_one.round.pk:
                return True
        return any(name in other.facets and not values & other.facets[name] for name, values in self.facets.items())


def find_parts(project: Project, population: QuerySet[Item]) -> list[Part]:
    """As `name_parts`, with what each one holds."""
    return [
        _measured(part, population.filter(in_sample(project, [part.key]))) for part in name_parts(project, population)
    ]


def _measured(part: Part, members: QuerySet[Item]) -> Part:
    found = members.aggregate(
        labelled=Count("pk", filter=Q(state__in=[Item.State.SETTLED, Item.State.PARTIAL])),
        first=Min("pk"),
        last=Max("pk"),
        earliest=Min("occurred_at"),
        latest=Max("occurred_at"),
    )
    # A small sample can miss a category by chance, so only what its round asked for narrows its population.
    asked = [name for name in FACETS if not part.round or part.round.filters.get(name)]
    values = {name: set(members.order_by().values_list(name, flat=True).distinct()) for name in asked}
    return replace(
        part,
        labelled=found["labelled"],
        ids=(found["first"], found["last"]) if found["first"] and not part.key.startswith("import-") else None,
        times=(found["earliest"], found["latest"]) if found["earliest"] else None,
        facets={name: seen for name, seen in values.items() if seen and not seen & {None, ""}},
    )


def name_parts(project: Project, population: QuerySet[Item]) -> list[Part]:
    """Oldest first. A report uses them all, unless it is asked for some."""
    drawn = RoundItem.objects.filter(round=OuterRef("pk"), stratum__isnull=False, item__in=population.values("pk"))
    rounds = rounds_chosen(project, *SAMPLED).filter(Exists(drawn)).exclude(state=Round.State.PREPARING)
    parts = [
        Part(f"round-{round.pk}", f"the {round.get_selection_display().lower()} “{round.name}”", round=round)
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
