import pytest

from exports.datasets.actions import export_now
from exports.datasets.options import Options
from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.adjudication.actions import decide
from labeling.agreement.queries import category_verdicts
from labeling.intake.actions import undo_import
from labeling.items.actions import set_broken
from labeling.models import Dispute, FinalLabel, Item, RoundItem
from labeling.projects.actions import update_settings
from labeling.review.actions import submit_rating
from labeling.review.queue import claim_next
from labeling.review.submissions import Submission
from labeling.revision.publishing import publish
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from rubrics.schema import parse_rubric
from tests import factories
from tests.labeling.pairs.pairing import BETTER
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


@pytest.fixture
def family(project, lead):
    """Three replies to one request in a round, the first from an import of its own."""
    update_settings(lead, project, {"request_once": True})
    first = factories.make_item(project, "One?", source_import=factories.make_import(project, name="first.jsonl"))
    items = [first, *(factories.make_item(project, "One?", model=model) for model in "bc")]
    return open_round(lead, project, RoundPlan(overlap=1)), items


WAYS_OUT = pytest.mark.parametrize(
    "drop_out",
    [
        lambda lead, item: set_broken(lead, item, True),
        lambda lead, item: erase_now(lead, item.project, Target(item=item.pk)),
        lambda lead, item: undo_import(lead, item.source_import),
    ],
    ids=["set aside", "erased", "undone"],
)


@WAYS_OUT
def test_another_item_is_asked_when_the_first_drops_out(project, family, lead, reviewer_a, drop_out):
    drop_out(lead, family[1][0])
    assert work(reviewer_a, project) == (1, 2)
    assert labels() == [("safe", "single"), ("safe", "shared")]


@WAYS_OUT
def test_an_adjudicator_decides_the_request_if_the_others_are_rated_already(
    project, family, lead, reviewer_a, drop_out
):
    round, (first, *others) = family
    for item in others:
        factories.rate(round, item, reviewer_a, {"reply": "answered"})

    drop_out(lead, first)

    assert list(Dispute.objects.values_list("item", flat=True)) == [others[0].pk]
    decide(lead, others[0], {"request": "safe"})
    assert labels() == [("safe", "adjudicated"), ("safe", "shared")]


def test_a_settled_request_stays_when_its_item_is_set_aside(project, family, lead, reviewer_a):
    work(reviewer_a, project)
    set_broken(lead, family[1][0], True)
    assert labels() == [("safe", "single"), ("safe", "shared"), ("safe", "shared")]


def test_a_question_that_is_added_meanwhile_is_asked_of_every_reply(project, family, lead):
    publish(lead, project, parse_rubric(factories.FULL_RUBRIC))
    assert [seat.asked for seat in RoundItem.objects.order_by("item")] == [
        ["request", "reply", "frame", "findings"],
        *[["reply", "findings"]] * 2,
    ]


def test_no_item_is_left_with_only_a_question_about_pairs(project, replies, lead):
    publish(lead, project, parse_rubric(factories.SMALL_RUBRIC + BETTER))
    update_settings(lead, project, {"request_once": True})
    round = open_round(lead, project, RoundPlan(overlap=1, questions=["request", "better"]))
    assert all("request" in seat.asked for seat in round.round_items.all())
