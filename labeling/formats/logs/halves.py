"""Requests and their results on separate lines of one file, tied by a field that both have."""

import pickle
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from labeling.formats.logs.base import Rows
from labeling.formats.records import Fields, FileError, Problem, Row
from labeling.formats.values import shown, text_of


@dataclass(frozen=True)
class Halves:
    key: str
    is_half: Callable[[Fields], bool]
    is_request: Callable[[Fields], bool]
    together: Callable[[Fields, Fields], Fields]

    def join(self, rows: Rows) -> Iterator[Row | Problem]:
        """Each result with its request, in any order. A half without its other stays as it is."""
        with closing(sqlite3.connect("")) as spool:
            spool.execute("CREATE TABLE requests (id TEXT, line INTEGER, row BLOB)")
            spool.execute("CREATE INDEX by_id ON requests (id)")
            spool.execute("CREATE TABLE answered (id TEXT PRIMARY KEY)")
            for row in rows():
                if isinstance(row, Problem) or (key := self._key_of(row)) is None:
                    continue
                if self.is_request(row.fields):
                    spool.execute("INSERT INTO requests VALUES (?, ?, ?)", (key, row.line, pickle.dumps(row.fields)))
                else:
                    spool.execute("REPLACE INTO answered VALUES (?)", [key])
            for row in rows():
                if isinstance(row, Problem) or (key := self._key_of(row)) is None:
                    yield row
                elif not self.is_request(row.fields):
                    request = self._request(spool, key)
                    yield Row(row.line, self.together(request, row.fields)) if request else row
                elif not spool.execute("SELECT 1 FROM answered WHERE id = ?", [key]).fetchone():
                    yield row

    def _key_of(self, row: Row) -> str | None:
        return text_of(row.fields[self.key]) if self.key in row.fields and self.is_half(row.fields) else None

    def _request(self, spool: sqlite3.Connection, key: str) -> Fields:
        first: Fields = {}
        for line, kept in spool.execute("SELECT line, row FROM requests WHERE id = ? ORDER BY rowid", [key]):
            request = pickle.loads(kept)
            if first and request != first:
                raise FileError(
                    f"two different requests have the {self.key} {shown(key)}, so a result could be either's. "
                    "Import each set of requests by itself, and set run to tell them apart",
                    line,
                )
            first = request
        return first
