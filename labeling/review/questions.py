"""A rubric's questions as the desk shows them, each option with its key. No database."""

import json
from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from rubrics.schema import AnswerValue, Option, Question, Rubric
from rubrics.schema.types.compare import A, B

# An option's key follows from its place in its question. The other letters are the desk's commands.
OPTION_KEYS = "123456789acdfiloqtvyz"


class DeskOption(NamedTuple):
    option: Option
    shortcut: str
    is_chosen: bool


class DeskQuestion(NamedTuple):
    question: Question
    options: list[DeskOption]
    when: str  # JSON: the answers to other questions on the desk that it waits for
    answer: AnswerValue | None

    @property
    def is_none_of_these(self) -> bool:
        return self.answer == []


def desk_questions(
    rubric: Rubric,
    has_reply: bool = True,
    asked: Collection[str] | None = None,
    settled: Mapping[str, AnswerValue] | None = None,
    answers: Mapping[str, AnswerValue] | None = None,
    replies: Sequence[str] = (A, B),
) -> list[DeskQuestion]:
    """The questions that can come up. `settled` holds the labels of unasked questions that they depend on.

    `replies` names a pair's replies as they stand on the screen, and is empty for any other item.
    """
    shown: dict[str, DeskQuestion] = {}
    for question in rubric.questions:
        when = {parent: accepted for parent, accepted in question.when.items() if parent in shown}
        at_best = {**(settled or {}), **{parent: list(accepted) for parent, accepted in when.items()}}
        applies = question.applies(at_best, has_reply=has_reply, is_pair=bool(replies))
        if (asked is None or question.key in asked) and applies:
            answer = (answers or {}).get(question.key)
            chosen = [answer] if isinstance(answer, str) else answer or []
            shortcuts = OPTION_KEYS[: len(question.options)]
            leading = [question.option(name) for name in replies if question.kind.needs_pair]
            options = [
                DeskOption(option, shortcut or "", option.key in chosen)
                for option, shortcut in zip_longest([*leading, *question.options[len(leading) :]], shortcuts)
            ]
            shown[question.key] = DeskQuestion(question, options, json.dumps(when) if when else "", answer)
    return list(shown.values())


def in_own_letters(questions: list[DeskQuestion]) -> list[DeskQuestion]:
    """The option for the reply that stands first is worded as Reply A's, and still stores that reply's name."""
    return [_reworded(shown) if shown.question.kind.needs_pair else shown for shown in questions]


def _reworded(shown: DeskQuestion) -> DeskQuestion:
    options = [
        each._replace(option=words.model_copy(update={"key": each.option.key}))
        for each, words in zip(shown.options, shown.question.options, strict=True)
    ]
    return shown._replace(options=options)
