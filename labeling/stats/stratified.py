"""A share estimated from a sample whose items stand for unequal numbers of others.

The estimate is the ratio of two weighted totals. Its variance has two parts, as in two-phase sampling (Cochran,
Sampling Techniques, chapter 12): the traffic is itself a draw of what could have happened, and the sample is a draw
of the traffic, stratum by stratum. So reviewing everything gives the plain Wilson interval.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, TypeVar

from labeling.stats.intervals import Z_95, Interval, wilson

Name = TypeVar("Name", str, int)  # of a stratum


class Unit(NamedTuple):
    """How an item was drawn: from which stratum, standing for how many items, having occurred how often."""

    stratum: str = ""
    weight: float = 1.0
    occurrences: int = 1
    within: tuple[str, ...] = ()  # every stratum, of any draw, that it lay in
    hurried: bool = False  # it went ahead of the queue, so it cannot stand for those that still wait
    one_sided: bool = False  # only a draw by verdict or score could reach it
    stretch: float = 1.0  # the factor in its weight by which settled items stand for unsettled ones

    @property
    def strata(self) -> tuple[str, ...]:
        return self.within or (self.stratum,)

    @property
    def cell(self) -> tuple[tuple[str, ...], bool]:
        """The items of one cell had the same chance of being reviewed by now."""
        return self.strata, self.hurried


Tally = Mapping[Unit, int]  # how many items were drawn in each way


@dataclass(frozen=True)
class Design:
    """What is known of the strata beyond the items that enter one share."""

    sizes: Mapping[str, int] = field(default_factory=dict)  # settled items per stratum, in the denominator or not
    cannot_hit: Collection[str] = ()  # such as a score band below the threshold, for false blocks
    cannot_miss: Collection[str] = ()


def occurrences(tally: Tally) -> int:
    return sum(unit.occurrences * items for unit, items in tally.items())


def weighted_total(tally: Tally) -> float:
    return math.fsum(unit.weight * unit.occurrences * items for unit, items in tally.items())


def stratified_share(hits: Tally, misses: Tally, others: Tally, design: Design) -> tuple[float, Interval]:
    """The share of hits among hits and misses, with its 95% interval. `others` were reviewed and are neither."""
    hit_total = weighted_total(hits)
    total = hit_total + weighted_total(misses)
    share = hit_total / total
    reviewed = _items_per_stratum(hits, misses, others)
    variance = _variance(hits, misses, share, {**reviewed, **design.sizes}) / total**2
    effective_n = share * (1 - share) / variance if variance > 0 else total
    low, high = wilson(share * effective_n, effective_n) or (0.0, 1.0)

    units = [*hits, *misses, *others]
    unseen_hits = _unseen(units, reviewed, seen=hits, ruled_out=design.cannot_hit)
    unseen_misses = _unseen(units, reviewed, seen=misses, ruled_out=design.cannot_miss)
    # An unseen case takes the place of an item that was estimated to be inside the denominator, or outside it.
    outside = {name: items / reviewed[name] for name, items in _items_per_stratum(others).items()}
    added_hits, added_misses = (
        sum(cases * outside.get(name, 0) for name, cases in unseen.items()) for unseen in (unseen_hits, unseen_misses)
    )
    rise = (hit_total + sum(unseen_hits.values())) / (total + added_hits) - share
    fall = share - (hit_total - sum(unseen_misses.values()) + added_misses) / (total + added_misses)
    if share in (0, 1):
        # With nothing seen there is no sampling variance for the allowance to be independent of.
        return share, (max(0.0, low - fall), min(1.0, high + rise))
    return share, (max(0.0, share - math.hypot(share - low, fall)), min(1.0, share + math.hypot(high - share, rise)))


def score_bands(ranges: Mapping[str, Interval]) -> dict[str, Interval]:
    """How far each stratum's scores could reach, given the lowest and highest seen. Empty unless they are bands.

    Strata whose scores do not overlap were cut by score, at the roundest number between them.
    """
    ordered = sorted(ranges, key=ranges.__getitem__)
    gaps = [(ranges[lower][1], ranges[upper][0]) for lower, upper in pairwise(ordered)]
    if any(below >= above for below, above in gaps):
        return {}
    cuts = [-math.inf, *(roundest_cut(*gap) for gap in gaps), math.inf]
    return dict(zip(ordered, pairwise(cuts), strict=False))


def roundest_cut(below: float, above: float) -> float:
    """The threshold with the fewest decimals that passes the score `below` and blocks the score `above`."""
    candidates = (round(below / 2 + above / 2, places) for places in range(10))
    return next((cut for cut in candidates if below < cut <= above), above)


def threshold_design(
    sizes: Mapping[str, int], bands: Mapping[str, Interval], threshold: float, *, hits_are_blocked: bool
) -> Design:
    """Rules out the errors that a score band cannot hold, because it lies wholly on one side of the threshold."""
    passed = {name for name, (_, ceiling) in bands.items() if ceiling <= threshold}
    blocked = {name for name, (floor, _) in bands.items() if floor >= threshold}
    return Design(sizes, passed, blocked) if hits_are_blocked else Design(sizes, blocked, passed)


def _items_per_stratum(*tallies: Tally) -> Counter[str]:
    counts: Counter[str] = Counter()
    for tally in tallies:
        for unit, items in tally.items():
            counts[unit.stratum] += items
    return +counts


def _unseen(
    units: Iterable[Unit], reviewed: Mapping[str, int], seen: Tally, ruled_out: Collection[str]
) -> dict[str, float]:
    """Cases can hide in a stratum that showed none, behind its heaviest item that no draw's stratum rules out."""
    heaviest: dict[str, float] = {}
    for unit in units:
        if not any(name in ruled_out for name in (unit.stratum, *unit.within)):
            heaviest[unit.stratum] = max(unit.weight, heaviest.get(unit.stratum, 1.0))
    return unseen_cases(heaviest, reviewed, skip={*(reviewed.keys() - heaviest.keys()), *_items_per_stratum(seen)})


def _variance(hits: Tally, misses: Tally, share: float, sizes: Mapping[str, int]) -> float:
    """The variance of the weighted total of residuals: `1 - share` for a hit, `-share` for a miss, else 0."""
    traffic = 0.0
    sums: dict[str, float] = dict.fromkeys(sizes, 0.0)
    squares = dict(sums)
    for tally, residual in ((hits, 1 - share), (misses, -share)):
        for unit, items in tally.items():
            traffic += items * unit.weight * unit.occurrences * residual**2
            # w(w - 1) is the squared weight times the finite population correction.
            value = math.sqrt(unit.weight * max(unit.weight - 1, 0)) * unit.occurrences * residual
            sums[unit.stratum] += items * value
            squares[unit.stratum] += items * value**2
    sampling = (
        (squares[name] - sums[name] ** 2 / size) * size / (size - 1) if size > 1 else squares[name]
        for name, size in sizes.items()
    )
    return traffic + math.fsum(sampling)


def unseen_cases(
    weights: Mapping[Name, float], reviewed: Mapping[Name, int], skip: Collection[Name]
) -> dict[Name, float]:
    """How many cases could hide, together, in the unreviewed part of the strata that showed none.

    A sample that shows none is compatible with about z² expected cases (the Wilson bound). They matter most where
    each stands for the most items, so they are placed there first.
    """
    allowance, unseen = Z_95**2, {}
    for name in sorted(set(reviewed) - set(skip), key=lambda name: (-weights[name], name)):
        placed = min(allowance, reviewed[name] * Z_95**2 / (reviewed[name] + Z_95**2))
        unseen[name] = placed * (weights[name] - 1)
        allowance -= placed
    return unseen
