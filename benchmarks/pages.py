"""Every list and dashboard page, as a lead, on seeded projects: its time and its number of queries.

python -m benchmarks.pages ITEMS [ITEMS...] [--only TEXT]

"First" is the very first view. "Later" is the median of further views, each after the labels have changed, so that
no stored figure is up to date. Jobs that a page starts run between the views, and their time is shown apart.
The seeded rubric has no never-event and its items no judge, so those two reports have little to count.
"""

import argparse
import re
import time
from collections.abc import Iterator
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from benchmarks.harness import scratch_install
from benchmarks.seed import Seeded, seed_project

if TYPE_CHECKING:
    from django.test import Client

RATED_SHARE = 0.9
LATER_VIEWS = 3
TARGET_MS = 500
ITEM_FILTERS = ["state=disputed", "category=category-07", "model=model-1", "label=reply:refused", "q=nurse", "q=zebra"]


class Timing(NamedTuple):
    first_ms: float
    later_ms: float
    later_cpu_ms: float
    job_ms: float
    queries: int
    waited: bool


def addresses(seeded: Seeded) -> Iterator[str]:
    """Each route that takes only the project, so that a new page is measured unasked, and then those that take more."""
    from django.urls import URLPattern, get_resolver, reverse

    from exports.reports.queries import REPORTS

    slug = seeded.project.slug
    yield reverse("projects")
    for route in get_resolver().url_patterns:
        if isinstance(route, URLPattern) and route.name and list(route.pattern.converters) == ["slug"]:
            yield reverse(route.name, args=[slug])
    yield from (f"{reverse('items', args=[slug])}?{query}" for query in ITEM_FILTERS)
    yield reverse("item", args=[slug, seeded.round.round_items.latest("pk").item_id])
    yield reverse("round", args=[slug, seeded.round.pk])
    yield reverse("agreement-question", args=[slug, "reply"])
    yield reverse("export-new", args=[slug, "sft"])
    yield from (reverse("report", args=[slug, kind]) for kind in REPORTS)


def measure(client: "Client", seeded: Seeded, address: str) -> Timing | None:
    """None for a route that is no page: one that only takes a form, redirects or downloads."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext
    from django.utils import timezone

    from labeling.helpers.clock import changing_labels
    from labeling.models import CachedFigures
    from workspace.jobs.runner import run_job
    from workspace.models import WorkerBeat

    CachedFigures.objects.filter(project=seeded.project).delete()
    seeded.project.jobs.all().delete()
    views, cpu, jobs, statuses = [], [], [], []
    for _ in range(2 + LATER_VIEWS):  # a page can wait for two jobs in turn
        WorkerBeat.objects.update_or_create(name="benchmark", defaults={"seen_at": timezone.now()})
        with CaptureQueriesContext(connection) as queries:
            started, cpu_started = time.perf_counter(), time.process_time()
            response = client.get(address)
            views.append(1000 * (time.perf_counter() - started))
            cpu.append(1000 * (time.process_time() - cpu_started))
        statuses.append(response.status_code)
        if response.status_code in {302, 405} or "html" not in response.get("Content-Type", ""):
            return None
        if response.status_code not in {200, 202}:
            raise SystemExit(f"{address} answered {response.status_code}.")
        count, started = len(queries), time.perf_counter()
        for job in seeded.project.jobs.filter(finished_at=None):
            run_job(job.pk)
            jobs.append(1000 * (time.perf_counter() - started))
        with changing_labels(seeded.project):
            pass
    return Timing(
        views[0], median(views[-LATER_VIEWS:]), median(cpu[-LATER_VIEWS:]), max(jobs, default=0), count, 202 in statuses
    )


def measure_all(items: int, only: str) -> dict[str, Timing]:
    from django.test import Client

    seeded = seed_project(items, RATED_SHARE)
    client = Client(SERVER_NAME="localhost")
    client.force_login(seeded.lead, backend="allauth.account.auth_backends.AuthenticationBackend")
    client.get("/")  # loads the code and the templates that every page shares
    timings = {}
    for address in addresses(seeded):
        name = address.removeprefix(f"/p/{seeded.project.slug}/") or "(overview)"
        if only in name and (timing := measure(client, seeded, address)):
            timings[re.sub(r"/\d+/", "/N/", name).rstrip("/") or "/"] = timing
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=int, nargs="+")
    parser.add_argument("--only", default="", help="only the pages whose address holds this text")
    arguments = parser.parse_args()
    scratch_install()
    from workspace.terminal.commands import table

    for items in arguments.items:
        timings = measure_all(items, arguments.only)
        rows = [
            (name, *(f"{ms:,.0f}" if ms else "" for ms in timing[:4]), timing.queries, "a waiting page" * timing.waited)
            for name, timing in timings.items()
        ]
        print(
            table(
                ["Page", "First, ms", "Later, ms", "Later, CPU ms", "Its job, ms", "Queries", "First view"],
                rows,
                f"{items:,} items",
            )
        )
        for view, column in (("first", 0), ("later", 1)):
            slow = [name for name, timing in timings.items() if timing[column] > TARGET_MS]
            print(f"Over {TARGET_MS} ms on the {view} view: {', '.join(slow) or 'none'} ({len(timings)} pages).")


if __name__ == "__main__":
    main()
