"""The few writes that come with every rating. Django does not compile them, and PostgreSQL plans them once."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models

from workspace.db import insert_rows
from workspace.db.planned import by_its_plan

# Each number of rows is a statement of its own for PostgreSQL to keep.
_FEW_ROWS = 20


def write(statement: str, *values: Any) -> None:
    """For a statement whose text never varies."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(by_its_plan(statement, len(values)), values)


def write_rows(model: type[models.Model], fields: tuple[str, ...], rows: Sequence[Sequence[object]]) -> None:
    """As `insert_rows`."""
    if 0 < len(rows) <= _FEW_ROWS:
        write(_insert(model, fields, len(rows)), *chain(*rows))
    else:
        insert_rows(model, fields, rows)


def save_new(row: models.Model) -> None:
    """As `Model.save` for a row without a number, but it sends no signal and calls no override."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    values = [field.get_db_prep_save(field.pre_save(row, add=True), connection) for field in fields]
    statement = _insert(type(row), tuple(field.name for field in fields), 1)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(by_its_plan(f"{statement} RETURNING id", len(values)), values)
            (row.pk,) = cursor.fetchone()
        else:
            cursor.execute(statement, values)
            row.pk = cursor.lastrowid


@cache
def _insert(model: type[models.Model], fields: tuple[str, ...], rows: int) -> str:
    column_of = {field.name: f'"{field.column}"' for field in model._meta.concrete_fields}
    columns, marks = ", ".join(column_of[name] for name in fields), f"({', '.join(['%s'] * len(fields))})"
    return f"INSERT INTO {model._meta.db_table} ({columns}) VALUES {', '.join([marks] * rows)}"
