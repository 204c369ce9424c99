"""Rows of a table that are not records: the lower half of a header, a survey's question texts, and totals."""

import re
from collections.abc import Sequence

from labeling.formats.values import fold, text_of

UNNAMED = "Unnamed column "

_SUMMARY = re.compile(
    r"((grand|sub|overall)_?)?(totals?|sum|averages?|avg|mean|median|count|summe|gesamt|mittelwert):?"
)
_FIGURE = re.compile(r"[-+]?[\d.,' ]*(e-?\d+)? ?%?|#[\w/!?]+")


def unnamed(index: int) -> str:
    """By its letter in a spreadsheet."""
    letters = ""
    while index >= 0:
        index, letter = divmod(index, 26)
        index, letters = index - 1, chr(ord("A") + letter) + letters
    return UNNAMED + letters


def stacked(upper: Sequence[object], lower: Sequence[object]) -> list[str] | None:
    """One header from two rows, if the lower names the parts of headings that span columns, and nothing else."""
    width = max(len(upper), len(lower))
    top, bottom = ([text_of(cell).strip() for cell in row] + [""] * (width - len(row)) for row in (upper, lower))
    spans: dict[int, int] = {}  # each column under a spanning heading, and that heading's own
    for index in range(1, width):
        if not top[index] and bottom[index] and bottom[index - 1] and (top[index - 1] or index - 1 in spans):
            spans[index - 1] = spans[index] = spans.get(index - 1, index - 1)
    alone = [index for index in range(width) if top[index] and index not in spans]
    if not spans or not alone or any(bottom[index] for index in range(width) if index not in spans):
        return None
    several = len(set(spans.values())) > 1
    return [
        top[index] if index not in spans else f"{top[spans[index]]} {bottom[index]}" if several else bottom[index]
        for index in range(width)
    ]


def is_survey_heading(header: Sequence[object], cells: Sequence[object]) -> bool:
    """Under its header, Qualtrics writes the questions' texts, and in CSV a row of import ids."""
    pairs = list(zip(header, cells, strict=False))
    return ("ResponseId", "Response ID") in pairs or all(text_of(cell).startswith('{"ImportId"') for _, cell in pairs)


def is_summary(cells: Sequence[object], always_filled: Sequence[int], *, after_a_gap: bool) -> bool:
    """A word such as Average and then figures, set apart by an empty row or by lacking what every record has."""
    filled = (text for cell in cells if (text := text_of(cell).strip()))
    word = next(filled, "")
    if len(word) > 20 or not _SUMMARY.fullmatch(fold(word)):
        return False
    figures = list(filled)
    lacks = any(index >= len(cells) or not text_of(cells[index]).strip() for index in always_filled)
    return bool(figures) and all(map(_FIGURE.fullmatch, figures)) and (after_a_gap or lacks)
