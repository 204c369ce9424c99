"""CSV and TSV, with any of the usual delimiters."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from labeling.formats import limits
from labeling.formats.containers.base import Layout, too_large
from labeling.formats.containers.table import ROWS_SEARCHED, Cells, Table
from labeling.formats.containers.text import UNDECODABLE, TextFile
from labeling.formats.records import Problem
from labeling.formats.values import fold
from workspace.text import storable

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}

_SAMPLE_CHARACTERS = 20_000

csv.field_size_limit(limits.RECORD_CHARACTERS)


class Delimited(Table):
    def __init__(self, text: TextFile, layout: Layout) -> None:
        super().__init__(text.path, layout)
        self.text = text
        self.notes += text.notes
        self.encoding_is_guessed = text.is_guessed
        # Excel reads a first line such as "sep=;", so some tools write one.
        self._declared = re.match(r'"?sep=(.)"?[,;]*[\r\n]', text.head, re.IGNORECASE)
        self.delimiter = DELIMITERS.get(layout.delimiter) or (
            self._declared[1] if self._declared and self._declared[1] in DELIMITERS.values() else self._detect()
        )
        self.label = "TSV" if self.delimiter == "\t" else "CSV"
        self._quoted = self.delimiter != "\t" or self._quotes_are_balanced()
        self._spaced = self._is_spaced(text.head[:_SAMPLE_CHARACTERS], share=0.8)
        self.read_header()
        header = islice(text.lines(), max(self._header_line - 1, 0), None)
        if self._spaced and not self._is_spaced(next(header), share=1):
            self._spaced = False
            self.read_header()
        if self._spaced:
            self.note("The file has a space after each separator. It was not taken as part of the cells.")

    def cells(self) -> Iterator[Cells | Problem]:
        held: list[str] = []

        def lines() -> Iterator[str]:
            for line in self.text.lines():
                held.append(line)
                yield storable(line) if "\0" in line else line

        reader = csv.reader(
            lines(),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE,
            skipinitialspace=self._spaced,
            strict=True,
        )
        while True:
            start = reader.line_num + 1
            held.clear()
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                if "field limit" in str(error):
                    raise too_large(start) from error
                yield Problem(start, _explain(error), "".join(held))
                continue
            self.fraction_read = self.text.fraction_read
            if any(map(self.text.is_damaged, held)):
                yield Problem(start, UNDECODABLE, "".join(held))
            elif not (self._declared and start == 1):
                yield start, cells

    def _detect(self) -> str:
        sample = storable(self.text.head[:_SAMPLE_CHARACTERS])
        if named := _beside_a_known_name(sample.splitlines()[:ROWS_SEARCHED], self.layout.expected_columns):
            return named
        from clevercsv import Detector

        dialect = Detector().detect(sample, delimiters=DELIMITERS.values())
        mark = (dialect and dialect.delimiter) or ","
        marked = [mark in line for line in sample.splitlines()]
        # A table has its mark in the header and in a row. In one line alone, it is part of a message.
        return mark if marked.count(True) > 1 or any(marked[:1]) else ","

    def _is_spaced(self, text: str, share: float) -> bool:
        """As in `a, b, c`, header included. Anywhere else, a space at the start of a cell is part of its text."""
        delimiter = re.escape(self.delimiter)
        # Quoted and empty cells read the same either way, so they do not count against it.
        starts = re.findall(rf'{delimiter}([^"\r\n{delimiter}])', re.sub(r'"[^"]*"', '""', text))
        return bool(starts) and starts.count(" ") >= len(starts) * share

    def _quotes_are_balanced(self) -> bool:
        """Many TSV writers never quote, so that a cell may simply begin with a quotation mark."""
        try:
            for _ in csv.reader(self.text.lines(), delimiter="\t", strict=True):
                pass
        except csv.Error:
            header_width = max(line.count("\t") for line in self.text.head.splitlines()[:ROWS_SEARCHED])
            return any(0 < line.count("\t") < header_width for line in islice(self.text.lines(), 1000))
        return True


def _beside_a_known_name(lines: list[str], expected: frozenset[str]) -> str:
    """A header such as `id;text` shows its own delimiter, whatever marks the messages below it hold."""
    named = [
        (hits, mark in line, mark)
        for number, line in enumerate(lines)
        for mark in DELIMITERS.values()
        if (hits := len({fold(cell.strip(' "')) for cell in line.split(mark) if len(cell) < 200} & expected))
        # One name alone, below lines that have another mark, may be a word of a message.
        and (hits > 1 or set(DELIMITERS.values()).intersection("".join(lines[:number])) <= {mark} & set(line))
    ]
    if not named:
        return ""
    _, has_columns, mark = max(named, key=lambda each: each[:2])
    return mark if has_columns else ","


def _explain(error: csv.Error) -> str:
    if "end of data" in str(error):
        return "a quotation mark opens a cell that is never closed"
    return 'text follows the quotation mark that closes a cell. Inside a quoted cell, write " as ""'
