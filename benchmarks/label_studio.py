"""Label Studio doing the work of `benchmarks.intake`, `review` and `export`, by its REST API on loopback.

python -m benchmarks.label_studio PATH_OF_ITS_COMMAND [--items 100000] [--seconds 30]

Install it in an environment of its own. It runs as `label-studio start` does, on SQLite, and calls no other host.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median
from typing import Any

import httpx

from benchmarks.harness import free_port, wait_for
from benchmarks.intake import chats
from benchmarks.seed import OPTIONS, OVERLAP

LABELS = 30
REVIEWERS = 8
TASKS_PER_REQUEST = 10_000
_PASSWORD = "only-for-this-benchmark"
_OFFLINE = {"COLLECT_ANALYTICS": "0", "LATEST_VERSION_CHECK": "0", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}


@contextmanager
def running(command: str) -> Iterator[str]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = ["--no-browser", "--internal-host", "127.0.0.1", "--port", str(port), "--data-dir", folder]
        environment = os.environ | _OFFLINE | {"LABEL_STUDIO_BASE_DATA_DIR": folder, "XDG_CONFIG_HOME": folder}
        process = subprocess.Popen(
            [command, "start", *options], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        try:
            wait_for(f"http://127.0.0.1:{port}/health", 300)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            process.wait()


def sign_up(address: str, name: str) -> httpx.Client:
    client = httpx.Client(base_url=address, timeout=3600, trust_env=False)
    client.get("/user/signup/")
    form = {"email": f"{name}@example.com", "password": _PASSWORD, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
    client.post("/user/signup/", data=form)
    client.get("/api/current-user/whoami").raise_for_status()
    return client


def create_project(lead: httpx.Client, title: str) -> int:
    choices = {key: "".join(f'<Choice value="{each}"/>' for each in options) for key, options in OPTIONS.items()}
    questions = "".join(f'<Choices name="{key}" toName="chat">{each}</Choices>' for key, each in choices.items())
    form = f'<View><Paragraphs name="chat" value="$messages" nameKey="role" textKey="content"/>{questions}</View>'
    settings = {"title": title, "label_config": form, "maximum_annotations": OVERLAP}
    return int(lead.post("/api/projects/", json=settings).raise_for_status().json()["id"])


def time_import(lead: httpx.Client, project: int, tasks: Iterable[dict[str, Any]]) -> float:
    listed, seconds = list(tasks), 0.0
    for start in range(0, len(listed), TASKS_PER_REQUEST):
        body, started = json.dumps(listed[start : start + TASKS_PER_REQUEST]), time.perf_counter()
        path, headers = f"/api/projects/{project}/import", {"Content-Type": "application/json"}
        lead.post(path, content=body, headers=headers).raise_for_status()
        seconds += time.perf_counter() - started
    return seconds


def label(reviewer: httpx.Client, project: int) -> float:
    """Gets the next task, annotates it, and returns the milliseconds that both took."""
    started = time.perf_counter()
    task = reviewer.get(f"/api/projects/{project}/next/").raise_for_status().json()["id"]
    reviewer.post(f"/api/tasks/{task}/annotations/", json=_annotation()).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def time_throughput(team: list[httpx.Client], project: int, seconds: float) -> str:
    def work(reviewer: httpx.Client) -> list[bool]:
        stored = []
        while time.monotonic() - started < seconds:
            try:
                stored.append(label(reviewer, project) > 0)
            except httpx.HTTPStatusError:
                stored.append(False)
        return stored

    started = time.monotonic()
    with ThreadPoolExecutor(len(team)) as pool:
        tries = [each for own in pool.map(work, team) for each in own]
    return f"{sum(tries) / (time.monotonic() - started):.2f} labels a second, {tries.count(False)} errors"


def time_export(lead: httpx.Client, project: int) -> str:
    started = time.perf_counter()
    answer = lead.get(f"/api/projects/{project}/export", params={"exportType": "JSON"}).raise_for_status()
    seconds = time.perf_counter() - started
    return f"{seconds:.1f} s, {sum(len(task['annotations']) for task in answer.json()):,} annotations"


def _annotation() -> dict[str, Any]:
    return {
        "result": [
            {"from_name": key, "to_name": "chat", "type": "choices", "value": {"choices": [random.choice(options)]}}
            for key, options in OPTIONS.items()
        ]
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command")
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=30, help="of the throughput run")
    options = parser.parse_args()
    with running(options.command) as address:
        lead, *team = (sign_up(address, f"simulated-{number}") for number in range(1 + REVIEWERS))
        tasks = [{"data": chat} for chat in chats(options.items, with_ratings=False)]
        project = create_project(lead, "Unrated")
        print(f"Import: {time_import(lead, project, tasks):.1f} s", flush=True)
        times = [label(team[turn % OVERLAP], project) for turn in range(OVERLAP + LABELS)][OVERLAP:]
        print(f"A label, {OVERLAP} reviewers in turn: median {median(times):.0f} ms", flush=True)
        print(f"{REVIEWERS} reviewers with no pause: {time_throughput(team, project, options.seconds)}", flush=True)
        project = create_project(lead, "Rated")
        rated = (task | {"annotations": [_annotation() for _ in range(OVERLAP)]} for task in tasks)
        print(f"Import with {OVERLAP} annotations a task: {time_import(lead, project, rated):.1f} s", flush=True)
        print(f"Export: {time_export(lead, project)}")


if __name__ == "__main__":
    main()
