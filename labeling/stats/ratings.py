"""Who gave which label to which item, as arrays."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from labeling.stats.patterns import Flags, Ints, Patterns, distinct_rows


@dataclass(frozen=True, eq=False)
class Ratings:
    """One entry per rating. Items and reviewers are any integers; a label is a position among `label_count`."""

    items: Ints
    reviewers: Ints
    labels: Ints
    label_count: int

    @cached_property
    def item_positions(self) -> Ints:
        """Each rating's row in `item_counts`."""
        return np.unique(self.items, return_inverse=True)[1]

    @cached_property
    def item_counts(self) -> Ints:
        """The ratings of each label, one row per item in ascending order."""
        rows = int(self.item_positions.max(initial=-1)) + 1
        cells = np.bincount(self.item_positions * self.label_count + self.labels, minlength=rows * self.label_count)
        return cells.reshape(rows, self.label_count)

    def where(self, kept: Flags | Ints) -> "Ratings":
        return Ratings(self.items[kept], self.reviewers[kept], self.labels[kept], self.label_count)

    def patterns(self) -> Patterns:
        return Patterns.from_counts(self.item_counts)

    def patterns_by(self, groups: Ints) -> dict[int, Patterns]:
        """Patterns within each group. `groups` has one entry per rating, and a negative one is in no group."""
        if not len(groups):
            return {}
        # An item counts once in each group that holds ratings of it.
        inside = groups >= 0
        parts, part = distinct_rows(np.column_stack([groups[inside], self.item_positions[inside]]))
        counts = np.bincount(part * self.label_count + self.labels[inside], minlength=len(parts) * self.label_count)
        mixes, mix = distinct_rows(np.column_stack([parts[:, 0], counts.reshape(len(parts), self.label_count)]))
        weights = np.bincount(mix)
        found, starts = np.unique(mixes[:, 0], return_index=True)
        spans = zip(found.tolist(), pairwise([*starts.tolist(), len(mixes)]), strict=True)
        return {group: Patterns(mixes[start:end, 1:], weights[start:end]) for group, (start, end) in spans}

    def items_with_both(self, first: int, second: int) -> Ints:
        """The items that got both labels, in ascending order."""
        return np.intersect1d(self.items[self.labels == first], self.items[self.labels == second])
