"""Queries that are compiled once, for the few that run with every request or every rating.

Django takes about ten times longer to write such a query than the database takes to answer it. This is the one
module that reads the compiler's attributes, and its tests compare the results with the ORM's own.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from django.db import connection, models
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]

from workspace.db.planned import Given, Planned

Row = TypeVar("Row", bound=models.Model)

_LARGEST_INTEGER = 2**63 - 1


class Parameter(models.Expression):
    """Stands for a number or a text that is given when the query runs."""

    def __init__(self, name: str) -> None:
        super().__init__(output_field=models.Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class Prepared(Generic[Row]):
    """Decorates a function that builds a queryset. Calling the result with its parameters gives one row, or None."""

    def __init__(self, build: Callable[[], "models.QuerySet[Row]"]) -> None:
        self._build = build
        self._compiled: _Compiled | None = None

    def __call__(self, **values: int | str) -> Row | None:
        if any(isinstance(value, int) and abs(value) > _LARGEST_INTEGER for value in values.values()):
            return None
        compiled = self._compiled = self._compiled or _Compiled(self._build()[:1])
        with connection.cursor() as cursor:
            compiled.statement.execute(cursor, values)
            rows = cursor.fetchall()
        found: Row | None = compiled.instance(list(rows[0])) if rows else None
        return found


class _Compiled:
    def __init__(self, queryset: "models.QuerySet[Any]") -> None:
        compiler: Any = queryset.query.get_compiler(using=queryset.db)
        sql, params = compiler.as_sql()
        self.statement = Planned(sql, [Given(each.name) if isinstance(each, Parameter) else each for each in params])
        self.model, self.db = queryset.model, queryset.db
        self.columns: list[int] = compiler.klass_info["select_fields"]
        self.names = [compiler.select[column][0].target.attname for column in self.columns]
        self.converters = compiler.get_converters([selected[0] for selected in compiler.select])
        self.related = get_related_populators(compiler.klass_info, compiler.select, self.db)
        self.annotations: dict[str, int] = compiler.annotation_col_map

    def instance(self, row: list[object]) -> Any:
        for column, (converters, expression) in self.converters.items():
            for convert in converters:
                row[column] = convert(row[column], expression, connection)
        found = self.model.from_db(self.db, self.names, [row[column] for column in self.columns])
        for populator in self.related:
            populator.populate(row, found)
        for name, column in self.annotations.items():
            setattr(found, name, row[column])
        return found
