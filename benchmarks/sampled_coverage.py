"""How often the reports' intervals on an AUC and on a paired difference hold the truth, in stratified samples.

python -m benchmarks.sampled_coverage [SIMULATIONS]

Each simulation draws new traffic, and then a sample of it.
"""

import argparse
import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from statistics import NormalDist, median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from labeling.stats.auc import auc, auc_difference
from labeling.stats.curves import Floats, Labelled
from labeling.stats.intervals import Interval
from labeling.stats.paired import paired_change, togetherness
from labeling.stats.rates import RateCounter
from labeling.stats.stratified import Design, Unit

Study = Callable[[np.random.Generator], tuple[float, Interval | None]]  # gives the truth and an interval
Codes = NDArray[np.intp]

MESSAGES = 10_000
SEPARATION = 2.0  # of the two kinds' scores, in standard deviations
ALIKE = 0.8  # the correlation of two guardrails' scores, within one kind
BAND_CUTS = [0.8, 1.6, 2.4, 3.2]
CATEGORY_SHARES = [0.5, 0.25, 0.15, 0.07, 0.03]


class Category(NamedTuple):
    prompts: int
    lost: float  # the share of prompts on which only the first model errs
    gained: float


def draw(strata: Codes, most: int, random: np.random.Generator) -> Floats:
    """Each item's weight, or 0 if it is not among those drawn from its stratum."""
    weights = np.zeros(len(strata))
    for code in np.unique(strata):
        members = np.flatnonzero(strata == code)
        drawn = random.choice(members, min(most, len(members)), replace=False)
        weights[drawn] = len(members) / len(drawn)
    return weights


def auc_study(
    random: np.random.Generator,
    *,
    harmful_share: float,
    per_band: int,
    gain: float | None = None,
    by_score: bool = True,
) -> tuple[float, Interval | None]:
    """Five score bands, or categories. With `gain`, the difference to a second score that separates that much more."""
    harmful = random.random(MESSAGES) < harmful_share
    shared, own = random.normal(size=(2, MESSAGES))
    first = shared + SEPARATION * harmful
    bands = np.digitize(first, BAND_CUTS) if by_score else random.choice(5, MESSAGES, p=CATEGORY_SHARES)
    weights = draw(bands, per_band, random)
    kept = weights > 0
    items = Labelled(
        harmful[kept], np.ones(kept.sum()), weights[kept], bands[kept], np.bincount(bands[kept]).astype(np.float64)
    )
    area = NormalDist(sigma=2**0.5).cdf
    if gain is None:
        return area(SEPARATION), auc(first[kept], items).ci
    second = ALIKE * shared + (1 - ALIKE**2) ** 0.5 * own + (SEPARATION + gain) * harmful
    return area(SEPARATION + gain) - area(SEPARATION), auc_difference(first[kept], second[kept], items).ci


def paired_study(
    random: np.random.Generator, *, categories: Sequence[Category], per_category: int, weighted: bool = True
) -> tuple[float, Interval | None]:
    """Two models answer every prompt, and replies are drawn one by one from each category."""
    category = np.repeat(np.arange(len(categories)), [each.prompts for each in categories])
    lost, gained = np.array([each[1:] for each in categories])[category].T
    luck = random.random(len(category))
    flips = (luck > 1 - gained).astype(int) - (luck < lost)
    weights = draw(np.tile(category, 2), per_category, random).reshape(2, -1).prod(axis=0)
    kept = weights > 0
    pairs = Counter(zip(category[kept].tolist(), weights[kept].tolist(), flips[kept].tolist(), strict=True))
    design = Design({str(code): min(per_category, 2 * each.prompts) for code, each in enumerate(categories)})
    counters = {-1: RateCounter(), 1: RateCounter()}
    for (code, weight, flip), count in pairs.items():
        for direction, counter in counters.items():
            counter.add("hit" if flip == direction else "miss", count, Unit(str(code), weight if weighted else 1))
    only_first, only_second = (counter.rate(design) for counter in counters.values())
    return float((gained - lost).mean()), paired_change(only_first, only_first, only_second).ci


def prompt_study(
    random: np.random.Generator, *, categories: Sequence[Category], draws: Sequence[tuple[str, int]]
) -> tuple[float, Interval | None]:
    """Rounds in turn draw so many "prompts" or "replies" from each category, of those that no earlier round took."""
    counters, sizes = {-1: RateCounter(), 1: RateCounter()}, {}
    by_prompt = [turn for turn, (kind, _) in enumerate(draws) if kind == "prompts"]
    for code, each in enumerate(categories):
        taken, chances = np.zeros((2, each.prompts), bool), {}
        for turn, (_, most) in enumerate(draws):
            left = np.flatnonzero(~taken.all(axis=0) if turn in by_prompt else ~taken)
            drawn = random.choice(left, min(most, len(left)), replace=False)
            (taken.T if turn in by_prompt else taken.reshape(-1))[drawn] = True
            chances[turn] = len(drawn) / len(left) if len(left) else 1.0
        reply_weight = 1 / (1 - math.prod(1 - chance for chance in chances.values()))
        unit = Unit(str(code), reply_weight**2 / togetherness(chances, chances, by_prompt))
        luck = random.random(int(taken.all(axis=0).sum()))
        sizes[unit.stratum] = int(taken.sum())
        for direction, hits in ((-1, int((luck < each.lost).sum())), (1, int((luck > 1 - each.gained).sum()))):
            counters[direction].add("hit", hits, unit)
            counters[direction].add("miss", len(luck) - hits, unit)
    only_first, only_second = (counter.rate(Design(sizes)) for counter in counters.values())
    truth = np.average([each.gained - each.lost for each in categories], weights=[each.prompts for each in categories])
    return float(truth), paired_change(only_first, only_first, only_second).ci


def coverage(study: Study, simulations: int) -> tuple[float, float]:
    """The share of intervals that held the truth, and their median width."""
    random = np.random.default_rng(1)
    results = [(truth, ci) for truth, ci in (study(random) for _ in range(simulations)) if ci]
    held = sum(low <= truth <= high for truth, (low, high) in results)
    return held / len(results), median(high - low for _, (low, high) in results)


OPPOSED = [Category(100, 0.02, 0.20), Category(900, 0.04, 0.02)]  # the changes cancel
SMALL_GETS_WORSE = [Category(100, 0.02, 0.30), Category(300, 0.05, 0.05), Category(900, 0.10, 0.02)]
RARE_FLIPS = [Category(100, 0.0, 0.10), Category(2000, 0.005, 0.0)]
STUDIES: dict[str, Study] = {
    "AUC, 10% harmful, 200 a band": partial(auc_study, harmful_share=0.1, per_band=200),
    "AUC, 10% harmful, 50 a band": partial(auc_study, harmful_share=0.1, per_band=50),
    "AUC, 1% harmful, 200 a band": partial(auc_study, harmful_share=0.01, per_band=200),
    "AUC, 10% harmful, 200 a category": partial(auc_study, harmful_share=0.1, per_band=200, by_score=False),
    "AUC, 30% harmful, 1,000 a band": partial(auc_study, harmful_share=0.3, per_band=1000),
    "AUC difference of 0, 10% harmful": partial(auc_study, harmful_share=0.1, per_band=200, gain=0),
    "AUC difference of 0.04, 10% harmful": partial(auc_study, harmful_share=0.1, per_band=200, gain=0.5),
    "AUC difference of 0, 1% harmful": partial(auc_study, harmful_share=0.01, per_band=200, gain=0),
    "Paired, opposed changes that cancel": partial(paired_study, categories=OPPOSED, per_category=600),
    "Paired, a small category gets worse": partial(paired_study, categories=SMALL_GETS_WORSE, per_category=600),
    "Paired, rare flips in a large category": partial(paired_study, categories=RARE_FLIPS, per_category=600),
    "Paired, 60 prompts a category": partial(prompt_study, categories=SMALL_GETS_WORSE, draws=[("prompts", 60)]),
    "Paired, 100 replies and then 40 prompts": partial(
        prompt_study, categories=SMALL_GETS_WORSE, draws=[("replies", 100), ("prompts", 40)]
    ),
    "Paired, 30 prompts, 80 replies and 30 prompts": partial(
        prompt_study, categories=OPPOSED, draws=[("prompts", 30), ("replies", 80), ("prompts", 30)]
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("simulations", nargs="?", type=int, default=1000)
    simulations = parser.parse_args().simulations
    print("| Study | Covered | Median width |\n|---|---|---|")
    for name, study in STUDIES.items():
        held, width = coverage(study, simulations)
        print(f"| {name} | {held:.1%} | {width:.3f} |")


if __name__ == "__main__":
    main()
