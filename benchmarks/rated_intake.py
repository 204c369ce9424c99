"""Times an import that brings ratings, and its longest transaction.

python -m benchmarks.rated_intake 10000 [--ratings 3] [--questions 2] [--undo]
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import django

from benchmarks.harness import scratch_install
from benchmarks.intake import chats


def write(folder: Path, items: int, ratings: int, questions: int) -> None:
    chance, keys = random.Random(0), [f"q{number}" for number in range(questions)]
    options = [{"key": key, "label": key} for key in ("yes", "no")]
    asked = [{"key": key, "prompt": key, "type": "choice", "options": options} for key in keys]
    (folder / "rubric.json").write_text(json.dumps({"name": "Rated", "questions": asked}))
    with (folder / "chats.jsonl").open("w") as file:
        for chat in chats(items, with_ratings=False):
            answers = ({key: "yes" if chance.random() < 0.9 else "no" for key in keys} for _ in range(ratings))
            chat["ratings"] = [{"reviewer": f"r{number}", "answers": each} for number, each in enumerate(answers)]
            file.write(f"{json.dumps(chat)}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=int, nargs="?", default=10_000)
    parser.add_argument("--ratings", type=int, default=3, help="of each item")
    parser.add_argument("--questions", type=int, default=2)
    parser.add_argument("--undo", action="store_true", help="also time deleting it, as after a kill")
    options = parser.parse_args()
    scratch_install()
    django.setup()
    from django.core.management import call_command

    from labeling.intake import turns

    paced, held = turns.paced, []

    @contextmanager
    def timed(project: Any) -> Iterator[object]:
        started, used = time.perf_counter(), time.thread_time()
        with paced(project) as time_is_up:
            yield time_is_up
        held.append((time.perf_counter() - started, time.thread_time() - used))

    with tempfile.TemporaryDirectory() as name, patch.object(turns, "paced", timed):
        write(folder := Path(name), options.items, options.ratings, options.questions)
        call_command("project", "create", "rated", "--rubric", str(folder / "rubric.json"))
        started, used = time.perf_counter(), time.process_time()
        call_command("import", "rated", str(folder / "chats.jsonl"))
        seconds, cpu = time.perf_counter() - started, time.process_time() - used
    longest, its_cpu = (max(column) for column in zip(*held, strict=True))
    print(f"{seconds:.1f} s ({cpu:.1f} s of CPU). Longest transaction: {longest:.2f} s ({its_cpu:.2f} s of CPU)")
    if options.undo:
        from labeling.models import Import

        started = time.perf_counter()
        call_command("imports", "undo", "rated", str(Import.objects.latest("pk").pk))
        print(f"Undone in {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main()
