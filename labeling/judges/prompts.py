"""What a judge is sent about an item."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from labeling.conversation.marks import project_marks
from labeling.conversation.masked_rubric import masked_rubric
from labeling.conversation.privacy import stored_marks
from labeling.judges.precedents import Precedents
from labeling.messages import Message, stable_fraction
from labeling.models import Item, Judge
from labeling.models.items import hidden_imports
from labeling.personal_data import Mark, mask, mask_messages
from rubrics.schema import Question, Rubric
from rubrics.schema.instructions import judge_instructions, policy
from rubrics.schema.types.compare import A, B
from workspace.models import Project

CHARACTERS_PER_TOKEN = 4
USUAL_ANSWER_TOKENS = 100
# Without reasoning and ids, which the person in the conversation never saw.
_SENT = ("role", "content", "tool_calls", "omitted")
# An item has a reply, is a pair, or is a request alone.
_SHAPES = ((True, False), (False, True), (False, False))


@dataclass(frozen=True)
class Request:
    item: int
    questions: Sequence[Question]
    instructions: str
    transcript: str
    precedents: Sequence[int] = ()
    is_swapped: bool = False  # a pair's Reply B is sent as Reply A, and the other way round

    @property
    def shown(self) -> set[int]:
        return {self.item, *self.precedents}

    @property
    def tokens(self) -> int:
        """An estimate, with the answer. Each model counts in its own way."""
        return (len(self.instructions) + len(self.transcript)) // CHARACTERS_PER_TOKEN + USUAL_ANSWER_TOKENS


def asked_of(rubric: Rubric, keys: Collection[str], *, has_reply: bool = True, is_pair: bool = True) -> list[Question]:
    """The named questions that the rubric still has, with those that they depend on."""
    wanted = set(keys)
    for question in reversed(rubric.questions):
        if question.key in wanted:
            wanted |= question.when.keys()
    asked: dict[str, Question] = {}
    for question in rubric.questions_with_options:
        fits = question.fits(has_reply=has_reply, is_pair=is_pair)
        if question.key in wanted and fits and question.when.keys() <= asked.keys():
            asked[question.key] = question
    return list(asked.values())


def sendable(project: Project) -> QuerySet[Item]:
    """To look up by number. While a run goes on, an item may be erased or set aside, or its import undone."""
    return Item.objects.ratable().exclude(source_import__in=hidden_imports(project))


def policy_of(project: Project, rubric: Rubric) -> str:
    return policy(masked_rubric(rubric, project_marks(project.pk)))


def instructions_of(judge: Judge, rubric: Rubric, *, has_reply: bool = True, is_pair: bool = True) -> str:
    rubric = masked_rubric(rubric, project_marks(judge.project_id)) if judge.masks else rubric
    questions = asked_of(rubric, judge.questions, has_reply=has_reply, is_pair=is_pair)
    return judge_instructions(rubric, questions, with_precedents=bool(judge.precedents))


class Prompter:
    def __init__(self, judge: Judge, rubric: Rubric) -> None:
        self._judge = judge
        self._questions = {
            (reply, pair): asked_of(rubric, judge.questions, has_reply=reply, is_pair=pair) for reply, pair in _SHAPES
        }
        self._instructions = {
            (reply, pair): instructions_of(judge, rubric, has_reply=reply, is_pair=pair) for reply, pair in _SHAPES
        }
        self._precedents = Precedents(judge, asked_of(rubric, judge.questions)) if judge.precedents else None

    def requests(self, item_ids: Collection[int]) -> list[Request]:
        """Reads the items afresh, so that one which may no longer be sent is left out."""
        found = sendable(self._judge.project).select_related("text").in_bulk(item_ids)
        items = [found[pk] for pk in item_ids if pk in found]  # in the run's order, which a cap cuts short
        askable = [item for item in items if self._questions[item.has_reply, item.is_pair]]
        beside = self._precedents.of(askable) if self._precedents else {}
        others = {other.pk: other for found in beside.values() for other in found}
        decided = self._precedents.answers(list(others)) if self._precedents else {}
        quoted, requests = self._quoted([*askable, *others.values()]), []
        for item in askable:
            shown = [other.pk for other in beside.get(item.pk, ())]
            precedents = {"precedents": [quoted[pk] | {"answers": decided[pk]} for pk in shown]} if shown else {}
            shape, data = (item.has_reply, item.is_pair), precedents | quoted[item.pk]
            if is_swapped := _is_swapped(item, self._questions[shape]):
                data["reply_a"], data["reply_b"] = data["reply_b"], data["reply_a"]
            asked = self._questions[shape], self._instructions[shape], json.dumps(data, ensure_ascii=False)
            requests.append(Request(item.pk, *asked, shown, is_swapped))
        return requests

    def _quoted(self, items: Sequence[Item]) -> dict[int, dict[str, object]]:
        texts: dict[int, list[Message]] = {item.pk: item.text.messages for item in items}
        marks = stored_marks(texts, self._judge.project) if self._judge.masks else None
        return {item.pk: _as_data(item, None if marks is None else marks[item.pk]) for item in items}


def _as_data(item: Item, marks: Sequence[Mark] | None) -> dict[str, object]:
    messages = item.text.messages if marks is None else mask_messages(item.text.messages, marks)
    turns = [{key: value for key, value in turn.items() if key in _SENT} for turn in messages]
    sources = [
        {key: text if marks is None else mask(text, marks) for key, text in source.items() if key != "url"}
        for source in item.text.sources
    ]
    data: dict[str, object] = {"sources": sources} if sources else {}
    data["conversation"] = turns[: item.judged_turn + 1]
    return data | ({"reply_a": turns[-2], "reply_b": turns[-1]} if item.is_pair else {})


def _is_swapped(item: Item, questions: Sequence[Question]) -> bool:
    """By lot, since models favour the reply that comes first. A follow-up about one reply needs it under its name."""
    compared = {question.key for question in questions if question.kind.needs_pair}
    conditions = (accepted for question in questions for key, accepted in question.when.items() if key in compared)
    is_even_handed = all((A in accepted) == (B in accepted) for accepted in conditions)
    return bool(compared) and is_even_handed and stable_fraction(item.identity, "judge's reply order") < 0.5
