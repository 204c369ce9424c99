import logging
from functools import partial
from typing import Any

from celery import shared_task
from django.db import transaction
from django.utils import timezone

from workspace.access import require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.jobs.progress import Watcher
from workspace.jobs.registry import JOB_KINDS
from workspace.jobs.runner import end_job, run_job
from workspace.models import Job, Project, User
from workspace.models.jobs import lease_length

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
BROKER_DOWN = "The job queue cannot be reached. This starts by itself once the queue is back."


@shared_task(name="doubleread.run_job")
def run_job_task(job_id: int) -> None:
    run_job(job_id)


def start_job(actor: User, project: Project, kind: str, title: str, params: dict[str, Any]) -> Job:
    """Hands the job to a worker once the surrounding transaction commits."""
    job = _create(actor, project, kind, title, params)
    transaction.on_commit(partial(_nudge, job.pk))
    return job


def run_job_now(
    actor: User, project: Project, kind: str, title: str, params: dict[str, Any], watcher: Watcher | None = None
) -> Job:
    """Runs the job in this process, as commands do. Raises InputError unless it ends well."""
    job = _create(actor, project, kind, title, params, retries=False)
    run_job(job.pk, watcher)
    job.refresh_from_db()
    if job.state != Job.State.DONE:
        raise InputError(job.error or f"{title} was cancelled.")
    return job


def cancel_job(actor: User, job: Job) -> None:
    require(actor, JOB_KINDS[job.kind].permission, job.project)
    if not JOB_KINDS[job.kind].can_be_cancelled:
        raise ConflictError("This job cannot be cancelled, because stopping it would leave its change half made.")
    with transaction.atomic():
        if not Job.objects.filter(pk=job.pk, finished_at=None).update(cancel_requested=True):
            raise ConflictError("This job has already ended.")
        audit(actor, "job.cancelled", job.project, job)
    end_job(job, Job.objects.filter(pk=job.pk, state=Job.State.QUEUED), Job.State.CANCELLED)


def recover_jobs() -> None:
    """Queues again what a dead worker held and what the broker lost."""
    overdue = Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING], lease_until__lt=timezone.now())
    for job in overdue.select_related("project", "actor"):
        unchanged = overdue.filter(pk=job.pk, state=job.state, attempts=job.attempts)
        if job.cancel_requested:
            end_job(job, unchanged, Job.State.CANCELLED)
        elif job.attempts >= job.max_attempts:
            end_job(job, unchanged, Job.State.FAILED, "The process that ran this stopped before the end. Run it again.")
        elif unchanged.update(state=Job.State.QUEUED, lease_until=timezone.now() + lease_length()):
            _nudge(job.pk)


def _create(
    actor: User, project: Project, kind: str, title: str, params: dict[str, Any], *, retries: bool = True
) -> Job:
    require(actor, JOB_KINDS[kind].permission, project)
    return Job.objects.create(
        project=project,
        actor=actor,
        kind=kind,
        title=title[:200],
        params=params,
        max_attempts=MAX_ATTEMPTS if retries else 1,
        lease_until=timezone.now() + lease_length(),
    )


def _nudge(job_id: int) -> None:
    try:
        run_job_task.delay(job_id)
    except Exception as error:  # each broker raises errors of its own, and the job is safe in its table
        logger.error("Job %s could not be handed to the broker (%s)", job_id, type(error).__name__)
        Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(step=BROKER_DOWN, lease_until=timezone.now())
