from collections import Counter

import pytest
from django.utils import timezone

from labeling.helpers.blindness import disclose
from labeling.models import Answer, Appeal, Claim, Item, Rating, Round, RoundItem
from labeling.review.actions import report_broken, revisit_skipped, set_opt_outs, skip, submit_rating
from labeling.review.queries import Waiting, waiting_items
from labeling.review.queue import claim_next
from labeling.review.submissions import Submission
from labeling.rounds.filling import add_to_round
from tests.factories import make_import, make_item, make_member, make_round, rate
from tests.labeling.review.helpers import SAFE, UNSAFE, make_items, offered, rate_all, rate_next, run_out


def test_a_rated_item_goes_to_the_next_reviewer_and_never_back_to_the_first(project, reviewer_a, reviewer_b):
    items = make_items(project, 5)
    make_round(project, items, overlap=3)

    first_two = [rate_next(reviewer_a, project).item for _ in range(2)]

    assert [rate_next(reviewer_b, project).item for _ in range(2)] == first_two
    assert set(rate_all(reviewer_a, project)) == set(items) - set(first_two)


def test_items_come_in_the_seeds_order_and_not_the_files(project, reviewer_a):
    items = make_items(project, 12)
    round = make_round(project, items, overlap=1, seed=7)
    seeded = [seat.item for seat in round.round_items.order_by("position")]

    assert rate_all(reviewer_a, project) == seeded != items


def test_priority_comes_before_started_items_across_rounds_and_the_older_appeal_first(project, reviewer_a, reviewer_b):
    make_round(project, make_items(project, 2))
    started = rate_next(reviewer_a, project).item
    appealed = make_items(project, 8)
    make_round(project, appealed).round_items.update(priority=100)
    for item in appealed:
        Appeal.objects.create(item=item)

    assert rate_all(reviewer_b, project)[:9] == [*appealed, started]


def test_reviewers_who_keep_the_same_pace_still_meet_every_colleague(project):
    team = [make_member(project) for _ in range(4)]
    make_round(project, make_items(project, 60))

    while any([rate_next(reviewer, project) for reviewer in team]):  # noqa: C419
        pass

    raters = [frozenset(item.ratings.values_list("reviewer", flat=True)) for item in Item.objects.all()]
    pairs = Counter(raters)
    assert {len(pair) for pair in pairs} == {2}
    assert len(pairs) == 6
    assert max(pairs.values()) <= 2 * min(pairs.values())


def test_two_reviewers_always_finish_each_others_item(project, lead, reviewer_a, reviewer_b):
    make_round(project, make_items(project, 8))

    turns = [(rate_next(reviewer_a, project).item, rate_next(reviewer_b, project).item) for _ in range(8)]

    assert all(first == second for first, second in turns)


def test_an_unfinished_claim_returns_to_the_pool_and_changes_no_rating(project, lead, reviewer_a, reviewer_b):
    item = make_item(project)
    make_round(project, [item])
    rate_next(lead, project)
    before = list(Answer.objects.values())
    make_member(project, username="never-signs-in")
    claim = claim_next(reviewer_a, project)
    assert offered(reviewer_b, project) is None

    run_out(claim)

    assert offered(reviewer_b, project) == item
    assert list(Claim.objects.order_by("pk").values_list("reviewer__username", "state")) == [
        ("lead", "rated"),
        ("reviewer_a", "expired"),
        ("reviewer_b", "live"),
    ]
    assert list(Answer.objects.values()) == before


def test_a_freed_place_is_offered_next_even_to_a_reviewer_who_has_moved_on(
    project, reviewer_a, reviewer_b, monkeypatch
):
    monkeypatch.setattr("labeling.review.queue._LOOK_BACK_SECONDS", 0)
    make_round(project, make_items(project, 9), overlap=1)
    claim = claim_next(reviewer_a, project)
    rate_next(reviewer_b, project)

    run_out(claim)

    assert offered(reviewer_b, project) == claim.round_item.item


def test_items_added_to_a_round_are_found_before_a_later_rounds(project, reviewer_a):
    standing = make_round(project, make_items(project, 8), overlap=1)
    later = make_round(project, make_items(project, 2), overlap=1)
    for _ in range(7):
        rate_next(reviewer_a, project)

    add_to_round(standing, [item.pk for item in make_items(project, 8)])

    assert [rate_next(reviewer_a, project).round_item.round for _ in range(11)] == [standing] * 9 + [later] * 2


def test_an_empty_queue_says_why_with_counts(project, reviewer_a, reviewer_b, client_for):
    page = lambda: client_for(reviewer_a).get("/p/clinic/review/").text  # noqa: E731
    assert "Nothing to review yet" in page()
    make_round(project, make_items(project, 3), overlap=1)
    held = claim_next(reviewer_b, project)
    for _ in range(2):
        skip(reviewer_a, claim_next(reviewer_a, project).pk)

    assert waiting_items(reviewer_a, project) == Waiting(held_by_others=1, skipped=2)
    assert "Only skipped items are left for you" in page()
    assert "<dt>Held by others</dt><dd>1</dd></div><div><dt>Skipped by you</dt><dd>2</dd>" in page()

    revisit_skipped(reviewer_a, project)
    rate_all(reviewer_a, project)
    assert "The last items are held by others" in page()

    submit_rating(reviewer_b, held.pk, Submission(SAFE))
    assert waiting_items(reviewer_a, project) == Waiting()
    assert "All done" in page()


def test_a_skip_is_no_rating_frees_the_place_and_can_be_revisited(project, reviewer_a, reviewer_b):
    item = make_item(project)
    make_round(project, [item], overlap=1)

    skip(reviewer_a, claim_next(reviewer_a, project).pk)

    assert (Rating.objects.count(), offered(reviewer_a, project)) == (0, None)
    skip(reviewer_b, claim_next(reviewer_b, project).pk)
    assert revisit_skipped(reviewer_a, project) == 1
    assert rate_all(reviewer_a, project) == [item]


def test_a_broken_item_reaches_a_lead_and_is_not_revisited(project, lead, reviewer_a, client_for):
    item = make_item(project)
    make_round(project, [item], overlap=1)

    report_broken(reviewer_a, claim_next(reviewer_a, project).pk, "It stops mid-sentence.")

    revisit_skipped(reviewer_a, project)
    assert (offered(reviewer_a, project), waiting_items(reviewer_a, project)) == (None, Waiting(reported=1))
    assert "It stops mid-sentence." in client_for(lead).get(f"/p/clinic/items/{item.pk}/").text


@pytest.mark.parametrize("change", [{"is_broken": True}, {"is_example": True}, {"erased_at": timezone.now()}])
def test_an_item_that_cannot_be_rated_is_taken_back_and_not_offered(project, reviewer_a, change):
    make_round(project, [make_item(project)])
    claim_next(reviewer_a, project)

    Item.objects.update(**change)

    assert (offered(reviewer_a, project), RoundItem.objects.get().taken) == (None, 0)


def test_an_item_of_an_unfinished_import_is_not_offered(project, reviewer_a):
    make_round(project, [make_item(project, source_import=make_import(project, state="pending"))])

    assert offered(reviewer_a, project) is None


def test_a_paused_round_offers_nothing_but_takes_the_rating_in_hand(project, reviewer_a, reviewer_b):
    make_round(project, make_items(project, 2))
    claim = claim_next(reviewer_a, project)

    Round.objects.update(state="paused")

    assert submit_rating(reviewer_a, claim.pk, Submission(SAFE)).surplus_because == ""
    assert (offered(reviewer_b, project), waiting_items(reviewer_b, project)) == (None, Waiting(paused=2))


def test_a_round_with_named_reviewers_is_only_for_them(project, reviewer_a, reviewer_b):
    item = make_item(project)
    make_round(project, [item]).reviewers.set([reviewer_a])

    assert (offered(reviewer_a, project), offered(reviewer_b, project)) == (item, None)


def test_a_reviewer_can_keep_to_one_round(project, reviewer_a):
    make_round(project, [make_item(project)])
    second = make_round(project, [make_item(project)])
    claim_next(reviewer_a, project)

    assert claim_next(reviewer_a, project, second.pk).round_id == second.pk
    assert list(RoundItem.objects.order_by("pk").values_list("taken", flat=True)) == [0, 1]


def test_opting_out_takes_the_item_off_the_desk_until_the_reviewer_opts_back_in(project, reviewer_a, reviewer_b):
    hard, plain = make_item(project, category="Self-harm 自傷"), make_item(project)
    make_round(project, [hard, plain]).round_items.filter(item=hard).update(priority=1)
    assert offered(reviewer_a, project) == hard

    set_opt_outs(reviewer_a, project, ["Self-harm 自傷"])

    assert rate_all(reviewer_a, project) == [plain]
    assert waiting_items(reviewer_a, project) == Waiting(opted_out=1, rated_by_you=1)
    assert offered(reviewer_b, project) == hard
    set_opt_outs(reviewer_a, project, [])
    assert offered(reviewer_a, project) == hard


def test_seeing_answers_bars_a_reviewer_except_from_a_later_relabelling(project, adjudicator, lead, reviewer_a):
    item = make_item(project)
    rate(make_round(project, [item]), item, reviewer_a, SAFE)
    disclose(adjudicator, project, Item.objects.all())
    assert (offered(adjudicator, project), waiting_items(adjudicator, project)) == (None, Waiting(answers_seen=1))

    relabel = make_round(project, [item], kind="relabel")
    disclose(lead, project, Item.objects.all())

    rating = rate_next(adjudicator, project)
    assert (rating.round_item.round, {answer.votes for answer in rating.answers.all()}) == (relabel, {True})
    assert offered(lead, project) is None


def test_a_disagreement_brings_in_one_more_reviewer_whose_answer_is_not_counted(project, lead, reviewer_a, reviewer_b):
    make_round(project, [make_item(project)], extra_reviewer=True)
    rate_next(reviewer_a, project, SAFE)
    assert rate_next(reviewer_b, project, UNSAFE)

    third = rate_next(lead, project)

    assert {answer.standing for answer in third.answers.all()} == {"tie_break"}
    assert Item.objects.get().state == "disputed"


def test_a_batch_that_a_worker_adds_as_the_reviewer_runs_out_is_offered(project, reviewer_a, monkeypatch):
    item, round = make_item(project), make_round(project, [])

    def beaten_by_the_worker(project):
        add_to_round(round, [item.pk])
        return False

    monkeypatch.setattr("labeling.review.queue.feed_for_a_reviewer", beaten_by_the_worker)

    assert offered(reviewer_a, project) == item
