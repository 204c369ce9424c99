"""Chooses a batch from a ranking, so that it repeats nothing and no topic fills it. No database."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from labeling.learner.fitting import topics_of
from labeling.similarity.vectors import Ids, Meanings

TOPICS = 10
MOST_OF_ONE_TOPIC = 0.25
SHORTLIST_FACTOR = 3
CHUNK = 500
MOST_LOOKED_AT = 50_000


def distinct_from_top(ranking: Ids, load: Callable[[list[int]], Meanings], known: Meanings, size: int) -> list[int]:
    """The first `size` items that are near copies neither of a `known` one nor of one before them."""
    kept: list[int] = []
    earlier = [known]
    for start in range(0, min(len(ranking), MOST_LOOKED_AT), CHUNK):
        ids = ranking[start : start + CHUNK]
        chunk = load(ids.tolist())
        chunk = chunk[np.searchsorted(chunk.ids, ids[np.isin(ids, chunk.ids)])]
        for others in earlier:
            chunk = chunk[np.flatnonzero(~chunk.near_copies(others).any(axis=1))]
        copies, rows = chunk.near_copies(chunk), list[int]()
        for row in range(len(chunk)):
            if not copies[row, rows].any():
                rows.append(row)
        earlier.append(chunk[rows])
        kept += chunk.ids[rows].tolist()
        if len(kept) >= size:
            break
    return kept[:size]


def spread_over_topics(ranked: list[int], meanings: Meanings, size: int, seed: int) -> list[int]:
    """The best `size`, but a topic that has had its share waits until the others have run out."""
    if len(ranked) <= size:
        return ranked
    topic_of = dict(zip(meanings.ids.tolist(), topics_of(meanings, TOPICS, seed)[0].tolist(), strict=True))
    share, seen, turns = math.ceil(size * MOST_OF_ONE_TOPIC), Counter[int | None](), {}
    for item in ranked:
        turns[item] = seen[topic_of.get(item)] // share
        seen[topic_of.get(item)] += 1
    return sorted(ranked, key=turns.__getitem__)[:size]


def one_of_each_topic(meanings: Meanings, size: int, seed: int) -> list[int]:
    """The most typical item of each of `size` topics."""
    if len(meanings) <= size:
        return list(meanings.ids.tolist())
    topics, distances = topics_of(meanings, size, seed)
    order = np.argsort(distances, kind="stable")
    return list(meanings.ids[order[np.unique(topics[order], return_index=True)[1]]].tolist())
