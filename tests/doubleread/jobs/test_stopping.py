"""Real servers and workers, stopped in the middle of a job."""

import os
import signal
import time

import pytest

from tests.doubleread.test_faults import Lead, has_ended, wait_until
from tests.workload import add_member, create_project
from workspace.jobs.actions import LOST, MAX_ATTEMPTS

pytestmark = pytest.mark.slow

START = """
from workspace.accounts.actions import command_line_actor
from workspace.jobs.actions import start_job
print(start_job(command_line_actor(), Project.objects.get(), {kind!r}, "Test job", {{}}).pk)
"""
ATTEMPTS_LEFT = "job = Job.objects.latest('pk'); print(job.state, job.max_attempts - job.attempts)"


@pytest.fixture
def install(new_install):
    install = new_install()
    create_project(install, "clinic", 1)
    install.environment["DJANGO_SETTINGS_MODULE"] = "tests.doubleread.jobs.endless.settings"
    return install


@pytest.fixture(autouse=True)
def _ctrl_c_is_heard():
    """A shell starts a background command with SIGINT ignored, and a server would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def python(install, code):
    return install.run("shell", "--verbosity", "0", "--command", code).strip()


def stop_a_service(process):
    process.terminate()


def press_ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)


def press_ctrl_c_twice(process):
    press_ctrl_c(process)
    time.sleep(0.5)
    press_ctrl_c(process)


@pytest.mark.parametrize("stop", [stop_a_service, press_ctrl_c, press_ctrl_c_twice])
@pytest.mark.parametrize("command", ["serve", "worker"])
def test_an_orderly_stop_costs_a_job_no_attempt(install, command, stop):
    python(install, START.format(kind="endless"))
    process = install.serve() if command == "serve" else install.start("worker")
    wait_until(lambda: "The job has started." in install.log())

    stop(process)
    process.wait(60)

    # A server that was hurried ends before its worker.
    wait_until(lambda: python(install, ATTEMPTS_LEFT).startswith("queued"), seconds=15)
    assert python(install, ATTEMPTS_LEFT) == f"queued {MAX_ATTEMPTS}"
    assert "CELERY_BROKER_URL" not in install.log()


@pytest.mark.parametrize("stop", [stop_a_service, press_ctrl_c])
@pytest.mark.parametrize("command", ["serve", "worker"])
def test_an_orderly_stop_leaves_no_temporary_folder(install, command, stop, tmp_path):
    install.environment["TMPDIR"] = str(tmp_path)
    python(install, START.format(kind="untidy"))
    process = install.serve() if command == "serve" else install.start("worker")
    wait_until(lambda: "The job has started." in install.log())
    assert list(tmp_path.glob("transcripts-*"))

    stop(process)
    process.wait(60)

    assert not list(tmp_path.glob("transcripts-*"))


def test_a_stop_while_a_model_runs_is_no_crash(install):
    python(install, START.format(kind="embedding"))
    process = install.start("worker")
    wait_until(lambda: "The job has started." in install.log())

    stop_a_service(process)

    assert process.wait(60) == 0


def test_a_job_that_kills_its_worker_is_given_up(install):
    install.environment["DOUBLEREAD_JOB_LEASE_SECONDS"] = "1"
    token, job_id = add_member(install, "clinic", "lead", "lead"), python(install, START.format(kind="fatal"))
    install.serve()

    def job():
        return install.api(token, "GET", f"projects/clinic/jobs/{job_id}/").json()

    wait_until(lambda: job()["state"] == "failed")
    assert (job()["attempts"], job()["error"]) == (MAX_ATTEMPTS, LOST)


@pytest.mark.parametrize(
    ("command", "address"),
    [
        ("worker", "redis://127.0.0.1:secret/0"),
        ("worker", "rediz://127.0.0.1:1/0"),
        ("worker", "redis://127.0.0.1:1?a=1"),
        ("worker", "redis://127.0.0.1:1/secret@127.0.0.1:1/0"),
        ("worker", "redis://:a@127.0.0.1:1/secret@127.0.0.1:1/0"),
        ("worker", "127.0.0.1:1"),
        ("serve", "redis://127.0.0.1:secret/0"),
        ("demo", "redis://127.0.0.1:secret/0"),
    ],
)
def test_a_malformed_broker_address_is_refused_at_the_start(new_install, command, address):
    install = new_install(sqlite=True)
    install.environment["CELERY_BROKER_URL"] = address

    process = install.start(command, *(["--port", install.port] if command != "worker" else []))

    assert process.wait(30) == 2
    assert install.log().splitlines()[-1].startswith("Error: CELERY_BROKER_URL must look like")
    assert "Traceback" not in install.log()
    assert "secret" not in install.log()
    assert "Loading" not in install.log()


def test_try_stores_nothing_before_it_refuses_a_broker_address(new_install, tmp_path):
    install = new_install(sqlite=True)
    install.environment["CELERY_BROKER_URL"] = "redis://127.0.0.1:secret/0"
    (file := tmp_path / "one.jsonl").write_text('{"text": "Hello"}')

    result = install.attempt("try", file, "--port", install.port)

    assert (result.returncode, "CELERY_BROKER_URL" in result.stderr) == (2, True)
    assert python(install, "print(Project.objects.count())") == "0"


def test_a_worker_whose_celery_gives_up_says_so_and_still_runs_jobs(new_install):
    install = new_install(sqlite=True)
    create_project(install, "clinic", 5)
    install.environment["CELERY_BROKER_URL"] = "redis://127.0.0.1:1/not-a-number"
    lead = Lead(install)
    install.serve()
    wait_until(lambda: "Check CELERY_BROKER_URL" in install.log())

    lead.start_next_job()

    assert wait_until(lambda: has_ended(job := lead.job()) and job)["state"] == "done"
    assert python(install, "print(WorkerBeat.objects.count())") == "1"
    assert install.log().count("Check CELERY_BROKER_URL") == 1
