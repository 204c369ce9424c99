from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.utils import timezone

from labeling.intake.uploads import delete_files, delete_uploads, local_path
from labeling.models import Import, Upload
from workspace.jobs.progress import Progress
from workspace.jobs.registry import chore, job_handler
from workspace.models import Job

IMPORT_JOB = "import"
UNDO_JOB = "import-undo"
UNUSED_UPLOAD_LIFETIME = timedelta(days=7)


def _abandon_import(job: Job) -> None:
    from labeling.intake.importing import abandon

    abandon(Import.objects.get(pk=job.params["import"]))


@job_handler(IMPORT_JOB, clean_up=_abandon_import)
def run_import(job: Job, progress: Progress) -> dict[str, Any]:
    """Reads the import's upload, or a `path` on this machine, which only commands give."""
    from labeling.intake.importing import FileImport

    found = Import.objects.filter(pk=job.params["import"])
    found.update(job=job)
    source_import = found.select_related("project", "created_by").get()
    if not source_import.finished_at:
        with ExitStack() as cleanup:
            path = job.params.get("path") or cleanup.enter_context(local_path(source_import.upload))
            FileImport(source_import, Path(path), progress, cleanup).store()
    return dict(source_import.counts)


@job_handler(UNDO_JOB, can_be_cancelled=False)
def delete_undone_items(job: Job, progress: Progress) -> dict[str, Any]:
    from labeling.intake.importing import delete_hidden_items

    progress(0, None, "Deleting the items")
    delete_hidden_items(Import.objects.get(pk=job.params["import"], state=Import.State.UNDONE))
    return {}


@chore(every_seconds=3600)
def delete_unused_uploads() -> None:
    old = Import.objects.filter(created_at__lt=timezone.now() - UNUSED_UPLOAD_LIFETIME).exclude(upload="")
    for source_import in old.filter(state__in=[Import.State.DRAFT, Import.State.FAILED]):
        delete_files(source_import)
        Import.objects.filter(pk=source_import.pk, state=Import.State.DRAFT).delete()
    delete_uploads(Upload.objects.filter(created_at__lt=timezone.now() - UNUSED_UPLOAD_LIFETIME))
