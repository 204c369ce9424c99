"""The items that a file has had so far, in memory that does not grow with the file."""

import sqlite3

from workspace.db import batched

IN_MEMORY = 100_000
_PREFIX = 6  # hexadecimal digits of an identity

First = tuple[str, int]  # the content hash and the line of an item's first record


class Seen:
    """The latest are in memory, and the others in a temporary database."""

    def __init__(self) -> None:
        self._latest: dict[str, First] = {}
        # Which beginnings the identities in the database have. It spares nearly every new item a query.
        self._prefixes = bytearray()
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -24000;"
            "CREATE TABLE seen (identity TEXT PRIMARY KEY, content_hash TEXT, line INTEGER) WITHOUT ROWID;"
        )

    def close(self) -> None:
        self._db.close()

    def get(self, identity: str) -> First | None:
        first = self._latest.get(identity)
        if first is None and self._prefixes and self._prefixes[int(identity[:_PREFIX], 16)]:
            first = self._db.execute("SELECT content_hash, line FROM seen WHERE identity = ?", [identity]).fetchone()
        return first

    def add(self, identity: str, first: First) -> None:
        if len(self._latest) >= IN_MEMORY:
            self._put_away()
        self._latest[identity] = first

    def _put_away(self) -> None:
        self._prefixes = self._prefixes or bytearray(16**_PREFIX)
        for identity in self._latest:
            self._prefixes[int(identity[:_PREFIX], 16)] = True
        for batch in batched(sorted(self._latest), 5000):
            values = [value for identity in batch for value in (identity, *self._latest[identity])]
            self._db.execute(f"INSERT INTO seen VALUES {', '.join(['(?, ?, ?)'] * len(batch))}", values)
        self._latest.clear()
