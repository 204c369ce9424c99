"""Statements whose plan PostgreSQL keeps. Planning those that run with every rating takes longer than running them."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from django.db import connection
from django.db.backends.utils import CursorWrapper

_TYPES = {bool: "boolean", int: "bigint", str: "text", datetime: "timestamptz"}
# The statements that each connection has prepared. None behind a pooler, where the next one may go to another server.
_prepared: WeakKeyDictionary[Any, set[str] | None] = WeakKeyDictionary()


class Given(NamedTuple):
    """Stands for a value that is given when the statement runs."""

    name: str


class Planned:
    """`params` fill the marks in `sql`. Those that are not `Given` are part of the plan, as a partial index needs."""

    def __init__(self, sql: str, params: Sequence[object] | Mapping[str, object]) -> None:
        self._sql, self._params = sql, params
        self._name = f"doubleread_{sha256(repr((sql, params)).encode()).hexdigest()[:16]}"

    def execute(self, cursor: CursorWrapper, values: Mapping[str, Any]) -> None:
        known = _prepared_on(connection.connection) if connection.vendor == "postgresql" else None
        if known is None:
            cursor.execute(self._sql, self._filled(values, lambda constant: constant))
            return
        names = sorted(values)
        if self._name not in known:
            from psycopg.sql import quote

            marks = {name: f"${number}" for number, name in enumerate(names, 1)}
            body = self._sql % self._filled(marks, lambda constant: quote(constant, connection.connection))
            types = ", ".join(next(t for kind, t in _TYPES.items() if isinstance(values[n], kind)) for n in names)
            with connection.wrap_database_errors:
                connection.connection.execute(f"PREPARE {self._name} ({types}) AS {body}")
            known.add(self._name)
        cursor.execute(f"EXECUTE {self._name} ({', '.join(['%s'] * len(names))})", [values[name] for name in names])

    def _filled(self, values: Mapping[str, Any], constant: Callable[[object], object]) -> Any:
        def fill(param: object) -> object:
            return values[param.name] if isinstance(param, Given) else constant(param)

        if isinstance(self._params, Mapping):
            return {key: fill(param) for key, param in self._params.items()}
        return tuple(map(fill, self._params))


def _prepared_on(session: Any) -> set[str] | None:
    if session not in _prepared:
        with connection.wrap_database_errors:
            # A pooler greets its clients with a process id of its own making.
            is_direct = session.execute("SELECT pg_backend_pid()").fetchone()[0] == session.info.backend_pid
        _prepared[session] = set() if is_direct else None
    return _prepared[session]
