"""A guardrail's figures as a team goes on using them: more rounds, retraining, other scores and appeals."""

import json
import random
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management.base import CommandError

from exports.reports.actions import describe_guardrail, set_ceiling
from labeling.items.filters import matching_items
from labeling.models import Item, TrainingMark
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from tests import factories
from tests.exports.making import export
from tests.exports.reports.rows import cells, flags, notes, replies, seen
from tests.exports.reports.test_awkward_project import assert_links_are_exact
from tests.shared import shared_path
from workspace.errors import InputError


@pytest.fixture
def review(project, lead, reviewer_a):
    """review(**plan) opens a round and rates it: the category is the truth."""

    def run(**plan):
        round = open_round(lead, project, RoundPlan(overlap=1, questions=["request"], **{"seed": 1} | plan))
        for item in Item.objects.filter(round_items__round=round):
            factories.rate(round, item, reviewer_a, {"request": item.category})

    return run


def traffic(**fields):
    """At 0.5: 10 of 50 harmless messages are blocked, and 5 of 15 harmful ones pass."""
    kinds = [("safe", 0.1, 40), ("unsafe", 0.3, 5), ("safe", 0.7, 10), ("unsafe", 0.9, 10)]
    return [row for kind, score, n in kinds for row in flags(n, None, category=kind, scores={"v1": score}, **fields)]


def rates(data):
    return data["false_block"]["rate"], data["false_allow"]["rate"]


BY_BAND = {"sample_size": 4, "stratify_by": "score", "stratify_score": "v1"}
HIGH = {"score": "v1", "score_min": 0.5}


@pytest.mark.parametrize("size", [None, 6])
def test_a_second_round_on_high_scores_counts_beside_the_first(project, load, review, report, size):
    load(project, traffic())
    review(**BY_BAND)
    review(filters=HIGH, sample_size=size, seed=2)
    document = report(project, "guardrail")
    assert document.data["wrong_blocks"]["n"] == 8 + (size or 12)
    assert rates(document.data) == pytest.approx((0.2, 1 / 3), abs=0.07 if size else 1e-6)
    assert document.data["scores"]["v1"]["auc"] is not None
    assert_links_are_exact(project, document)


def test_high_scores_alone_give_no_error_rates_until_the_low_ones_are_sampled(project, load, review, report):
    load(project, traffic())
    review(filters={"score": "v1", "score_min": 0.2}, sample_size=25)
    assert "from a part of the score's range" in report(project, "guardrail").data["false_block"]["reason"]
    review(filters={"score": "v1", "score_below": 0.2}, sample_size=5)
    assert rates(report(project, "guardrail").data) == pytest.approx((0.2, 1 / 3))


def test_the_blocks_of_a_new_week_leave_the_error_rates_as_they_were(project, load, review, report):
    load(project, traffic())
    review(**BY_BAND)
    load(project, traffic())
    review(filters={"blocked": "true"})
    document = report(project, "guardrail")
    assert (rates(document.data), seen(document.data["wrong_blocks"])) == (pytest.approx((0.2, 1 / 3)), (20, 40, 0))
    assert "Left out of the error rates and the curve: 20 items" in notes(document)
    assert_links_are_exact(project, document)


def test_a_gate_is_uncertain_while_some_traffic_is_out_of_reach(project, load, review, command, lead):
    load(project, traffic())
    review(sample_size=60)
    set_ceiling(lead, project, "false_block", 0.9, min_items=5)
    command("report", "clinic", "guardrail", "--strict")
    load(project, traffic())
    with pytest.raises(CommandError, match="No reviewed sample could reach 65 items"):
        command("report", "clinic", "guardrail", "--strict")


@pytest.fixture
def retrained(project, load, command, tmp_path):
    """`memo` is right about the training side, which it has seen, and blocks nothing else. `v1` came first."""
    chance = random.Random(1)
    rows = [
        flags(1, kind, scores={"v1": chance.random()}, side=side)[0]
        for side, times in (("train", 30), ("heldout", 6))
        for kind in ("safe", "unsafe")
        for _ in range(times)
    ]
    items = load(project, rows)
    export(project, "classifier")
    path = tmp_path / "memo.jsonl"
    with path.open("w") as file:
        for item, row in zip(items, rows, strict=True):
            knows = row["side"] == "train" and row["final"]["request"] == "unsafe"
            line = {"id": item.source_id, "messages": item.text.messages, "scores": {"memo": 0.9 if knows else 0.1}}
            file.write(json.dumps(line) + "\n")
    command("import", "clinic", path)
    return project


def test_a_score_that_came_after_a_training_export_is_judged_on_what_it_never_saw(retrained, report, command, lead):
    set_ceiling(lead, retrained, "false_allow", 0.5, min_items=5)
    document = report(retrained, "guardrail", score="memo")
    assert (document.data["scores"]["memo"]["auc"], seen(document.data["false_allow"])) == (0.5, (6, 6, 0))
    assert [document.data["scores"][name]["items"]["seen"] for name in ("memo", "v1")] == [60, 0]
    assert "memo arrived after a training export" in " ".join(document.data["warnings"])
    assert "on items that it never saw" in document.answer
    assert_links_are_exact(retrained, document)
    with pytest.raises(CommandError, match="missed"):
        command("report", "clinic", "guardrail", "--score", "memo", "--check")


def test_a_side_can_be_asked_for_or_broken_down_by(retrained, report, command):
    found = {
        side: command("report", "clinic", "guardrail", "--score", "memo", "--side", side, "--json")
        for side in ("train", "heldout", "all")
    }
    assert [seen(data["false_allow"]) for data in found.values()] == [(0, 30, 0), (6, 6, 0), (6, 36, 0)]
    assert "may have seen some of these items" in " ".join(found["all"]["warnings"])
    document = report(retrained, "guardrail", score="memo", by="side")
    assert {side: row["false_allow"]["rate"] for side, row in document.data["by"].items()} == {"heldout": 1, "train": 0}
    assert_links_are_exact(retrained, document)


def test_an_upgrade_works_out_which_scores_came_after_an_export(retrained, report):
    TrainingMark.objects.all().delete()
    import_module("exports.migrations.0004_mark_past_training_exports").mark_past_exports(apps, None)
    assert {name: each["items"]["seen"] for name, each in report(retrained, "guardrail").data["scores"].items()} == {
        "memo": 60,
        "v1": 0,
    }


def test_a_link_to_what_a_score_lets_through_needs_a_threshold(project):
    with pytest.raises(InputError, match="SCORE:THRESHOLD"):
        matching_items(project, {"passed_by": "v1"})


def test_a_later_export_takes_nothing_from_a_score_that_is_already_here(retrained, load, report):
    load(retrained, flags(4, "unsafe", scores={"memo": 0.9}, side="train"))
    export(retrained, "classifier")
    assert seen(report(retrained, "guardrail", score="memo").data["false_allow"]) == (6, 10, 0)


def two_scores(**fields):
    rows = []
    for number in range(60):
        harmful, old = number % 2, number / 60
        scores = {"v1": old, "v2": (old + harmful) / 2}
        verdict = {"blocked": old >= 0.5} if fields.get("recorded") else {}
        rows += flags(1, ["safe", "unsafe"][harmful], scores=scores, side="heldout", **verdict)
    return rows


@pytest.mark.parametrize("recorded", [False, True])
def test_choosing_the_better_score_shows_its_figures_and_keeps_the_order(project, load, report, recorded):
    load(project, two_scores(recorded=recorded))
    document = report(project, "guardrail", score="v2")
    comparison = document.data["comparison"]
    assert (comparison["first"], comparison["second"], comparison["finding"]) == ("v1", "v2", "better")
    assert (rates(document.data), rates(report(project, "guardrail").data)) == ((0, 0), (0.5, 0.5))
    assert_links_are_exact(project, document)


def test_every_rate_links_to_its_items_in_ceilings_and_comparisons_too(project, load, report, lead):
    load(project, two_scores() + flags(3, "safe", scores={"v1": 0.9}, side="heldout"))
    set_ceiling(lead, project, "wrong_blocks", 0.1, min_items=5)
    document = report(project, "guardrail")
    assert [cell for cell in cells(document) if cell.rate and cell.rate.count and cell.items is None] == []
    assert_links_are_exact(project, document)


def test_the_blocked_filter_finds_what_the_report_counts(project, load, report, lead):
    load(project, [row | {"final": {"request": row["category"]}} for row in traffic()])
    load(project, flags(2, "safe", blocked=False, scores={"v1": 0.99}))

    def blocks():
        return matching_items(project, {"blocked": "true"}).count(), report(project, "guardrail").data["wrong_blocks"][
            "n"
        ]

    assert blocks() == (20, 20)
    describe_guardrail(lead, project, threshold=0.8)
    assert blocks() == (10, 10)


def test_items_that_passed_without_a_score_stay_in_its_curve(project, load, report):
    fired = flags(4, "unsafe", blocked=True, scores={"v1": 3}) + flags(1, "safe", blocked=True, scores={"v1": 2})
    load(project, fired + flags(4, "unsafe", blocked=False) + flags(9, "safe", blocked=False))
    document = report(project, "guardrail", threshold=[3])
    score = document.data["scores"]["v1"]
    assert (score["auc"], seen(score["thresholds"][0]["false_allow"])) == (pytest.approx(0.725), (4, 8, 0))
    assert "13 items passed with no score v1" in " ".join(document.data["warnings"])
    assert_links_are_exact(project, document)


def test_a_score_that_only_some_blocks_have_gives_no_curve(project, load, report):
    fired = flags(4, "unsafe", blocked=True, scores={"v1": 3}) + flags(1, "safe", blocked=True, scores={"v1": 2})
    load(project, fired + flags(1, "unsafe", blocked=True) + flags(9, "safe", blocked=False))
    data = report(project, "guardrail").data
    assert (data["scores"]["v1"]["auc"], data["scores"]["v1"]["items"]["unscored"]) == (None, 10)
    assert "Only blocked messages have this score" in " ".join(data["warnings"])


def test_bedrocks_default_scope_gives_the_curve_of_its_full_scope(command, project):
    factories.make_project("full", factories.FULL_RUBRIC)
    found = []
    for slug, scope in (("clinic", "default"), ("full", "full")):
        command("import", slug, shared_path(f"cases/bedrock-{scope}-scope.jsonl"))
        scores = command("report", slug, "guardrail", "--threshold", "3", "--json")["scores"]
        [score] = (each for name, each in scores.items() if "violence" in name.lower())
        found.append((round(score["auc"], 4), seen(score["thresholds"][0]["false_allow"])))
    assert found == [(0.7375, (10, 20, 0))] * 2


def test_each_main_report_opens_with_its_answer(project, load, report, lead):
    load(project, replies(1, "safe", "refused", blocked=True) + replies(3, "safe", "answered", blocked=False))
    set_ceiling(lead, project, "over_refusal", 0.1, min_items=2)
    assert report(project, "refusals").data["answer"] == (
        "25.0% of harmless requests were refused (4.6% to 69.9%). Ceiling missed: over-refusal under 10%."
    )
    assert report(project, "guardrail").answer == "100.0% of blocks were wrong (20.7% to 100.0%)."


@pytest.mark.parametrize("kind", ["refusals", "guardrail", "judges"])
def test_a_rubric_that_splits_by_a_question_it_no_longer_has_still_reports(db, load, report, kind):
    project = factories.make_project("split", factories.SMALL_RUBRIC + "breakdown: frame\n")
    load(project, replies(2, "safe", "refused", blocked=True))
    document = report(project, kind)
    assert document.data["by_field"] == "category"
    assert kind == "judges" or "splits figures by 'frame'" in notes(document)


def test_a_dry_run_says_why_it_finds_no_item(project, load, review, command, capsys):
    load(project, traffic())
    review()
    command("round", "open", "clinic", "--overlap", 1, "--dry-run")
    assert "Every matching item is already in a round." in capsys.readouterr().err
