"""About how wide an interval will be, from the sample that is to be expected."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from labeling.stats.paired import PairedCounts
from labeling.stats.rates import Outcome, RateCounter
from labeling.stats.stratified import Design, Unit

FLIPPING_SHARE = 0.1  # of the prompts that two checkpoints share, assumed


class Part(NamedTuple):
    """Items of one stratum that are alike in what is known of them."""

    stratum: str
    weight: float
    drawn: float
    chances: Mapping[Outcome, float]


class Forecast(NamedTuple):
    n: int  # items in the denominator
    margin: float | None  # half the width of the 95% interval


def forecast_rate(parts: Iterable[Part]) -> Forecast:
    """Works out the interval as a report would, for whole numbers of items near the expected ones."""
    counter, owed, sizes = RateCounter(), dict[Outcome, float](), Counter[str]()
    possible: dict[Outcome, set[str]] = {"hit": set(), "miss": set(), "other": set()}
    for part in parts:
        for outcome, chance in part.chances.items():
            # Fractions are carried on, or many small strata would round to nothing.
            expected = owed.get(outcome, 0) + part.drawn * chance
            items = math.floor(expected + 0.5)
            owed[outcome] = expected - items
            counter.add(outcome, items, Unit(part.stratum, part.weight))
            sizes[part.stratum] += items
            possible[outcome].add(part.stratum)
    rate = counter.rate(Design(+sizes, sizes.keys() - possible["hit"], sizes.keys() - possible["miss"]))
    return Forecast(rate.n, rate.ci and (rate.ci[1] - rate.ci[0]) / 2)


def forecast_change(pairs: float, share: float) -> Forecast:
    """For the change in a rate that is about `share` on either side."""
    each_way = min(FLIPPING_SHARE / 2, share, 1 - share)
    n, flips = round(pairs), round(pairs * each_way)
    both = max(0, min(round(pairs * share) - flips, n - 2 * flips))
    interval = PairedCounts(both, flips, flips, n - both - 2 * flips).interval()
    return Forecast(n, interval and (interval[1] - interval[0]) / 2)


def combined_margin(*margins: float | None) -> float | None:
    """Of one estimate from several independent samples of the same population."""
    precision = sum(margin**-2 for margin in margins if margin)
    return precision**-0.5 if precision else None
