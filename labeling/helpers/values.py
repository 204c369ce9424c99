"""An answer is stored as text: an option's key, or for `multi` the sorted keys joined by commas. No Django."""

from rubrics.schema import AnswerValue, Question
from rubrics.schema.types.base import chosen

__all__ = ["chosen", "decode", "display", "encode"]


def encode(value: AnswerValue) -> str:
    return value if isinstance(value, str) else ",".join(sorted(value))


def decode(question: Question, stored: str) -> AnswerValue:
    return question.kind.decode(stored)


def display(question: Question, stored: str) -> str:
    return question.kind.display(question, stored)
