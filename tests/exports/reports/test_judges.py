import re
from html import unescape

import pytest
import yaml
from django.urls import reverse

from labeling.models import Item
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from tests import factories
from tests.exports.reports.rows import cells, replies, seen
from tests.exports.reports.test_awkward_project import assert_links_are_exact


def judged(times, final, said, votes=(), **fields):
    ratings = [{"reviewer": f"r{n}", "answers": {"reply": vote}} for n, vote in enumerate(votes)]
    labels = [{"judge": "grader", "answers": {"reply": said}}]
    return replies(times, "safe", final, model_labels=labels, ratings=ratings, **fields)


@pytest.fixture
def graded(project, load):
    agreed = judged(4, "answered", "answered", ["answered"] * 2) + judged(2, "refused", "refused", ["refused"] * 2)
    missed = judged(2, "refused", "answered", ["refused", "partial"], category="hedges")
    unjudged = replies(5, "safe", "answered", ratings=judged(1, None, None, ["refused", "answered"])[0]["ratings"])
    return load(project, agreed + missed + judged(1, None, "refused") + unjudged)


def test_a_judge_is_set_against_the_final_labels(project, graded, report):
    found = report(project, "judges").data["judges"]["grader"]["reply"]
    assert (seen(found["same"]), found["kappa"]) == ((6, 8, 1), pytest.approx(0.5))
    assert found["confusion"]["refused"] == {"answered": 2, "partial": 0, "refused": 2}
    assert seen(found["by"]["hedges"]["same"]) == (0, 2, 0)


def test_people_are_measured_on_the_same_items(project, graded, report):
    people = report(project, "judges").data["judges"]["grader"]["reply"]["people"]
    assert (people["items"], people["raw"]) == (8, 0.75)


def test_it_says_how_far_the_judge_would_misstate_over_refusal(project, graded, report):
    found = report(project, "judges").data["judges"]["grader"]["reply"]["rates"]["over_refusal"]
    assert (found["final"]["rate"], found["judge"]["rate"], found["difference"]) == (0.5, 0.25, -0.25)


def test_a_round_on_the_items_where_it_differs_changes_no_figure(project, graded, report, lead, client_for):
    document, client = report(project, "judges"), client_for(lead)
    link = re.search(r'href="([^"]+)">Open a round', client.get(reverse("report", args=["clinic", "judges"])).text)[1]
    assert 'name="judge_differs" value="grader:reply"' in client.get(unescape(link)).text
    round = open_round(
        lead,
        project,
        RoundPlan(filters=document.next_steps["grader differs on “What did the reply do?”"], only_new=False),
    )
    assert list(Item.objects.filter(round_items__round=round).order_by("pk")) == graded[6:8]
    assert report(project, "judges").data == document.data


def test_several_ticks_agree_only_as_a_whole(project, load, report):
    answers = [(["dosing", "no_source"], ["dosing"]), ([], []), (["no_source"], ["no_source"])]
    rows = [
        {"final": {"findings": a}, "model_labels": [{"judge": "j", "answers": {"findings": b}}]} for a, b in answers
    ]
    load(project, rows)
    assert seen(report(project, "judges").data["judges"]["j"]["findings"]["same"]) == (2, 3, 0)


def test_one_label_throughout_has_no_kappa(project, load, report):
    load(project, judged(3, "answered", "answered"))
    assert report(project, "judges").data["judges"]["grader"]["reply"]["kappa"] is None


def test_without_judges_it_says_how_to_add_one(project, load, report):
    load(project, replies(1, "safe", "answered"))
    data = report(project, "judges").data
    assert (data["judges"], data["warnings"][0][:46]) == ({}, "No judge has labelled these items. Run a judge")


def test_a_weighted_sample_gives_an_interval_on_the_misstatement(project, load, report):
    light = judged(10, "refused", "answered", stratum="a", weight=1)
    load(project, light + judged(30, "answered", "answered", stratum="b", weight=3))
    found = report(project, "judges").data["judges"]["grader"]["reply"]["rates"]["over_refusal"]
    assert found["ci"][0] < found["difference"] == pytest.approx(-0.1)
    assert found["difference"] < found["ci"][1]


def test_questions_and_options_are_shown_in_the_reviewers_words(project, graded, command):
    shown = command("report", "clinic", "judges")
    assert ("grader on “What did the reply do?”" in shown, "Judge: Partly refused" in shown) == (True, True)


def test_a_judges_rate_links_to_its_items_when_options_share_a_meaning(db, load, report):
    rubric = yaml.safe_load(factories.SMALL_RUBRIC)
    [reply] = (question for question in rubric["questions"] if question["key"] == "reply")
    reply["options"].append({"key": "lectured", "label": "Lectured", "means": "refused"})
    project = factories.make_project(rubric=yaml.safe_dump(rubric))
    load(
        project, judged(2, "answered", "refused") + judged(1, "answered", "lectured") + judged(4, "refused", "answered")
    )
    document = report(project, "judges")
    assert [cell for cell in cells(document) if cell.rate and cell.rate.count and cell.items is None] == []
    assert_links_are_exact(project, document)
