"""What each item stands for, so that rates counted from a record are those that the reports give."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from exports.datasets.reading import one_of, raw_rows
from exports.reports.options import ReportOptions
from exports.reports.scope import Scope
from labeling.helpers.samples import EVERYTHING
from labeling.models import Item
from workspace.models import Project


class Place(NamedTuple):
    stratum: str = ""
    weight: float | None = None


class SampleWeights:
    """Takes the sample that a report on each population would take by default."""

    def __init__(self, project: Project) -> None:
        self._scope = cache(lambda name: Scope(project, ReportOptions.model_validate({"population": name})))
        self._is_weighted = False
        self._outside = 0

    def places(self, populations: Mapping[int, str]) -> dict[int, Place]:
        """Takes each item's population, and returns those that are in its sample."""
        items = defaultdict(list)
        for pk, population in populations.items():
            items[population].append(pk)
        places: dict[int, Place] = {}
        for population, ids in items.items():
            places |= self._places_in(self._scope(population), ids)
        self._outside += len(populations) - len(places)
        return places

    def warnings(self) -> list[str]:
        weighted = "The items were sampled. To count a rate, multiply each row by its `weight`."
        outside = f"Items that belong in no rate, and have `in_sample` false: {self._outside:,}."
        return [weighted] * self._is_weighted + [outside] * bool(self._outside)

    def _places_in(self, scope: Scope, ids: list[int]) -> dict[int, Place]:
        members = Item.objects.filter(scope.in_sample, one_of(ids))
        if scope.keys == [EVERYTHING]:
            # Not a weight of 1, or a project that imports these items would take them for a finished sample.
            return dict.fromkeys(chain.from_iterable(raw_rows(members.values_list("pk"))), Place())
        self._is_weighted = True
        unit = lru_cache(scope.unit)
        rows = raw_rows(members.values_list("pk", *scope.unit_columns.values()))
        return {pk: Place(*unit(*columns)[:2]) for pk, *columns in rows}
