from typing import TYPE_CHECKING

from rubrics.schema.types.base import QuestionType

if TYPE_CHECKING:
    from rubrics.schema.model import Question

MAX_TEXT_ANSWER = 10_000


class Text(QuestionType):
    key = "text"
    name = "Free text"
    position = 4
    hint = "Optional."
    has_options = False
    fewest_options = 0
    is_required = False
    is_free_text = True

    def clean(self, question: "Question", value: object) -> str:
        if not isinstance(value, str) or len(value) > MAX_TEXT_ANSWER:
            raise ValueError(f"{question.key!r} takes text of up to {MAX_TEXT_ANSWER:,} characters.")
        return value

    def display(self, question: "Question", stored: str) -> str:
        return stored


TYPE = Text()
