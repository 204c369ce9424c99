"""Krippendorff's alpha, and its interval from a Bayesian bootstrap of the items."""

from typing import Literal

import krippendorff
import numpy as np

from labeling.stats.intervals import Interval
from labeling.stats.patterns import Floats, Ints, Patterns

Level = Literal["nominal", "ordinal"]

RESAMPLES = 2000
SEED = 0
# The krippendorff package holds items * labels ** 2 numbers. Past this many, the patterns give the same value.
PACKAGE_BUDGET = 50_000
RESAMPLING_BUDGET = 2_000_000


def alpha(patterns: Patterns, level: Level) -> float | None:
    """None when no item has two ratings, or all those ratings are one label: alpha is then 0/0."""
    paired = patterns.pairable()
    if np.count_nonzero(paired.label_totals) < 2:
        return None
    if paired.items * paired.counts.shape[1] ** 2 <= PACKAGE_BUDGET:
        per_item = np.repeat(paired.counts, paired.weights, axis=0)
        value = krippendorff.alpha(value_counts=per_item, level_of_measurement=level)
    else:
        value = pattern_alphas(paired.counts, paired.weights[None, :], level)[0]
    # Rounding error must not put an exact 0.8 under the threshold, or show an exact 0 as -0.00.
    return round(float(value), 12) + 0.0


def alpha_interval(patterns: Patterns, level: Level) -> Interval | None:
    """The seeded 95% interval. None when nobody disagreed: the bound on the share disputed says more."""
    paired = patterns.pairable()
    if not paired.disputed_items:
        return None
    estimate = float(pattern_alphas(paired.counts, paired.weights[None, :], level)[0])
    return interval_around(estimate, resampled_alphas(paired, level, np.random.default_rng(SEED)))


def resampled_alphas(patterns: Patterns, level: Level, random: "np.random.Generator") -> Floats:
    """Alpha under each random reweighting of the items. The paired ratings must hold two labels or more.

    Weighting every item at random is one Dirichlet draw over their patterns, whatever the number of items.
    """
    paired = patterns.pairable()
    counts, weights = _with_prior(paired)
    step = max(1, RESAMPLING_BUDGET // len(weights))
    sizes = [min(step, RESAMPLES - start) for start in range(0, RESAMPLES, step)]
    return np.concatenate(
        [pattern_alphas(counts, paired.items * random.dirichlet(weights, size), level) for size in sizes]
    )


def interval_around(estimate: float, resampled: Floats) -> Interval:
    """The central 95%, stretched to the estimate where the prior has pulled it past that."""
    low, high = (float(end) for end in np.nanquantile(resampled, [0.025, 0.975]))
    return round(min(low, estimate), 12) + 0.0, round(max(high, estimate), 12) + 0.0


def _with_prior(paired: Patterns) -> tuple[Ints, Floats]:
    """Adds one item that everyone agreed on and half an item with one dissent, each shared among the labels in use.

    A rare label often has no agreed item in the sample. Resampling the sample alone would then be sure that alpha is
    near 0. For two reviewers and two labels this is Jeffreys' prior: half an item for each of the three patterns.
    """
    totals, reviewers = paired.label_totals, paired.sizes[paired.weights.argmax()]
    one_rating = np.eye(len(totals), dtype=np.int64)[np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]]
    agreed, disputed = reviewers * one_rating, (reviewers - 1) * one_rating[0] + one_rating[1:]
    weights = [paired.weights, np.full(len(agreed), 1 / len(agreed)), np.full(len(disputed), 0.5 / len(disputed))]
    return np.vstack([paired.counts, agreed, disputed]), np.concatenate(weights, dtype=np.float64)


def pattern_alphas(counts: Ints, weightings: Ints | Floats, level: Level) -> Floats:
    """Alpha for each row of `weightings`, which says how many items show each of the pairable patterns in `counts`."""
    mixes, weights = counts.astype(np.float64), weightings.astype(np.float64)
    sizes = mixes.sum(axis=1)
    totals = weights @ mixes
    ratings = totals.sum(axis=1)
    # `within` and `between` are sums of distances over ordered pairs of ratings: inside one item, and overall.
    if level == "nominal":
        within = sizes**2 - (mixes**2).sum(axis=1)
        between = ratings**2 - (totals**2).sum(axis=1)
    else:
        # Krippendorff's ordinal distance is the squared difference of mid-ranks. These are centred and halve both sums.
        ranks = totals.cumsum(axis=1) - totals / 2 - ratings[:, None] / 2
        within = sizes * (ranks**2 @ mixes.T) - (ranks @ mixes.T) ** 2
        between = ratings * (totals * ranks**2).sum(axis=1)
    observed = (weights * within / (sizes - 1)).sum(axis=1)
    defined = np.count_nonzero(totals, axis=1) > 1
    return np.asarray(1 - (ratings - 1) * observed / np.where(defined, between, np.nan))
