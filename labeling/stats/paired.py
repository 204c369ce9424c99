"""Two yes/no outcomes on the same items: did the share change by more than chance?"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from labeling.stats.intervals import Z_95, Interval, wilson
from labeling.stats.rates import Rate


class Change(NamedTuple):
    difference: float | None = None  # the second share minus the first
    ci: Interval | None = None
    p_value: float | None = None


def paired_change(first: Rate, only_first: Rate, only_second: Rate) -> Change:
    """From three shares of the same pairs: those with the first outcome, with it alone, and with the second alone."""
    if first.rate is None:
        return Change()
    if first.weighted:
        return _weighted_change(only_first, only_second)
    neither = first.n - first.count - only_second.count
    counts = PairedCounts(first.count - only_first.count, only_first.count, only_second.count, neither)
    return Change(counts.difference, counts.interval(), counts.p_value())


def togetherness(first: Mapping[int, float], second: Mapping[int, float], with_one_lot: Collection[int]) -> float:
    """How many times likelier two items are to be both drawn than if each were drawn on its own.

    Takes each one's chance in each draw, and the draws that give the two the same lot.
    """
    if not (first.keys() & second.keys() & {*with_one_lot}):
        return 1.0
    misses_first = misses_second = misses_both = 1.0
    for draw in first.keys() | second.keys():
        one, other = first.get(draw, 0.0), second.get(draw, 0.0)
        misses_first *= 1 - one
        misses_second *= 1 - other
        misses_both *= 1 - max(one, other) if draw in with_one_lot else (1 - one) * (1 - other)
    return (1 - misses_first - misses_second + misses_both) / ((1 - misses_first) * (1 - misses_second))


def _weighted_change(lost: Rate, gained: Rate) -> Change:
    """The difference of the two shares of flips, with an interval recovered from theirs (Matsouaka and Coles 2022).

    The p-value is read from the interval's end that faces zero, so that the two never disagree.
    """
    assert lost.rate is not None and lost.ci and gained.rate is not None and gained.ci  # noqa: PT018
    difference, rest = gained.rate - lost.rate, (1 - lost.rate) * (1 - gained.rate)
    # A pair that flips one way cannot flip the other.
    correlation = -math.sqrt(min(1.0, lost.rate * gained.rate / rest)) if rest > 0 else 0.0
    down = _combined(gained.rate - gained.ci[0], lost.ci[1] - lost.rate, correlation)
    up = _combined(gained.ci[1] - gained.rate, lost.rate - lost.ci[0], correlation)
    z = Z_95 * abs(difference) / (down if difference > 0 else up)
    return Change(difference, (max(-1.0, difference - down), min(1.0, difference + up)), math.erfc(z / math.sqrt(2)))


def _combined(one: float, other: float, correlation: float) -> float:
    """The margin of a difference, from the margins of its two terms."""
    return math.sqrt(max(0.0, one**2 + other**2 - 2 * correlation * one * other))


@dataclass(frozen=True)
class PairedCounts:
    both: int = 0
    only_first: int = 0
    only_second: int = 0
    neither: int = 0

    @property
    def pairs(self) -> int:
        return self.both + self.only_first + self.only_second + self.neither

    @property
    def first(self) -> int:
        return self.both + self.only_first

    @property
    def second(self) -> int:
        return self.both + self.only_second

    @property
    def difference(self) -> float | None:
        """The second share minus the first."""
        return (self.second - self.first) / self.pairs if self.pairs else None

    def p_value(self) -> float | None:
        """McNemar's exact test, two-sided: with no real change, each flip goes either way like a fair coin."""
        if not self.pairs:
            return None
        flips, fewer = self.only_first + self.only_second, min(self.only_first, self.only_second)
        log_ways = math.lgamma(flips + 1) - math.lgamma(fewer + 1) - math.lgamma(flips - fewer + 1)
        term, tail = math.exp(log_ways - flips * math.log(2)), 0.0
        for heads in range(fewer, -1, -1):
            tail += term
            term *= heads / (flips - heads + 1)
        return min(1.0, 2 * tail)

    def interval(self) -> Interval | None:
        """The 95% interval of `difference`, from the two Wilson intervals and their correlation (Newcombe 1998)."""
        first_ci, second_ci = wilson(self.first, self.pairs), wilson(self.second, self.pairs)
        if first_ci is None or second_ci is None:
            return None
        first, second, phi = self.first / self.pairs, self.second / self.pairs, self._correlation()
        return (
            second - first - _combined(second - second_ci[0], first_ci[1] - first, phi),
            second - first + _combined(second_ci[1] - second, first - first_ci[0], phi),
        )

    def _correlation(self) -> float:
        margins = self.first * (self.pairs - self.first) * self.second * (self.pairs - self.second)
        cross: float = self.both * self.neither - self.only_first * self.only_second
        if cross > 0:
            cross = max(cross - self.pairs / 2, 0)  # a continuity correction
        return cross / math.sqrt(margins) if margins else 0.0
