from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rubrics.schema.model import Question

AnswerValue = str | list[str]


class QuestionType:
    """What a kind of answer can do. The defaults describe one option out of several, in no order."""

    key: str
    name: str
    position = 100
    # Beside the question on the desk, and under its options in the editor.
    hint = ""
    editor_hint = ""

    # Its answers are option keys, so they settle into final labels, have agreement, and enter reports.
    has_options = True
    fewest_options = 2
    # An answer is a list. Each option settles, and has its agreement, as a yes or no of its own.
    takes_several = False
    # Neighbouring options are a smaller disagreement.
    is_ranked = False
    is_required = True
    # Its answers are a person's own words, which are masked and erased like a note.
    is_free_text = False
    # It is asked of an item with two replies, and of no other.
    needs_pair = False
    # The keys and usual labels of its options, if a rubric may only reword them.
    fixed_options: tuple[tuple[str, str], ...] = ()

    @property
    def template(self) -> str:
        """The controls on the desk. It gets `question`, and `shown`, one of `desk_questions`."""
        return f"rubrics/types/{self.key}.html"

    @property
    def shape(self) -> str:
        """A question keeps its answers when it changes to a type of the same shape."""
        return self.key

    def clean(self, question: "Question", value: object) -> AnswerValue:
        """Raises ValueError, with a message for whoever sent the answer."""
        return self.known_option(question, value)

    def decode(self, stored: str) -> AnswerValue:
        return stored

    def display(self, question: "Question", stored: str) -> str:
        """The answer in the words that reviewers saw. A key that this version lacks shows as itself."""
        labels = {option.key: option.label for option in question.options}
        return ", ".join(labels.get(key, key) for key in chosen(stored)) or "None of these"

    def majority(self, votes: Sequence[str]) -> AnswerValue | None:
        """What more than half of the stored answers say."""
        return next((key for key, count in tally(votes).items() if 2 * count > len(votes)), None)

    def distances(self, question: "Question", pairs: Sequence[tuple[str, str]]) -> list[float]:
        """How far apart each pair of stored answers is, from 0 to 1."""
        return [float(first != second) for first, second in pairs]

    @staticmethod
    def known_option(question: "Question", value: object) -> str:
        if not isinstance(value, str) or value not in question.option_keys:
            options = ", ".join(question.option_keys)
            raise ValueError(f"{value!r} is not an option of {question.key!r}. Use one of: {options}.")
        return value


def chosen(stored: str) -> list[str]:
    """The option keys in a stored answer to any question that has options."""
    return stored.split(",") if stored else []


def tally(votes: Sequence[str]) -> Counter[str]:
    return Counter(key for vote in votes for key in chosen(vote))
