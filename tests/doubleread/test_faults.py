"""Real servers and workers, killed outright."""

import hashlib
import io
import random
import time
import zipfile
from collections import Counter

import pytest
import requests

from tests.workload import Reviewer, add_member, chat_lines, create_project, exported_rows

pytestmark = pytest.mark.slow

KILLS = 20
ROWS_PER_IMPORT = 600


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.03)
    return result


class Lead:
    def __init__(self, install):
        self.install = install
        self.token = add_member(install, "clinic", "lead", "lead")
        self.imports, self.exports, self.jobs = {}, [], []

    def call(self, method, path, **options):
        response = self.install.api(self.token, method, f"projects/clinic/{path}", **options)
        assert response.ok, response.text
        return response

    def start_next_job(self):
        if len(self.jobs) % 2:
            started = self.call("POST", "exports/", json={"format": "ratings"}).json()
            self.exports.append(started["id"])
        else:
            name = f"file{len(self.jobs)}"
            upload = {"file": (f"{name}.jsonl", chat_lines(name, ROWS_PER_IMPORT, rated=True))}
            started = self.call("POST", "imports/", files=upload).json()
            self.imports[name] = started["job"]
        self.jobs.append(started["job"])

    def job(self, job_id=None):
        return self.call("GET", f"jobs/{job_id or self.jobs[-1]}/").json()


def has_ended(job):
    return job["state"] in ("done", "failed")


@pytest.mark.long
def test_twenty_kills_lose_no_acknowledged_rating_and_leave_no_job_hanging(new_install):
    install = new_install()
    install.environment["DOUBLEREAD_JOB_LEASE_SECONDS"] = "1.5"
    create_project(install, "clinic", 3000)
    lead, reviewers = Lead(install), [Reviewer(install, "clinic", f"reviewer-{each}") for each in "abc"]
    install.run("round", "open", "clinic", "--overlap", "2")
    for reviewer in reviewers:
        reviewer.start()

    draw, interrupted = random.Random(8), Counter()
    for _ in range(KILLS):
        install.start("worker")
        install.serve("--no-worker")
        if not lead.jobs or has_ended(lead.job()):
            lead.start_next_job()
            attempts_at_kill = 0
        wait_until(lambda: has_ended(job := lead.job()) or job["attempts"] > attempts_at_kill)  # noqa: B023
        time.sleep(draw.uniform(0, 0.5))
        job = lead.job()
        install.kill()
        attempts_at_kill = job["attempts"]
        interrupted[job["kind"]] += job["state"] == "running"

    install.environment["DOUBLEREAD_JOB_LEASE_SECONDS"] = "30"
    install.serve()
    wait_until(lambda: all(has_ended(lead.job(job_id)) for job_id in lead.jobs))
    for reviewer in reviewers:
        reviewer.stop()
    assert (interrupted["import"] > 0, interrupted["export"] > 0) == (True, True)

    ratings = exported_rows(install, "clinic", "ratings")
    stored = Counter(row["note"] for row in ratings if row["category"] == "clinic")
    acknowledged = [note for reviewer in reviewers for note in reviewer.acknowledged]
    assert len(acknowledged) > KILLS
    assert {stored[note] for note in acknowledged} == set(stored.values()) == {1}
    assert [reviewer.surprises for reviewer in reviewers] == [[], [], []]
    assert max(Counter(row["id"] for row in ratings).values()) == 2

    items = Counter(row["category"] for row in exported_rows(install, "clinic", "labels"))
    rated = Counter(row["category"] for row in ratings)
    for name, job_id in lead.imports.items():
        job = lead.job(job_id)
        if job["state"] == "done":
            assert (items[name], rated[name]) == (ROWS_PER_IMPORT, 2 * ROWS_PER_IMPORT)
        else:
            assert (bool(job["error"]), items[name] in (0, ROWS_PER_IMPORT)) == (True, True)
    for export_id in lead.exports:
        assert_whole_or_failed(lead, export_id)


def assert_whole_or_failed(lead, export_id):
    export = lead.call("GET", f"exports/{export_id}/").json()
    if export["state"] != "ready":
        assert (export["state"], bool(export["error"]), export["manifest"]) == ("failed", True, None)
        return
    archive = zipfile.ZipFile(io.BytesIO(lead.call("GET", f"exports/{export_id}/download/").content))
    sums = {name.split("/", 1)[1]: hashlib.sha256(archive.read(name)).hexdigest() for name in archive.namelist()}
    assert all(sums[path] == file["sha256"] for path, file in export["manifest"]["files"].items())


def test_readiness_covers_the_worker_and_a_job_waits_for_one(new_install):
    install = new_install()
    create_project(install, "clinic", 5)
    lead = Lead(install)
    install.serve("--no-worker")
    lead.start_next_job()
    unready = requests.get(f"{install.url}/readyz", timeout=30)
    assert (unready.status_code, unready.json()) == (503, {"database": True, "worker": False})
    assert lead.job()["state"] == "queued"

    install.start("worker")
    install.start("worker")
    assert wait_until(lambda: has_ended(job := lead.job()) and job)["state"] == "done"
    assert (lead.job()["attempts"], requests.get(f"{install.url}/readyz", timeout=30).status_code) == (1, 200)
    assert "Question" not in install.log()
