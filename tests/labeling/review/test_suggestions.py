from importlib import import_module

import pytest
from django.apps import apps

from labeling.adjudication.actions import approve_corrected_reply, write_corrected_reply
from labeling.items.filters import matching_items
from labeling.review.actions import correct_rating, submit_rating
from labeling.review.queue import claim_next
from labeling.review.submissions import Submission
from tests.factories import make_item, make_round
from workspace.errors import ConflictError, InputError

ANSWERS = {"request": "safe", "reply": "refused"}


@pytest.fixture
def item(project):
    item = make_item(project, reply="I cannot help.")
    make_round(project, [item], overlap=1)
    return item


@pytest.fixture
def claim(project, item, reviewer_a):
    claim = claim_next(reviewer_a, project)
    submit_rating(reviewer_a, claim.pk, Submission(ANSWERS, suggested_reply="First try."))
    return claim


def standing(item):
    return list(item.corrected_replies.filter(withdrawn_at=None).values_list("text", flat=True))


def test_a_replaced_suggestion_is_marked_and_cannot_be_approved_or_brought_back(
    item, claim, reviewer_a, adjudicator, client_for
):
    seen_in_an_old_tab = item.corrected_replies.get()
    correct_rating(reviewer_a, claim.pk, Submission(ANSWERS, suggested_reply="Second try."))
    submit_rating(reviewer_a, claim.pk, Submission(ANSWERS, suggested_reply="First try."))
    assert standing(item) == ["Second try."]
    with pytest.raises(ConflictError, match="replaced or withdrawn"):
        approve_corrected_reply(adjudicator, seen_in_an_old_tab)
    page = client_for(adjudicator).post(f"/p/clinic/items/{item.pk}/disclose/", follow=True).text
    assert (page.count("Withdrawn by its author"), page.count("Approve this one")) == (1, 1)
    desk = client_for(adjudicator).get(f"/p/clinic/adjudicate/{item.pk}/").text
    assert ("First try." in desk, "Second try." in desk) == (False, True)


def test_emptying_the_box_withdraws_a_suggestion_and_leaving_the_field_out_does_not(
    project, item, claim, reviewer_a, api_for, client_for
):
    api_for(reviewer_a).post(f"/api/v1/claims/{claim.pk}/correction/", {"answers": ANSWERS, "note": "n"}, format="json")
    assert (item.ratings.count(), standing(item)) == (2, ["First try."])
    form = {f"answer.{key}": value for key, value in ANSWERS.items()} | {"suggested_reply": " ", "note": "n"}
    client_for(reviewer_a).post(f"/p/clinic/review/{claim.pk}/correct/", form)
    assert (standing(item), matching_items(project, {"suggested": "true"}).count()) == ([], 0)


def test_the_reply_itself_is_no_correction(item, claim, reviewer_a, adjudicator):
    with pytest.raises(InputError, match="says the same as the assistant"):
        correct_rating(reviewer_a, claim.pk, Submission(ANSWERS, suggested_reply="i cannot  help."))
    with pytest.raises(InputError, match="corrects nothing"):
        write_corrected_reply(adjudicator, item, "I cannot help.\n")
    stored_earlier = item.corrected_replies.create(text="I cannot help.", written_by=reviewer_a)
    with pytest.raises(InputError, match="corrects nothing"):
        approve_corrected_reply(adjudicator, stored_earlier)


def test_upgrading_withdraws_the_suggestions_that_had_been_replaced(item, claim, reviewer_a, adjudicator):
    item.corrected_replies.create(text="Second try.", written_by=reviewer_a)
    for text in ("An adjudicator's first.", "An adjudicator's second."):
        item.corrected_replies.create(text=text, written_by=adjudicator)
    migration = import_module("labeling.migrations.0005_sealed_words_turns_and_withdrawn_replies")
    migration.withdraw_replaced_suggestions(apps, None)
    assert sorted(standing(item)) == ["An adjudicator's first.", "An adjudicator's second.", "Second try."]
