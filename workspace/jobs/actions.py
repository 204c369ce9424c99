import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from workspace.access import require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError, describe_outage
from workspace.jobs.owed import only_owed, owed_in_words, owed_jobs
from workspace.jobs.progress import Watcher
from workspace.jobs.registry import JOB_KINDS
from workspace.jobs.runner import UnrecordedError, end_job, run_job
from workspace.models import Job, Project, User
from workspace.models.jobs import has_passed, lease_length

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
BROKER_DOWN = "The job queue cannot be reached. A worker will still find this job."
LOST = "The process that ran this stopped before the end. Run it again."
POLL_SECONDS = 0.2


def start_job(actor: User, project: Project, kind: str, title: str, params: dict[str, Any]) -> Job:
    """Hands the job to a worker once the surrounding transaction commits."""
    job = _create(actor, project, kind, title, params)
    transaction.on_commit(partial(_nudge, job.pk))
    return job


def reserve_job(actor: User, project: Project, kind: str, title: str, params: dict[str, Any]) -> Job:
    """A job for this process to `finish_job`. Reserve an owed one in the transaction that stores its change."""
    return _create(actor, project, kind, title, params, reserved=True)


def run_job_now(
    actor: User, project: Project, kind: str, title: str, params: dict[str, Any], watcher: Watcher | None = None
) -> Job:
    """Runs the job in this process, as commands do. Raises InputError unless it ends well."""
    return finish_job(reserve_job(actor, project, kind, title, params), watcher)


def finish_job(job: Job, watcher: Watcher | None = None) -> Job:
    """Runs the job here, or waits for the process that has it. Raises InputError unless it ends well."""
    try:
        _run_or_wait(job, watcher)
    except UnrecordedError as failure:
        job.error = str(failure)
    except DatabaseError as error:
        if not (outage := describe_outage(error, is_saved=JOB_KINDS[job.kind].is_owed)):
            raise
        job.error = outage
    if job.state == Job.State.DONE:
        return job
    raise InputError(owed_in_words(job) if JOB_KINDS[job.kind].is_owed else job.error or f"{job.title} was cancelled.")


def finish_owed(project: Project, announce: Callable[[Job], None] = lambda job: None) -> None:
    """Finishes the project's stored changes, oldest first. Raises InputError if one fails again."""
    if not project.jobs.exclude(state=Job.State.DONE).exists():
        return
    recover_jobs(project, nudge=False)
    for job in owed_jobs(project):
        announce(job)
        finish_job(job)


def cancel_job(actor: User, job: Job) -> None:
    require(actor, JOB_KINDS[job.kind].permission, job.project)
    if not JOB_KINDS[job.kind].can_be_cancelled:
        raise ConflictError("This job cannot be cancelled, because stopping it would leave its change half made.")
    with transaction.atomic():
        if not Job.objects.filter(pk=job.pk, finished_at=None).update(cancel_requested=True):
            raise ConflictError("This job has already ended.")
        audit(actor, "job.cancelled", job.project, job)
    end_job(job, Job.objects.filter(pk=job.pk, state=Job.State.QUEUED), Job.State.CANCELLED)


def recover_jobs(project: Project | None = None, *, nudge: bool = True) -> None:
    """Queues again what a dead process held, and with `nudge`, what the broker lost."""
    jobs = project.jobs.all() if project else Job.objects.all()
    # An earlier release let these end unfinished.
    dropped = only_owed(jobs.filter(state__in=[Job.State.FAILED, Job.State.CANCELLED]))
    if dropped.exists():
        dropped.update(state=Job.State.QUEUED, finished_at=None, cancel_requested=False)
    states = [Job.State.RUNNING, Job.State.QUEUED] if nudge else [Job.State.RUNNING]
    overdue = jobs.filter(has_passed("lease_until"), state__in=states)
    for job in overdue.select_related("project", "actor"):
        unchanged = overdue.filter(pk=job.pk, state=job.state, attempts=job.attempts)
        if job.cancel_requested:
            end_job(job, unchanged, Job.State.CANCELLED)
        elif job.attempts >= job.max_attempts and not JOB_KINDS[job.kind].is_owed:
            end_job(job, unchanged, Job.State.FAILED, LOST)
        elif unchanged.update(state=Job.State.QUEUED, lease_until=timezone.now() + lease_length()) and nudge:
            _nudge(job.pk)


def _run_or_wait(job: Job, watcher: Watcher | None) -> None:
    while True:
        is_ours = job.state == Job.State.QUEUED and run_job(job.pk, watcher)
        job.refresh_from_db()
        # Inside a transaction, another process's progress would never show.
        if is_ours or job.is_finished or connection.in_atomic_block:
            return
        time.sleep(POLL_SECONDS)
        recover_jobs(job.project, nudge=False)


def _create(
    actor: User, project: Project, kind: str, title: str, params: dict[str, Any], *, reserved: bool = False
) -> Job:
    require(actor, JOB_KINDS[kind].permission, project)
    return Job.objects.create(
        project=project,
        actor=actor,
        kind=kind,
        title=title[:200],
        params=params,
        max_attempts=1 if reserved else MAX_ATTEMPTS,
        not_before=timezone.now() + lease_length() if reserved else None,
        lease_until=timezone.now() + lease_length(),
    )


def _nudge(job_id: int) -> None:
    # Most commands queue nothing, and Celery is slow to import.
    from workspace.jobs.nudges import run_job_task

    try:
        run_job_task.delay(job_id)
    except Exception as error:  # each broker raises errors of its own, and the job is safe in its table
        logger.error("Job %s could not be handed to the broker (%s)", job_id, type(error).__name__)
        Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(step=BROKER_DOWN, lease_until=timezone.now())
