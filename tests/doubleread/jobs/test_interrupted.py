"""Every kind of job, stopped part of the way by Ctrl+C, by `kill` and by a full disk."""

import signal
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import count

import pytest
from django.core.management import CommandError
from django.db import OperationalError, connection
from django.utils import timezone

from labeling.models import Dispute
from tests.doubleread.jobs.scenarios import SCENARIOS, withdrawing_majorities
from workspace.db import execute
from workspace.db.planned import is_write
from workspace.errors import InputError
from workspace.jobs.actions import finish_job, recover_jobs
from workspace.jobs.registry import JOB_KINDS
from workspace.models import Job
from workspace.terminal.streams import stop_as_on_ctrl_c

FAULTS = ["SIGINT", "SIGTERM", "full disk"]


@pytest.fixture(autouse=True)
def _everything_is_a_job_and_no_worker_runs(transactional_db, monkeypatch):
    for limit in ("items.actions.AT_ONCE", "rounds.actions.AT_ONCE", "revision.publishing.SETTLED_AT_ONCE"):
        monkeypatch.setattr(f"labeling.{limit}", 0)
    monkeypatch.setattr("workspace.jobs.actions._nudge", lambda job_id: None)
    monkeypatch.setattr("workspace.jobs.runner.BEAT_SECONDS", 3600)
    usual = {number: signal.signal(number, signal.default_int_handler) for number in (signal.SIGINT, signal.SIGTERM)}
    signal.signal(signal.SIGTERM, usual[signal.SIGTERM])
    stop_as_on_ctrl_c()
    yield
    for number, handler in usual.items():
        signal.signal(number, handler)
    for table in sorted(connection.introspection.table_names()):
        if table.startswith("labeling_trigrams"):  # no model describes these, so nothing else clears them
            execute(f"DROP TABLE IF EXISTS {table}")


@contextmanager
def failing(fault, at_write):
    """A signal comes once. A disk stays full."""
    writes = count(1)

    def strike(execute, sql, *rest):
        if is_write(sql):
            number = next(writes)
            if fault == "full disk" and number >= at_write:
                raise OperationalError("database or disk is full")
            if number == at_write:
                signal.raise_signal(getattr(signal, fault))
        return execute(sql, *rest)

    with connection.execute_wrapper(strike):
        yield


def interrupt(job, fault, at_write):
    with suppress(KeyboardInterrupt, InputError), failing(fault, at_write):
        finish_job(job)
    Job.objects.filter(state="running").update(lease_until=timezone.now() - timedelta(seconds=1))
    job.refresh_from_db()


def test_every_kind_of_job_has_a_scenario():
    assert set(SCENARIOS) == set(JOB_KINDS)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("kind", SCENARIOS)
def test_an_interrupted_job_ends_done_or_says_that_it_has_not(kind, fault, project, lead, command, client_for):
    is_done = SCENARIOS[kind](project, lead)
    job = project.jobs.get(kind=kind)
    assert not is_done()

    # The first write claims the job.
    interrupt(job, fault, at_write=2)

    if JOB_KINDS[kind].is_owed:
        assert [owed["job"] for owed in command("status", "clinic", "--json")["owed"]] == [job.pk]
        assert "is not finished" in client_for(lead).get("/p/clinic/").text
        for at_write in (3, 5, 8):
            recover_jobs()
            interrupt(job, fault, at_write)
            assert is_done() or job.state != "done"
        command("round", "list", "clinic")
        assert command("status", "clinic", "--json")["owed"] == []
    else:
        recover_jobs()
        with suppress(InputError):
            finish_job(Job.objects.get(pk=job.pk))
    job.refresh_from_db()
    assert job.state == ("done" if is_done() else "cancelled")
    assert job.state == "done" or not JOB_KINDS[kind].is_owed


def test_nothing_that_depends_on_an_owed_change_is_given_out(project, lead, command, api_for, client_for, tmp_path):
    is_done = withdrawing_majorities(project, lead)
    interrupt(project.jobs.get(), "SIGINT", at_write=2)

    report = api_for(lead).get("/api/v1/projects/clinic/reports/refusals/")
    page = client_for(lead).get("/p/clinic/reports/refusals/")
    manifest = command("export", "clinic", "--format", "labels", "--out", tmp_path / "out", "--json")

    assert report.status_code == 409
    assert "is not finished" in page.text
    assert is_done()
    assert '"majority"' not in "".join((tmp_path / "out" / name).read_text() for name in manifest["files"])


def test_a_gate_does_not_pass_while_a_change_keeps_failing(project, lead, command, monkeypatch):
    withdrawing_majorities(project, lead)
    monkeypatch.setattr("labeling.projects.tasks.settle_in_batches", lambda *_: Job.objects.get(pk=0))
    with pytest.raises(CommandError, match="is not finished") as refusal:
        command("report", "clinic", "refusals", "--check")
    assert refusal.value.returncode == 2


@pytest.mark.parametrize(("fault", "status"), [("SIGINT", 130), ("SIGTERM", 130), ("full disk", 2)])
def test_a_command_that_stops_after_saving_says_that_it_saved(project, lead, command, monkeypatch, fault, status):
    withdrawing_majorities(project, lead)
    command("project", "settings", "clinic", "accept_majority=true")

    def stop(*_):
        with failing(fault, at_write=1):
            project.save()

    with monkeypatch.context() as patch, pytest.raises(CommandError, match="A change is saved") as stopped:  # noqa: PT012
        patch.setattr("labeling.projects.tasks.settle_in_batches", stop)
        command("project", "settings", "clinic", "accept_majority=false")

    assert (stopped.value.returncode, "not saved" in str(stopped.value)) == (status, False)
    command("project", "settings", "clinic", "accept_majority=false")
    assert Dispute.objects.count() == 3


def test_a_change_is_finished_after_its_author_has_left(project, lead, command):
    is_done = withdrawing_majorities(project, lead)
    project.memberships.filter(user=lead).delete()
    command("round", "list", "clinic")
    assert is_done()


@pytest.mark.parametrize("state", ["failed", "cancelled"])
def test_a_change_that_an_earlier_release_gave_up_on_is_finished(project, lead, command, state):
    is_done = withdrawing_majorities(project, lead)
    project.jobs.update(state=state, attempts=1, max_attempts=1, finished_at=timezone.now())
    command("round", "list", "clinic")
    assert is_done()
