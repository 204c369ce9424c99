"""The kinds of answer that a question can take. Each other module here defines one, as `TYPE`, and is found by that."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from rubrics.schema.types.base import AnswerValue, QuestionType

__all__ = ["AnswerValue", "QuestionType", "question_types"]


@cache
def question_types() -> dict[str, QuestionType]:
    """By the `type` of a rubric file, in the order in which the editor offers them."""
    modules = [import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__) if found.name != "base"]
    return {each.key: each for each in sorted((module.TYPE for module in modules), key=lambda each: each.position)}
