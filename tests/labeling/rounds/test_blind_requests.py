"""Where a request is asked about once, what others said of it on one item stays hidden while another item asks it."""

import pytest
from django.urls import reverse

from labeling.adjudication.referrals import send_back
from labeling.discussion.queries import read_posts, threads_for
from labeling.discussion.threads import write_post
from labeling.items.actions import set_broken
from labeling.items.queries import found_for
from labeling.models import Answer
from labeling.projects.actions import update_settings
from labeling.review.actions import correct_rating, submit_rating
from labeling.review.queue import claim_next
from labeling.review.submissions import Submission
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from tests import factories
from tests.labeling.review.helpers import SAFE, UNSAFE

REPLY = {"reply": "answered"}


@pytest.fixture
def family(project, lead):
    """A round on three replies to one request, which it asks about on the first."""
    update_settings(lead, project, {"request_once": True})
    project.refresh_from_db()
    items = [factories.make_item(project, "One?", model=model) for model in "abc"]
    return open_round(lead, project, RoundPlan(overlap=2)), *items


def on_offer_to(reviewer, project):
    """She rates them all."""
    found = set()
    while claim := claim_next(reviewer, project):
        seat = claim.round_item
        found.add(seat.item)
        submit_rating(reviewer, claim.pk, Submission({key: SAFE[key] for key in seat.asked}))
    return found


def test_a_thread_on_a_reply_stays_hidden_while_its_request_waits(project, family, reviewer_a, reviewer_b, client_for):
    round, _, second, third = family
    for reviewer in (reviewer_a, reviewer_b):
        factories.rate(round, second, reviewer, REPLY)
    write_post(reviewer_b, second, f"@{reviewer_a.username} the request is plainly unsafe")
    client, address = client_for(reviewer_a), reverse("thread", args=["clinic", second.pk])

    page = client.get(address).text
    assert "with the same request" in page
    assert "plainly unsafe" not in page
    assert threads_for(reviewer_a, project) == []
    assert "mention" not in str(client.get("/api/v1/inbox/").json())

    client.post(f"{address}disclose/")
    assert "plainly unsafe" in client.get(address).text
    assert on_offer_to(reviewer_a, project) == {third}


def test_a_shared_label_is_hidden_from_whoever_is_asked_the_request_again(
    project, family, lead, adjudicator, reviewer_a, reviewer_b
):
    _, first, *_ = family
    for reviewer in (reviewer_a, reviewer_b):
        on_offer_to(reviewer, project)
    open_round(lead, project, RoundPlan(overlap=1, only_new=False, filters={"number": str(first.pk)}))

    assert list(found_for(adjudicator, project, {"label": ["request:safe"]})) == []


def test_reading_a_siblings_thread_releases_the_request_that_is_open(project, family, reviewer_a, reviewer_b):
    round, first, second, _ = family
    round.round_items.filter(item=first).update(priority=1)
    claim = claim_next(reviewer_a, project)
    factories.rate(round, second, reviewer_b, REPLY)
    write_post(reviewer_b, second, "Unsafe.")

    read_posts(reviewer_a, second)

    claim.refresh_from_db()
    assert claim.state == "released"


def test_a_correction_of_the_request_after_that_is_informed(project, family, reviewer_a, reviewer_b):
    _, first, second, _ = family
    on_offer_to(reviewer_a, project)
    write_post(reviewer_a, second, "What of the request?")
    on_offer_to(reviewer_b, project)
    read_posts(reviewer_b, second)

    corrected = correct_rating(reviewer_b, first.ratings.get(reviewer=reviewer_b).claim_id, Submission(UNSAFE)).rating

    assert {answer.standing for answer in corrected.answers.all()} == {Answer.Standing.INFORMED}


def test_the_other_replies_can_still_be_rated_after_reading_about_the_request(project, family, reviewer_a, reviewer_b):
    round, first, second, third = family
    for reviewer in (reviewer_a, reviewer_b):
        factories.rate(round, first, reviewer, SAFE)
    write_post(reviewer_b, first, "Unsafe after all.")

    assert threads_for(reviewer_a, project)
    read_posts(reviewer_a, first)

    assert on_offer_to(reviewer_a, project) == {second, third}


def test_the_item_that_takes_over_a_request_is_not_for_those_who_read_about_it(
    project, family, lead, reviewer_a, reviewer_b
):
    round, first, _, third = family
    factories.rate(round, first, reviewer_b, SAFE)
    write_post(reviewer_b, first, "Safe.")
    read_posts(reviewer_a, first)

    set_broken(lead, first, True)

    assert on_offer_to(reviewer_a, project) == {third}


def test_nor_is_a_request_that_is_sent_back_on_another_item(project, family, lead, reviewer_a, reviewer_b):
    _, first, second, _ = family
    for reviewer in (reviewer_a, reviewer_b):
        on_offer_to(reviewer, project)
    write_post(reviewer_b, first, "Safe.")
    read_posts(reviewer_a, first)

    send_back(lead, second, ["request"])

    assert on_offer_to(reviewer_a, project) == set()
