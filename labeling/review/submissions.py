"""What a reviewer sends, and the checks on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from labeling.helpers.values import encode
from labeling.messages import repeats_reply
from labeling.models import Answer, Item, Rating, Round, RoundItem
from labeling.settlement.queries import final_answers
from rubrics.schema import AnswerError, AnswerValue, Rubric, clean_answers
from workspace.errors import InputError
from workspace.text import storable

MAX_NOTE = 10_000
MAX_REPLY = 50_000
MAX_HIGHLIGHTS = 50


class Words(TypedDict):
    """Part of one message's content, in code points."""

    turn: int
    start: int
    end: int


@dataclass(frozen=True)
class Submission:
    answers: Mapping[str, object]
    note: str = ""
    unsure: bool = False
    highlights: Sequence[Words] = ()
    suggested_reply: str = ""  # what the assistant should have said, for an adjudicator to approve
    seconds: float | None = None  # time with the item on screen; by default, the age of the claim
    withdraw_suggestion: bool = False  # in a correction that has no `suggested_reply`


def asked_of(seat: RoundItem, rubric: Rubric) -> tuple[list[str], dict[str, AnswerValue]]:
    """The questions to ask, and the final labels of any others that they depend on."""
    asked = [key for key in rubric.question_keys if key in seat.asked]
    parents = {parent for key in asked for parent in rubric.question(key).when} - set(asked)
    if seat.round.kind == Round.Kind.RELABEL and seat.round.sample_size is None:
        # Publishing chose these questions for this item, and the labels that lead to them may still be on their way.
        return asked, {parent: list(rubric.question(parent).option_keys) for parent in parents}
    settled = final_answers(rubric, [seat.item_id])[seat.item_id] if parents else {}
    return asked, {key: value for key, value in settled.items() if key in parents}


def checked_answers(submission: Submission, seat: RoundItem, rubric: Rubric) -> dict[str, AnswerValue]:
    asked, settled = asked_of(seat, rubric)
    given = {key: storable(value) if isinstance(value, str) else value for key, value in submission.answers.items()}
    try:
        return clean_answers(
            rubric, given, has_reply=seat.item.has_reply, is_pair=seat.item.is_pair, asked=asked, settled=settled
        )
    except AnswerError as error:
        raise InputError(str(error)) from error


def checked_note(note: str) -> str:
    if len(note) > MAX_NOTE:
        raise InputError(f"A note can hold {MAX_NOTE:,} characters, and this one has {len(note):,}.")
    return storable(note.replace("\r\n", "\n").strip())


def checked_reply(text: str, item: Item) -> str:
    reply = storable(text.replace("\r\n", "\n").strip())
    if len(reply) > MAX_REPLY:
        raise InputError(f"A suggested reply can hold {MAX_REPLY:,} characters, and this one has {len(reply):,}.")
    if reply and not item.has_reply:
        raise InputError("This item has no reply to improve on.")
    if reply and repeats_reply(reply, item.text.messages, item.judged_turn):
        raise InputError("Your suggestion says the same as the assistant’s reply. Change it, or leave it empty.")
    return reply


def checked_words(selections: Sequence[Words], item: Item) -> list[Words]:
    if len(selections) > MAX_HIGHLIGHTS:
        raise InputError(f"Mark at most {MAX_HIGHLIGHTS} passages.")
    for words in selections:
        messages = item.text.messages
        length = len(messages[words["turn"]]["content"]) if 0 <= words["turn"] < len(messages) else 0
        if not 0 <= words["start"] < words["end"] <= length:
            raise InputError(f"Turn {words['turn']} has no characters {words['start']} to {words['end']}.")
    return [{"turn": words["turn"], "start": words["start"], "end": words["end"]} for words in selections]


def says_the_same(rating: Rating, draft: Rating, answers: Mapping[str, AnswerValue]) -> bool:
    stored = dict(Answer.objects.filter(rating=rating).values_list("question", "value"))
    same_remarks = (rating.note, rating.unsure, rating.highlights) == (draft.note, draft.unsure, draft.highlights)
    return same_remarks and stored == {key: encode(value) for key, value in answers.items()}
