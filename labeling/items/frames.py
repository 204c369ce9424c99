"""Which items a round could have drawn. It is recorded at the draw, since categories, sides and scores change later."""

import base64
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from django.db.models import F, OuterRef, QuerySet, Subquery
from numpy.typing import NDArray

from labeling.helpers.asking import fitting
from labeling.items.filters import matching_items
from labeling.models import Frame, Item, Round, RoundItem, Score
from workspace.db import raw_rows

Ids = NDArray[np.int64]

WHOLE = "All items"
NO_SCORE = "No score"

# In a round that draws, these can only ask for items that nothing else has taken. They narrow no population.
_ABOUT_BEING_TAKEN = frozenset({"state", "in_round", "rated", "appealed", "reported"})
_SHORT = 2000  # characters; a frame under this takes in the next batch too


class Reach(NamedTuple):
    """The items of one stratum."""

    offered: Ids
    kept_out: Ids  # they matched, but had been taken already


def ids_of(rows: QuerySet[Any], column: str = "pk") -> Ids:
    return np.fromiter((row[0] for row in raw_rows(rows.order_by().values_list(column))), np.int64)


def population_of(round: Round, *, ignoring: Collection[str] = ()) -> QuerySet[Item]:
    """What the round stands for, as things are today: the items that match it, taken or not."""
    dropped = {*_ABOUT_BEING_TAKEN, *ignoring}
    items = matching_items(round.project, {name: value for name, value in round.filters.items() if name not in dropped})
    items &= Item.objects.ratable()
    asked = [question for question in round.version.rubric.questions if question.key in round.questions]
    return items.filter(fitting(asked))


def record_frame(round: Round, stratum: str, offered: Iterable[int], kept_out: Iterable[int]) -> None:
    """Adds to what the round has recorded of this stratum."""
    frame = round.frames.filter(stratum=stratum).order_by("pk").last()
    if frame is None or len(frame.offered) + len(frame.kept_out) > _SHORT:
        frame = Frame(round=round, stratum=stratum)
    frame.offered = _pack(np.union1d(_unpack(frame.offered), np.fromiter(offered, np.int64)))
    frame.kept_out = _pack(np.union1d(_unpack(frame.kept_out), np.fromiter(kept_out, np.int64)))
    frame.save()


def read_frames(round: Round, seats: Mapping[str, Ids]) -> dict[str, Reach]:
    """By the stratum's name. `seats` has the items that the round chose from each."""
    parts = defaultdict(list)
    for stratum, offered, kept_out in round.frames.order_by("pk").values_list("stratum", "offered", "kept_out"):
        parts[stratum].append((_unpack(offered), _unpack(kept_out)))
    if not parts:
        return _rebuilt(round, seats)
    frames = {}
    for name, rows in parts.items():
        all_offered, all_kept_out = (np.concatenate(column) for column in zip(*rows, strict=True))
        frames[name] = Reach(all_offered, np.setdiff1d(all_kept_out, all_offered))
    return frames


def _rebuilt(round: Round, seats: Mapping[str, Ids]) -> dict[str, Reach]:
    """For a round that recorded no frame: what its filters find today among the items that were there."""
    nothing = np.array([], np.int64)
    if round.last_item_id is None:
        return {name: Reach(chosen, nothing) for name, chosen in seats.items()}
    chosen = np.concatenate([nothing, *seats.values()])
    items = population_of(round)
    if round.standing_share is None or round.state == Round.State.CLOSED:
        items = items.filter(pk__lte=max(round.last_item_id, int(chosen.max(initial=0))))
    earlier = RoundItem.objects.filter(round__project=round.project, round__lt=round.pk, is_gold=False)
    earlier = earlier.exclude(round__kind__in=[Round.Kind.TRIAL, Round.Kind.PRACTICE])
    earlier = earlier.exclude(round__state=Round.State.CLOSED, rated__lt=F("overlap"))
    taken = ids_of(earlier, "item") if round.only_new else nothing
    members = _by_stratum(round, items)
    frames = {}
    for name in sorted({*members, *seats}):
        others = np.setdiff1d(np.array(members.get(name, []), np.int64), chosen)
        # A round of all matching items has a seat for everything that it was offered.
        is_kept_out = np.isin(others, taken) | (round.selection == Round.Selection.ALL)
        frames[name] = Reach(np.concatenate([seats.get(name, nothing), others[~is_kept_out]]), others[is_kept_out])
    return frames


def _by_stratum(round: Round, items: QuerySet[Item]) -> dict[str, list[int]]:
    members = defaultdict(list)
    if round.stratify_by == Round.Strata.CATEGORY:
        for pk, category in raw_rows(items.values_list("pk", "category")):
            members[category].append(pk)
    elif round.stratify_by == Round.Strata.SCORE:
        # A band's name ends in "LOW to HIGH". A band that had nothing left to draw has no row.
        names = round.strata.exclude(name=NO_SCORE).values_list("name", flat=True)
        bands = sorted((float(name.split()[-3]), float(name.split()[-1]), name) for name in names)[::-1]
        score = Score.objects.filter(item=OuterRef("pk"), name=round.stratify_score).values("value")
        for pk, value in raw_rows(items.values_list("pk", Subquery(score))):
            within = (name for low, high, name in bands if low <= value <= high)
            members[NO_SCORE if value is None else next(within, "")].append(pk)
    else:
        members[WHOLE] = ids_of(items).tolist()
    return members


def _pack(ids: Ids) -> str:
    """The steps between sorted ids are mostly 1, which compresses to almost nothing."""
    return base64.b64encode(zlib.compress(np.diff(ids, prepend=0).astype("<i8").tobytes())).decode()


def _unpack(text: str) -> Ids:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)) if text else b"", "<i8").cumsum()
