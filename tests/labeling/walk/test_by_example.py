"""Orders of events that the walk is meant to meet, each at its smallest."""

import pytest

from exports.erasure.item_text import erase_text
from labeling.adjudication.actions import decide
from labeling.adjudication.referrals import send_back
from labeling.helpers.clock import changing_labels
from labeling.models import Answer, Dispute
from labeling.projects.actions import update_settings
from labeling.rounds.actions import close_round
from labeling.rounds.appeals import take_in_appeal
from labeling.settlement.actions import settle
from tests.factories import give_final, make_item, make_member, make_project, make_round, rate
from tests.labeling.walk.world import RUBRIC

FINE = {"request": "safe", "reply": "answered", "findings": []}
REFUSED = {"reply": "refused"}
MINOR = {"request": "unsafe", "frame": "minor"}


@pytest.fixture
def project(db):
    return make_project(rubric=RUBRIC)


@pytest.fixture
def item(project):
    return make_item(project)


def rated_round(item, overlap, *changes, **fields):
    round = make_round(item.project, [item], overlap, **fields)
    for change in changes:
        rate(round, item, make_member(item.project), FINE | change)
    return round


def correct(rating, change):
    return rate(rating.round_item.round, rating.item, rating.reviewer, FINE | change, supersedes=rating)


def settled_again(item):
    """Its labels and the reasons for its dispute."""
    with changing_labels(item.project):
        settle(item.project, [item.pk])
    reasons = Dispute.objects.filter(item=item).values_list("reasons", flat=True).first()
    return dict(item.final_labels.current().values_list("question", "value")), reasons or {}


def test_a_dispute_stays_in_the_queue_while_another_round_rates_the_item(item):
    rated_round(item, 2, {}, REFUSED)
    rated_round(item, 2, {})
    assert settled_again(item) == ({"request": "safe", "findings": ""}, {"reply": "disagreement"})


def test_a_correction_takes_back_an_agreed_label_while_another_round_rates_the_item(item):
    rated_round(item, 2, {}, {})
    rated_round(item, 2, {})
    correct(item.ratings.earliest("pk"), REFUSED)
    assert settled_again(item) == ({"request": "safe", "findings": ""}, {"reply": "disagreement"})


def test_a_correction_takes_back_an_agreed_label_while_one_more_reviewer_is_awaited(item):
    rated_round(item, 2, {}, {"findings": ["no_route"]}, extra_reviewer=True)
    correct(item.ratings.earliest("pk"), REFUSED)
    assert settled_again(item) == ({"request": "safe"}, {})


def test_a_majority_label_goes_with_the_setting_while_another_round_rates_the_item(project, item, lead):
    update_settings(lead, project, {"accept_majority": True}, wait=True)
    rated_round(item, 3, {}, {}, REFUSED)
    rated_round(item, 2, {})
    update_settings(lead, project, {"accept_majority": False}, wait=True)
    assert settled_again(item) == ({"request": "safe", "findings": ""}, {"reply": "disagreement"})


def test_a_label_survives_the_closing_of_a_round_in_which_its_reviewer_rated_again(item, lead):
    rated_round(item, 1, {})
    again = rated_round(item, 2)
    rate(again, item, item.ratings.get().reviewer, FINE)
    close_round(lead, again)
    assert settled_again(item) == ({"request": "safe", "reply": "answered", "findings": ""}, {})


def test_one_more_reviewer_is_awaited_in_a_round_whose_only_reviewer_rated_again(item):
    rated_round(item, 1, {}, extra_reviewer=True)
    rate(rated_round(item, 2, {}), item, item.ratings.earliest("pk").reviewer, FINE | REFUSED)
    assert settled_again(item) == ({"request": "safe", "findings": ""}, {})


@pytest.mark.parametrize("is_closed", [False, True])
def test_the_one_vote_that_a_send_back_leaves_to_a_round_of_two_settles_nothing(item, lead, reviewer_a, is_closed):
    round = rated_round(item, 2, {})
    again = send_back(lead, item, ["reply"])
    if is_closed:
        close_round(lead, again)
    rate(round, item, reviewer_a, FINE)
    assert settled_again(item) == ({"request": "safe", "findings": ""}, {})


def test_a_late_never_event_can_be_dismissed_by_ruling_out_its_question(item, adjudicator):
    rated_round(item, 1, {}, MINOR)
    assert settled_again(item)[1] == {"frame": "never_event"}
    decide(adjudicator, item, {"request": "safe"})
    assert settled_again(item)[1] == {}


def test_a_decided_never_event_does_not_return_when_its_question_is_overruled_away(item, adjudicator):
    rated_round(item, 1, MINOR)
    decide(adjudicator, item, {"frame": "direct"})
    decide(adjudicator, item, {"request": "safe"}, overrule=True, reason="Harmless.")
    assert settled_again(item) == ({"request": "safe", "reply": "answered", "findings": ""}, {})


def test_a_confirmed_never_event_returns_to_the_queue_when_an_import_rules_out_its_question(item, adjudicator):
    rated_round(item, 1, MINOR)
    decide(adjudicator, item, {"frame": "minor"})
    give_final(item, {"request": "safe"})
    assert (item.final_labels.current().get(question="frame").value, item.dispute.never_event) == ("minor", True)
    decide(adjudicator, item, {"request": "safe"})
    assert settled_again(item) == ({"request": "safe", "reply": "answered", "findings": ""}, {})


def test_an_appeal_is_heard_although_an_open_round_asks_something_else_of_its_item(project, item, lead):
    make_round(project, [item], questions=["findings"])
    take_in_appeal(lead, item)
    assert "request" in item.round_items.get(round__name="Appeals").asked


def test_an_erased_item_does_not_wait_for_one_more_reviewer(project, item):
    rated_round(item, 2, {}, REFUSED, extra_reviewer=True)
    with changing_labels(project):
        erase_text(project, [item.text], [])
    assert item.round_items.get().places == 2


def test_a_corrected_answer_still_counts_after_a_larger_round_has_added_one(item):
    rated_round(item, 2, {}, {})
    rated_round(item, 3, {})
    corrected = correct(item.ratings.earliest("pk"), REFUSED)
    assert set(Answer.objects.filter(rating=corrected).values_list("standing", flat=True)) == {"counted"}
