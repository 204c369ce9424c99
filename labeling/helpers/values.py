"""An answer is stored as text: an option's key, or for `multi` the sorted keys joined by commas. No Django."""

from rubrics.schema import AnswerValue, Question


def encode(value: AnswerValue) -> str:
    return value if isinstance(value, str) else ",".join(sorted(value))


def decode(question: Question, stored: str) -> AnswerValue:
    return chosen(stored) if question.type == "multi" else stored


def chosen(stored: str) -> list[str]:
    """The option keys in a stored answer to any question that has options."""
    return stored.split(",") if stored else []


def display(question: Question, stored: str) -> str:
    """The answer in the words that reviewers saw. A key that this version lacks shows as itself."""
    if question.type == "text":
        return stored
    labels = {option.key: option.label for option in question.options}
    return ", ".join(labels.get(key, key) for key in chosen(stored)) or "None of these"
