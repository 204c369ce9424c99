"""Reads a list of names and identifiers, as typed or as copied from a spreadsheet."""

import re
from dataclasses import dataclass, field

from labeling.personal_data.kinds import Mark
from labeling.personal_data.sealing import plain_form

LONGEST_ENTRY = 200
FEWEST_DIGITS = 5

_BETWEEN_ENTRIES = re.compile(r"[,;\t，、]")
_HEADING = re.compile(
    r"(?:(?:patient|first|middle|last|given|family|full|name|surname|forename|id|identifier|mrn|medical|record|number"
    r"|no|nhs|dob|date|of|birth|phone|email|address)s? ?)+"
)
_ROUNDED = re.compile(r"\d(?:\.\d+)?E\+\d+")


@dataclass
class Listing:
    entries: dict[str, Mark] = field(default_factory=dict)  # by plain form
    # Why some were passed over, and on which lines. The words themselves are never repeated.
    passed_over: dict[str, list[int]] = field(default_factory=dict)


def read_listing(text: str) -> Listing:
    """Every line, and every cell of one, is an entry."""
    listing, is_first = Listing(), True
    for number, line in enumerate(text.splitlines(), 1):
        cells = {
            plain_form(cell): cell.strip(' "') for cell in _BETWEEN_ENTRIES.split(line) if any(map(str.isalnum, cell))
        }
        is_heading = is_first and any(map(_HEADING.fullmatch, cells)) and not any(map(str.isdecimal, line))
        is_first = is_first and not cells
        for form, cell in cells.items():
            if cause := "column headings" if is_heading else _unusable(cell, form):
                lines = listing.passed_over.setdefault(cause, [])
                lines += [] if number in lines[-1:] else [number]
            else:
                listing.entries.setdefault(form, Mark(cell, _kind(cell)))
    return listing


def _unusable(cell: str, form: str) -> str:
    if len(cell) > LONGEST_ENTRY:
        return f"longer than {LONGEST_ENTRY} characters"
    if _ROUNDED.fullmatch(cell):
        return "a number that a spreadsheet has rounded; format its column as text"
    if not form or (form.isdecimal() and len(form) < FEWEST_DIGITS):
        return f"a number of fewer than {FEWEST_DIGITS} digits, which could be a dose"
    return "a single letter" if len(form) == 1 and form.isascii() else ""


def _kind(cell: str) -> str:
    if not any(map(str.isdecimal, cell)):
        return "email" if "@" in cell else "name"
    return "record_number" if re.fullmatch(r"[\w-]+", cell) else "other"
