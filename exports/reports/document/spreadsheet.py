"""A report as one CSV table, with a row for each figure."""

import csv
import io
from collections.abc import Iterator

from exports.reports.document.cells import Cell
from exports.reports.document.model import Document, Note, Section, Table, Tiles
from workspace.text.csvsafe import safe_cell

COLUMNS = ("section", "table", "group", "measure", "value", "ci_low", "ci_high", "count", "n", "unsettled", "note")


def to_csv(document: Document) -> str:
    output = io.StringIO()
    writer = csv.DictWriter(output, COLUMNS)
    writer.writeheader()
    writer.writerow({"section": "Scope", "note": safe_cell(f"{document.project} · {document.scope}")})
    for section in document.sections:
        for row in _rows(section):
            writer.writerow({name: safe_cell(value) for name, value in {"section": section.title, **row}.items()})
    return output.getvalue()


def _rows(section: Section) -> Iterator[dict[str, object]]:
    if section.lacks:
        yield {"note": section.intro}
    for block in section.blocks:
        if isinstance(block, Note):
            yield {"note": block.text}
        elif isinstance(block, Tiles):
            yield from ({"measure": tile.label, **_figures(tile.cell)} for tile in block.tiles)
        elif isinstance(block, Table):
            for row in block.rows:
                for column, cell in zip(block.columns, row.cells, strict=True):
                    yield {"table": block.caption, "group": row.label, "measure": column, **_figures(cell)}


def _figures(cell: Cell) -> dict[str, object]:
    low, high = cell.ci or (None, None)
    figures: dict[str, object] = {"value": cell.value, "ci_low": low, "ci_high": high}
    if rate := cell.rate:
        note = rate.reason or ("Weighted; count and n are the sample's." if rate.weighted else "")
        return figures | {"count": rate.count, "n": rate.n, "unsettled": rate.unsettled, "note": note}
    return figures | {"note": " ".join((cell.text, *cell.details)) if cell.value is None else ""}
