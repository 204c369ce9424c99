"""The shape that a judge's answer must have, and what is made of one that lacks it. No database."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from labeling.helpers.values import encode
from rubrics.schema import AnswerValue, Question
from rubrics.schema.answers import clean_value
from rubrics.schema.types.compare import A, B
from workspace.text import storable

LONGEST_RATIONALE = 4000
SWAPPED = "[It was sent the replies the other way round, so its “A” is Reply B.]"
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


@dataclass(frozen=True)
class Reply:
    outcome: str  # a `JudgeReply.Outcome`
    answers: dict[str, str] = field(default_factory=dict)
    rationale: str = ""
    tokens: int | None = None  # where the server counted them
    trouble: str = ""  # why it failed


def answer_schema(questions: Sequence[Question]) -> dict[str, Any]:
    """The reason comes first, so that the answers can follow from it."""
    answers = _object({question.key: _value_schema(question) for question in questions})
    return _object({"rationale": {"type": "string"}, "answers": answers})


def read_completion(body: bytes, questions: Sequence[Question]) -> Reply:
    """Anything but a whole answer, with a known option for each question that applies, is no answer."""
    tokens = None
    try:
        completion = json.loads(body)
        tokens, choice = _tokens(completion), completion["choices"][0]
        if choice.get("finish_reason") == "length":
            return Reply("cut_off", tokens=tokens)
        if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
            return Reply("refused", tokens=tokens)
        content = choice["message"]["content"].strip()
        said = json.loads(fenced[1] if (fenced := _FENCED.fullmatch(content)) else content)
        rationale = storable((said.get("rationale") or "").strip()[:LONGEST_RATIONALE])
        return Reply("answered", _answers(said["answers"], questions), rationale, tokens)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Reply("invalid", tokens=tokens)


def swapped_back(reply: Reply, questions: Sequence[Question]) -> Reply:
    """Names the replies of a pair as they are stored. The rationale keeps the model's own words, behind a note."""
    compared, other = {question.key for question in questions if question.kind.needs_pair}, {A: B, B: A}
    answers = {key: other.get(value, value) if key in compared else value for key, value in reply.answers.items()}
    return replace(reply, answers=answers, rationale=reply.rationale and f"{SWAPPED} {reply.rationale}")


def _answers(given: dict[str, object], questions: Sequence[Question]) -> dict[str, str]:
    answers: dict[str, AnswerValue] = {}
    for question in questions:
        if question.applies(answers, has_reply=True, is_pair=True):
            answers[question.key] = clean_value(question, given[question.key])
    return {key: encode(value) for key, value in answers.items()}


def _tokens(completion: dict[str, Any]) -> int | None:
    usage = completion.get("usage")
    total = usage.get("total_tokens") if isinstance(usage, dict) else None
    return total if isinstance(total, int) and 0 < total < 2**31 else None


def _value_schema(question: Question) -> dict[str, Any]:
    option = {"type": "string", "enum": list(question.option_keys)}
    value = {"type": "array", "items": option} if question.kind.takes_several else option
    return {"anyOf": [value, {"type": "null"}]} if question.when else value


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
