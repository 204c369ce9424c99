"""A rating and the next claim in one transaction."""

from random import Random

import pytest
from django.db import connection, transaction
from django.http import Http404
from django.test.utils import CaptureQueriesContext

from labeling.helpers.blindness import disclose_words
from labeling.helpers.claims import release_claims
from labeling.models import Claim, Item, Rating, RoundItem
from labeling.review import actions
from labeling.review.actions import set_opt_outs, skip, submit_and_go_on, submit_rating
from labeling.review.queue import claim_next, expire_claims, look_ahead
from labeling.review.submissions import Submission
from labeling.rounds.filling import add_to_round
from tests.factories import make_item, make_member, make_round
from tests.labeling.review.helpers import FORM, HTMX, SAFE, UNSAFE, make_items, run_out


@pytest.fixture
def meanwhile(monkeypatch):
    """Has something happen between the search and the rating's transaction."""

    def arrange(change):
        monkeypatch.setattr(actions, "look_ahead", lambda *arguments: (look_ahead(*arguments), change())[0])

    return arrange


def go_on(claim, answers=SAFE):
    return submit_and_go_on(claim.reviewer, claim.pk, Submission(answers))


def seat_in_two_steps(claim, answers):
    with transaction.atomic():
        submit_rating(claim.reviewer, claim.pk, Submission(answers))
        following = claim_next(claim.reviewer, claim.project)
        transaction.set_rollback(True)
    return following and following.round_item


@pytest.mark.parametrize("seed", range(5))
def test_it_gives_the_item_that_asking_afterwards_would(project, seed):
    chance, team = Random(0), [make_member(project) for _ in range(4)]
    items = make_items(project, 12)
    make_round(project, items, overlap=2, extra_reviewer=True, seed=seed)
    add_to_round(make_round(project, items[:4], overlap=3), [each.pk for each in make_items(project, 2)], priority=1)
    at_once = 0

    for reviewer in chance.choices(team, k=70):
        if (claim := claim_next(reviewer, project)) is None:
            continue
        if chance.random() < 0.1:
            skip(reviewer, claim.pk)
            continue
        answers = chance.choice([SAFE, SAFE, UNSAFE])
        expected = seat_in_two_steps(claim, answers)
        following = go_on(claim, answers)[1]
        # The rating itself can open a place for its item in the other round, after the search.
        if following and expected.item != claim.round_item.item:
            assert following.round_item == expected
            at_once += 1

    assert at_once > 25


@pytest.mark.parametrize("way", ["page", "REST"])
def test_the_search_comes_first_and_one_transaction_follows(project, lead, client_for, api_for, way):
    make_round(project, make_items(project, 2))
    page, api, claim = client_for(lead), api_for(lead), claim_next(lead, project)
    page.get("/p/clinic/history/")

    with CaptureQueriesContext(connection) as queries:
        if way == "page":
            page.post(f"/p/clinic/review/{claim.pk}/rate/", FORM, headers=HTMX)
        else:
            api.post(f"/api/v1/claims/{claim.pk}/rating/?next=true", {"answers": SAFE})

    statements = [query["sql"] for query in queries]
    begun = [number for number, sql in enumerate(statements) if sql.startswith("SAVEPOINT")]
    assert len(begun) == 1
    assert not any("UNION ALL" in sql for sql in statements[begun[0] :])
    assert list(Claim.objects.order_by("pk").values_list("state", flat=True)) == ["rated", "live"]


def test_the_item_just_rated_does_not_come_back_as_gold(project, reviewer_a):
    item = make_item(project)
    make_round(project, [item])
    claim = claim_next(reviewer_a, project)
    add_to_round(make_round(project, [other := make_item(project)], gold_share=1), [item.pk], is_gold=True)

    following = go_on(claim)[1] or claim_next(reviewer_a, project)

    assert following.round_item.item == other


def test_an_overdue_claim_leaves_the_choice_to_the_whole_queue(project, reviewer_a, reviewer_b):
    make_round(project, make_items(project, 3), overlap=1)
    claim, overdue = claim_next(reviewer_a, project), claim_next(reviewer_b, project)
    run_out(overdue)

    assert go_on(claim)[1] is None
    assert claim_next(reviewer_a, project).round_item == overdue.round_item


def test_the_rating_is_stored_once_when_an_old_window_rates_the_next_item_meanwhile(project, reviewer_a, meanwhile):
    round = make_round(project, make_items(project, 1))
    run_out(old := claim_next(reviewer_a, project))
    expire_claims(project)
    add_to_round(round, [make_item(project).pk], priority=1)
    claim = claim_next(reviewer_a, project)
    meanwhile(lambda: submit_rating(reviewer_a, old.pk, Submission(SAFE)))

    submitted, following = go_on(claim)

    assert (submitted.created, following, Rating.objects.get(claim=claim)) == (True, None, submitted.rating)
    assert list(RoundItem.objects.values_list("rated", "taken")) == [(1, 1), (1, 1)]


def test_a_reviewer_who_is_taken_off_the_round_meanwhile_gets_no_more(project, reviewer_a, reviewer_b, meanwhile):
    round = make_round(project, make_items(project, 2))
    claim = claim_next(reviewer_a, project)
    meanwhile(lambda: (round.reviewers.set([reviewer_b]), release_claims(Claim.objects.all())))

    submitted, following = go_on(claim)

    assert (submitted.surplus_because, following) == (actions.TAKEN_OFF, None)


@pytest.mark.parametrize("change", [{"is_broken": True}, {"is_example": True}, {"erased_at": "2026-01-01T00:00Z"}])
def test_an_item_that_is_withdrawn_meanwhile_is_not_claimed(project, reviewer_a, meanwhile, change):
    make_round(project, make_items(project, 2))
    claim = claim_next(reviewer_a, project)
    meanwhile(lambda: Item.objects.exclude(pk=claim.round_item.item_id).update(**change))

    assert go_on(claim)[1] is None


@pytest.mark.parametrize("change", ["seen", "opted out", "taken off", "skipped"])
def test_an_item_that_is_barred_meanwhile_is_not_claimed(project, lead, reviewer_b, meanwhile, change):
    other_round = make_round(project, [item := make_item(project, category="grief")])
    run_out(old := claim_next(lead, project))
    expire_claims(project)
    claim = claim_next(lead, project, make_round(project, [make_item(project)]).pk)
    changes = {
        "seen": lambda: disclose_words(lead, item),
        "opted out": lambda: set_opt_outs(lead, project, ["grief"]),
        "taken off": lambda: other_round.reviewers.set([reviewer_b]),
        "skipped": lambda: skip(lead, old.pk),
    }
    meanwhile(changes[change])

    submitted, following = go_on(claim)

    assert (submitted.created, following, claim_next(lead, project)) == (True, None, None)


def test_another_persons_claim_does_not_exist(project, reviewer_a, reviewer_b):
    make_round(project, make_items(project, 2))
    claim = claim_next(reviewer_a, project)

    for claim_id, project_id in ((claim.pk, None), (claim.pk, project.pk), (2**70, None), (2**70, project.pk)):
        with pytest.raises(Http404):
            submit_and_go_on(reviewer_b, claim_id, Submission(SAFE), project_id=project_id)

    assert Claim.objects.get() == claim
