from collections import defaultdict
from typing import Any

from django.db import connection
from django.db.models import CASCADE, ForeignObjectRel, Model, ProtectedError, QuerySet

from workspace.db import among, execute


def delete_rows(rows: QuerySet[Any]) -> None:
    """As `delete`, for a batch of rows that other tables refer to. Call it in a transaction. It sends no signals.

    Django would load every row, and then prepare every key again for each of those tables.
    """
    model = rows.model
    fields = model._meta.get_fields(include_hidden=True)
    relations = [each for each in fields if isinstance(each, ForeignObjectRel) and not each.many_to_many]
    if not relations:
        rows.delete()
        return
    keys = among(rows.order_by().values_list("pk", flat=True))
    if isinstance(keys, list):  # there are none
        return
    for relation in relations:
        referring = relation.field.model._base_manager.filter(**{f"{relation.field.name}__in": keys})
        if relation.on_delete is CASCADE:
            delete_rows(referring)
        elif referring.exists():
            model._base_manager.filter(pk__in=keys).delete()  # Django refuses, or does as the relation says
            return
    table, key = map(connection.ops.quote_name, (model._meta.db_table, model._meta.pk.column))
    execute(f"DELETE FROM {table} WHERE {key} IN ({keys.sql})", *keys.params)


def delete_with_dependants(rows: QuerySet[Any]) -> None:
    """Also deletes the rows that protect them from deletion. Call it in a transaction."""
    try:
        rows.delete()
    except ProtectedError as refusal:
        protecting: dict[type[Model], list[int]] = defaultdict(list)
        for row in refusal.protected_objects:
            protecting[type(row)].append(row.pk)
        for model, keys in protecting.items():
            delete_with_dependants(model._base_manager.filter(pk__in=among(keys)))
        rows.delete()
