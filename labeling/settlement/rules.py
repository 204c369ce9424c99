"""What a set of votes on one question amounts to. No database."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from itertools import combinations

from labeling.helpers.values import chosen, encode
from rubrics.schema import Question


class Reason(StrEnum):
    """Why a question waits for an adjudicator."""

    DISAGREEMENT = "disagreement"
    NEVER_EVENT = "never_event"
    UNSURE = "unsure"  # its only reviewer was unsure
    UNANSWERED = "unanswered"  # it depends on an answer that some reviewers did not give
    REOPENED = "reopened"  # by an adjudicator or a lead


def consensus(question: Question, values: Sequence[str], *, accept_majority: bool) -> tuple[str, str] | None:
    """The agreed value and its basis, or None. A `multi` question settles option by option."""
    if len(set(values)) == 1:
        return values[0], "unanimous" if len(values) > 1 else "single"
    if not accept_majority:
        return None
    tally = Counter(option for value in values for option in chosen(value))
    winners = [option for option, count in tally.items() if 2 * count > len(values)]
    if question.type == "multi":
        tied = any(2 * count == len(values) for count in tally.values())
        return None if tied else (encode(winners), "majority")
    return (winners[0], "majority") if winners else None


def spread(question: Question, values: Sequence[str]) -> float:
    """The mean distance between two votes, from 0 to 1. On an ordinal scale, neighbours are close."""
    pairs = list(combinations(values, 2))
    if not pairs:
        return 0.0
    if question.type == "multi":
        sets = [(set(chosen(first)), set(chosen(second))) for first, second in pairs]
        return sum(len(first ^ second) / (len(first | second) or 1) for first, second in sets) / len(pairs)
    rank = {key: index for index, key in enumerate(question.option_keys)}
    if question.type == "ordinal" and rank.keys() >= set(values):
        return sum(abs(rank[first] - rank[second]) for first, second in pairs) / len(pairs) / (len(rank) - 1)
    return sum(first != second for first, second in pairs) / len(pairs)
