import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from workspace.access import Permission
from workspace.jobs import actions, lanes, nudges
from workspace.jobs.housekeeping import worker_is_alive
from workspace.jobs.registry import JOB_KINDS, JobKind
from workspace.models import Job, WorkerBeat

PATIENCE = 30


@pytest.fixture
def worker(transactional_db, monkeypatch):
    """It hears nothing from any broker."""
    monkeypatch.setattr(actions, "_nudge", lambda job_id: None)
    monkeypatch.setattr(lanes, "LOOK_SECONDS", 0.02)
    monkeypatch.setattr(lanes, "GRACE_SECONDS", 0)
    worker = lanes.Lanes()
    yield worker
    worker.close()
    for thread in threading.enumerate():
        if thread.name.startswith("lane"):
            thread.join(PATIENCE)


@pytest.fixture
def kind(monkeypatch, worker):
    """kind(name, lane) registers a job that sets `started`, and ends once `may_end` is set."""
    ends = []

    def register(name, lane):
        started, may_end = threading.Event(), threading.Event()
        ends.append(may_end)
        handler = lambda job, progress: (started.set(), may_end.wait(PATIENCE), {})[-1]  # noqa: E731
        monkeypatch.setitem(JOB_KINDS, name, JobKind(handler, Permission.MANAGE, None, lane=lane))
        return started, may_end

    yield register
    for may_end in ends:
        may_end.set()


def test_a_long_job_holds_up_only_its_own_lane(worker, kind, project, lead):
    (long, may_end), (second, _), (short, _) = kind("long", "slow"), kind("second", "slow"), kind("short", "main")
    for name in ("long", "second", "short"):
        actions.start_job(lead, project, name, name, {})

    worker.open()

    assert (long.wait(PATIENCE), short.wait(PATIENCE), second.is_set()) == (True, True, False)
    may_end.set()
    assert second.wait(PATIENCE)


def test_a_worker_leaves_a_commands_job_alone_and_hands_its_own_back_when_it_stops(worker, kind, project, lead):
    (reserved, _), (started, _) = kind("reserved", "main"), kind("long", "main")
    actions.reserve_job(lead, project, "reserved", "Reserved", {})
    job = actions.start_job(lead, project, "long", "Long", {})
    worker.open()
    assert (started.wait(PATIENCE), reserved.is_set()) == (True, False)

    worker.close()

    job.refresh_from_db()
    assert (job.state, job.max_attempts - job.attempts) == ("queued", actions.MAX_ATTEMPTS)


def test_a_worker_that_stops_leaves_alone_a_job_that_another_took_over(worker, kind, project, lead):
    started, _ = kind("long", "main")
    job = actions.start_job(lead, project, "long", "Long", {})
    worker.open()
    assert started.wait(PATIENCE)
    Job.objects.update(attempts=2)

    worker.close()

    job.refresh_from_db()
    assert (job.state, job.max_attempts) == ("running", actions.MAX_ATTEMPTS)


def test_a_message_starts_no_job_in_a_worker_that_is_stopping(worker, kind, project, lead, monkeypatch):
    monkeypatch.setattr(nudges, "LANES", worker)
    kind("late", "main")[1].set()
    worker.open()
    worker.close()
    job = actions.start_job(lead, project, "late", "Late", {})

    nudges.run_job_task(job.pk)

    job.refresh_from_db()
    assert (job.state, job.attempts) == ("queued", 0)


def test_a_clock_that_was_set_back_hides_no_dead_worker(worker, kind, project, lead):
    kind("long", "main")
    tomorrow = timezone.now() + timedelta(days=1)
    WorkerBeat.objects.create(name="dead", seen_at=tomorrow)
    job = actions.start_job(lead, project, "long", "Long", {})
    Job.objects.update(state="running", attempts=1, lease_until=tomorrow)
    job.refresh_from_db()
    assert (worker_is_alive(), job.is_stalled) == (False, True)

    actions.recover_jobs()

    job.refresh_from_db()
    assert (job.state, job.is_stalled) == ("queued", False)
