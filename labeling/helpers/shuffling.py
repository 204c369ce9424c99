"""Which reply of a pair a person sees first. No Django.

Their own desk calls that one Reply A, or the letter would give the stored order away. Pages that people share keep the
stored letters.
"""

from labeling.helpers.values import display
from labeling.messages import stable_fraction
from rubrics.schema import Question
from rubrics.schema.types.compare import A, B


def reply_order(person_id: int, item_id: int) -> tuple[str, str]:
    """By lot, and the same on every page and visit. Nothing stores it, so a change would spoil the lean to one side."""
    return (A, B) if stable_fraction(f"{person_id}:{item_id}", "reply order") < 0.5 else (B, A)


def sees_b_first(person_id: int, item_id: int) -> bool:
    return reply_order(person_id, item_id)[0] == B


def own_words(question: Question, stored: str, person_id: int, item_id: int) -> str:
    """A stored answer, as this person's desk words it."""
    if question.kind.needs_pair and sees_b_first(person_id, item_id):
        stored = {A: B, B: A}.get(stored, stored)
    return display(question, stored)
