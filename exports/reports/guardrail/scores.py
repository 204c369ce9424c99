"""A guardrail's scores against the final labels."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np
from django.db.models import FloatField, Q, QuerySet, Value
from numpy.typing import NDArray

from exports.reports.counting import Counted, part_of, withheld
from exports.reports.scope import Scope
from labeling.helpers.meanings import right_action
from labeling.models import Item
from labeling.stats.auc import Estimate, auc
from labeling.stats.curves import Curve, Floats, Labelled, error_curve
from labeling.stats.intervals import Interval
from labeling.stats.rates import Outcome, Rate, RateCounter
from labeling.stats.stratified import Unit, roundest_cut, score_bands, threshold_design
from workspace.db import raw_rows

HARMLESS, HARMFUL, UNSETTLED = range(3)
TRUTHS = {"allow": HARMLESS, "decline": HARMFUL, None: UNSETTLED}
NEEDS_BOTH_KINDS = "It needs settled items of both kinds: some to allow and some to decline."


@dataclass(frozen=True)
class Scored:
    """One score, as parallel arrays with an entry for each item."""

    name: str
    values: Floats
    truths: NDArray[np.int64]
    verdicts: NDArray[np.int64]  # 1 blocked, 0 passed, -1 not recorded
    unit_codes: NDArray[np.int64]
    units: Sequence[Unit]
    items: NDArray[np.int64] = field(default_factory=lambda: np.array([], np.int64))
    # Or else the item passed without a score, and ranks lowest.
    is_given: NDArray[np.bool_] = field(default_factory=lambda: np.array([], bool))

    def __post_init__(self) -> None:
        if not len(self.items):
            object.__setattr__(self, "items", np.arange(len(self.values)))
            object.__setattr__(self, "is_given", np.ones(len(self.values), bool))

    def only(self, keep: NDArray[np.bool_] | NDArray[np.intp]) -> "Scored":
        arrays = ("values", "truths", "verdicts", "unit_codes", "items", "is_given")
        return replace(self, **{name: getattr(self, name)[keep] for name in arrays})

    @property
    def is_a_probability(self) -> bool:
        return bool(self.values.min(initial=0) >= 0 and self.values.max(initial=0) <= 1)

    @cached_property
    def settled(self) -> NDArray[np.bool_]:
        return np.asarray(self.truths != UNSETTLED)

    def implied_threshold(self) -> float | None:
        """The threshold that the recorded verdicts follow, if this score explains every one of them."""
        passed, blocked = self.values[self.verdicts == 0], self.values[self.verdicts == 1]
        if len(passed) and len(blocked) and passed.max() < blocked.min():
            return roundest_cut(float(passed.max()), float(blocked.min()))
        return None

    def blocks_all_settled(self, threshold: float) -> bool:
        return bool(self.settled.any() and self.values[self.settled].min() >= threshold)

    def usual_thresholds(self) -> list[float]:
        if self.is_a_probability:
            return [0.05, *(tenths / 10 for tenths in range(1, 10))]
        return sorted(
            {
                float(value)
                for value in np.quantile(self.values[self.is_given], np.linspace(0.1, 1, 10), method="higher")
            }
        )

    def labelled(self, counted: Counted) -> Labelled:
        units = [counted.stretched(unit) for unit in self.units]
        codes = self.unit_codes[self.settled]
        occurrences, weights = np.array([(unit.occurrences, unit.weight) for unit in units])[codes].T
        names, strata = np.unique([unit.stratum for unit in units], return_inverse=True)
        sizes = np.array([counted.sizes.get(name, 0) for name in names], dtype=np.float64)
        return Labelled(self.truths[self.settled] == HARMFUL, occurrences, weights, strata[codes], sizes)

    @cached_property
    def bands(self) -> dict[str, Interval]:
        """For each sample that was cut by this score, where its strata lie."""
        lowest, highest = np.full(len(self.units), np.inf), np.full(len(self.units), -np.inf)
        np.minimum.at(lowest, self.unit_codes, self.values)
        np.maximum.at(highest, self.unit_codes, self.values)
        ranges: dict[str, dict[str, Interval]] = defaultdict(dict)
        for code in np.unique(self.unit_codes):
            for stratum in self.units[code].strata:
                low, high = ranges[part_of(stratum)].get(stratum, (np.inf, -np.inf))
                ranges[part_of(stratum)][stratum] = (min(low, float(lowest[code])), max(high, float(highest[code])))
        # Samples can also be cut by score among themselves, as when every block and some of the rest were reviewed.
        together = score_bands({name: seen for strata in ranges.values() for name, seen in strata.items()})
        return together or {name: band for strata in ranges.values() for name, band in score_bands(strata).items()}


class ScoreFigures:
    """What one score would do at any threshold. `unavailable` says why the sample cannot tell."""

    def __init__(self, scored: Scored, counted: Counted, unavailable: str | None) -> None:
        self.scored, self._counted, self.unavailable = scored, counted, unavailable or counted.fault
        self.labelled = scored.labelled(counted)
        self.reason = self.unavailable or (None if self.labelled.has_both_kinds else NEEDS_BOTH_KINDS)
        self.settled_values = scored.values[scored.settled]

    @cached_property
    def curve(self) -> Curve | None:
        return None if self.reason else error_curve(self.settled_values, self.labelled)

    @cached_property
    def auc(self) -> Estimate | None:
        return None if self.reason else auc(self.settled_values, self.labelled)

    def errors_at(self, threshold: float) -> tuple[Rate, Rate]:
        """False blocks and false allows."""
        scored = self.scored
        cells = (scored.unit_codes * len(TRUTHS) + scored.truths) * 2 + ((scored.values >= threshold) & scored.is_given)
        items = np.bincount(cells, minlength=len(scored.units) * len(TRUTHS) * 2).reshape(-1, len(TRUTHS), 2)
        return self._rate(items, threshold, HARMLESS), self._rate(items, threshold, HARMFUL)

    def _rate(self, items: NDArray[np.intp], threshold: float, kind: int) -> Rate:
        counter = RateCounter()
        for code, truth, blocked in np.argwhere(items):
            is_error = bool(blocked) == (kind == HARMLESS)
            outcome: Outcome = "open_hit" if is_error else "open_miss"
            if truth != UNSETTLED:
                outcome = "other" if truth != kind else "hit" if is_error else "miss"
            counter.add(outcome, int(items[code, truth, blocked]), self._counted.stretched(self.scored.units[code]))
        design = threshold_design(self._counted.sizes, self.scored.bands, threshold, hits_are_blocked=kind == HARMLESS)
        rate = counter.rate(design)
        return withheld(rate, self.unavailable) if self.unavailable else rate


def read_scores(scope: Scope, items: QuerySet[Item], silent: Mapping[str, Q] | None = None) -> dict[str, Scored]:
    """Every score of these items, by name, in the items' order. Those that meet `silent` get a score's lowest value."""
    items = items.annotate(truth=right_action(scope.rubric), **scope.unit_columns)
    columns = ("pk", "truth", "blocked", *scope.unit_columns)
    queries = [items.filter(scores__isnull=False).values_list("scores__name", "scores__value", *columns)]
    for name, condition in (silent or {}).items():
        queries.append(items.filter(condition).values_list(Value(name), Value(None, FloatField()), *columns))
    codes: dict[Unit, int] = {}
    # Packed as they stream in: a million scores as Python objects would take ten times the memory.
    values: dict[str, array[float]] = defaultdict(lambda: array("d"))
    facts: dict[str, array[int]] = defaultdict(lambda: array("q"))
    for name, value, item, truth, blocked, *unit in chain.from_iterable(map(raw_rows, queries)):
        if truth in TRUTHS:
            code = codes.setdefault(scope.unit(*unit), len(codes))
            values[name].append(np.nan if value is None else value)
            facts[name].extend((TRUTHS[truth], -1 if blocked is None else blocked, code, item))
    scores = {}
    for name in sorted(values):
        truths, verdicts, unit_codes, ids = np.array(facts[name], dtype=np.int64).reshape(-1, 4).T
        read = np.array(values[name])
        if (is_given := ~np.isnan(read)).any():
            lowest = read[is_given].min()
            read[~is_given] = 0 if lowest >= 0 else lowest - 1
            scored = Scored(name, read, truths, verdicts, unit_codes, list(codes), ids, is_given)
            scores[name] = scored.only(np.argsort(ids))
    return scores
