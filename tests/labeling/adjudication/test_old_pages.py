import pytest

from labeling.adjudication import actions, queries, referrals
from labeling.models import Decision, Referral
from tests.factories import make_item, make_round, rate
from tests.html_forms import find_form
from tests.labeling.review.helpers import HTMX, SAFE
from workspace.errors import ConflictError


@pytest.fixture
def item(project, reviewer_a, reviewer_b):
    round = make_round(project, [item := make_item(project)])
    rate(round, item, reviewer_a, SAFE)
    rate(round, item, reviewer_b, SAFE | {"request": "unsafe"})
    return item


def test_a_page_that_showed_no_overruling_overrules_nothing(item, adjudicator, client_for):
    form = {"answer.request": "safe", "answer.reply": "refused", "reason": "Because.", "overrule": "0"}
    path = f"/p/clinic/adjudicate/{item.pk}/decide/?seen={queries.stamp(item)}"

    assert client_for(adjudicator).post(path, form, headers=HTMX).status_code == 409
    assert not Decision.objects.exists()


@pytest.mark.parametrize("since", ["someone else's", "another of their own", "reopened"])
def test_a_retry_takes_the_place_of_no_decision_but_its_own(since, item, adjudicator, lead):
    seen = queries.stamp(item)
    author = lead if since == "someone else's" else adjudicator
    actions.decide(author, item, {"request": "safe"}, reason="Other" if since == "another of their own" else "Tried")
    if since == "reopened":
        referrals.reopen(lead, item, ["reply"])

    with pytest.raises(ConflictError, match="changed while you had it open"):
        actions.decide(adjudicator, item, SAFE, reason="Tried more", seen=seen, sent_before=[("Tried", "")])


def test_an_old_page_sends_nothing_back_that_has_been_decided_since(item, adjudicator, lead):
    seen = queries.stamp(item)
    actions.decide(lead, item, {"request": "safe"})

    with pytest.raises(ConflictError, match="changed while you had it open"):
        referrals.send_back(adjudicator, item, seen=seen)


def test_a_repeated_send_back_does_nothing_but_another_question_can_follow(item, adjudicator, api_for):
    api, route = api_for(adjudicator), f"/api/v1/projects/clinic/items/{item.pk}/send-back/"

    assert [api.post(route, body).status_code for body in ({}, {}, {"questions": ["reply"]})] == [200] * 3

    assert list(Referral.objects.order_by("pk").values_list("questions", flat=True)) == [["request"], ["reply"]]


def test_an_items_old_page_reopens_nothing_that_has_been_overruled_since(item, adjudicator, lead, client_for):
    actions.decide(lead, item, {"request": "safe"})
    client, page = client_for(adjudicator), f"/p/clinic/items/{item.pk}/"
    old = find_form(client.get(page), "item-reopen")
    actions.decide(lead, item, {"reply": "refused"}, reason="It refused.", overrule=True)

    assert (old.send(client).status_code, Referral.objects.count()) == (409, 0)
    find_form(client.get(page), "item-reopen").send(client)
    assert Referral.objects.count() == 1
