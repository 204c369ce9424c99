"""How two groups of reviewers compare, over every pair of one rating from each on the same item."""

from dataclasses import dataclass

import numpy as np

from labeling.stats.patterns import Flags, Ints
from labeling.stats.ratings import Ratings

Z = 1.96


@dataclass(frozen=True)
class Comparison:
    confusion: Ints  # the first group's labels down, and the second's across
    items: int
    # The items on which each group's mean severity is the higher.
    first_higher: int
    second_higher: int

    @property
    def pairs(self) -> int:
        return int(self.confusion.sum())

    @property
    def raw(self) -> float | None:
        return float(np.trace(self.confusion)) / self.pairs if self.pairs else None

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa on the table of pairs."""
        if self.raw is None:
            return None
        chance = float(self.confusion.sum(axis=1) @ self.confusion.sum(axis=0)) / self.pairs**2
        return (self.raw - chance) / (1 - chance) if chance < 1 else None

    @property
    def leans(self) -> bool:
        """By a two-sided sign test over items, at 5%, with a continuity correction."""
        differing = self.first_higher + self.second_higher
        return bool(abs(self.first_higher - self.second_higher) - 1 > Z * differing**0.5)


def compare_groups(ratings: Ratings, in_first: Flags, in_second: Flags, severity: Ints) -> Comparison:
    """`severity` has a number for each label. Someone in both groups is not paired with themselves."""
    first, second, both = (_counts(ratings, kept) for kept in (in_first, in_second, in_first & in_second))
    sizes = first.sum(axis=1), second.sum(axis=1)
    # The difference of the two means, times both sizes.
    lead = (first @ severity) * sizes[1] - (second @ severity) * sizes[0]
    return Comparison(
        confusion=first.T @ second - np.diag(both.sum(axis=0)),
        items=int((sizes[0] * sizes[1] > both.sum(axis=1)).sum()),
        first_higher=int((lead > 0).sum()),
        second_higher=int((lead < 0).sum()),
    )


def _counts(ratings: Ratings, kept: Flags) -> Ints:
    counts = np.zeros_like(ratings.item_counts)
    np.add.at(counts, (ratings.item_positions[kept], ratings.labels[kept]), 1)
    return counts
