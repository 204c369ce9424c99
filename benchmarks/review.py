"""Submitting a rating and getting the next item, over HTTP against a real server on loopback.

python -m benchmarks.review [latency|throughput|scale|import ...] [--items N] [--seconds S]
"""

import argparse
import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.harness import COMMAND, percentile, running_server, scratch_install
from benchmarks.reviewers import PageReviewer, Reviewer
from benchmarks.seed import OPTIONS, OVERLAP, PAST, Seeded, seed_project

LABELS = 300
WARM_UP = 15
SMALL = 10_000
WAYS: dict[str, type[Reviewer]] = {"REST": Reviewer, "page": PageReviewer}


def latency(address: str, items: int, seconds: float) -> None:
    """One request at a time. When K reviewers take turns, every third rating settles its item."""
    seeded = seed_project(items, 0)
    for way, kind in WAYS.items():
        team = [kind(address, seeded.project, user) for user in seeded.reviewers[:OVERLAP]]
        for name, reviewers in ((f"{OVERLAP} reviewers in turn", team), ("one reviewer", team[:1])):
            (times,) = _interleaved([reviewers])
            print(f"{way}, {name}: median {median(times):.1f} ms, p95 {percentile(times, 0.95):.1f} ms")


def throughput(address: str, items: int, seconds: float) -> None:
    seeded = seed_project(items, 0)
    for way, kind in WAYS.items():
        team = [kind(address, seeded.project, user) for user in seeded.reviewers]
        started = time.monotonic()
        times, errors = together(team, 0, stop_after(seconds))
        rate = len(times) / (time.monotonic() - started)
        print(f"{way}, {len(team)} reviewers with no pause: {rate:.0f} labels a second, {_faults(seeded, errors)}")


def scale(address: str, items: int, seconds: float) -> None:
    """The cases take turns label by label, so that the machine's noise falls on all alike."""
    small, large, done = seed_project(SMALL, 0), seed_project(items, 0), seed_project(items, 0.9)
    ahead = seed_project(items, 0, OVERLAP)
    put_far_ahead(ahead)
    cases = {
        f"{SMALL:,} items": (small, small.reviewers[:OVERLAP]),
        f"{items:,} items": (large, large.reviewers[:OVERLAP]),
        f"{items:,} items, 90% done": (done, done.reviewers[:OVERLAP]),
        f"{items:,} items, a reviewer who has rated 90% alone": (ahead, ahead.reviewers[:1]),
        f"{items:,} items, the two behind that reviewer": (ahead, ahead.reviewers[1:]),
    }
    teams = [[Reviewer(address, seeded.project, user) for user in users] for seeded, users in cases.values()]
    medians = [median(times) for times in _interleaved(teams)]
    for name, middle in zip(cases, medians, strict=True):
        print(f"{name}: median {middle:.1f} ms, {middle / medians[0]:.2f}× the first")


def during_import(address: str, items: int, seconds: float) -> None:
    seeded = seed_project(SMALL, 0, 50)
    team = [PageReviewer(address, seeded.project, user) for user in seeded.reviewers]
    with tempfile.TemporaryDirectory() as folder:
        path = _write_chats(Path(folder) / "chats.jsonl", items)
        for reviewer in team:
            reviewer.label()
        started, finished = time.monotonic(), threading.Event()
        with ThreadPoolExecutor(1) as pool:
            command = [*COMMAND, "import", seeded.project.slug, str(path), "--json"]
            importing = pool.submit(subprocess.run, command, capture_output=True, check=True, timeout=3600)
            importing.add_done_callback(lambda _: finished.set())
            times, errors = together(team, 3, finished)
        added = json.loads(importing.result().stdout)["added"]
    print(
        f"{len(team)} reviewers at a label every 3 s, while {added:,} items were imported in "
        f"{time.monotonic() - started:.0f} s: {len(times):,} labels, median {median(times):.0f} ms, "
        f"p95 {percentile(times, 0.95):.0f} ms, longest {max(times):.0f} ms, {_faults(seeded, errors)}"
    )


def _interleaved(teams: Sequence[Sequence[Reviewer]]) -> list[list[float]]:
    rows = [[team[turn % len(team)].label() for team in teams] for turn in range(WARM_UP + LABELS)]
    return [list(times) for times in zip(*rows[WARM_UP:], strict=True)]


def together(team: Sequence[Reviewer], every: float, stop: threading.Event) -> tuple[list[float], list[str]]:
    times, errors = [], []

    def work(reviewer: Reviewer) -> None:
        due = time.monotonic() + reviewer.random.uniform(0, every)
        while not stop.wait(max(0, due - time.monotonic())):
            due += every
            try:
                times.append(reviewer.label())
            except (OSError, RuntimeError) as error:
                errors.append(str(error))
                return

    with ThreadPoolExecutor(len(team)) as pool:
        list(pool.map(work, team))
    return times, errors


def stop_after(seconds: float) -> threading.Event:
    stop = threading.Event()
    threading.Timer(seconds, stop.set).start()
    return stop


def _faults(seeded: Seeded, errors: list[str]) -> str:
    from django.db.models import Count

    from labeling.models import Rating

    per_item = Rating.objects.filter(project=seeded.project).values("round_item").annotate(count=Count("pk"))
    over = per_item.filter(count__gt=OVERLAP).count()
    return f"{over} items over K, {len(errors)} errors{f' (first: {errors[0]})' if errors else ''}"


def put_far_ahead(seeded: Seeded) -> None:
    """Writes the rows that the first reviewer would have left by rating 90% of the round alone."""
    from django.db import connection

    from labeling.helpers.clock import changing_labels

    values = {"project": seeded.project.pk, "round": seeded.round.pk, "version": seeded.round.version_id}
    seats = "FROM labeling_rounditem WHERE round_id = %(round)s AND taken = 0 AND position < 0.9"
    statements = [
        f"""INSERT INTO labeling_claim (project_id, round_id, round_item_id, reviewer_id, version_id, place, state,
                note, created_at, expires_at, started_from, fresh_from)
            SELECT %(project)s, round_id, id, %(me)s, %(version)s, 0, 'rated', '', %(past)s, %(past)s, 1, 0 {seats}""",
        f"""INSERT INTO labeling_rating (project_id, item_id, round_item_id, reviewer_id, version_id, note, unsure,
                highlights, created_at)
            SELECT %(project)s, item_id, id, %(me)s, %(version)s, '', false, '[]', %(past)s {seats}""",
        *(
            f"""INSERT INTO labeling_answer (rating_id, project_id, item_id, round_id, reviewer_id, question, meaning,
                    value, mapped_value, standing, votes)
                SELECT id, project_id, item_id, %(round)s, reviewer_id, '{key}', 1, '{top}', '{top}', 'counted', true
                FROM labeling_rating WHERE round_item_id IN (SELECT id {seats})"""
            for key, (top, *_) in OPTIONS.items()
        ),
        f"UPDATE labeling_rounditem SET taken = 1, rated = 1, position = position + 1 WHERE id IN (SELECT id {seats})",
    ]
    with changing_labels(seeded.project), connection.cursor() as cursor:
        for statement in statements + ["ANALYZE"] * (connection.vendor == "postgresql"):
            cursor.execute(statement, values | {"me": seeded.reviewers[0].pk, "past": PAST})


def _write_chats(path: Path, count: int) -> Path:
    run = time.time_ns()
    with path.open("w") as file:
        for number in range(count):
            turns = [("user", f"Question {number} about the clinic? " * 5), ("assistant", "A plain reply. " * 55)]
            messages = [{"role": role, "content": content} for role, content in turns]
            file.write(json.dumps({"id": f"{run}-{number}", "messages": messages}) + "\n")
    return path


PARTS: dict[str, Callable[[str, int, float], None]] = {
    "latency": latency,
    "throughput": throughput,
    "scale": scale,
    "import": during_import,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=10, help="of each throughput run")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    scratch_install()
    # A script with no pause would pass the limit that is meant for people.
    os.environ["DOUBLEREAD_API_REQUESTS_PER_MINUTE"] = "1000000"
    with running_server() as address:
        for name in options.parts or PARTS:
            PARTS[name](address, options.items, options.seconds)


if __name__ == "__main__":
    main()
