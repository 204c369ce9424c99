"""Practice and gold draw on the same items, and nothing that a reviewer sees tells gold from real work."""

import pytest
from playwright.sync_api import expect

from labeling.calibration.actions import mix_in_gold, open_practice
from labeling.models import Round
from labeling.review.queries import round_progress
from tests.factories import give_final, make_round
from tests.html_forms import find_form
from tests.labeling.review.helpers import SAFE, make_items, offered, rate_all, rate_next
from workspace.errors import InputError


@pytest.fixture
def settled(project, lead):
    """Four adjudicated items, which both would draw first, and four imported ones."""
    items = make_items(project, 8)
    for index, item in enumerate(items):
        give_final(item, SAFE, lead if index < 4 else None)
    return items


@pytest.fixture
def round(project, reviewer_a, reviewer_b):
    round = make_round(project, make_items(project, 6))
    round.reviewers.set([reviewer_a, reviewer_b])
    return round


def held(round, **filters):
    return set(round.round_items.filter(**filters).values_list("item", flat=True))


@pytest.mark.parametrize("gold_first", [True, False])
def test_practice_and_gold_keep_to_items_of_their_own(project, lead, reviewer_a, settled, round, gold_first):
    if gold_first:
        mix_in_gold(lead, round, 4)
    practice = open_practice(lead, project, 4)
    if not gold_first:
        mix_in_gold(lead, round, 4)
    Round.objects.update(gold_share=1)

    rate_all(reviewer_a, project)

    assert not held(practice) & held(round, is_gold=True)
    assert reviewer_a.ratings.filter(round_item__is_gold=True).count() == 4


def test_when_one_has_taken_everything_the_other_says_so(project, lead, settled, round):
    mix_in_gold(lead, round, 8)
    with pytest.raises(InputError, match="in use as gold"):
        open_practice(lead, project)

    mix_in_gold(lead, round, 0, share=0)
    open_practice(lead, project)
    with pytest.raises(InputError, match="practice"):
        mix_in_gold(lead, make_round(project, make_items(project, 1)), 1)


def test_the_page_says_for_whom_the_gold_has_run_out(project, lead, reviewer_a, settled, round, page_for, command):
    open_practice(lead, project, 8, reviewers=[reviewer_a])
    mix_in_gold(lead, round, 3)
    page = page_for(lead)

    page.goto("/p/clinic/calibration/")

    expect(page.get_by_text("Round has no gold item left for reviewer_a:")).to_be_visible()
    (supply,) = command("calibration", "show", "clinic", "--json")["gold_rounds"]
    assert (supply["items"], supply["left"]) == (3, {"reviewer_a": 0, "reviewer_b": 3})


def test_gold_that_everyone_has_had_is_not_shown_as_running(
    project, lead, reviewer_a, reviewer_b, settled, round, client_for, command
):
    mix_in_gold(lead, round, 1)
    Round.objects.update(gold_share=1)
    for reviewer in (reviewer_a, reviewer_b):
        rate_next(reviewer, project, SAFE)

    page = client_for(lead).get("/p/clinic/calibration/").text

    assert ("1 gold item, used up" in page, "of each reviewer’s items" in page) == (True, False)
    assert "no gold item left for anyone" in command("calibration", "show", "clinic")


def test_adding_gold_leaves_its_share_as_it_is(lead, settled, round, client_for, api_for, command):
    client = client_for(lead)
    old = find_form(client.get("/p/clinic/calibration/gold/"))
    mix_in_gold(lead, round, 1, share=0.3)

    old.send(client, size="1")
    api_for(lead).post("/api/v1/projects/clinic/calibration/gold/", {"round": round.pk, "size": 1})
    command("calibration", "gold", "clinic", round.pk, "--size", 1)

    assert (len(held(round, is_gold=True)), Round.objects.get().gold_share) == (4, 0.3)


def test_progress_moves_alike_after_gold_and_after_real_work(project, lead, reviewer_a, reviewer_b, settled, round):
    mix_in_gold(lead, round, 8, share=0.4)
    figures, kinds = [round_progress(reviewer_a, round)], set()

    for reviewer in (reviewer_a, reviewer_b):
        while offered(reviewer, project):
            kinds.add(rate_next(reviewer, project, SAFE).round_item.is_gold)
            figures.append(round_progress(reviewer_a, round))

    *during, (done, total) = figures
    assert (kinds, done) == ({True, False}, total)
    assert during == [(min(count, total - 1), total) for count in range(len(during))]


def test_the_desk_shows_progress_after_a_gold_item(project, lead, reviewer_a, settled, round, page_for):
    mix_in_gold(lead, round, 2, share=0.5)
    Round.objects.update(gold_share=1)
    assert rate_next(reviewer_a, project, SAFE).round_item.is_gold
    page = page_for(reviewer_a)

    page.goto("/p/clinic/review/")

    expect(page.get_by_role("progressbar", name="This round")).to_have_attribute("value", "1")
