from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from labeling.items import text_index
from labeling.items.actions import apply_change
from workspace.accounts.actions import command_line_actor
from workspace.jobs.actions import start_job
from workspace.jobs.progress import Progress
from workspace.jobs.registry import chore, job_handler, main_kinds
from workspace.models import Job, Project

INDEX_JOB = "items.index"


@job_handler("items.change")
def change_items(job: Job, progress: Progress) -> dict[str, Any]:
    progress(0, None, "Changing items")
    return apply_change(job, progress)


@job_handler(INDEX_JOB, lane="text-index")
def index_text(job: Job, progress: Progress) -> dict[str, Any]:
    def goes_on(indexed: int) -> bool:
        progress(indexed, None, "Indexing text")
        return not _others_are_waiting()

    return {"indexed": text_index.catch_up(job.project, goes_on)}


@chore(every_seconds=60)
def index_large_projects() -> None:
    if _others_are_waiting():
        return
    # One that failed may have met a database with no trigram index. Searches work without it.
    failed = Q(state__in=[Job.State.FAILED, Job.State.CANCELLED], finished_at__gt=timezone.now() - timedelta(days=1))
    resting = Job.objects.filter(Q(finished_at=None) | failed, kind=INDEX_JOB).values("project")
    for project in Project.objects.filter(archived_at=None).exclude(pk__in=resting):
        if text_index.is_behind(project):
            start_job(command_line_actor(), project, INDEX_JOB, "Indexing text for search", {})


def _others_are_waiting() -> bool:
    return Job.objects.filter(state=Job.State.RUNNING, kind__in=main_kinds()).exists()
