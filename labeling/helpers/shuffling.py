"""Which reply of a pair a person sees first. No Django."""

from labeling.messages import stable_fraction
from rubrics.schema.types.compare import A, B


def reply_order(person_id: int, item_id: int) -> tuple[str, str]:
    """By lot, and the same on every page and visit. Nothing stores it, so a change would spoil the lean to one side."""
    return (A, B) if stable_fraction(f"{person_id}:{item_id}", "reply order") < 0.5 else (B, A)
