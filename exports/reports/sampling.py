"""Finds the samples that were drawn from a population, and which of them can be added up."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Count, F, Max, Min, Q, QuerySet

from labeling.helpers.samples import (
    BY_HAND,
    COMPLETE,
    EVERYTHING,
    SAMPLED,
    came_labelled,
    in_round,
    in_sample,
    rounds_chosen,
)
from labeling.items.filters import in_a_round
from labeling.models import Item, Round
from workspace.models import Project

FACETS = ("blocked", "category", "model", "run")


@dataclass
class Part:
    """One sample, and what is known of the items that it stands for."""

    key: str
    label: str
    labelled: int = 0
    ids: tuple[int, int] | None = None  # unknown for a sample that was drawn elsewhere
    times: tuple[datetime, datetime] | None = None
    facets: dict[str, set[object]] = field(default_factory=dict)  # only those that limit its population
    round: Round | None = None
    taken_by: int | None = None  # every item was in a round by the time of this round

    def is_apart_from(self, other: "Part") -> bool:
        """Whether the two are known to stand for different items. In doubt they overlap."""
        for mine, theirs in ((self.ids, other.ids), (self.times, other.times)):
            if mine and theirs and (mine[1] < theirs[0] or theirs[1] < mine[0]):  # type: ignore[operator]
                return True
        for earlier, later in ((self, other), (other, self)):
            if earlier.taken_by and later.round and later.round.only_new and earlier.taken_by < later.round.pk:
                return True
        return any(name in other.facets and not values & other.facets[name] for name, values in self.facets.items())


def find_parts(project: Project, population: QuerySet[Item]) -> list[Part]:
    """The samples of this population, the best first."""
    ours = population.filter(weight=None)
    parts = _drawn_elsewhere(population.filter(weight__isnull=False))
    drawn = _drawn_here(project, ours)
    if drawn and not _is_census(project, ours):
        parts += drawn + _reviewed_in_full(project, ours, min(part.round.pk for part in drawn if part.round))
    elif parts:
        parts += _whole(project, ours, EVERYTHING, "every item that came without a weight")
    else:
        return [Part(EVERYTHING, "every item")]
    # What was reviewed in full may be just what a sample left over, so a sample that has labels goes before it.
    return sorted(parts, key=lambda part: (not part.labelled, part.key.startswith(COMPLETE), -part.labelled))


def combinable(parts: Sequence[Part]) -> list[Part]:
    """The first part, and each later one that overlaps none of those taken."""
    taken: list[Part] = []
    for part in parts:
        if all(part.is_apart_from(other) for other in taken):
            taken.append(part)
    return taken


def _is_census(project: Project, items: QuerySet[Item]) -> bool:
    """Whether every item has been reviewed. Until then, the labels are mostly a sample's, and need its weights."""
    in_any_round = in_round(project, Round.Selection.ALL, *SAMPLED, *BY_HAND)
    reviewed = Q(state__in=[Item.State.SETTLED, Item.State.DISPUTED]) | (Q(state=Item.State.PARTIAL) & in_any_round)
    reviewed |= Q(state=Item.State.IN_REVIEW) & came_labelled()
    return not items.filter(appeal=None, is_broken=False, is_example=False, erased_at=None).exclude(reviewed).exists()


def _reviewed_in_full(project: Project, items: QuerySet[Item], first_draw: int) -> list[Part]:
    """A later round may hold a sample's leftovers, so the rounds before the first draw are also offered alone."""
    in_full = sorted(rounds_chosen(project, Round.Selection.ALL).values_list("pk", flat=True))
    parts = _whole(project, items, COMPLETE, "the items that were reviewed in full", max(in_full, default=None))
    earlier = [round_id for round_id in in_full if round_id < first_draw]
    if earlier and earlier != in_full:
        label = "the items that were reviewed in full before sampling"
        parts += _whole(project, items, f"{COMPLETE}-{earlier[-1]}", label, earlier[-1])
    return parts


def _whole(project: Project, items: QuerySet[Item], key: str, label: str, last_round: int | None = None) -> list[Part]:
    members = items.filter(in_sample(project, [key]))
    if not (rows := _footprint(members, *FACETS)):
        return []
    part = _part(key, label, rows, FACETS)
    if last_round and not members.exclude(in_a_round()).exists():
        part.taken_by = last_round
    return [part]


def _drawn_here(project: Project, items: QuerySet[Item]) -> list[Part]:
    rounds = rounds_chosen(project, *SAMPLED).in_bulk()
    drawn = items.filter(round_items__round__in=rounds, round_items__stratum__isnull=False)
    parts = []
    for round_id, rows in _by("part", _footprint(drawn.annotate(part=F("round_items__round")), "part", *FACETS)):
        round = rounds[round_id]
        # A small sample can miss a category by chance, so only what the round asked for narrows its population.
        asked = [name for name in FACETS if round.filters.get(name)]
        part = _part(f"round-{round.pk}", f"the {round.get_selection_display().lower()} “{round.name}”", rows, asked)
        part.round = round
        parts.append(part)
    return parts


def _drawn_elsewhere(items: QuerySet[Item]) -> list[Part]:
    facets = ("blocked", "model", "run", "stratum")
    parts = []
    for import_id, rows in _by("source_import", _footprint(items, "source_import", "source_import__name", *facets)):
        part = _part(f"import-{import_id}", f"the weighted sample in {rows[0]['source_import__name']}", rows, facets)
        part.ids = None
        parts.append(part)
    return parts


def _footprint(items: QuerySet[Item], *columns: str) -> list[dict[str, Any]]:
    return list(
        items.values(*columns).annotate(
            labelled=Count("pk", filter=Q(state__in=[Item.State.SETTLED, Item.State.PARTIAL])),
            first=Min("pk"),
            last=Max("pk"),
            earliest=Min("occurred_at"),
            latest=Max("occurred_at"),
        )
    )


def _by(column: str, rows: Iterable[dict[str, Any]]) -> list[tuple[int, list[dict[str, Any]]]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row[column]].append(row)
    return sorted(grouped.items(), reverse=True)


def _part(key: str, label: str, rows: Sequence[Mapping[str, Any]], facets: Sequence[str]) -> Part:
    dated = all(row["earliest"] for row in rows)
    values = {name: {row[name] for row in rows} for name in facets}
    return Part(
        key,
        label,
        labelled=sum(row["labelled"] for row in rows),
        ids=(min(row["first"] for row in rows), max(row["last"] for row in rows)),
        times=(min(row["earliest"] for row in rows), max(row["latest"] for row in rows)) if dated else None,
        # A blank is not a value: the items may be anyone's.
        facets={name: seen for name, seen in values.items() if not seen & {None, ""}},
    )
