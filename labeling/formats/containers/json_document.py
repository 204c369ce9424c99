"""A JSON array, or a document that holds one, read a record at a time.

The standard decoder parses every value, as it does for JSON Lines. This only finds where each record begins, since
`json.load` would hold the whole file. Of the streaming parsers, ijson refuses the NaN that Inspect writes, and
json-stream and RapidJSON refuse a file for one half of an emoji.
"""

import json
import re
from collections.abc import Iterator

from labeling.formats import limits
from labeling.formats.containers.base import Container, Layout, too_large
from labeling.formats.containers.json_lines import as_row, explain
from labeling.formats.containers.text import UNDECODABLE, TextFile
from labeling.formats.records import BadRecord, Fields, FileError, Problem, Row
from labeling.formats.values import LENIENT_JSON, checked_json, too_deep

# Keys under which documents keep their records.
_RECORD_LISTS = {
    "samples",
    "results",
    "data",
    "items",
    "rows",
    "records",
    "examples",
    "logs",
    "flags",
    "traces",
    "resourceSpans",
}
# An object that has one of these is itself a record, whatever lists it holds.
_RECORD_KEYS = {"messages", "text", "prompt", "input", "request", "annotations"}
_SPACE = re.compile(r"[ \t\r\n]*")


class JsonDocument(Container):
    label = "JSON"

    def __init__(self, text: TextFile, layout: Layout) -> None:
        super().__init__(text.path, layout)
        self.text = text
        self.notes += text.notes
        self.encoding_is_guessed = text.is_guessed
        # Where everything is on line 1, a record's number is what finds it.
        self.unit = "line" if re.search(r"[\r\n]", text.head.strip()) else "record"

    def rows(self) -> Iterator[Row | Problem]:
        scanner = _Scanner(self.text)
        while start := scanner.peek():
            if start == "[":
                yield from self._elements(scanner)
            elif start == "{":
                line, fields = scanner.line, Fields()
                holds_records: list[bool] = []
                try:
                    yield from self._members(scanner, fields, holds_records)
                except BadRecord as error:
                    raise FileError(str(error), scanner.line) from error
                if not holds_records:
                    yield Row(line, fields)
            else:
                raise FileError("this is not valid JSON (expecting an object or a list)", scanner.line)

    def _elements(self, scanner: "_Scanner") -> Iterator[Row | Problem]:
        for number, _ in enumerate(scanner.entries("[", "]"), 1):
            if self.unit == "record":
                scanner.line = number
            line = scanner.line
            try:
                yield as_row(line, scanner.value())
            except BadRecord as error:
                yield Problem(line, str(error))
            self.fraction_read = self.text.fraction_read

    def _members(
        self, scanner: "_Scanner", fields: Fields, holds_records: list[bool], *, nested: bool = False
    ) -> Iterator[Row | Problem]:
        for _ in scanner.entries("{", "}"):
            key = scanner.value()
            if not isinstance(key, str):
                raise FileError("this is not valid JSON (expecting a name in double quotes)", scanner.line)
            scanner.take(":")
            is_usual = key in _RECORD_LISTS and _RECORD_KEYS.isdisjoint(fields)
            may_hold_records = not holds_records and (key == self.layout.records if self.layout.records else is_usual)
            if may_hold_records and scanner.peek() == "[":
                holds_records.append(True)
                self.records_key = key
                self.header.update(fields)
                yield from self._elements(scanner)
            elif may_hold_records and scanner.peek() == "{" and key == "results" and not nested:
                self.header.update(fields)
                inner = fields[key] = Fields()
                yield from self._members(scanner, inner, holds_records, nested=True)
            else:
                fields[key] = scanner.value()
        if holds_records:
            self.header.update(fields)


class _Scanner:
    def __init__(self, text: TextFile) -> None:
        self.line = 1
        self._text = text
        self._chunks = text.chunks()
        self._buffer = ""
        self._at = 0
        self._line_end = "\r" if "\r" in text.head and "\n" not in text.head else "\n"

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end of the file."""
        while True:
            space = _SPACE.match(self._buffer, self._at)
            self._advance(space.end() if space else self._at)
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def take(self, expected: str) -> str:
        found = self.peek()
        if not found:
            raise FileError("the file ends before its JSON does. It may have been cut short", self.line)
        if found not in expected:
            raise FileError(f"this is not valid JSON (expecting {' or '.join(map(repr, expected))})", self.line)
        self._at += 1
        return found

    def entries(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each entry of a list or object, for the caller to read it."""
        self.take(opening)
        while self.peek() != closing:
            yield
            if self.take(f",{closing}") == closing:
                return
        self.take(closing)

    def value(self) -> object:
        self.peek()
        while True:
            try:
                value, end = LENIENT_JSON.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                may_continue = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if may_continue and self._read_more():
                    continue
                line = self.line + self._buffer.count(self._line_end, self._at, error.pos)
                raise FileError(explain(error), line) from error
            except RecursionError:
                raise FileError(str(too_deep()), self.line) from None
            source = self._buffer[self._at : end]
            if len(source) > limits.RECORD_CHARACTERS:
                raise too_large(self.line)
            # A number near the end of the buffer may go on in the next chunk.
            if end < len(self._buffer) - 2 or not self._read_more():
                break
        self._advance(self._at + len(source))
        if self._text.is_damaged(source):
            raise BadRecord(UNDECODABLE)
        return checked_json(value, source)

    def _advance(self, to: int) -> None:
        self.line += self._buffer.count(self._line_end, self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """At least doubles what is unread, so that a large record is not parsed again for every chunk."""
        rest = self._buffer[self._at :]
        if len(rest) > limits.RECORD_CHARACTERS:
            raise too_large(self.line)
        more: list[str] = []
        while sum(map(len, more)) <= len(rest) and (chunk := next(self._chunks, "")):
            more.append(chunk)
        if more:
            self._buffer, self._at = "".join([rest, *more]), 0
        return bool(more)
