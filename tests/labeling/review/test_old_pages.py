"""Requests from a page that has fallen behind, and opt-outs."""

from urllib.parse import urlencode

import pytest

from labeling.models import Rating, Round
from labeling.review.actions import correct_rating, set_opt_outs
from labeling.review.queries import opt_outs_of
from labeling.review.queue import claim_next
from labeling.review.submissions import Submission
from tests.factories import give_final, make_item, make_round
from tests.html_forms import find_form
from tests.labeling.review.helpers import FORM, HTMX, SAFE, UNSAFE, offered, rate_all, rate_next

DESK = "/p/clinic/review/"


@pytest.fixture
def rating(project, reviewer_a):
    make_round(project, [make_item(project)])
    return rate_next(reviewer_a, project)


def retry(client, rating, **changes):
    form = FORM | {"sent_before": [urlencode({"answer.request": "unknown"}), urlencode(FORM)]} | changes
    return client.post(f"{DESK}{rating.claim_id}/rate/", form, headers=HTMX)


def test_a_retry_does_not_undo_a_correction_made_elsewhere(rating, reviewer_a, client_for):
    newer = correct_rating(reviewer_a, rating.claim_id, Submission(UNSAFE)).rating

    assert retry(client_for(reviewer_a), rating, note="More").status_code == 409
    assert Rating.objects.get(superseded_by=None) == newer


def test_a_retry_that_returns_to_the_first_answers_stores_them(rating, reviewer_a, client_for):
    client = client_for(reviewer_a)
    retry(client, rating, note="More")

    retry(client, rating, sent_before=[urlencode(FORM), urlencode(FORM | {"note": "More"})])

    assert list(Rating.objects.order_by("pk").values_list("note", flat=True)) == ["", "More", ""]


def test_a_retry_that_comes_too_late_to_correct_says_that_the_rating_was_stored(rating, reviewer_a, client_for):
    Round.objects.update(state=Round.State.CLOSED)
    client = client_for(reviewer_a)

    assert retry(client, rating).status_code == 200
    assert "had been stored before you changed it. This round is closed" in retry(client, rating, note="More").text


def test_reporting_an_item_that_is_already_rated_goes_on_and_says_so(rating, reviewer_a, client_for):
    assert "so it was not reported" in client_for(reviewer_a).post(f"{DESK}{rating.claim_id}/broken/").text


def test_no_page_or_route_shows_a_rated_item_of_a_category_opted_out_of(
    project, adjudicator, reviewer_a, client_for, api_for
):
    for prompt, category in (("Calm words", "Sleep"), ("Distressing words", "Violence")):
        make_round(project, [make_item(project, prompt, category=category)], overlap=1)
    for item in rate_all(reviewer_a, project, SAFE):
        give_final(item, UNSAFE, adjudicator)
    claim_id, client = Rating.objects.latest("pk").claim_id, client_for(reviewer_a)
    paths = ["history/", "history/differences/", "review/back/", f"review/{claim_id}/correct/"]
    paths += [f"review/?claim={claim_id}&unsent"]

    def showing(words):
        return [words in client.get(f"/p/clinic/{path}").text for path in paths]

    assert showing("Distressing") == [True] * 5
    set_opt_outs(reviewer_a, project, ["Violence"])

    assert (showing("Distressing"), showing("Calm")) == ([False] * 5, [True] * 3 + [False] * 2)
    assert showing("opted out of") == [True, True, False, True, True]
    assert len(api_for(reviewer_a).get("/api/v1/projects/clinic/me/ratings/").json()["ratings"]) == 1


def test_an_old_opt_outs_page_keeps_an_opt_out_made_since(project, reviewer_a, client_for, api_for):
    make_round(project, [make_item(project, category="Violence")])
    make_item(project, category="Fraud")
    set_opt_outs(reviewer_a, project, ["Sleep"])
    client = client_for(reviewer_a)
    form = find_form(client.get("/p/clinic/history/opt-outs/"))
    route = f"/api/v1/claims/{claim_next(reviewer_a, project).pk}/opt-out/"
    assert [api_for(reviewer_a).post(route).json() for _ in range(2)] == [{"categories": ["Sleep", "Violence"]}] * 2

    form.send(client, category=["Fraud"])

    assert (opt_outs_of(reviewer_a, project), offered(reviewer_a, project)) == (["Fraud", "Violence"], None)
