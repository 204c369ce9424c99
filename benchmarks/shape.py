"""Measures one shape at one size, and prints its figures as JSON. `benchmarks.shapes` runs it in each tree.

It uses only commands, routes and functions that the first release has.
"""

import io
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from unittest.mock import patch

from benchmarks.export import FORMATS, forget_exports
from benchmarks.harness import COMMAND, ROOT, cpu_seconds, scratch_install
from benchmarks.intake import chats
from benchmarks.reviewers import asking_for_next
from benchmarks.seed import OPTIONS, OVERLAP, seed_project

if TYPE_CHECKING:
    from django.test import Client

Figures = dict[str, float]
Row = dict[str, object]

SLUG = f"shape-{os.getpid()}"
LABELS = 300


def start(projects: int) -> Figures:
    for number in range(projects):
        _call("project", "create", f"{SLUG}-{number}", "--rubric", "refusal")
    return _command("project list", "project", "list")


def plain_import(items: int) -> Figures:
    _create(2)
    with _file(chats(items, with_ratings=False)) as path:
        return _command("import", "import", SLUG, path)


def rated_import(items: int) -> Figures:
    _create(2)
    with _file(_rated(items, questions=2)) as path:
        return _command("import", "import", SLUG, path)


def wide_import(items: int) -> Figures:
    """120 ratings an item, of 24 questions."""
    _create(24)
    with _file(_rated(items, questions=24, ratings=120, reviewers=120)) as path, _transactions() as held:
        seconds = _timed(lambda: _call("import", SLUG, path))
    return {"import, s": seconds, "longest transaction, s": max(held)}


def long_chat(turns: int) -> Figures:
    """One chat, judged at each reply."""
    from django.core.management import CommandError
    from django.db.models import Sum, TextField
    from django.db.models.functions import Cast, Length

    from labeling.models import ItemText

    _create(2)
    messages = [{"role": ("user", "assistant")[n % 2], "content": f"Turn {n}. " + "word " * 40} for n in range(turns)]
    with _file([{"id": "long", "messages": messages}]) as path:
        started = cpu_seconds()
        try:
            _call("import", SLUG, path, "--set", "judge_turn=each_reply")
        except CommandError as refusal:
            print(refusal, file=sys.stderr)
        seconds = cpu_seconds() - started
    stored = ItemText.objects.filter(item__project__slug=SLUG).aggregate(n=Sum(Length(Cast("messages", TextField()))))
    return {"import or refusal, s": seconds, "text stored, MB": (stored["n"] or 0) / 1e6}


def crowd(items: int) -> Figures:
    """3,000 reviewers, 120 an item."""
    _create(1)
    _bring(_rated(items, questions=1, ratings=120, reviewers=3000))
    client, pages = _browser(), []
    seconds = _timed(lambda: pages.append(_get(client, f"/p/{SLUG}/agreement/q0/")))
    return {"diagnosis, s": seconds, "page, MB": len(pages[0]) / 1e6}


def many_questions(items: int) -> Figures:
    """42 questions, in 20 categories."""
    return _overview(items, questions=42, categories=20)


def many_categories(categories: int) -> Figures:
    """Five items in each."""
    return _overview(5 * categories, questions=2, categories=categories)


def search(items: int) -> Figures:
    seeded = seed_project(items, 0)
    if (ROOT / "labeling/items/text_index.py").exists():
        from labeling.items.text_index import catch_up

        if (building := _timed(catch_up, seeded.project)) > 1:
            print(f"Indexing {items:,} items took {building:.0f} s of CPU.", file=sys.stderr)
    client, path = _browser(), f"/p/{seeded.project.slug}/items/count/?q="
    phrases = {"rare phrase, s": f"Question {items // 3}:", "common word, s": "nurse"}
    return {name: _timed(_get, client, path + phrase) for name, phrase in phrases.items()}


def export(items: int) -> Figures:
    from labeling.models import CachedFigures

    slug, figures = seed_project(items).project.slug, Figures()
    CachedFigures.objects.all().delete()
    for key in os.environ.get("BENCHMARK_FORMATS", "").split() or FORMATS:
        forget_exports(slug)
        with tempfile.TemporaryDirectory() as out:
            figures |= _command(key, "export", slug, "--format", key, "--out", out)
    forget_exports(slug)
    return figures


def submit(items: int) -> Figures:
    """By REST, through the whole of Django but no socket. Three reviewers take turns, so a third of ratings settle."""
    from django.db import connection
    from django.test import Client, override_settings

    from workspace.accounts.actions import create_token

    seeded, chance, statements = seed_project(items, 0), random.Random(0), []
    tokens = [create_token(each, each, seeded.project, "benchmark", "full")[1] for each in seeded.reviewers[:OVERLAP]]
    team = [Client(headers={"host": "localhost", "authorization": f"Bearer {token}"}) for token in tokens]
    next_path = f"/api/v1/projects/{seeded.project.slug}/next/"
    claims = [client.post(next_path).json()["claim"] for client in team]

    def label(times: int) -> None:
        for who in (turn % OVERLAP for turn in range(times)):
            answers = {key: chance.choice(keys) if chance.random() < 0.1 else keys[0] for key, keys in OPTIONS.items()}
            path = f"/api/v1/claims/{claims[who]}/rating/{asking_for_next()}"
            answer = team[who].post(path, {"answers": answers}, "application/json").json()
            if "rating" not in answer:
                raise SystemExit(f"The rating was refused: {answer}")
            claims[who] = (answer.get("next") or team[who].post(next_path).json())["claim"]

    def counted(execute: Callable[..., object], *arguments: object) -> object:
        statements.append(arguments[0])
        return execute(*arguments)

    with override_settings(API_REQUESTS_PER_MINUTE=10**6):
        with connection.execute_wrapper(counted):
            label(30)
        return {"submit and next, ms": 1000 * _timed(label, LABELS) / LABELS, "statements": len(statements) / 30}


def _overview(items: int, *, questions: int, categories: int) -> Figures:
    """One more item is rated before each later view."""
    from django.utils import timezone

    from workspace.models import WorkerBeat

    _create(questions)
    rows = list(_rated(items + 2, questions=questions, categories=categories))
    _bring(rows[:-2])
    client = _browser()
    first = _timed(_get, client, f"/p/{SLUG}/")
    _bring(rows[-2:-1])
    alone = _timed(_get, client, f"/p/{SLUG}/")
    _bring(rows[-1:])
    WorkerBeat.objects.create(name=SLUG, seen_at=timezone.now())
    with_worker = _timed(_get, client, f"/p/{SLUG}/")
    WorkerBeat.objects.all().delete()
    return {"first overview, s": first, "next, with no worker, s": alone, "next, with a worker, s": with_worker}


def _rated(items: int, *, questions: int, ratings: int = 3, reviewers: int = 3, categories: int = 12) -> Iterator[Row]:
    chance = random.Random(0)
    for number, chat in enumerate(chats(items, with_ratings=False)):
        truth = {f"q{n}": chance.choice("abc") for n in range(questions)}
        given = [
            {
                "reviewer": f"r{reviewer}",
                "answers": {key: chance.choice("abc") if chance.random() < 0.15 else to for key, to in truth.items()},
            }
            for reviewer in chance.sample(range(reviewers), ratings)
        ]
        yield chat | {"category": f"category-{number % categories}", "ratings": given}


def _create(questions: int) -> None:
    options = [{"key": key, "label": key} for key in "abc"]
    asked = [{"key": f"q{n}", "prompt": f"q{n}", "type": "choice", "options": options} for n in range(questions)]
    with _file([{"name": "Shape", "questions": asked}]) as path:
        _call("project", "create", SLUG, "--rubric", path)


def _bring(rows: Iterable[Row]) -> None:
    with _file(rows) as path:
        _call("import", SLUG, path)


@contextmanager
def _file(rows: Iterable[Row]) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.jsonl")
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
        yield str(path)


@contextmanager
def _transactions() -> Iterator[list[float]]:
    """The CPU seconds of each."""
    from django.db import connection

    held, set_autocommit, began = [], connection.set_autocommit, [0.0]

    def timed(is_on: bool, **options: Any) -> None:
        set_autocommit(is_on, **options)
        if is_on:
            held.append(time.thread_time() - began[0])
        began[0] = time.thread_time()

    with patch.object(connection, "set_autocommit", timed):
        yield held


def _browser() -> "Client":
    from django.test import Client

    from workspace.models import User

    client = Client(headers={"host": "localhost"})
    client.force_login(
        User.objects.create_superuser(SLUG), backend="allauth.account.auth_backends.AuthenticationBackend"
    )
    _get(client, "/")  # loads the code that every page shares
    import_module("doubleread.celery")
    return client


def _get(client: "Client", path: str) -> bytes:
    if (response := client.get(path)).status_code != 200:
        raise SystemExit(f"{path} answered {response.status_code}.")
    return response.content


def _call(*arguments: str) -> None:
    from django.core.management import call_command

    call_command(*arguments, stdout=io.StringIO(), stderr=io.StringIO())


def _command(name: str, *arguments: str) -> Figures:
    """From the start of its process to the end."""
    before = os.times()
    subprocess.run([*COMMAND, *arguments], capture_output=True, check=True)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return {f"{name}, s": cpu, f"{name}, s of waiting": after.elapsed - before.elapsed}


def _timed(work: Callable[..., object], *arguments: object) -> float:
    started = cpu_seconds()
    work(*arguments)
    return cpu_seconds() - started


class Shape(NamedTuple):
    measure: Callable[[int], Figures]
    size: int


SHAPES = {
    "start": Shape(start, 1),
    "import": Shape(plain_import, 10_000),
    "rated-import": Shape(rated_import, 1000),
    "wide-import": Shape(wide_import, 20),
    "long-chat": Shape(long_chat, 200),
    "crowd": Shape(crowd, 50),
    "questions": Shape(many_questions, 200),
    "categories": Shape(many_categories, 200),
    "search": Shape(search, 10_000),
    "export": Shape(export, 10_000),
    "submit": Shape(submit, 10_000),
}

if __name__ == "__main__":
    scratch_install()
    print(json.dumps(SHAPES[sys.argv[1]].measure(int(sys.argv[2]))))
