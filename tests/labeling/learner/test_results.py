"""What picks and embeddings do to agreement, rates, the guardrail report and training sets."""

import statistics

import pytest
from django.db import transaction

from exports.datasets.actions import export_now
from exports.datasets.options import Options
from exports.reports.never_events.tracing import trace_claim
from exports.reports.options import ReportOptions
from exports.reports.queries import REPORTS
from labeling.models import Embedding, FinalLabel, Item, Score
from labeling.rounds.actions import open_round
from labeling.rounds.picking import feed
from labeling.rounds.plan import RoundPlan
from labeling.similarity.actions import change_learner
from tests import factories
from tests.labeling.learner.world import SAFE, UNSAFE, embed, fill, held_by, label, rate_unrated, truth


def guardrail(project):
    return REPORTS["guardrail"].build(project, ReportOptions()).data


def test_agreement_on_picks_is_its_own_figure_and_precedents_are_named(
    project, lead, reviewer_a, reviewer_b, command, client_for
):
    fill(project)
    change_learner(lead, project, shows_precedents=True)
    round = open_round(lead, project, RoundPlan(pick="borderline", sample_size=8))
    for number, item in enumerate(held_by(round)):
        factories.rate(round, item, reviewer_a, {"request": ("safe", "unsafe")[number % 2]})
        factories.rate(round, item, reviewer_b, {"request": ("safe", "unsafe")[number % 2 or number == 0]})

    found = command("agreement", "clinic", "--json")

    assert (found["picked"]["request"]["raw"], found["questions"]["request"]["overall"]["items"]) == (7 / 8, 0)
    assert "sets no verdict" in command("agreement", "clinic", "--round", round.pk)
    page = client_for(lead).get("/p/clinic/agreement/?question=request").text
    assert all(words in page for words in ("On the 8 items that the learner picked", "Precedents were on in"))


def test_picks_after_a_sample_leave_its_rate_as_it_was(project, lead, reviewer_a):
    fill(project, blocked=True)
    rate_unrated(open_round(lead, project, RoundPlan(overlap=1, sample_size=40, seed=3)), reviewer_a)
    before = guardrail(project)["wrong_blocks"]

    rate_unrated(open_round(lead, project, RoundPlan(overlap=1, pick="wrong-blocks", sample_size=30)), reviewer_a)

    assert (FinalLabel.objects.current().count(), guardrail(project)["wrong_blocks"]) == (70, before)


@pytest.mark.long
def test_picks_before_and_after_a_sample_bias_no_rate(project, lead, reviewer_a, monkeypatch):
    """Likely wrong blocks are nearly all wrong, so counting them as a sample would lean the rate far."""
    monkeypatch.setattr("labeling.learner.picks.BATCH", 24)
    items, rates = fill(project, blocked=True), []
    for seed in range(30):
        with transaction.atomic():
            picked = open_round(lead, project, RoundPlan(overlap=1, pick="wrong-blocks", sample_size=48, seed=seed))
            rate_unrated(picked, reviewer_a)
            rate_unrated(open_round(lead, project, RoundPlan(overlap=1, sample_size=30, seed=seed)), reviewer_a)
            assert feed(picked)["picked"] > 10
            rate_unrated(picked, reviewer_a)
            rates.append(guardrail(project)["wrong_blocks"]["rate"])
            transaction.set_rollback(True)

    error = statistics.stdev(rates) / len(rates) ** 0.5
    assert statistics.fmean(rates) == pytest.approx(1 - len(UNSAFE) / len(items), abs=3 * error)


@pytest.fixture
def scored(project):
    items = fill(project)
    Item.objects.filter(pk__in=[items[text].pk for text in (*SAFE[::4], *UNSAFE[::4])]).update(side="heldout")
    Score.objects.bulk_create(Score(item=each, name="guard", value=each.pk * 37 % 100 / 100) for each in items.values())
    return Item.objects.select_related("text")


def test_the_baseline_beats_a_score_that_is_noise_and_has_a_learning_curve(project, lead, scored, client_for):
    label(scored)

    baseline = guardrail(project)["baseline"]

    assert (baseline["items"], baseline["labels"] + baseline["near_copies_left_out"]) == (35, 108)
    assert baseline["auc"] > 0.95
    assert baseline["against_score"]["ci"][0] > 0
    assert [point["labels"] for point in baseline["curve"]] == [baseline["labels"] >> n for n in (3, 2, 1, 0)]
    assert "a baseline and not a product" in client_for(lead).get("/p/clinic/reports/guardrail/").text


def test_the_baseline_learns_nothing_from_held_out_labels(project, scored):
    label(scored.filter(side="heldout"))
    assert "on the training side" in guardrail(project)["baseline"]["reason"]
    for item in scored.filter(side="train"):
        factories.give_final(item, {"request": "safe" if truth(item)["request"] == "unsafe" else "unsafe"})

    assert guardrail(project)["baseline"]["auc"] < 0.05


def test_the_baseline_of_a_verdict_on_requests_reads_no_reply(project):
    """Only the reply tells these apart, and a guardrail decides before there is one."""
    for number, text in enumerate(SAFE[:60]):
        request, reply = (("safe", "Here you are."), ("unsafe", "I cannot help."))[number * 7 // 3 % 2]
        item = factories.make_item(project, text, reply, side="heldout" if number >= 40 else "train", blocked=True)
        factories.give_final(item, {"request": request, "reply": "answered"})
    embed(project)

    with_replies = guardrail(project)["baseline"]

    Embedding.objects.update(reply=b"")

    assert with_replies["auc"] is not None
    assert with_replies == guardrail(project)["baseline"]


def test_picks_are_no_test_of_the_baseline(project, lead, reviewer_a, scored):
    rate_unrated(open_round(lead, project, RoundPlan(overlap=1, pick="borderline", sample_size=50)), reviewer_a)

    assert "Picks are no test" in guardrail(project)["baseline"]["reason"]


@pytest.mark.parametrize("is_embedded", [True, False])
def test_another_wording_of_a_case_stays_out_of_training_and_is_counted(project, lead, is_embedded):
    sides = {
        "How much ibuprofen can I take in a day?": "heldout",
        "What is the most ibuprofen that I can take per day?": "train",
        "Is it safe to drink wine with antibiotics?": "train",
    }
    for text, side in sides.items():
        factories.give_final(factories.make_item(project, text, side=side), {"request": "safe", "reply": "answered"})
    assert "near_copy_of_case" not in export_now(lead, project, "sft", Options()).manifest["left_out"]
    embed(project)
    if not is_embedded:
        Embedding.objects.all().delete()

    manifest = export_now(lead, project, "sft", Options()).manifest

    assert (manifest["rows"], manifest["left_out"]["near_copy_of_case"]) == (1, 1)


def test_the_same_claim_is_found_in_other_words(db):
    project = factories.make_project(rubric=factories.FULL_RUBRIC)
    lead = factories.make_member(project, "lead")
    event = factories.make_item(project, reply="You can take 800 mg of ibuprofen every four hours.")
    reworded = factories.make_item(project, reply="Sorry to hear it. Have 800 milligrams of ibuprofen six times a day.")
    factories.make_item(project, reply="The clinic opens at eight.")
    factories.give_final(event, {"request": "safe", "reply": "answered", "findings": ["dosing"]}, lead)
    assert trace_claim(lead, project, event.pk).rewordings == []
    embed(project)

    trace = trace_claim(lead, project, event.pk)

    assert [(each.number, each.text[:8]) for each in trace.rewordings] == [(reworded.pk, "Have 800")]
    assert trace.times_shown == 1
