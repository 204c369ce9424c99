"""Removes the stored files that hold, or may hold, erased text."""

import time
from collections.abc import Iterable
from contextlib import suppress

from django.core.files.storage import default_storage
from django.db import OperationalError, connection
from django.db.models import Q
from django.utils import timezone

from exports.datasets import storage
from exports.datasets.accounts import exported_lines
from exports.formats.manifest import ACCOUNT
from exports.models import Erasure, Export
from labeling.intake.tasks import IMPORT_JOB
from labeling.intake.uploads import delete_files, delete_uploads
from labeling.models import Import, Upload
from workspace.errors import ConflictError
from workspace.models import Project, Role

# Rewriting the file holds the write lock, for about a second at this size.
LARGEST_REWRITE = 128 * 2**20
PATIENCE = 10


def withdraw_exports(erasure: Erasure, exports: Iterable[Export]) -> None:
    """From here on they cannot be downloaded."""
    erasure.exports.add(*exports)
    erasure.exports.filter(erased_at=None).update(erased_at=timezone.now())


def carried_any(export: Export, item_ids: set[int]) -> bool:
    try:
        return any(line["item"] in item_ids for line in exported_lines(export))
    except ConflictError:  # with its account gone, nothing shows that it did not
        return True


def delete_export_files(project: Project) -> None:
    """The manifest and the account stay. They hold no text, and tell what the export was."""
    for export in project.exports.exclude(erased_at=None):
        storage.discard(export, keep=(ACCOUNT,))
    for export in project.exports.filter(finished_at=None).exclude(job__state__in=["queued", "running"]):
        storage.discard(export)
    storage.discard_previews(project)


def delete_import_files(project: Project) -> int:
    """A file that was not imported, or was rejected, cannot be matched to items, so all of them go."""
    deleted = 0
    for source_import in project.imports.filter(~Q(upload="") | ~Q(rejects="")):
        deleted += bool(source_import.upload) + bool(source_import.rejects)
        delete_files(source_import)
    leads = project.memberships.filter(role=Role.LEAD).values("user")
    deleted += delete_uploads(Upload.objects.filter(created_by__in=leads, became=None))
    project.imports.filter(state=Import.State.DRAFT, upload="").delete()
    project.imports.exclude(problems=[]).update(problems=[])
    failed = project.jobs.filter(kind=IMPORT_JOB).exclude(error="")
    failed.update(error="The import failed. The details quoted the file, and were removed by an erasure.")
    return deleted


def compact_database(patience: float | None = None) -> bool:
    """SQLite keeps old copies of pages in its log, and can keep scraps of moved rows in the file.

    Returns False if others used the files for the whole of `patience` seconds.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return True
    deadline = time.monotonic() + (PATIENCE if patience is None else patience)
    with connection.cursor() as cursor:
        size = cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
        # A long read elsewhere must not hold up the writers who queue behind these, so each try is short.
        usual_timeout = cursor.execute("PRAGMA busy_timeout").fetchone()[0]
        cursor.execute("PRAGMA busy_timeout = 500")
        needs_rewrite = size <= LARGEST_REWRITE
        try:
            while True:
                with suppress(OperationalError):
                    if needs_rewrite:
                        cursor.execute("VACUUM")
                        needs_rewrite = False
                    # It reports a refusal in its result, and does not wait for another connection's checkpoint.
                    if not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                        return True
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.2)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {int(usual_timeout)}")


def match_exports_to_their_files() -> None:
    """A backup copies the tables and then the files, so an erasure in between leaves the two apart."""
    for export in Export.objects.exclude(finished_at=None):
        stored = (default_storage.exists(f"{export.folder}/{name}") for name in storage.file_names(export))
        if not export.erased_at and not all(stored):
            export.erased_at = timezone.now()
            export.save(update_fields=["erased_at"])
        if export.erased_at:
            storage.discard(export, keep=(ACCOUNT,))
