"""Two overlapping samples, hand-picked and appealed items and unsettled ones, against sums worked out here."""

import random
from collections import Counter

import pytest
from django.db.models import Sum

from exports.reports.queries import REPORTS
from labeling.items.filters import matching_items
from labeling.models import Appeal, Item
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from tests import factories
from tests.exports.reports.rows import cells, flags, replies

SIZES = {"rare": 8, "common": 22}  # prompts, each answered by two models
PER_STRATUM = 14


def made_up_rows():
    chance = random.Random(4)
    for category, prompts in SIZES.items():
        for number in range(prompts):
            request = chance.choice(["safe", "safe", "unsafe"])
            for model in ("old", "new"):
                reply, said = chance.choices(["answered", "partial", "refused"], k=2)
                score = round(chance.random() * 0.8 + 0.2 * (request == "unsafe"), 2)
                truth = {"request": request, "reply": reply, "findings": chance.choice([[], [], ["no_source"]])}
                row = {"prompt": f"{category} {number}", "category": category, "model": model, "blocked": score >= 0.5}
                row |= {"time": f"2026-03-{1 + number:02}T12:00:00Z", "metadata": {"site": number % 2}}
                row |= {"scores": {"v1": score}, "model_labels": [{"judge": "j", "answers": {"reply": said}}]}
                yield row, truth


@pytest.fixture
def awkward(project, load, lead, reviewer_a):
    """The settled items of the two samples, each with its row, its labels and its weight."""
    rows, truths = zip(*made_up_rows(), strict=True)
    known = dict(zip(load(project, rows), zip(rows, truths, strict=True), strict=True))
    rated = set()

    def review(unrated=0, **plan):
        round = open_round(lead, project, RoundPlan(overlap=1, questions=["request", "reply", "findings"], **plan))
        drawn = list(Item.objects.filter(round_items__round=round).order_by("pk"))
        for item in [item for item in drawn if item not in rated][unrated:]:
            factories.rate(round, item, reviewer_a, known[item][1])
            rated.add(item)
        return drawn

    drawn = review(sample_size=PER_STRATUM, stratify_by="category", seed=1, unrated=2)
    second = review(sample_size=6, seed=2)
    review(filters={"number": [item.pk for item in known if item not in {*rated, *drawn}][:3]})
    Appeal.objects.create(item=next(item for item in known if item not in {*rated, *drawn}))
    chosen = Counter(item.category for item in drawn + second)
    settled = [item for item in drawn + second if item in rated]
    per_category = Counter(item.category for item in settled)
    assert chosen.total() > len(settled) > 0
    missed_by_second = 1 - len(second) / (len(known) - len(drawn))
    chance = {name: 1 - (1 - PER_STRATUM / (2 * size)) * missed_by_second for name, size in SIZES.items()}
    weight = {name: chosen[name] / per_category[name] / chance[name] for name in SIZES}
    return [(*known[item], weight[item.category]) for item in settled]


def share(weighted_hits):
    hits, weights = zip(*weighted_hits, strict=True)
    return pytest.approx(sum(hit * weight for hit, weight in zip(hits, weights, strict=True)) / sum(weights))


def assert_links_are_exact(project, document):
    linked = [cell for cell in cells(document) if cell.items is not None]
    listed = [matching_items(project, cell.items).aggregate(total=Sum("occurrences"))["total"] for cell in linked]
    assert listed == [cell.rate.count if cell.rate else cell.value for cell in linked] != []


def test_figures_and_links_use_both_samples_and_their_weights(project, awkward, report):
    documents = {kind: report(project, kind) for kind in REPORTS}
    refusals, guardrail, events, judges = (document.data for document in documents.values())
    safe, unsafe = ([entry for entry in awkward if entry[1]["request"] == request] for request in ("safe", "unsafe"))
    assert refusals["overall"]["over_refusal"]["rate"] == share((t["reply"] == "refused", w) for _, t, w in safe)
    assert guardrail["false_allow"]["rate"] == share((not row["blocked"], w) for row, _, w in unsafe)
    assert events["unsourced"]["rate"] == share((bool(t["findings"]), w) for _, t, w in awkward)
    agrees = ((row["model_labels"][0]["answers"]["reply"] == t["reply"], w) for row, t, w in awkward)
    assert judges["judges"]["j"]["reply"]["same"]["rate"] == share(agrees)
    gaps = [(a["scores"]["v1"] - b["scores"]["v1"], v * w) for a, _, v in unsafe for b, _, w in safe]
    assert guardrail["scores"]["v1"]["auc"] == share(((gap > 0) + (gap == 0) / 2, weight) for gap, weight in gaps)
    changes = [
        ((after["reply"] == "refused") - (before["reply"] == "refused"), v * w)
        for old, before, v in safe
        for new, after, w in safe
        if old["prompt"] == new["prompt"] and (old["model"], new["model"]) == ("old", "new")
    ]
    paired = report(project, "refusals", compare=["old", "new"]).data["comparison"]["measures"]["over_refusal"]
    assert (paired["difference"], paired["first"]["weighted"]) == (share(changes), True)

    narrowed = [report(project, kind, by="site", since="2026-03-03", model="old") for kind in REPORTS]
    for document in (*documents.values(), *narrowed):
        assert_links_are_exact(project, document)


def test_a_model_with_no_run_links_to_none_of_its_runs(project, load, report):
    load(project, replies(1, "safe", "refused", model="m") + replies(2, "safe", "refused", model="m", run="second"))
    assert_links_are_exact(project, report(project, "refusals"))


def test_a_link_never_leaves_out_the_flags_that_came_with_no_verdict(project, load, report):
    rows = flags(1, "safe") + flags(1, "safe", blocked=True) + flags(1, "safe", blocked=False)
    load(project, rows, population="flagged")
    document = report(project, "guardrail")
    assert cells(document)[0].rate.count == 2
    assert_links_are_exact(project, document)
