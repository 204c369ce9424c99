"""Is it the rubric or a person? Each reviewer against the others on the same items."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from labeling.stats.alpha import Level, pattern_alphas
from labeling.stats.coefficients import cohen_kappa
from labeling.stats.intervals import Z_95, Interval
from labeling.stats.patterns import Floats, Ints, distinct_rows
from labeling.stats.ratings import Ratings


@dataclass(frozen=True)
class Pair:
    reviewers: tuple[int, int]
    items: int
    raw: float
    kappa: float | None


@dataclass(frozen=True)
class Lean:
    """A reviewer's score minus the mean of their peers' on the same item, averaged over `items` shared items."""

    items: int
    differed: int
    mean: float
    interval: Interval | None


@dataclass(frozen=True)
class Without:
    """What is left to compare when one reviewer's ratings are taken away."""

    items: int
    alpha: float | None


def alpha_without_each(ratings: Ratings, level: Level) -> dict[int, Without]:
    mixes, mix_of_item = distinct_rows(ratings.item_counts)
    # A rating's item has one mix with it and another without, so leaving someone out only moves weight between mixes.
    with_it = mix_of_item[ratings.item_positions]
    steps, step = distinct_rows(np.column_stack([with_it, ratings.labels]))
    one_less = mixes[steps[:, 0]] - np.eye(ratings.label_count, dtype=np.int64)[steps[:, 1]]
    counts, position = distinct_rows(np.vstack([mixes, one_less]))
    weigh, is_paired = partial(np.bincount, minlength=len(counts)), counts.sum(axis=1) > 1
    everyone, results = weigh(position[mix_of_item]), {}
    for reviewer, rows in _rows_by_reviewer(ratings):
        left = (everyone - weigh(position[with_it[rows]]) + weigh(position[len(mixes) + step[rows]]))[is_paired]
        value = float(pattern_alphas(counts[is_paired], left[None, :], level)[0])
        results[reviewer] = Without(int(left.sum()), None if np.isnan(value) else round(value, 12) + 0.0)
    return results


def leans(ratings: Ratings, scores: Sequence[float]) -> dict[int, Lean]:
    """How far each reviewer stands from their peers, given a score for each label, such as its strictness."""
    own = np.asarray(scores, dtype=np.float64)[ratings.labels]
    peers = np.bincount(ratings.item_positions)[ratings.item_positions] - 1
    peer_total = np.bincount(ratings.item_positions, own)[ratings.item_positions] - own
    gaps = own - peer_total / np.maximum(peers, 1)
    shared = {reviewer: rows[peers[rows] > 0] for reviewer, rows in _rows_by_reviewer(ratings)}
    return {reviewer: _lean(np.sort(gaps[rows])) for reviewer, rows in shared.items() if len(rows)}


def pair_agreement(ratings: Ratings, most: int | None = None) -> list[Pair]:
    """Cohen's kappa for every two reviewers who share an item, or for the `most` pairs who share most items."""
    ratings = ratings.where(np.lexsort((ratings.reviewers, ratings.items)))
    people, person = np.unique(ratings.reviewers, return_inverse=True)
    item_ends = np.bincount(ratings.item_positions).cumsum()[ratings.item_positions]
    kept: list[tuple[int, int, int, Ints]] = []  # a heap, with the pair that would be dropped first on top
    for one, rows in _rows_by_reviewer(ratings):
        # Each of their ratings beside each later rating of its item.
        later = item_ends[rows] - rows - 1
        first = np.repeat(rows, later)
        second = first + 1 + np.arange(len(first)) - np.repeat(later.cumsum() - later, later)
        others = person[second]
        shared = np.bincount(others)
        for other in np.flatnonzero(shared > (kept[0][0] if len(kept) == most else 0)):
            table, theirs = np.zeros((ratings.label_count,) * 2, dtype=np.int64), others == other
            np.add.at(table, (ratings.labels[first[theirs]], ratings.labels[second[theirs]]), 1)
            keep = heapq.heappushpop if len(kept) == most else heapq.heappush
            keep(kept, (int(shared[other]), -one, -int(people[other]), table))
    pairs = (
        Pair((-one, -other), items, float(table.trace() / items), cohen_kappa(table))
        for items, one, other, table in kept
    )
    return sorted(pairs, key=lambda pair: pair.reviewers)


def _rows_by_reviewer(ratings: Ratings) -> Iterator[tuple[int, Ints]]:
    order = np.argsort(ratings.reviewers, kind="stable")
    reviewers, starts = np.unique(ratings.reviewers[order], return_index=True)
    return zip(reviewers.tolist(), np.split(order, starts)[1:], strict=True)


def _lean(gaps: Floats) -> Lean:
    mean, differed = float(gaps.mean()), int(np.count_nonzero(gaps.round(9)))
    if len(gaps) < 2:
        return Lean(len(gaps), differed, mean, None)
    margin = Z_95 * float(gaps.std(ddof=1)) / len(gaps) ** 0.5
    return Lean(len(gaps), differed, mean, (mean - margin, mean + margin))
