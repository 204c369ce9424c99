"""Submit and next against several servers in short turns, so that the machine's noise falls on all alike.

python -m benchmarks.side_by_side [--against COMMIT] [--items 100000] [--turns 20]

One server runs this checkout on SQLite. With BENCHMARK_DATABASE_URL, another runs it on PostgreSQL.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from statistics import median

from benchmarks.against import Tree, trees
from benchmarks.harness import running_server, scratch_install
from benchmarks.review import WAYS, stop_after, together
from benchmarks.seed import OVERLAP, seed_project

LABELS_A_TURN = 30
SECONDS_A_TURN = 1.5
MEASURES = [(way, what) for way in WAYS for what in ("ms a label", "labels a second")]


def serve_turns(items: int) -> None:
    """One side. It answers each measure that it reads with a list of figures."""
    scratch_install()
    os.environ["DOUBLEREAD_API_REQUESTS_PER_MINUTE"] = "1000000"
    seeded = seed_project(items, 0)
    # A worker's chores would fall on the other sides' turns.
    with running_server("--no-worker") as address:
        teams = {way: [kind(address, seeded.project, user) for user in seeded.reviewers] for way, kind in WAYS.items()}
        print("[]", flush=True)
        for way, what in map(json.loads, sys.stdin):
            team = teams[way][: OVERLAP if what == "ms a label" else None]
            for reviewer in team:
                reviewer.connection.close()
                reviewer.claim = 0  # the same person has rated the other way since
                reviewer.label()
            if what == "ms a label":
                figures = [team[turn % OVERLAP].label() for turn in range(LABELS_A_TURN)]
            else:
                started = time.monotonic()
                times, errors = together(team, 0, stop_after(SECONDS_A_TURN))
                if errors:
                    raise SystemExit(errors[0])
                figures = [len(times) / (time.monotonic() - started)]
            print(json.dumps(figures), flush=True)


class Side:
    def __init__(self, tree: Tree, items: int, database_url: str, cleanup: ExitStack) -> None:
        self.name = f"{tree.name}{', PostgreSQL' * bool(database_url)}"
        command = [sys.executable, "-m", "benchmarks.side_by_side", "--one-side", "--items", str(items)]
        environment = tree.environment() | {"BENCHMARK_DATABASE_URL": database_url}
        pipe = subprocess.PIPE
        process = cleanup.enter_context(
            subprocess.Popen(command, cwd=tree.folder, env=environment, stdin=pipe, stdout=pipe, text=True)
        )
        assert process.stdin
        assert process.stdout
        self._requests, self._answers = process.stdin, process.stdout
        self._answers.readline()

    def take_turn(self, measure: tuple[str, str]) -> list[float]:
        print(json.dumps(measure), file=self._requests, flush=True)
        return list(json.loads(self._answers.readline()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="COMMIT")
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--turns", type=int, default=20)
    parser.add_argument("--one-side", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one_side:
        serve_turns(options.items)
        return
    database_url = os.environ.pop("BENCHMARK_DATABASE_URL", "")
    with trees(options.against) as both, ExitStack() as cleanup:
        sides = [Side(tree, options.items, "", cleanup) for tree in both]
        sides += [Side(both[-1], options.items, database_url, cleanup)] if database_url else []
        print(f"{'Median':24}{''.join(f'{side.name:>24}' for side in sides)}")
        for measure in MEASURES:
            figures: dict[Side, list[float]] = defaultdict(list)
            for _ in range(options.turns):
                for side in random.sample(sides, len(sides)):
                    figures[side] += side.take_turn(measure)
            print(f"{', '.join(measure):24}{''.join(f'{median(figures[side]):24.1f}' for side in sides)}", flush=True)


if __name__ == "__main__":
    main()
