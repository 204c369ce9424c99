"""Statements whose plan PostgreSQL keeps. Planning those that run with every rating takes longer than running them."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from django.db import connection
from django.db.backends.utils import CursorWrapper

_TYPES = {bool: "boolean", int: "bigint", float: "float8", str: "text", datetime: "timestamptz"}
# The statements that each connection has prepared. None behind a pooler, where the next one may go to another server.
_prepared: WeakKeyDictionary[Any, set[str] | None] = WeakKeyDictionary()


class Given(NamedTuple):
    """Stands for a value that is given when the statement runs."""

    name: str


class Planned:
    """`params` fill the marks in `sql`. Those that are not `Given` are part of the plan, as a partial index needs."""

    def __init__(self, sql: str, params: Sequence[object] | Mapping[str, object]) -> None:
        if not isinstance(params, Mapping):
            # Django's SQLite cursor fills named marks ten times as fast, which tells on a long statement.
            params = {f"p{number}": param for number, param in enumerate(params)}
            sql = sql.replace("%%", "%%%%") % tuple(f"%({name})s" for name in params)
        self._sql, self._params = sql, params
        self._name = _name_of(sql, repr(params))

    def execute(self, cursor: CursorWrapper, values: Mapping[str, Any]) -> None:
        if (known := _known_statements()) is None:
            cursor.execute(self._sql, self._filled(values, lambda constant: constant))
            return
        names = sorted(values)
        if self._name not in known:
            from psycopg.sql import quote

            marks = {name: f"${number}" for number, name in enumerate(names, 1)}
            body = self._sql % self._filled(marks, lambda constant: quote(constant, connection.connection))
            types = ", ".join(next(t for kind, t in _TYPES.items() if isinstance(values[n], kind)) for n in names)
            _prepare(f"{self._name} ({types})", body)
            known.add(self._name)
        cursor.execute(f"EXECUTE {self._name} ({', '.join(['%s'] * len(names))})", [values[name] for name in names])

    def _filled(self, values: Mapping[str, Any], constant: Callable[[object], object]) -> dict[str, Any]:
        return {
            key: values[param.name] if isinstance(param, Given) else constant(param)
            for key, param in self._params.items()
        }


def by_its_plan(sql: str, marks: int) -> str:
    """What to run in place of a statement whose marks all take the type of a column, with the same values."""
    if (known := _known_statements()) is None:
        return sql
    if (name := _name_of(sql)) not in known:
        _prepare(name, sql % tuple(f"${number + 1}" for number in range(marks)))
        known.add(name)
    return f"EXECUTE {name} ({', '.join(['%s'] * marks)})"


def is_write(sql: str) -> bool:
    """Also of a statement that runs by its plan."""
    return sql.lstrip().removeprefix("EXECUTE ")[:6].upper() in {"INSERT", "UPDATE", "DELETE"}


@lru_cache(maxsize=256)
def _name_of(sql: str, constants: str = "") -> str:
    """It starts with the statement's verb, for `is_write`."""
    return f"{sql.split()[0].lower()}_{sha256((sql + constants).encode()).hexdigest()[:16]}"


def _prepare(heading: str, body: str) -> None:
    with connection.wrap_database_errors:
        connection.connection.execute(f"PREPARE {heading} AS {body}")


def _known_statements() -> set[str] | None:
    if connection.vendor != "postgresql":
        return None
    connection.ensure_connection()
    return _prepared_on(connection.connection)


def _prepared_on(session: Any) -> set[str] | None:
    if session not in _prepared:
        with connection.wrap_database_errors:
            # A pooler greets its clients with a process id of its own making.
            is_direct = session.execute("SELECT pg_backend_pid()").fetchone()[0] == session.info.backend_pid
        _prepared[session] = set() if is_direct else None
    return _prepared[session]
