from collections import defaultdict
from typing import Any

from django.db.models import Model, ProtectedError, QuerySet

from workspace.db import among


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
