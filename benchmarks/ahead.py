"""The first view of each report of a large project, once `doubleread serve` has had the project to itself.

python -m benchmarks.ahead ITEMS
"""

import sys
import time

import httpx

from benchmarks.harness import running_server, scratch_install
from benchmarks.pages import RATED_SHARE
from benchmarks.reviewers import session_of
from benchmarks.seed import Seeded, seed_project

LONGEST_WAIT_SECONDS = 1200


def wait_for_figures(seeded: Seeded) -> float:
    from labeling.figures.renewal import FIGURE_JOBS

    jobs, started = seeded.project.jobs.filter(kind__in=FIGURE_JOBS), time.monotonic()
    while not jobs.exists() or jobs.filter(finished_at=None).exists():
        if time.monotonic() - started > LONGEST_WAIT_SECONDS:
            raise SystemExit("The worker has not counted the figures.")
        time.sleep(1)
    return time.monotonic() - started


def main(items: int) -> None:
    scratch_install()
    from django.conf import settings
    from django.urls import reverse

    from exports.reports.queries import REPORTS
    from labeling.models import CachedFigures

    seeded = seed_project(items, RATED_SHARE)
    CachedFigures.objects.filter(project=seeded.project).delete()
    seeded.project.jobs.all().delete()
    slug, cookies = seeded.project.slug, {settings.SESSION_COOKIE_NAME: session_of(seeded.lead)}
    pages = [reverse("project-home", args=[slug]), reverse("agreement", args=[slug])]
    with running_server() as address, httpx.Client(base_url=address, cookies=cookies, trust_env=False) as client:
        print(f"The worker had counted everything after {wait_for_figures(seeded):.0f} s.")
        client.get("/")  # loads the code and the templates that every page shares
        for page in [*pages, *(reverse("report", args=[slug, kind]) for kind in REPORTS)]:
            answer = client.get(page, timeout=120).raise_for_status()
            waits = ", a waiting page" * (answer.status_code == httpx.codes.ACCEPTED)
            print(f"{page}: {1000 * answer.elapsed.total_seconds():.0f} ms{waits}")


if __name__ == "__main__":
    main(int(sys.argv[1]))
