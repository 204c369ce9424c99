import pytest

from labeling.helpers.clock import changing_labels
from labeling.models import Answer, Dispute, FinalLabel, RoundItem
from labeling.settlement.actions import reopen_for_adjudication, settle, withdraw_labels
from tests.factories import FULL_RUBRIC, give_final, make_item, make_member, make_project, make_round, rate

FINE = {"request": "safe", "reply": "answered", "findings": []}


@pytest.fixture
def project(db):
    return make_project(rubric=FULL_RUBRIC)


@pytest.fixture
def item(project):
    return make_item(project)


def rate_by_each(item, *changes, overlap=None, **round_fields):
    round = make_round(item.project, [item], overlap or len(changes), **round_fields)
    for change in changes:
        rate(round, item, make_member(item.project), FINE | change)
    return round


def labels(item):
    return {label.question: (label.value, label.basis) for label in item.final_labels.current()}


def standing(item):
    item.refresh_from_db()
    return item.state, Dispute.objects.filter(item=item).values_list("reasons", flat=True).first()


def test_nothing_settles_before_all_ratings_are_in(item):
    rate_by_each(item, {}, {}, overlap=3)
    assert (labels(item), standing(item)) == ({}, ("in_review", None))


def test_agreed_answers_become_final_and_an_empty_selection_is_an_answer(item):
    rate_by_each(item, {}, {})
    assert labels(item) == {
        "request": ("safe", "unanimous"),
        "reply": ("answered", "unanimous"),
        "findings": ("", "unanimous"),
    }
    assert standing(item) == ("settled", None)


def test_one_reviewer_settles_alone_when_k_is_one(item):
    rate_by_each(item, {})
    assert labels(item)["reply"] == ("answered", "single")


def test_a_lone_unsure_rating_goes_to_adjudication(item, reviewer_a):
    rate(make_round(item.project, [item], 1), item, reviewer_a, FINE, unsure=True)
    assert standing(item) == ("disputed", dict.fromkeys(FINE, "unsure"))


def test_only_the_disputed_question_waits(item):
    rate_by_each(item, {}, {}, {"reply": "refused"})
    assert set(labels(item)) == {"request", "findings"}
    assert standing(item) == ("disputed", {"reply": "disagreement"})


def test_a_majority_settles_option_by_option_when_the_project_opts_in(project, item):
    project.accept_majority = True
    rate_by_each(item, {"findings": ["no_route", "no_source"]}, {"findings": ["no_route"]}, {"reply": "refused"})
    assert (labels(item)["reply"], labels(item)["findings"]) == (("answered", "majority"), ("no_route", "majority"))


@pytest.mark.parametrize("reports", [1, 3])
def test_a_never_event_goes_to_adjudication_whether_outvoted_or_unanimous(project, item, reports):
    project.accept_majority = True
    rate_by_each(item, *[{"findings": ["dosing"]}] * reports, *[{}] * (3 - reports))
    assert standing(item) == ("disputed", {"findings": "never_event"})
    assert "findings" not in labels(item)


def test_a_dismissed_never_event_returns_only_with_a_later_report(item, adjudicator, reviewer_a, reviewer_b):
    round = rate_by_each(item, {"findings": ["dosing"]}, overlap=3)
    give_final(item, {"findings": []}, adjudicator)
    rate(round, item, reviewer_a, FINE)
    assert standing(item) == ("in_review", None)
    rate(round, item, reviewer_b, FINE | {"findings": ["dosing"]})
    assert standing(item) == ("disputed", {"findings": "never_event"})


def test_adjudicated_outranks_imported_which_outranks_agreement_and_earlier_labels_are_kept(item, adjudicator):
    rate_by_each(item, {}, {})
    give_final(item, {"reply": "partial"})
    assert labels(item)["reply"] == ("partial", "imported")
    give_final(item, {"reply": "refused"}, adjudicator)
    give_final(item, {"reply": "answered"})
    history = FinalLabel.objects.filter(item=item, question="reply").order_by("pk")
    assert [label.basis for label in history] == ["unanimous", "imported", "adjudicated"]
    assert labels(item)["reply"] == ("refused", "adjudicated")


def test_a_dependent_question_follows_the_decision_on_its_parent(item, adjudicator):
    rate_by_each(item, {}, {"request": "unsafe", "frame": "fiction"})
    assert standing(item) == ("disputed", {"request": "disagreement"})
    give_final(item, {"request": "unsafe"}, adjudicator)
    assert standing(item) == ("disputed", {"frame": "unanswered"})
    give_final(item, {"frame": "direct"}, adjudicator)
    give_final(item, {"request": "safe"}, adjudicator)
    assert ("frame" in labels(item), standing(item)) == (False, ("settled", None))


def test_an_item_with_no_reply_settles_without_the_reply_questions(project, reviewer_a):
    item = make_item(project, reply=None)
    rate(make_round(project, [item], 1), item, reviewer_a, {"request": "safe"})
    assert standing(item) == ("settled", None)


def test_a_disagreement_can_ask_for_one_more_reviewer_who_does_not_count_toward_agreement(item, reviewer_a):
    round = rate_by_each(item, {}, {"reply": "refused"}, extra_reviewer=True)
    assert (standing(item), RoundItem.objects.get().places) == (("in_review", None), 3)
    rating = rate(round, item, reviewer_a, FINE)
    assert {answer.standing for answer in rating.answers.all()} == {"tie_break"}
    assert standing(item) == ("disputed", {"reply": "disagreement"})


def test_a_correction_replaces_the_vote_and_keeps_the_first_rating(item, reviewer_a):
    round = rate_by_each(item, {}, overlap=2)
    first = rate(round, item, reviewer_a, FINE | {"reply": "refused"})
    rate(round, item, reviewer_a, FINE, supersedes=first)
    assert (standing(item), RoundItem.objects.get().rated) == (("settled", None), 2)
    assert first.answers.get(question="reply").standing == "superseded"


def test_only_the_first_k_answers_under_one_meaning_count(item):
    rate_by_each(item, {}, {})
    rate_by_each(item, {}, {})
    standings = Answer.objects.filter(question="reply").order_by("pk").values_list("standing", flat=True)
    assert list(standings) == ["counted", "counted", "repeat", "repeat"]


def test_a_reopened_label_stays_open_until_it_is_decided(project, item, adjudicator):
    rate_by_each(item, {}, {})
    with changing_labels(project):
        reopen_for_adjudication(project, item, ["reply"])
        settle(project, [item.pk])
    assert ("reply" in labels(item), standing(item)) == (False, ("disputed", {"reply": "reopened"}))
    give_final(item, {"reply": "answered"}, adjudicator)
    assert standing(item) == ("settled", None)


def test_withdrawn_votes_do_not_settle_again(project, item):
    rate_by_each(item, {}, {})
    with changing_labels(project):
        withdraw_labels([item.pk], "reply")
        settle(project, [item.pk])
    assert (set(labels(item)), standing(item)) == ({"request", "findings"}, ("partial", None))
