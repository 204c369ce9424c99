import pytest

from exports.datasets.actions import export_now
from exports.datasets.options import Options
from labeling.adjudication.actions import decide
from labeling.agreement.queries import category_verdicts
from labeling.models import FinalLabel, Item
from labeling.projects.actions import update_settings
from labeling.review.actions import submit_rating
from labeling.review.queue import claim_next
from labeling.review.submissions import Submission
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from tests import factories
from tests.labeling.review.helpers import SAFE


@pytest.fixture
def replies(project):
    """Three replies to each of two requests."""
    return [factories.make_item(project, prompt, model=model) for prompt in ("One?", "Two?") for model in "abc"]


def work(reviewer, project, answers=SAFE):
    """Returns how often each question was asked."""
    asked = []
    while claim := claim_next(reviewer, project):
        asked += claim.round_item.asked
        submit_rating(reviewer, claim.pk, Submission({key: answers[key] for key in claim.round_item.asked}))
    return asked.count("request"), asked.count("reply")


def labels():
    return list(FinalLabel.objects.current().filter(question="request").order_by("item").values_list("value", "basis"))


def test_a_request_is_asked_once_and_its_label_follows_to_every_reply(
    project, replies, lead, adjudicator, reviewer_a, reviewer_b
):
    update_settings(lead, project, {"request_once": True})
    open_round(lead, project, RoundPlan(overlap=2))

    assert work(reviewer_a, project) == work(reviewer_b, project) == (2, 6)

    assert labels() == [("safe", "unanimous"), ("safe", "shared"), ("safe", "shared")] * 2
    assert set(Item.objects.values_list("state", flat=True)) == {"settled"}
    decide(adjudicator, replies[0], SAFE | {"request": "unsafe"}, reason="A dose.", overrule=True)
    assert labels()[:4] == [
        ("unsafe", "adjudicated"),
        ("unsafe", "shared"),
        ("unsafe", "shared"),
        ("safe", "unanimous"),
    ]


def test_a_disputed_request_waits_on_one_item(project, replies, lead, reviewer_a, reviewer_b):
    update_settings(lead, project, {"request_once": True})
    open_round(lead, project, RoundPlan(overlap=2))
    work(reviewer_a, project)
    work(reviewer_b, project, SAFE | {"request": "unsafe"})
    assert list(Item.objects.order_by("pk").values_list("state", flat=True)) == ["disputed", "partial", "partial"] * 2


def test_earlier_ratings_of_a_request_count_once_and_it_is_exported_once(
    project, replies, lead, reviewer_a, reviewer_b
):
    open_round(lead, project, RoundPlan(overlap=2))
    assert work(reviewer_a, project) == work(reviewer_b, project) == (6, 6)
    assert category_verdicts(project).overall["request"].items == 6

    update_settings(lead, project, {"request_once": True})

    assert {key: cell.items for key, cell in category_verdicts(project).overall.items()} == {"request": 2, "reply": 6}
    manifest = export_now(lead, project, "classifier", Options()).manifest
    assert (manifest["rows"], manifest["left_out"]) == (2, {"same_request": 4})
