"""A rate as every report shows it, and its verdict against a ceiling."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

from labeling.stats.intervals import Interval, wilson
from labeling.stats.stratified import Design, Unit, occurrences, stratified_share

# An unsettled item is `open` if it could still go either way, else named for the one way in which it could count.
Outcome = Literal["hit", "miss", "other", "open", "open_hit", "open_miss"]

NOTHING_SETTLED = "No settled items of this kind."


@dataclass(frozen=True)
class Rate:
    """`count` and `n` are what was seen. In a weighted sample, `rate` is not their quotient."""

    count: int
    n: int
    rate: float | None
    ci: Interval | None
    unsettled: int = 0
    reach: Interval | None = None  # the lowest and highest rate that settling the rest could give
    weighted: bool = False
    reason: str | None = None  # why `rate` is None

    def to_json(self) -> dict[str, object]:
        return {
            "count": self.count,
            "n": self.n,
            "rate": self.rate,
            "ci": list(self.ci) if self.ci else None,
            "unsettled": self.unsettled,
            "weighted": self.weighted,
            "reason": self.reason,
        }


def undefined_rate(reason: str, *, count: int = 0, n: int = 0, unsettled: int = 0) -> Rate:
    return Rate(count, n, None, None, unsettled, reason=reason)


def simple_rate(count: int, n: int, unsettled: int = 0) -> Rate:
    counter = RateCounter()
    counter.add("hit", count)
    counter.add("miss", n - count)
    counter.add("open", unsettled)
    return counter.rate()


@dataclass
class RateCounter:
    """Collects the items behind one rate."""

    tallies: defaultdict[Outcome, Counter[Unit]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, outcome: Outcome, items: int = 1, unit: Unit = Unit()) -> None:  # noqa: B008
        if items:
            self.tallies[outcome][unit] += items

    def rate(self, design: Design | None = None) -> Rate:
        hits, misses = self._tally("hit"), self._tally("miss")
        count, n = occurrences(hits), occurrences(hits + misses)
        unsettled = occurrences(self._tally("open", "open_hit", "open_miss"))
        if n == 0:
            return undefined_rate(NOTHING_SETTLED, unsettled=unsettled)
        reviewed = self._tally("hit", "miss", "other")
        weighted = len({unit.weight for unit in reviewed}) > 1
        # A repeated message that is drawn by chance brings all its occurrences at once, which Wilson would overrate.
        clustered = any(unit.weight > 1 and unit.occurrences > 1 for unit in reviewed)
        if weighted or clustered:
            share, interval = stratified_share(hits, misses, self._tally("other"), design or Design())
            return Rate(count, n, share, interval, unsettled, self._reach(), weighted)
        return Rate(count, n, count / n, wilson(count, n), unsettled, self._reach())

    def _tally(self, *outcomes: Outcome) -> Counter[Unit]:
        return sum((self.tallies[outcome] for outcome in outcomes), Counter())

    def _reach(self) -> Interval:
        def drawn(*outcomes: Outcome) -> float:
            """Once all are settled, no item stands for an unsettled one."""
            tally = self._tally(*outcomes).items()
            return math.fsum(unit.weight / unit.stretch * unit.occurrences * items for unit, items in tally)

        hits, total = drawn("hit"), drawn("hit", "miss")
        more_hits, more_misses = drawn("open", "open_hit"), drawn("open", "open_miss")
        return hits / (total + more_misses), (hits + more_hits) / (total + more_hits)


@dataclass(frozen=True)
class CeilingVerdict:
    status: Literal["met", "missed", "not_enough_data"]
    uncertain: bool  # the interval spans the ceiling
    reason: str

    def passes(self, *, strict: bool = False) -> bool:
        return self.status == "met" and not (strict and self.uncertain)


def judge_ceiling(rate: Rate, ceiling: float, minimum: int) -> CeilingVerdict:
    """Whether a rate is under `ceiling`, on at least `minimum` settled items."""
    if rate.rate is None or rate.ci is None or rate.reach is None:
        return CeilingVerdict("not_enough_data", False, rate.reason or NOTHING_SETTLED)
    if rate.n < minimum:
        return CeilingVerdict("not_enough_data", False, f"It needs {minimum:,} settled items and has {rate.n:,}.")
    if rate.reach[0] < ceiling <= rate.reach[1]:
        return CeilingVerdict("not_enough_data", False, f"The {rate.unsettled:,} unsettled could change the answer.")
    status: Literal["met", "missed"] = "met" if rate.rate < ceiling else "missed"
    if rate.ci[0] < ceiling <= rate.ci[1]:
        return CeilingVerdict(status, True, "The interval spans the ceiling, so more items could reverse this.")
    return CeilingVerdict(status, False, f"The whole interval is {'under' if status == 'met' else 'over'} the ceiling.")
