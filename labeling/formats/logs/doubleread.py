"""Doubleread's own `labels` and `ratings` exports: its own shape, with a history that belongs to the other project."""

from collections.abc import Iterator

from labeling.formats.logs.base import Format
from labeling.formats.records import Fields
from labeling.formats.values import fields_of, is_empty, without
from workspace.text.csvsafe import FORMULA_STARTS

_HISTORY = {
    *("population", "in_sample", "basis", "rubric_versions", "corrected_reply"),
    *("round", "rubric_version", "simulated", "counted", "not_counted", "merged_answers"),
}


def _matches(row: Fields) -> bool:
    if "side" not in row:
        return False
    return ("rubric_version" in row and "rated_at" in row) or any(key.startswith("rubric_versions") for key in row)


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields]:
    """Answers that did not count are left out: they would bias agreement here as they would have there."""
    fields = {key: value for key, value in row.items() if key.partition(".")[0] not in _HISTORY}
    if "messages" not in row:
        fields = {key: _unguarded(value) for key, value in fields.items()}
        for prefix in ("merged_answers", "not_counted"):
            for key, cell in row.items():
                if key.startswith(f"{prefix}.") and not is_empty(cell):
                    fields[key.replace(prefix, "answers", 1)] = "" if prefix == "not_counted" else cell
    elif "answers" in row:
        answers = fields_of(row["answers"]) | fields_of(row.get("merged_answers"))
        fields["answers"] = without(answers, *fields_of(row.get("not_counted")))
    yield fields


def _unguarded(cell: object) -> object:
    """The CSV has an apostrophe before text that a spreadsheet would run as a formula."""
    return cell[1:] if isinstance(cell, str) and cell[:1] == "'" and cell[1:].startswith(FORMULA_STARTS) else cell


FORMAT = Format("Doubleread export", _matches, _rewrite, is_export=True, keeps_names=True)
