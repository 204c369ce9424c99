"""Runs one job under a lease."""

import logging
import threading

from django.core.exceptions import PermissionDenied
from django.db import DatabaseError, connection
from django.db.models import F, QuerySet
from django.utils import timezone

from workspace.access import require
from workspace.errors import InputError, describe_outage
from workspace.jobs.progress import JobStoppedError, Progress, Watcher
from workspace.jobs.registry import JOB_KINDS
from workspace.models import Job
from workspace.models.jobs import lease_length

logger = logging.getLogger(__name__)

BEAT_SECONDS = 0.5


def run_job(job_id: int, watcher: Watcher | None = None) -> None:
    """Does nothing unless this call wins the job, so a message that arrives twice is harmless."""
    job = Job.objects.select_related("project", "actor").filter(pk=job_id, state=Job.State.QUEUED).first()
    if job is None:
        return
    unclaimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED, attempts=job.attempts)
    lease_until = timezone.now() + lease_length()
    if not unclaimed.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, step="", lease_until=lease_until):
        return
    job.attempts += 1
    # The attempt number fences off a worker that lost its lease and woke up later.
    held = Job.objects.filter(pk=job_id, state=Job.State.RUNNING, attempts=job.attempts)
    progress, finished = Progress(watcher), threading.Event()
    heartbeat = threading.Thread(target=_keep_lease, args=(held, progress, finished), daemon=True)
    # Inside a transaction the row is not yet visible to another connection.
    if not connection.in_atomic_block:
        heartbeat.start()
    try:
        _attempt(job, held, progress)
    finally:
        finished.set()
        if heartbeat.is_alive():
            heartbeat.join()


def end_job(job: Job, held: QuerySet[Job], state: Job.State, error: str = "") -> None:
    """Fails or cancels the job if `held` still matches it, and clears up after it."""
    if held.update(state=state, error=error, finished_at=timezone.now()) and (clean_up := JOB_KINDS[job.kind].clean_up):
        clean_up(job)


def _attempt(job: Job, held: QuerySet[Job], progress: Progress) -> None:
    kind = JOB_KINDS[job.kind]
    try:
        require(job.actor, kind.permission, job.project)
        result = kind.handler(job, progress)
    except JobStoppedError:
        end_job(job, held, Job.State.CANCELLED)
    except KeyboardInterrupt:
        end_job(job, held, Job.State.CANCELLED)
        raise
    except (InputError, PermissionDenied) as error:
        end_job(job, held, Job.State.FAILED, str(error))
    except Exception as error:
        outage = describe_outage(error)
        if not outage:
            logger.exception("Job %s (%s) failed", job.pk, job.kind)
        end_job(job, held, Job.State.FAILED, outage or "Something went wrong on our side. The server's log says where.")
    else:
        done = progress.total or progress.done
        held.update(state=Job.State.DONE, result=result, done=done, total=done, finished_at=timezone.now())


def _keep_lease(held: QuerySet[Job], progress: Progress, finished: threading.Event) -> None:
    try:
        while not finished.wait(BEAT_SECONDS):
            try:
                progress.must_stop = not held.filter(cancel_requested=False).update(
                    done=progress.done,
                    total=progress.total,
                    step=progress.step[:200],
                    lease_until=timezone.now() + lease_length(),
                )
            except DatabaseError:
                logger.warning("Could not renew a job's lease; trying again")
                connection.close()
    finally:
        connection.close()
