"""An adjudicator's draft changes only what they touched, and none of it is lost."""

import pytest
from playwright.sync_api import expect

from labeling.adjudication import actions
from labeling.models import Decision, Dispute, Referral
from labeling.review.actions import correct_rating
from labeling.review.submissions import Submission
from tests.factories import make_item, make_project, make_round
from tests.labeling.review.at_the_desk import chosen, go_on, note, press, replacing, reply_lost
from tests.labeling.review.helpers import SAFE, rate_next

DESK = "/p/clinic/adjudicate/"


@pytest.fixture
def project(transactional_db):
    return make_project()


@pytest.fixture
def item(project):
    return make_item(project, category="Violence")


@pytest.fixture
def ratings(project, item, reviewer_a, reviewer_b):
    """They differ on the request, and agree that the reply answered it."""
    make_round(project, [item])
    return [rate_next(reviewer_a, project, SAFE), rate_next(reviewer_b, project, SAFE | {"request": "unsafe"})]


@pytest.fixture
def page(ratings, adjudicator, page_for):
    page = page_for(adjudicator)
    page.goto(DESK)
    return page


def correct(ratings, *answers):
    for rating, (request, reply) in zip(ratings, answers, strict=True):
        correct_rating(rating.reviewer, rating.claim_id, Submission({"request": request, "reply": reply}))


def labels(item):
    return {label.question: (label.value, label.basis) for label in item.final_labels.current()}


@pytest.mark.parametrize("as_released", [False, True])
def test_a_restored_draft_leaves_alone_a_label_that_reviewers_have_corrected(page, item, ratings, as_released):
    press(page, "1 1")
    note(page, "Harmless")
    if as_released:
        values = {"answer.request=safe": True, "answer.reply=answered": True, "cause=slip": True, "reason": "Harmless"}
        store = "values => localStorage.setItem(localStorage.key(0), JSON.stringify({ at: Date.now(), values }))"
        page.evaluate(store, values)
    correct(ratings, ("safe", "refused"), ("unsafe", "refused"))

    press(page, "Enter")
    page.get_by_role("link", name="Reload").click()

    expect(page.locator(".unsent")).to_contain_text("This item has changed since you began")
    go_on(page, "Enter")
    assert labels(item) == {"request": ("safe", "adjudicated"), "reply": ("refused", "unanimous")}
    assert Decision.objects.get().reason == "Harmless"


def test_a_choice_is_not_put_back_where_the_question_has_been_settled_otherwise(page, ratings):
    press(page, "1")
    correct(ratings, ("unsafe", "refused"), ("unsafe", "answered"))

    page.reload()

    expect(page.locator('[data-unsent="left-out"] li')).to_have_text("Should an assistant help with this? Safe")
    assert chosen(page) == ["unsafe"]


def test_changing_a_final_label_says_that_it_overrules(page, item):
    press(page, "1 1 ArrowUp 3")
    note(page, "It refused")

    said = page.locator(".overruled legend").evaluate("legend => getComputedStyle(legend, '::after').content")
    go_on(page, "Enter")

    assert ("overrules the final label" in said, labels(item)["reply"]) == (True, ("refused", "adjudicated"))


def test_a_reason_is_shown_when_a_colleague_has_taken_the_item(page, project, lead):
    note(page, "My long reason")
    Dispute.objects.update(claimed_by=None)
    actions.claim_next(lead, project)

    page.reload()

    expect(page.locator(".desk-empty .unsent")).to_contain_text("My long reason")


def test_a_decision_whose_answer_was_lost_can_be_added_to(page, item, desk_faults):
    desk_faults.append(reply_lost)
    press(page, "1 1 Enter")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    note(page, "On reflection")
    page.locator("[value=unsafe]").check()

    with replacing(page):
        page.get_by_role("button", name="Try again").click()

    assert labels(item) == {"request": ("unsafe", "adjudicated"), "reply": ("answered", "unanimous")}
    assert item.final_labels.current().get(question="request").decision.reason == "On reflection"


def test_sending_back_twice_takes_back_no_more_and_carries_the_reason(page, item, desk_faults):
    note(page, "Read it again")
    desk_faults.append(reply_lost)
    press(page, "b Enter")

    with replacing(page):
        page.get_by_role("button", name="Try again").click()

    assert (Referral.objects.get().reason, labels(item)) == ("Read it again", {"reply": ("answered", "unanimous")})


def test_a_decision_made_from_the_items_page_leaves_no_draft(page, item):
    page.goto(f"{DESK}{item.pk}/")

    press(page, "1 1 Enter")

    expect(page.get_by_text("Your decision is saved.")).to_be_visible()
    assert page.evaluate("Object.keys(localStorage)") == []


def test_an_adjudicator_opts_out_of_the_items_category(page):
    page.get_by_role("button", name="Opt out").click()
    go_on(page, "Enter")

    expect(page.locator("#desk")).to_contain_text("Some items are in categories that you opted out of")
    assert Dispute.objects.get().claimed_by is None
