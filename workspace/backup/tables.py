"""Rows as JSON lists that either database can read back."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import orjson
from django.apps import apps
from django.db import connection, models
from django.db.models.functions import Cast

from workspace.backup.archive import Table
from workspace.db import batched, insert_rows

# Rebuilt by migrating or by a job, or of no use on another day.
LEFT_OUT = {
    "auth.permission",
    "contenttypes.contenttype",
    "sessions.session",
    "axes.accessattempt",
    "axes.accessattemptexpiration",
    "labeling.embedding",
    "labeling.embeddingblock",
    "workspace.cacheentry",
    "workspace.workerbeat",
}
_PLAIN = (models.CharField, models.TextField, models.IntegerField, models.FloatField, models.BooleanField)


def backed_up_models() -> list[type[models.Model]]:
    concrete = (model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy)
    return [model for model in concrete if model._meta.label_lower not in LEFT_OUT]


def dump_table(model: type[models.Model], table: Table) -> Iterator[bytes]:
    """Fills in `table` as it goes. JSON columns travel as their text, which keeps null apart from SQL's NULL."""
    fields = model._meta.concrete_fields
    table.columns = [field.attname for field in fields]
    selected = [
        Cast(field.attname, models.TextField()) if isinstance(field, models.JSONField) else field.attname
        for field in fields
    ]
    for batch in batched(model._base_manager.order_by("pk").values_list(*selected).iterator(2000), 500):
        table.rows += len(batch)
        yield b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in batch)


def load_table(model: type[models.Model], table: Table, lines: Iterable[bytes]) -> None:
    by_column = {field.attname: field for field in model._meta.concrete_fields}
    converters = {
        index: _converter(field)
        for index, field in enumerate(by_column[column] for column in table.columns)
        if not isinstance(field, (*_PLAIN, models.JSONField, models.ForeignKey))
    }
    for batch in batched(map(orjson.loads, lines), 2000):
        for row in batch:
            for index, convert in converters.items():
                row[index] = convert(row[index])
        insert_rows(model, table.columns, batch)


def _converter(field: "models.Field[Any, Any]") -> Callable[[object], object]:
    return lambda value: field.get_db_prep_save(field.to_python(value), connection)
