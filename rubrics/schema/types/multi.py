from collections.abc import Sequence
from typing import TYPE_CHECKING

from rubrics.schema.types.base import QuestionType, chosen, tally

if TYPE_CHECKING:
    from rubrics.schema.model import Question


class Multi(QuestionType):
    key = "multi"
    name = "Tick all that apply"
    position = 3
    hint = "Choose all that apply."
    fewest_options = 1
    takes_several = True

    def clean(self, question: "Question", value: object) -> list[str]:
        if not isinstance(value, list | tuple):
            raise ValueError(f"{question.key!r} takes a list of options, which may be empty.")
        return sorted({self.known_option(question, option) for option in value})

    def decode(self, stored: str) -> list[str]:
        return chosen(stored)

    def majority(self, votes: Sequence[str]) -> list[str] | None:
        """Option by option, unless one is tied."""
        counts = tally(votes)
        if any(2 * count == len(votes) for count in counts.values()):
            return None
        return [key for key, count in counts.items() if 2 * count > len(votes)]

    def distances(self, question: "Question", pairs: Sequence[tuple[str, str]]) -> list[float]:
        sets = [(set(chosen(first)), set(chosen(second))) for first, second in pairs]
        return [len(first ^ second) / (len(first | second) or 1) for first, second in sets]


TYPE = Multi()
