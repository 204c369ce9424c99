"""Ratings into a DataFrame, over HTTP against a real server on loopback.

python -m benchmarks.client [RATINGS]
"""

import sys
import time

from benchmarks.harness import running_server, scratch_install
from benchmarks.seed import OVERLAP, seed_project
from doubleread.client import Client


def main(ratings: int) -> None:
    scratch_install()
    from workspace.accounts.actions import create_token
    from workspace.models import Membership, Role

    seeded = seed_project(-(-ratings // OVERLAP))
    lead = seeded.reviewers[0]
    Membership.objects.filter(project=seeded.project, user=lead).update(role=Role.LEAD)
    token = create_token(lead, lead, seeded.project, "benchmark", "read")[1]
    with running_server("--no-worker") as address:
        started = time.perf_counter()
        frame = Client(address, token).project(seeded.project.slug).ratings()
        seconds = time.perf_counter() - started
    print(f"{len(frame.groupby(['number', 'reviewer'])):,} ratings, {len(frame):,} answers: {seconds:.1f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
