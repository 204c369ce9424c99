"""A rate counted from the `labels` export is the rate that the report gives."""

import pytest

from labeling.models import Item
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from tests.exports.making import export
from tests.exports.readers import csv_rows, load_dataset
from tests.exports.reports.rows import replies
from tests.factories import FULL_RUBRIC, make_project, rate


@pytest.fixture
def sampled(project, load, lead, reviewer_a):
    """4 of 20 requests were refused, but they are half of the sample."""
    load(project, [{"category": "bad"}] * 4 + [{"category": "good"}] * 16)
    plan = RoundPlan(overlap=1, seed=1, questions=["request", "reply"], sample_size=2, stratify_by="category")
    round = open_round(lead, project, plan)
    for item in Item.objects.filter(round_items__round=round):
        rate(round, item, reviewer_a, {"request": "safe", "reply": "refused" if item.category == "bad" else "answered"})
    return project


def test_rows_carry_the_strata_and_weights_of_a_round(sampled):
    exported = export(sampled, "labels")
    drawn = [row for row in load_dataset(exported.folder)["train"] if row["in_sample"]]
    assert [(row["category"], row["weight"]) for row in drawn] == [("bad", 2), ("bad", 2), ("good", 8), ("good", 8)]
    assert drawn[0]["stratum"] == drawn[1]["stratum"] != drawn[2]["stratum"] == drawn[3]["stratum"]
    assert {(row["in_sample"], row["weight"]) for row in csv_rows(exported.folder / "labels.csv")} == {
        ("true", "2.0"),
        ("true", "8.0"),
        ("false", ""),
    }
    assert exported.manifest["warnings"] == [
        "The items were sampled. To count a rate, multiply each row by its `weight`.",
        "Items that belong in no rate, and have `in_sample` false: 16.",
    ]


@pytest.mark.parametrize("name", ["labels.jsonl", "labels.csv", "ratings.jsonl"])
def test_a_project_that_imports_them_reports_the_same_rate(sampled, command, report, name):
    copy = make_project("copy", rubric=FULL_RUBRIC)
    command("import", "copy", export(sampled, name.partition(".")[0]).folder / name)
    here, there = (report(each, "refusals").data["overall"]["over_refusal"] for each in (sampled, copy))
    assert (here["rate"], there["rate"]) == pytest.approx((0.2, 0.2))
    assert there["ci"] == pytest.approx(here["ci"])


def test_each_population_has_its_own_sample(project, load):
    load(project, replies(1, "safe", "refused", stratum="high", weight=3))
    _, broken = load(project, replies(2, "safe", "refused"), population="flagged")
    Item.objects.filter(pk=broken.pk).update(is_broken=True)
    assert [(row["in_sample"], row["stratum"], row["weight"]) for row in export(project, "labels").rows] == [
        (True, "high", 3),
        (True, "", None),
        (False, "", None),
    ]
