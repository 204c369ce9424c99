from collections.abc import Collection, Mapping

from rubrics.schema.model import Question, Rubric
from rubrics.schema.types import AnswerValue
from rubrics.schema.types.text import MAX_TEXT_ANSWER

__all__ = ["MAX_TEXT_ANSWER", "AnswerError", "AnswerValue", "clean_answers", "clean_value"]


class AnswerError(ValueError):
    def __init__(self, question: str, message: str) -> None:
        super().__init__(message)
        self.question = question


def clean_value(question: Question, value: object) -> AnswerValue:
    """Checks one answer. The options of a `multi` answer come back sorted, without repeats."""
    try:
        return question.kind.clean(question, value)
    except ValueError as error:
        raise AnswerError(question.key, str(error)) from error


def clean_answers(
    rubric: Rubric,
    answers: Mapping[str, object],
    *,
    has_reply: bool,
    is_pair: bool = False,
    asked: Collection[str] | None = None,
    settled: Mapping[str, AnswerValue] | None = None,
) -> dict[str, AnswerValue]:
    """Checks a whole submission: each question that applies is answered, and no other. Text is optional.

    `asked` narrows the questions; `settled` holds the final labels that a narrowed question may depend on.
    """
    for key in answers:
        if key not in rubric.question_keys:
            raise AnswerError(key, f"The rubric has no question {key!r}. It has: {', '.join(rubric.question_keys)}.")
    known = {key: value for key, value in (settled or {}).items() if asked is not None and key not in asked}
    cleaned: dict[str, AnswerValue] = {}
    for question in rubric.questions:
        is_asked = asked is None or question.key in asked
        if not (is_asked and question.applies(known | cleaned, has_reply=has_reply, is_pair=is_pair)):
            if answers.get(question.key) not in (None, "", []):
                raise AnswerError(question.key, f"{question.key!r} is not asked of this item with these answers.")
        elif question.key in answers:
            value = clean_value(question, answers[question.key])
            if value != "":
                cleaned[question.key] = value
        elif question.kind.is_required:
            raise AnswerError(question.key, f"Please answer “{question.prompt}” ({question.key}).")
    return cleaned
