"""Whether a judge can stand in for a reviewer.

The alternative annotator test (Calderon, Reichart and Dror, ACL 2025): leave out one reviewer at a time, and see
whether that reviewer or the judge matches the remaining ratings better.
"""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from labeling.stats.patterns import Ints

FEWEST_ITEMS = 30  # for one reviewer to be tested
FALSE_DISCOVERIES = 0.05
EXPERTS = 0.2  # the allowance that the authors give for replacing them
_GROWTHS = (1.1, 1.25, 1.5, 2, 3, 4, 5)


@dataclass(frozen=True)
class Duel:
    """The judge against one reviewer: items where the reviewer matched the others better, worse, and in all."""

    lost: float
    won: float
    items: float

    def p_value(self, epsilon: float) -> float:
        """Of a one-sided t-test that the reviewer's lead is under `epsilon`."""
        lead = (self.lost - self.won) / self.items
        variance = (self.lost + self.won - self.items * lead**2) / (self.items - 1)
        if variance <= 1e-12:
            return float(lead >= epsilon)
        return student_t_cdf((lead - epsilon) / math.sqrt(variance / self.items), round(self.items) - 1)


@dataclass(frozen=True)
class AltTest:
    epsilon: float
    items: int  # with the judge's answer and two ratings or more
    reviewers: int  # who rated enough of them
    winning_rate: float | None = None
    advantage: float | None = None
    # The fewest more that allow a test; or after a failed one, about how many could pass it if the lead stays.
    ratings_needed: int | None = None

    @property
    def passes(self) -> bool | None:
        return None if self.winning_rate is None else self.winning_rate >= 0.5

    def to_json(self) -> dict[str, object]:
        return {**vars(self), "passes": self.passes}


def alt_test(items: Ints, reviewers: Ints, values: Ints, judged: Ints, epsilon: float = EXPERTS) -> AltTest:
    """One entry for each rating: its item, reviewer and answer, and the judge's answer to that item."""
    _, item, ratings = np.unique(items, return_inverse=True, return_counts=True)
    _, answer, alike = np.unique(item * (values.max(initial=0) + 1) + values, return_inverse=True, return_counts=True)
    is_judges = values == judged
    # Both are set against the same other ratings, so counts compare as shares do.
    lead = np.sign((alike[answer] - 1) - (np.bincount(item, is_judges)[item] - is_judges))
    shared = ratings[item] > 1
    tested = Counter(reviewers[shared].tolist())
    duels = [
        Duel(int((lead[own] > 0).sum()), int((lead[own] < 0).sum()), count)
        for reviewer, count in tested.items()
        if count >= FEWEST_ITEMS and (own := shared & (reviewers == reviewer)).any()
    ]
    pairable = int((ratings > 1).sum())
    if not duels:
        most = max(tested.values(), default=0)
        # An item that has a rating needs one more, and any other two.
        short = FEWEST_ITEMS - most
        return AltTest(epsilon, pairable, 0, ratings_needed=short + max(0, short - (len(ratings) - most)))
    winning_rate = _winning_rate(duels, epsilon)
    advantage = sum(1 - duel.lost / duel.items for duel in duels) / len(duels)
    needed = None if winning_rate >= 0.5 else _ratings_to_pass(duels, epsilon)
    return AltTest(epsilon, pairable, len(duels), winning_rate, advantage, needed)


def student_t_cdf(t: float, degrees: int) -> float:
    """The finite series for whole degrees of freedom (Abramowitz and Stegun, 26.7.3 and 26.7.4)."""
    angle, is_odd = math.atan(t / math.sqrt(degrees)), degrees % 2
    steps = np.arange(1 + is_odd, degrees - 1, 2)
    series = math.sin(angle) * (1 + float(np.cumprod(steps / (steps + 1) * math.cos(angle) ** 2).sum()))
    inside = 2 / math.pi * (angle + math.cos(angle) * series * (degrees > 1)) if is_odd else series
    return min(1.0, max(0.0, (1 + inside) / 2))


def _winning_rate(duels: list[Duel], epsilon: float) -> float:
    """The share of reviewers against whom the test holds, after Benjamini and Yekutieli's correction."""
    ranks = range(1, len(duels) + 1)
    step = FALSE_DISCOVERIES / len(duels) / sum(1 / rank for rank in ranks)
    ordered = sorted(duel.p_value(epsilon) for duel in duels)
    return max((rank for rank, p in zip(ranks, ordered, strict=True) if p <= rank * step), default=0) / len(duels)


def _ratings_to_pass(duels: list[Duel], epsilon: float) -> int | None:
    for growth in _GROWTHS:
        if _winning_rate([Duel(d.lost * growth, d.won * growth, d.items * growth) for d in duels], epsilon) >= 0.5:
            return math.ceil(sum(duel.items for duel in duels) * (growth - 1) / 10) * 10
    return None
