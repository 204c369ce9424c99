"""The one order in which a reviewer is offered items. No database.

0. Skipped items that the reviewer has asked for again, in the order in which they were skipped.
1. Practice rounds.
2. The highest priority, such as appeals and trials. Of two appeals, the older.
3. Items that someone has started, the longest waiting first. Among the first few, one whose reviewers this
   person has lately worked with least.
4. Unstarted items, from the oldest round, in the round's seeded random order.

Two things bend it. Reviewers who keep the same pace would always meet the same partner, so the last started items
are left to others while a colleague is being neglected. And now and then a gold item takes the place of 3 or 4.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from labeling.messages import stable_fraction

# A partner is overused at this many more shared items than the most neglected colleague.
_OVERUSED = 3
# With more started items than this waiting, finishing them matters more than who pairs with whom.
_MOST_LEFT_TO_OTHERS = 2


class Lane(IntEnum):
    URGENT = 0
    STARTED = 1
    FRESH = 2
    GOLD = 3
    REVISITED = 4


class Offer(NamedTuple):
    """An item with a free place that this reviewer may take."""

    lane: int
    seat_id: int
    round_id: int
    round_kind: str
    gold_share: float
    priority: int
    position: float
    appeal_id: int  # 0 for none


class Holding(NamedTuple):
    """One of the project's latest claims."""

    claim_id: int
    seat_id: int
    round_id: int
    reviewer_id: int


def rank(offers: Sequence[Offer], recent: Sequence[Holding], reviewer_id: int) -> list[Offer]:
    waiting = Counter(offer.round_id for offer in offers if offer.position >= 1 and offer.lane != Lane.REVISITED)
    overuse = _overuse(recent, reviewer_id) if waiting else {}

    def order(offer: Offer) -> tuple[float, ...]:
        first = (offer.round_kind != "practice", -offer.priority, offer.appeal_id)
        if offer.position < 1:
            return (*first, 1, offer.round_id, offer.position)
        shared = overuse.get(offer.seat_id, 0)
        left_to_others = shared >= _OVERUSED and waiting[offer.round_id] <= _MOST_LEFT_TO_OTHERS
        return (*first, 2 if left_to_others else 0, shared, offer.position)

    revisited = sorted((offer for offer in offers if offer.lane == Lane.REVISITED), key=lambda offer: offer.position)
    ranked = sorted((offer for offer in offers if offer.lane not in (Lane.GOLD, Lane.REVISITED)), key=order)
    if revisited or not ranked or ranked[0].priority:
        return revisited + ranked
    draw = stable_fraction(f"{reviewer_id}:{max((held.claim_id for held in recent), default=0)}", "gold")
    gold = [offer for offer in offers if offer.lane == Lane.GOLD and offer.round_id == ranked[0].round_id]
    return [offer for offer in gold if draw < offer.gold_share] + ranked


def _overuse(recent: Sequence[Holding], reviewer_id: int) -> dict[int, int]:
    """For each item lately claimed: how much more this reviewer has shared with its holders than with anyone."""
    holders: dict[tuple[int, int], set[int]] = defaultdict(set)
    for held in recent:
        holders[held.round_id, held.seat_id].add(held.reviewer_id)
    shared: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for (round_id, _), people in holders.items():
        for person in people - {reviewer_id}:
            shared[round_id][person] += reviewer_id in people
    least = {round_id: min(counts.values()) for round_id, counts in shared.items()}
    return {
        seat_id: min(shared[round_id][person] for person in people) - least[round_id]
        for (round_id, seat_id), people in holders.items()
        if reviewer_id not in people
    }
