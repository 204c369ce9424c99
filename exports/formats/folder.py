"""The files of one export, written a row at a time."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, TypedDict, TypeVar

import orjson

from workspace.text.csvsafe import safe_cell

# JSON allows these inside strings, but `str.splitlines` and some editors take them for line ends.
_LINE_BREAKS = [(char.encode(), json.dumps(char)[1:-1].encode()) for char in "\x85\u2028\u2029"]
_SORTED_LINE = orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE


class FileEntry(TypedDict):
    rows: int
    sha256: str
    bytes: int


class RowFile:
    """Created by its first row, because an empty split stops `load_dataset`."""

    def __init__(self, root: Path, name: str) -> None:
        self.name = name
        self.path = root / name
        self.rows = 0
        self._stream: BinaryIO | None = None

    def open(self) -> BinaryIO:
        if self._stream is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._stream = self.path.open("wb", buffering=1 << 18)
        return self._stream

    def write_rows(self, start: bytes, ends: list[bytes]) -> None:
        """Rows that begin alike. Each end includes its line break."""
        self.open().write(start.join([b"", *ends]))
        self.rows += len(ends)

    def close(self) -> None:
        if self._stream:
            self._stream.close()


class JsonLines(RowFile):
    def write(self, row: Mapping[str, object], *, sort_keys: bool = False) -> None:
        self.open().write(_json_line(row, sort_keys))
        self.rows += 1

    @staticmethod
    def part(fields: Mapping[str, object]) -> bytes:
        """Some of a row's fields. Keys are sorted, because PostgreSQL and SQLite give them in different orders."""
        return _json_line(fields, sort_keys=True)[1:-2]

    def write_parts(self, *parts: bytes) -> None:
        self.open().write(b"{%b}\n" % b",".join(parts))
        self.rows += 1


def _json_line(row: Mapping[str, object], sort_keys: bool) -> bytes:
    try:
        text = orjson.dumps(row, option=_SORTED_LINE if sort_keys else orjson.OPT_APPEND_NEWLINE)
    except TypeError:  # an integer beyond 64 bits, in imported metadata
        text = json.dumps(row, sort_keys=sort_keys, separators=(",", ":")).encode() + b"\n"
    if not text.isascii():
        for raw, escaped in _LINE_BREAKS:
            text = text.replace(raw, escaped)
    return text


class Csv(RowFile):
    def __init__(self, root: Path, name: str) -> None:
        super().__init__(root, name)
        # For a run of cells that many rows have. Typed, because 1 and 1.0 are written differently.
        self.common_part = lru_cache(maxsize=4096, typed=True)(lambda *cells: self.part(cells))
        self.has_guarded_text = False

    def write_header(self, names: Iterable[str]) -> None:
        self.write(names)
        self.rows = 0

    def write(self, cells: Iterable[str | float | None]) -> None:
        self.write_parts(self.part(cells))

    def part(self, cells: Iterable[str | float | None]) -> bytes:
        return b",".join(map(self.cell, cells))

    def write_parts(self, *parts: bytes) -> None:
        self.open().write(b",".join(parts) + b"\r\n")
        self.rows += 1

    def cell(self, cell: str | float | None) -> bytes:
        """The csv module would look at every character twice."""
        if (safe := safe_cell(cell)) is not cell:
            self.has_guarded_text = True
        text = "" if safe is None else str(safe)
        if '"' in text or "," in text or "\n" in text or "\r" in text:
            text = '"' + text.replace('"', '""') + '"'
        return text.encode()


_File = TypeVar("_File", bound=RowFile)


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._files: list[RowFile] = []

    def json_lines(self, name: str) -> JsonLines:
        return self._add(JsonLines(self.root, name))

    def csv(self, name: str, header: Iterable[str]) -> Csv:
        file = self._add(Csv(self.root, name))
        file.write_header(header)
        return file

    def binary(self, name: str) -> RowFile:
        return self._add(RowFile(self.root, name))

    def text(self, name: str, content: str) -> None:
        self.binary(name).open().write(content.encode())

    def close(self) -> None:
        with ExitStack() as even_if_one_fails:
            for file in self._files:
                even_if_one_fails.callback(file.close)

    def warnings(self) -> list[str]:
        exact = (file.name for file in self._files if isinstance(file, JsonLines) and "/" not in file.name)
        main_file = next(exact, "")
        return [
            f"In {file.name}, text that starts with =, +, - or @ has an apostrophe before it, so that no spreadsheet "
            f"runs it. {main_file} has the exact text."
            for file in self._files
            if isinstance(file, Csv) and file.has_guarded_text
        ]

    def entries(self) -> dict[str, FileEntry]:
        """Closes the files and describes those that exist."""
        self.close()
        written = sorted((file for file in self._files if file.path.exists()), key=lambda file: file.name)
        return {file.name: _describe(file) for file in written}

    def _add(self, file: _File) -> _File:
        self._files.append(file)
        return file


def _describe(file: RowFile) -> FileEntry:
    with file.path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    return {"rows": file.rows, "sha256": digest, "bytes": file.path.stat().st_size}
