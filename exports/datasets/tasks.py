from typing import Any

from exports.datasets import storage
from exports.datasets.actions import JOB_KIND, write_export
from exports.models import Export
from workspace.jobs.progress import Progress
from workspace.jobs.registry import job_handler
from workspace.models import Job


def _discard_files(job: Job) -> None:
    for export in Export.objects.filter(pk=job.params["export"], finished_at=None):
        storage.discard(export)


@job_handler(JOB_KIND, clean_up=_discard_files)
def run_export(job: Job, progress: Progress) -> dict[str, Any]:
    export = write_export(job, progress)
    return {"export": export.pk, "rows": export.manifest["rows"]}
