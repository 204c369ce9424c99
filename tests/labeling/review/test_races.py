"""Each thread has a database connection of its own."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection, transaction

from labeling.models import Answer, Claim, Item, Rating, RoundItem
from labeling.review.actions import submit_and_go_on, submit_rating
from labeling.review.queue import claim_next
from labeling.review.submissions import Submission
from tests.factories import make_item, make_member, make_round
from tests.labeling.review.helpers import SAFE, make_items, rate_all, rate_next, run_out

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(tasks):
    barrier = Barrier(len(tasks), timeout=30)

    def run(task):
        try:
            connection.ensure_connection()
            barrier.wait()
            return task()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(run, tasks))


def test_twenty_reviewers_at_once_never_put_an_item_over_k(project):
    team = [make_member(project) for _ in range(20)]
    items = make_items(project, 5)
    make_round(project, items, overlap=3)

    claims = at_once([lambda user=user: claim_next(user, project) for user in team])

    assert Counter(claim.round_item.item for claim in claims if claim) == dict.fromkeys(items, 3)
    later = make_items(project, 10)
    make_round(project, later, overlap=3)
    at_once([lambda user=user: rate_all(user, project) for user in team])
    counted = Counter(Answer.objects.filter(question="request", standing="counted").values_list("item", flat=True))
    assert counted == {item.pk: 3 for item in items + later}
    assert (Rating.objects.count(), Claim.objects.count()) == (45, 45)
    assert set(RoundItem.objects.values_list("rated", "taken")) == {(3, 3)}
    assert set(Item.objects.values_list("state", flat=True)) == {"settled"}


def test_the_same_requests_at_once_give_one_claim_and_one_rating(project, reviewer_a):
    make_round(project, make_items(project, 8))

    (claim_id,) = {claim.pk for claim in at_once([lambda: claim_next(reviewer_a, project)] * 6)}

    def submit_and_ask():
        return submit_rating(reviewer_a, claim_id, Submission(SAFE)).created, claim_next(reviewer_a, project).pk

    created, following = zip(*at_once([submit_and_ask] * 6), strict=True)
    assert (sum(created), len(set(following)), Rating.objects.count()) == (1, 1, 1)
    assert sum(RoundItem.objects.values_list("taken", flat=True)) == 2


def test_reviewers_who_go_on_at_once_in_two_windows_each_fill_every_place_once(project):
    team = [make_member(project) for _ in range(5)]
    make_round(project, make_items(project, 10), overlap=3)

    def work(user):
        claim = claim_next(user, project)
        while claim:
            claim = submit_and_go_on(user, claim.pk, Submission(SAFE))[1] or claim_next(user, project)

    at_once([lambda user=user: work(user) for user in team * 2])

    assert (Rating.objects.count(), set(Answer.objects.values_list("standing", flat=True))) == (30, {"counted"})
    assert set(RoundItem.objects.values_list("rated", "taken")) == {(3, 3)}


def test_a_late_submit_that_races_the_refill_leaves_one_counted_rating(project, reviewer_a, reviewer_b):
    for _ in range(8):
        item = make_item(project)
        make_round(project, [item], overlap=1)
        run_out(late := claim_next(reviewer_a, project))

        at_once(
            [
                lambda late=late: submit_rating(reviewer_a, late.pk, Submission(SAFE)),
                lambda: rate_next(reviewer_b, project),
            ]
        )

        assert item.answers.filter(question="request", standing="counted").count() == 1
        assert item.ratings.filter(reviewer=reviewer_a).count() == 1
        assert item.round_items.values_list("rated", "taken").get() == (1, 1)


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer, so no row is ever locked")
def test_a_locked_item_is_passed_over_and_not_waited_for(project, reviewer_a):
    first, second = make_round(project, make_items(project, 2)).round_items.order_by("position")

    with transaction.atomic():
        RoundItem.objects.select_for_update().get(pk=first.pk)
        (claim,) = at_once([lambda: claim_next(reviewer_a, project)])

    assert claim.round_item == second
