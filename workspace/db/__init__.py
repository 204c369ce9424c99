"""Database helpers for work on many rows."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from typing import Any, TypeVar

from django.db import connection, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.expressions import RawSQL

Row = TypeVar("Row")


class UnicodeJSONEncoder(json.JSONEncoder):
    """Stores non-ASCII text as it is, so that SQL can search it."""

    def __init__(self, **options: Any) -> None:
        options["ensure_ascii"] = False
        super().__init__(**options)


class OrderedJSONField(models.JSONField):
    """JSON whose keys keep their order, which PostgreSQL's jsonb would change. SQL cannot look inside it."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False) -> str:
        return json.dumps(value, cls=self.encoder)


def batched(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    iterator = iter(rows)
    while batch := list(islice(iterator, size)):
        yield batch


def id_batches(queryset: "models.QuerySet[Any]", size: int = 500) -> Iterator[list[int]]:
    """Primary keys in order, a batch a query. No cursor stays open, so the caller can write between batches."""
    last = 0
    while batch := list(queryset.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True)[:size]):
        yield batch
        last = batch[-1]


def stream(queryset: "models.QuerySet[Any, Row]", chunk_size: int = 2000) -> Iterator[Row]:
    """Reads any number of rows. A pooler such as pgbouncer keeps a cursor only for as long as its transaction."""
    with read_snapshot() if connection.vendor == "postgresql" else nullcontext():
        yield from queryset.iterator(chunk_size)


def raw_rows(
    queryset: "models.QuerySet[Any, Any]", chunk_size: int = 5000, *, streamed: bool = True
) -> Iterator[tuple[Any, ...]]:
    """Streams a `values_list` of text and numbers without Django's work on each row. A boolean may come as 0 or 1."""
    compiler = queryset.query.get_compiler(queryset.db)
    # Outside a transaction a pooler would lose the cursor, so the driver holds the rows.
    by_cursor = streamed and (connection.vendor != "postgresql" or connection.in_atomic_block)
    return chain.from_iterable(compiler.execute_sql(chunked_fetch=by_cursor, chunk_size=chunk_size) or ())


def among(values: Iterable[int] | Iterable[str]) -> RawSQL | list[Any]:
    """For `field__in=among(values)`. One parameter carries them all, which spares Django's work on each."""
    listed = list(values)
    if not listed:
        return listed
    if connection.vendor == "postgresql":
        return RawSQL(f"SELECT unnest(%s::{'text' if isinstance(listed[0], str) else 'bigint'}[])", [listed])
    return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(listed)])


def insert_rows(
    model: type[models.Model], fields: Sequence[str], rows: Sequence[Sequence[object]], **shared: object
) -> None:
    """Inserts database-ready values, several times faster than `bulk_create`. Field defaults do not apply.

    `shared` are the fields that are the same in every row.
    """
    if not rows:
        return
    quote = connection.ops.quote_name
    column_of = {name: field.column for field in model._meta.concrete_fields for name in (field.name, field.attname)}
    columns = ", ".join(quote(str(column_of[name])) for name in (*fields, *shared))
    target, same = f"{quote(model._meta.db_table)} ({columns})", shared.values()
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if len(rows) <= 20:
            marks = ", ".join([f"({', '.join(['%s'] * (len(fields) + len(same)))})"] * len(rows))
            values: list[Any] = [value for row in rows for value in (*row, *same)]
            cursor.execute(f"INSERT INTO {target} VALUES {marks}", values)
        elif connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row((*row, *same))
        else:
            # Many rows to a statement: other threads can run for the whole of it, not just for a row at a time.
            # Past Django's cursor, which takes a third as long over the marks as SQLite over the rows.
            for batch in batched(rows, 250):
                marks = ", ".join([f"({', '.join('?' * len(fields))})"] * len(batch))
                statement = f"INSERT INTO {target} SELECT *{', ?' * len(same)} FROM (VALUES {marks})"
                connection.connection.execute(statement, [*chain(same, *batch)])


def insert_for_keys(
    model: type[models.Model], fields: Sequence[str], rows: Sequence[Sequence[object]], **shared: object
) -> Sequence[int]:
    """As `insert_rows`, and returns the rows' primary keys, which ascend. Call inside a transaction."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            sequence = "(SELECT pg_get_serial_sequence(%s, 'id')::regclass)"
            cursor.execute(f"SELECT nextval({sequence}) FROM generate_series(1, %s)", [model._meta.db_table, len(rows)])
            keys = [key for (key,) in cursor.fetchall()]
            insert_rows(model, ("id", *fields), [(key, *row) for key, row in zip(keys, rows, strict=True)], **shared)
            return keys
        insert_rows(model, fields, rows, **shared)
        # With one writer at a time, the keys are consecutive.
        last = cursor.execute("SELECT last_insert_rowid()").fetchone()[0]
        return range(last + 1 - len(rows), last + 1)


class GrowingTables:
    """Renews PostgreSQL's statistics during a bulk write. By stale ones, it plans joins that take quadratic time."""

    def __init__(self, *tables: type[models.Model]) -> None:
        self._tables, self._added, self._due_at = tables, 0, 1000

    def grew_by(self, rows: int) -> None:
        """Call between transactions."""
        self._added += rows
        if self._added >= self._due_at and connection.vendor == "postgresql":
            names = ", ".join(connection.ops.quote_name(table._meta.db_table) for table in self._tables)
            execute(f"ANALYZE (SKIP_LOCKED) {names}")
            self._due_at = 4 * self._added


def let_others_write() -> None:
    """Call between the transactions of a long job: SQLite has one writer, and those waiting for it only poll."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(0.005)


@contextmanager
def read_snapshot() -> Iterator[None]:
    """Every query inside sees the database at one moment, and no writer waits. Do not write inside."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        # `atomic` would begin IMMEDIATE and hold the write lock throughout.
        connection.cursor().execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.connection.rollback()


def execute(statement: str, *values: object) -> int:
    """Runs one statement and returns the rows it changed. For hot paths, where the ORM would cost more than it."""
    with connection.cursor() as cursor:
        cursor.execute(statement, values)  # type: ignore[arg-type]
        return int(cursor.rowcount)
