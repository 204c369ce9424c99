"""Ratings reduced to what agreement depends on: how many items got each mix of labels.

A million items with three ratings of three labels have ten distinct mixes, so everything downstream is small.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Patterns:
    """`weights[p]` items each got `counts[p, label]` ratings of each label. Labels are in the rubric's order.

    Rows are distinct and sorted, so no figure, not even a seeded one, depends on the order of the input.
    """

    counts: Ints
    weights: Ints

    @classmethod
    def from_counts(cls, counts: ArrayLike, weights: ArrayLike | None = None) -> Self:
        """From one row of label counts per item, or per `weights[row]` items."""
        rows = np.asarray(counts, dtype=np.int64)
        distinct, positions = distinct_rows(rows)
        totals = np.bincount(positions, None if weights is None else np.asarray(weights), len(distinct))
        kept = (totals > 0) & distinct.any(axis=1)
        return cls(distinct[kept], totals[kept].astype(np.int64))

    @classmethod
    def from_labels(cls, items: Iterable[Iterable[Hashable]], labels: Sequence[Hashable]) -> Self:
        """From each item's ratings. None is a missing rating."""
        position = {label: index for index, label in enumerate(labels)}
        mixes = Counter(tuple(sorted(position[label] for label in item if label is not None)) for item in items)
        counts = np.array([[mix.count(index) for index in range(len(labels))] for mix in mixes])
        return cls.from_counts(counts.reshape(len(mixes), len(labels)), list(mixes.values()))

    @property
    def sizes(self) -> Ints:
        return np.asarray(self.counts.sum(axis=1))

    @property
    def items(self) -> int:
        return int(self.weights.sum())

    @property
    def label_totals(self) -> Ints:
        return self.weights @ self.counts

    @property
    def disputed_items(self) -> int:
        return int(self.weights[np.count_nonzero(self.counts, axis=1) > 1].sum())

    def pairable(self) -> Self:
        """The items with two or more ratings."""
        kept = self.sizes >= 2
        return type(self)(self.counts[kept], self.weights[kept])

    def as_yes_no(self, label: int) -> Self:
        """One label against all the others, as the columns (no, yes)."""
        yes = self.counts[:, label]
        return self.from_counts(np.column_stack([self.sizes - yes, yes]), self.weights)

    def confusions(self) -> dict[tuple[int, int], int]:
        """For each pair of labels, the number of items that got both. Most confused first."""
        used = (self.counts > 0).astype(np.int64)
        together = np.triu(used.T @ (used * self.weights[:, None]), k=1)
        pairs = {(int(a), int(b)): int(together[a, b]) for a, b in np.argwhere(together)}
        return dict(sorted(pairs.items(), key=lambda pair: -pair[1]))


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """The sorted distinct rows, and where each row went. `np.unique(axis=0)` does this many times more slowly."""
    keys = np.zeros(len(rows), dtype=np.int64)
    base = int(rows.max(initial=0)) + 1
    for column in rows.T:
        if (int(keys.max(initial=0)) + 1) * base >= 2**62:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * base + column
    distinct, positions = np.unique(keys, return_inverse=True)
    # Any row stands for its equals. Asking NumPy for the first would take a stable sort, which is slower.
    examples = np.empty(len(distinct), dtype=np.int64)
    examples[positions] = np.arange(len(rows))
    return rows[examples], positions
