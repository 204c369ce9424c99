"""Runs one job under a lease."""

import logging
import threading
from contextlib import suppress
from datetime import timedelta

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
INTERRUPTED = "It was interrupted."

_held_here: list[QuerySet[Job]] = []


class UnrecordedError(Exception):
    """A job failed for this reason, which could not be stored."""


def run_job(job_id: int, watcher: Watcher | None = None) -> bool:
    """Does nothing, and returns False, unless this call wins the job, so a repeated message is harmless."""
    job = Job.objects.select_related("project", "actor").filter(pk=job_id, state=Job.State.QUEUED).first()
    if job is None:
        return False
    unclaimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED, attempts=job.attempts)
    lease_until = timezone.now() + lease_length()
    if not unclaimed.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, step="", lease_until=lease_until):
        return False
    job.attempts += 1
    # The attempt number fences off a worker that lost its lease and woke up later.
    held = Job.objects.filter(pk=job_id, state=Job.State.RUNNING, attempts=job.attempts)
    progress, finished = Progress(watcher), threading.Event()
    heartbeat = threading.Thread(target=_keep_lease, args=(held, progress, finished), daemon=True)
    # Inside a transaction the row is not yet visible to another connection.
    if not connection.in_atomic_block:
        heartbeat.start()
    _held_here.append(held)
    try:
        _attempt(job, held, progress)
    finally:
        _held_here.remove(held)
        finished.set()
        if heartbeat.is_alive():
            heartbeat.join()
    return True


def hand_back_jobs() -> None:
    """Queues the jobs that this process holds again, at no cost in attempts. Call just before it ends."""
    for held in _held_here.copy():
        with suppress(DatabaseError):  # then its lease runs out
            held.update(state=Job.State.QUEUED, max_attempts=F("max_attempts") + 1, lease_until=timezone.now())


def end_job(job: Job, held: QuerySet[Job], state: Job.State, error: str = "") -> None:
    """Fails or cancels the job if `held` still matches it, and clears up after it. An owed job is queued again."""
    kind, now = JOB_KINDS[job.kind], timezone.now()
    if kind.is_owed:
        pause = min(timedelta(seconds=2 ** min(job.attempts, 10)), lease_length())
        again = {"not_before": now + pause, "lease_until": now + lease_length()}
        held.update(state=Job.State.QUEUED, error=error or INTERRUPTED, **again)
    elif held.update(state=state, error=error, finished_at=now) and kind.clean_up:
        kind.clean_up(job)


def _attempt(job: Job, held: QuerySet[Job], progress: Progress) -> None:
    kind = JOB_KINDS[job.kind]
    try:
        # An owed change was allowed when it was stored, and is finished whatever has become of its author.
        if not kind.is_owed:
            require(job.actor, kind.permission, job.project)
        result = kind.handler(job, progress)
        done = progress.total or progress.done
        held.update(state=Job.State.DONE, result=result, error="", done=done, total=done, finished_at=timezone.now())
    except JobStoppedError:
        _record(job, held, Job.State.CANCELLED)
    except KeyboardInterrupt:
        _record(job, held, Job.State.CANCELLED)
        raise
    except (InputError, PermissionDenied) as error:
        _record(job, held, Job.State.FAILED, str(error))
    except Exception as error:
        outage = describe_outage(error, is_saved=kind.is_owed)
        if not outage:
            logger.exception("Job %s (%s) failed", job.pk, job.kind)
        _record(job, held, Job.State.FAILED, outage or "Something went wrong on our side. The server's log says where.")


def _record(job: Job, held: QuerySet[Job], state: Job.State, error: str = "") -> None:
    """On a full disk this fails too. The lease then runs out, and the next worker or command ends the job."""
    try:
        end_job(job, held, state, error)
    except DatabaseError as failure:
        raise UnrecordedError(error or INTERRUPTED) from failure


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
