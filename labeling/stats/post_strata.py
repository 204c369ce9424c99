"""Stratifies a sample afterwards, by something that is known of every item, such as a judge's answer.

Each answer's reviewed items are reweighted to its share of the population (Cochran, Sampling Techniques, 5A.9).
What the answer says is never used, so a wrong one cannot move the estimate, and only a telling one narrows it.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

# A stratum that is expected to hold fewer would often be empty, and leaving it out then would bias the rate.
FEWEST_EXPECTED = 3
LOPSIDED = 0.001


class PostStratum(NamedTuple):
    answers: tuple[str, ...]
    factor: float  # for the weights of its items


def post_strata(population: Mapping[str, float], mass: Mapping[str, float], reviewed: int) -> dict[str, PostStratum]:
    """By answer, for items that had one chance of review. `mass` is the total weight of the reviewed ones.

    Rare answers are pooled by their share of the population, which no sample can influence.
    """
    size, weight = sum(population.values()), sum(mass.values())
    pools: list[tuple[str, ...]] = [(answer,) for answer in sorted(population)]

    def share(pool: tuple[str, ...]) -> float:
        return sum(population[answer] for answer in pool) / size

    def seen(pool: tuple[str, ...]) -> float:
        return sum(mass.get(answer, 0) for answer in pool)

    pools.sort(key=share)
    while len(pools) > 1 and share(pools[0]) * reviewed < FEWEST_EXPECTED:
        pools = sorted([pools[0] + pools[1], *pools[2:]], key=share)
    while empty := next((pool for pool in pools if not seen(pool)), None):
        pools.remove(empty)
        pools[0] += empty
    return {answer: PostStratum(pool, share(pool) * weight / seen(pool)) for pool in pools for answer in pool}


def is_lopsided(count: int, n: int, expected: float) -> bool:
    """Whether `count` of `n` is too far from `expected` to be chance, by the binomial's exact tail."""
    share = expected / n if n else 0
    if not 0 < share < 1:
        return False
    tail = range(count + 1) if count < expected else range(count, n + 1)
    ways = (math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) for k in tail)
    chances = (k * math.log(share) + (n - k) * math.log1p(-share) for k in tail)
    return math.fsum(math.exp(way + chance) for way, chance in zip(ways, chances, strict=True)) < LOPSIDED
