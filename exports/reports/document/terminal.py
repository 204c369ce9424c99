"""A report as tables for a terminal. Charts are left out: each has a table with the same figures."""

from collections.abc import Mapping

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from exports.reports.document.cells import Cell
from exports.reports.document.model import Block, Document, Examples, Note, Section, Table, Tiles

MOST_EXAMPLES = 20
TONE_STYLES = {"": "", "good": "green", "warn": "yellow", "bad": "red"}


def print_document(document: Document, quotes: Mapping[int, str], console: Console) -> None:
    console.print(_text(f"{document.title}: {document.project}", "bold"))
    console.print(_text(document.scope))
    if document.answer:
        console.print()
        console.print(_text(document.answer, "bold"))
    for section in document.sections:
        console.print()
        console.print(_text(section.title, "bold underline"))
        if section.intro:
            console.print(_text(section.intro))
        for block in section.blocks:
            _print_block(block, section, quotes, console)


def _print_block(block: Block, section: Section, quotes: Mapping[int, str], console: Console) -> None:
    if isinstance(block, Note):
        console.print(_text(block.text, TONE_STYLES[block.tone]))
    elif isinstance(block, Tiles):
        for tile in block.tiles:
            console.print(_text(f"{tile.label}: ") + _cell(tile.cell, "  "))
    elif isinstance(block, Table):
        caption = None if block.caption in section.title else _text(block.caption)
        table = RichTable(title=caption, title_justify="left", box=box.SIMPLE)
        for heading in (block.heading, *block.columns):
            table.add_column(_text(heading), overflow="fold")
        for row in block.rows:
            table.add_row(_text(row.label), *(_cell(cell, "\n") for cell in row.cells))
        console.print(table)
    elif isinstance(block, Examples):
        console.print(_text(block.caption, "italic"))
        for example in block.examples[:MOST_EXAMPLES]:
            console.print(_text(f"  {example.label}  ", "bold") + _text(example.details, "dim"))
            for line in quotes.get(example.item, "").split("\n") if block.judged else [quotes.get(example.item, "")]:
                console.print(_text(f"    {line}"))
        if more := len(block.examples[MOST_EXAMPLES:]):
            console.print(_text(f"  and {more} more, which --html lists", "dim"))


def _cell(cell: Cell, separator: str) -> Text:
    return Text(separator).join(
        [_text(cell.text, f"bold {TONE_STYLES[cell.tone]}"), *(_text(detail, "dim") for detail in cell.details)]
    )


def printable(text: str) -> str:
    """Imported text is no way to send the terminal control codes."""
    return "".join(char if char.isprintable() else " " for char in text)


def _text(text: str, style: str = "") -> Text:
    """Never read as markup."""
    return Text.assemble((printable(text), style))
