from collections.abc import Sequence
from typing import TYPE_CHECKING

from rubrics.schema.types.base import QuestionType

if TYPE_CHECKING:
    from rubrics.schema.model import Question


class Ordinal(QuestionType):
    key = "ordinal"
    name = "Choose one on a scale"
    position = 2
    editor_hint = "On a scale, the order matters: neighbours count as a smaller disagreement."
    is_ranked = True
    shape = "choice"
    template = "rubrics/types/choice.html"

    def distances(self, question: "Question", pairs: Sequence[tuple[str, str]]) -> list[float]:
        rank = {key: index for index, key in enumerate(question.option_keys)}
        if not all(key in rank for pair in pairs for key in pair):
            return super().distances(question, pairs)
        return [abs(rank[first] - rank[second]) / (len(rank) - 1) for first, second in pairs]


TYPE = Ordinal()
