"""Finds the items that mean most nearly the same. It knows nothing of blindness: the caller narrows the items."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from labeling.models import Item
from labeling.similarity.encoder import encoder_for
from labeling.similarity.queries import require_learner
from labeling.similarity.store import meanings_of, read_signs
from labeling.similarity.vectors import NEAR_COPY, Ids, Meanings, Part, signs
from workspace.db import among, raw_rows
from workspace.models import Project

# Up to this many items are compared in full. Of more, this many are chosen by their signs first.
SHORTLIST = 5000


class Match(NamedTuple):
    number: int
    similarity: float
    is_near_copy: bool


def meaning_of_text(project: Project, text: str) -> Meanings:
    vector = encoder_for(require_learner(project).model).encode([text])
    return Meanings(np.zeros(1, np.int64), vector, vector)


def closest(
    query: Meanings, others: Meanings, limit: int, *, part: Part = Part.WHOLE, without: Collection[int] = ()
) -> list[Match]:
    """The closest to the query's one item, which is never among them, best first. With no embedding, it has none."""
    if not len(query):
        return []
    prompts, replies = (each[0] for each in query.cosines(others))
    similarity = part.combine(prompts, replies)
    is_near_copy = (np.minimum(prompts, replies) if part is Part.WHOLE else similarity) >= NEAR_COPY
    allowed = np.flatnonzero(~np.isin(others.ids, [query.ids[0], *without]))
    best = allowed[np.argsort(-similarity[allowed], kind="stable")[:limit]]
    return [
        Match(int(others.ids[at]), min(1.0, round(float(similarity[at]), 4)), bool(is_near_copy[at])) for at in best
    ]


def nearest(
    project: Project, query: Meanings, items: QuerySet[Item], limit: int, *, part: Part = Part.WHOLE
) -> list[Match]:
    """`closest`, among any number of items."""
    if not len(query):
        return []
    few = list(items.order_by().values_list("pk", flat=True)[: SHORTLIST + 1])
    shortlist = few if len(few) <= SHORTLIST else _shortlist(project, query, items, part)
    return closest(query, meanings_of(shortlist), limit, part=part)


def _shortlist(project: Project, query: Meanings, items: QuerySet[Item], part: Part) -> list[int]:
    ids = _by_shared_signs(project, query, part)
    # Where the filters pass much, asking about the best few is far quicker than listing all that pass.
    # As a subquery, or SQLite would walk the whole project's index to find them.
    best = Item.objects.filter(Exists(items.filter(pk=OuterRef("pk"))), pk__in=among(ids[:SHORTLIST].tolist()))
    passing = list(best.order_by().values_list("pk", flat=True))
    if 10 * len(passing) >= SHORTLIST:
        return passing
    all_passing = np.fromiter((row[0] for row in raw_rows(items.order_by().values_list("pk"))), np.int64)
    return list(ids[np.isin(ids, all_passing)][:SHORTLIST].tolist())


def _by_shared_signs(project: Project, query: Meanings, part: Part) -> Ids:
    wanted = signs(query.prompts), signs(query.replies)
    ids, distances = [np.zeros(0, np.int64)], [np.zeros(0, np.int16)]
    for numbers, *blocks in read_signs(project):
        differing = (np.bitwise_count(block ^ mine) for block, mine in zip(blocks, wanted, strict=True))
        ids.append(numbers)
        distances.append(-2 * part.combine(*(-np.einsum("ij->i", each.astype(np.int16)) for each in differing)))
    return np.concatenate(ids)[np.argsort(np.concatenate(distances).astype(np.int16), kind="stable")]
