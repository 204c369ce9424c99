"""What a set of votes on one question amounts to. No database."""

import math
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from itertools import combinations

from labeling.helpers.values import encode
from rubrics.schema import Question


class Reason(StrEnum):
    """Why a question waits for an adjudicator."""

    DISAGREEMENT = "disagreement"
    NEVER_EVENT = "never_event"
    UNSURE = "unsure"  # its only reviewer was unsure
    UNANSWERED = "unanswered"  # it depends on an answer that some reviewers did not give
    NO_DECIDER = "no_decider"  # a group decides it, and none of its members answered
    REOPENED = "reopened"  # by an adjudicator or a lead


def consensus(question: Question, values: Sequence[str], *, accept_majority: bool) -> tuple[str, str] | None:
    """The agreed value and its basis, or None. A `multi` question settles option by option."""
    if len(set(values)) == 1:
        return values[0], "unanimous" if len(values) > 1 else "single"
    if not accept_majority:
        return None
    winner = question.kind.majority(values)
    return None if winner is None else (encode(winner), "majority")


def spread(question: Question, values: Sequence[str]) -> float:
    """The mean distance between two votes, from 0 to 1. On an ordinal scale, neighbours are close."""
    tally = Counter(values)
    pairs = list(combinations(tally, 2))  # equal votes are no distance apart
    distances = zip(pairs, question.kind.distances(question, pairs), strict=True)
    total = sum(tally[one] * tally[other] * distance for (one, other), distance in distances)
    return total / math.comb(len(values), 2) if pairs else 0.0
