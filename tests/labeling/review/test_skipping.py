import pytest

from labeling.calibration.actions import mix_in_gold, open_practice
from labeling.models import Claim, Item
from labeling.review.actions import revisit_skipped, set_opt_outs, skip
from labeling.review.queries import Waiting, skipped_count, waiting_items
from labeling.review.queue import claim_next
from tests.factories import give_final, make_item, make_round
from tests.labeling.review.helpers import SAFE, make_items, offered, rate_all, rate_next


def skip_next(reviewer, project):
    claim = claim_next(reviewer, project)
    skip(reviewer, claim.pk)
    return claim.round_item.item


def test_skipped_items_come_before_the_one_in_hand_and_any_other(project, reviewer_a):
    make_round(project, make_items(project, 12))
    skipped = [skip_next(reviewer_a, project) for _ in range(8)]
    in_hand = offered(reviewer_a, project)
    make_round(project, make_items(project, 1)).round_items.update(priority=1)

    assert [revisit_skipped(reviewer_a, project) for _ in range(2)] == [8, 0]

    rated = rate_all(reviewer_a, project)
    assert (rated[:8], len(rated), in_hand in rated) == (skipped, 13, True)
    assert not Claim.objects.filter(state=Claim.State.REVISITING).exists()


def test_an_item_that_is_skipped_again_waits_until_it_is_asked_for_again(project, reviewer_a):
    make_round(project, make_items(project, 1))
    for _ in range(2):
        skip_next(reviewer_a, project)
        assert offered(reviewer_a, project) is None
        assert revisit_skipped(reviewer_a, project) == 1


def test_the_desk_says_when_a_colleague_holds_the_skipped_item_which_comes_first_once_free(
    project, reviewer_a, reviewer_b, client_for
):
    make_round(project, make_items(project, 4), overlap=1)
    item, held = skip_next(reviewer_a, project), claim_next(reviewer_b, project)
    assert held.round_item.item == item

    page = client_for(reviewer_a).post("/p/clinic/review/revisit/", follow=True)

    assert "None of the items that you skipped is free" in page.text
    skip(reviewer_b, held.pk)
    rate_next(reviewer_a, project)
    assert offered(reviewer_a, project) == item


@pytest.mark.parametrize("change", ["set aside", "opted out", "finished"])
def test_a_skipped_item_that_cannot_come_back_is_not_counted(change, project, reviewer_a, reviewer_b):
    make_round(project, [make_item(project, category="Violence")], overlap=1)
    skip_next(reviewer_a, project)
    assert skipped_count(reviewer_a, project) == 1

    if change == "set aside":
        Item.objects.update(is_broken=True)
    elif change == "opted out":
        set_opt_outs(reviewer_a, project, ["Violence"])
    else:
        rate_next(reviewer_b, project)

    assert (skipped_count(reviewer_a, project), revisit_skipped(reviewer_a, project)) == (0, 0)


def test_a_skipped_gold_item_is_counted_and_comes_back_like_any_other(project, lead, reviewer_a, monkeypatch):
    monkeypatch.setattr("labeling.review.ordering.stable_fraction", lambda *_: 0)
    give_final(gold := make_item(project), SAFE)
    mix_in_gold(lead, make_round(project, make_items(project, 1), overlap=1), 1)
    assert skip_next(reviewer_a, project) == gold
    rate_all(reviewer_a, project)

    assert waiting_items(reviewer_a, project) == Waiting(skipped=1)
    revisit_skipped(reviewer_a, project)
    assert offered(reviewer_a, project) == gold


def test_the_empty_desk_counts_nothing_as_waiting_for_others_that_is_not(project, lead, reviewer_a, client_for):
    give_final(make_item(project), SAFE)
    open_practice(lead, project, 1)
    make_round(project, [set_aside := make_item(project)])
    assert len(rate_all(reviewer_a, project)) == 2
    assert waiting_items(reviewer_a, project) == Waiting(rated_by_you=1)

    Item.objects.filter(pk=set_aside.pk).update(is_broken=True)

    assert "waiting for others" not in client_for(reviewer_a).get("/p/clinic/review/").text
