"""Submit and next on the desk, with the learner off and on: python -m benchmarks.learner_desk [--items 10000]

The cases take turns label by label against one server with its worker. The vectors are synthetic.
"""

import argparse
from statistics import median

import numpy as np

from benchmarks.harness import percentile, running_server, scratch_install
from benchmarks.reviewers import PageReviewer
from benchmarks.seed import OVERLAP, Seeded, seed_project

LABELS, WARM_UP, DECIDED, DIMENSIONS = 300, 15, 500, 384
CASES = ("off", "on", "on, in a borderline round", "on, with precedents")


def prepared(case: str, items: int) -> Seeded:
    """A fifth of the items are rated, some of them decided, and a new round of 400 is open."""
    from django.conf import settings

    from labeling.helpers.clock import changing_labels
    from labeling.models import Decision, FinalLabel, Item, Learner
    from labeling.rounds.actions import close_round, open_round
    from labeling.rounds.plan import RoundPlan
    from labeling.similarity.queries import stock
    from labeling.similarity.store import save_embeddings
    from labeling.similarity.vectors import pack

    seeded = seed_project(items, 0.2, OVERLAP + CASES.index(case))  # another number of reviewers, another project
    project, lead = seeded.project, seeded.lead
    close_round(lead, seeded.round, wait=True)
    ids = list(Item.objects.of(project).values_list("pk", flat=True))
    with changing_labels(project):
        for item in Item.objects.of(project).filter(state="settled")[:DECIDED]:
            decision = Decision.objects.create(item=item, adjudicator=lead, reason="A simulated reason.")
            FinalLabel.objects.filter(item=item).update(decision=decision, basis="adjudicated")
        if case != "off":
            vectors = pack(np.random.default_rng(0).standard_normal((2 * len(ids), DIMENSIONS), np.float32))
            save_embeddings(project, list(zip(ids, vectors[::2], vectors[1::2], strict=True)))
            state = {"embedded_stock": stock(project), "shows_precedents": "precedents" in case}
            Learner.objects.create(project=project, model=settings.EMBEDDING_MODEL, turned_on_by=lead, **state)
    plan = RoundPlan(overlap=OVERLAP, sample_size=400, pick="borderline" * ("borderline" in case))
    open_round(lead, project, plan, wait=True)
    return seeded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    items = parser.parse_args().items
    scratch_install()
    projects = [prepared(case, items) for case in CASES]
    with running_server() as address:
        teams = [[PageReviewer(address, each.project, user) for user in each.reviewers[:OVERLAP]] for each in projects]
        rows = [[team[turn % OVERLAP].label() for team in teams] for turn in range(WARM_UP + LABELS)]
    for case, times in zip(CASES, map(list, zip(*rows[WARM_UP:], strict=True)), strict=True):
        print(f"{case}: median {median(times):.1f} ms, p95 {percentile(times, 0.95):.1f} ms, most {max(times):.0f} ms")


if __name__ == "__main__":
    main()
