from collections.abc import Callable, Iterable
from typing import NamedTuple

# The first three are never detected: only a reviewer's mark or the lead's list finds them.
KINDS = {
    "name": "Name",
    "address": "Address or place",
    "other": "Something else personal",
    "email": "Email address",
    "phone": "Phone number",
    "card_number": "Payment card number",
    "bank_account": "Bank account",
    "national_id": "National id number",
    "record_number": "Record number",
    "birth_date": "Date of birth",
}


class Span(NamedTuple):
    start: int
    end: int
    kind: str


class Mark(NamedTuple):
    """Words that a reviewer called personal. Every occurrence is masked, in any letter case."""

    text: str
    kind: str
    # Finds the occurrences instead, for a value that has many wordings or whose words are not kept.
    search: Callable[[str], Iterable[Span]] | None = None


def placeholder(kind: str) -> str:
    return "[PERSONAL]" if kind == "other" else f"[{kind.upper()}]"
