"""Keeps figures in the database until the ratings change, so that pages, commands and workers share them."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Generic, TypeVar

from django.db import DatabaseError, connection, transaction
from django.utils import timezone
from pydantic import TypeAdapter

from labeling.figures.renewal import Renewal
from labeling.helpers.clock import data_version
from labeling.helpers.thresholds import thresholds_of
from labeling.models import CachedFigures, Item
from rubrics.queries import published_versions
from workspace.db.install import RELEASE
from workspace.errors import ConflictError, InputError
from workspace.jobs.housekeeping import worker_is_alive
from workspace.models import Project

Value = TypeVar("Value")

# Past both of these, a page shows the last figures while a job renews them. A busy machine alone is no reason to.
PATIENCE_SECONDS = 0.4
LARGE_PROJECT = 10_000
# Characters of JSON: a few hundred cells. So many questions or categories make a project large, however few its items.
MANY_FIGURES = 100_000
TOO_LARGE_TO_WAIT_FOR = 25_000
KEEP_FOR = timedelta(days=30)
# Starts a document that says why there are no figures. No JSON starts so.
_REFUSED = "Refused: "


@dataclass(frozen=True)
class Dated(Generic[Value]):
    value: Value
    computed_at: datetime
    is_stale: bool = False


def cached(
    project: Project, kind: type[Value], request: object, compute: Callable[[], Value], renewal: Renewal | None = None
) -> Dated[Value]:
    """`request` says what is asked, through its `repr`. Only with a `renewal` can the figures be stale.

    Stale figures still have today's rubric and thresholds. An InputError from `compute` is kept too, so that no job
    is started again for figures that cannot be given.
    """
    adapter, now = TypeAdapter(kind), data_version(project)
    newest = published_versions(project).values_list("pk", flat=True).first()
    key = hashlib.sha256(ascii((RELEASE, kind.__name__, request, newest, thresholds_of(project))).encode()).hexdigest()
    row = CachedFigures.objects.filter(project=project, key=key).first()
    refused = None
    if row and row.document.startswith(_REFUSED):
        refused, row = row, None
    if row and (row.data_version == now or (renewal and _is_slow(row))):
        if renewal and row.data_version != now:
            renewal.start()
        return Dated(adapter.validate_json(row.document), row.computed_at, row.data_version != now)
    if renewal and not row and has_more_items(project.pk, TOO_LARGE_TO_WAIT_FOR):
        if refused and refused.data_version == now:
            raise InputError(refused.document.removeprefix(_REFUSED))
        renewal.take_over()
    row, started = CachedFigures(project=project, key=key, data_version=now), time.monotonic()
    try:
        value = compute()
    except InputError as refusal:
        if not isinstance(refusal, ConflictError):  # which can pass with no change to the data
            _keep(row, time.monotonic() - started, f"{_REFUSED}{refusal}")
        raise
    _keep(row, time.monotonic() - started, adapter.dump_json(value).decode())
    return Dated(value, row.computed_at)


def _keep(row: CachedFigures, seconds: float, document: str) -> None:
    row.seconds, row.document, row.computed_at = seconds, document, timezone.now()
    if not _in_sqlite_snapshot():
        # After the commit, because a rollback would reuse this data version, and a snapshot cannot write.
        transaction.on_commit(partial(_store, row))


def _is_slow(row: CachedFigures) -> bool:
    if row.seconds > PATIENCE_SECONDS / 2 and len(row.document) > MANY_FIGURES and worker_is_alive():
        return True
    return row.seconds > PATIENCE_SECONDS and has_more_items(row.project_id, LARGE_PROJECT)


def has_more_items(project_id: int, than: int) -> bool:
    return Item.objects.filter(project=project_id)[than:].exists()


def _store(row: CachedFigures) -> None:
    changing = ["data_version", "document", "seconds", "computed_at"]
    # Figures can still be shown when the disk is full or the database is busy.
    with suppress(DatabaseError), transaction.atomic():
        CachedFigures.objects.filter(project=row.project_id, computed_at__lt=timezone.now() - KEEP_FOR).delete()
        CachedFigures.objects.bulk_create(
            [row], update_conflicts=True, unique_fields=["project", "key"], update_fields=changing
        )


def _in_sqlite_snapshot() -> bool:
    return connection.vendor == "sqlite" and not connection.in_atomic_block and connection.connection.in_transaction
