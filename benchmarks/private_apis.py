"""What each use of Django's internals gains over the public way, in CPU time. Under a fifth, it should go.

python -m benchmarks.private_apis [ITEMS]
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any
from unittest.mock import patch

from benchmarks.harness import scratch_install
from benchmarks.seed import OPTIONS, Seeded, seed_project

REPEATS = 5


def compare(name: str, private: Callable[[], object], public: Callable[[], object]) -> None:
    """The two take turns, and the best run of each counts."""
    runs = [(_cpu_seconds(private), _cpu_seconds(public)) for _ in range(REPEATS)]
    ours, theirs = (min(column) for column in zip(*runs, strict=True))
    print(f"{name}: {ours:.3f} s against {theirs:.3f} s, {1 - ours / theirs:.0%} saved")


def prepared_queries(seeded: Seeded) -> None:
    from rest_framework.test import APIClient

    from workspace.accounts.actions import create_token
    from workspace.db.prepared import Parameter, Prepared

    reviewer, client = seeded.reviewers[0], APIClient(HTTP_HOST="localhost")
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {create_token(reviewer, reviewer, None, 'benchmark', 'full')[1]}")
    answers = {key: keys[0] for key, keys in OPTIONS.items()}
    given: dict[str, object] = {}

    def by_the_orm(query: Prepared[Any], **values: object) -> object:
        given.update(values)
        return next(iter(query._build()[:1]), None)

    def label(way: AbstractContextManager[object]) -> None:
        with way:
            for _ in range(50):
                claim = json.loads(client.post(f"/api/v1/projects/{seeded.project.slug}/next/").content)["claim"]
                client.post(f"/api/v1/claims/{claim}/rating/", {"answers": answers}, format="json")

    def unprepared() -> None:
        with patch.object(Parameter, "as_sql", lambda self, *_: ("%s", [given[self.name]])):
            label(patch.object(Prepared, "__call__", by_the_orm))

    compare("Prepared queries, 50 labels by REST", partial(label, nullcontext()), unprepared)


def raw_rows(seeded: Seeded) -> None:
    from labeling.models import Rating
    from workspace import db

    rows = Rating.objects.filter(project=seeded.project).values_list("item", "reviewer", "unsure", "created_at")
    with db.read_snapshot():
        compare("Raw rows, every rating", lambda: list(db.raw_rows(rows)), lambda: list(rows.iterator(5000)))


def insert_from_select(seeded: Seeded) -> None:
    from labeling.helpers.blindness import answered_by_others, disclose
    from labeling.models import Disclosure, Item

    items, viewer = Item.objects.of(seeded.project), seeded.reviewers[-1]

    def by_the_orm() -> None:
        shown = items.filter(answered_by_others(viewer)).values_list("pk", flat=True)
        rows = [Disclosure(user=viewer, item_id=item_id) for item_id in shown]
        Disclosure.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["item", "user"], update_fields=["seen_at"]
        )

    compare(
        "A query's SQL in an INSERT, disclosing every item",
        partial(disclose, viewer, seeded.project, items),
        by_the_orm,
    )


def _cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


if __name__ == "__main__":
    scratch_install()
    project = seed_project(int(sys.argv[1]) if sys.argv[1:] else 10_000, 0.8)
    for part in (prepared_queries, raw_rows, insert_from_select):
        part(project)
