import pytest

from exports.erasure.actions import Target, erase_now
from labeling.intake.live import appeal_outcome
from labeling.items.actions import set_broken
from labeling.models import Appeal, Item, Round
from labeling.review.queue import claim_next
from labeling.rounds.actions import close_round, pause_round, resume_round
from labeling.rounds.appeals import take_in_appeal
from tests.factories import give_final, make_item, make_round, rate
from tests.labeling.review.helpers import UNSAFE, rate_all

SAFE = {"request": "safe", "reply": "refused"}


def held(round):
    return set(round.round_items.values_list("item", flat=True))


def appeal(lead, item):
    filed = Appeal.objects.create(item=item)
    take_in_appeal(lead, item)
    return filed


def test_an_appeal_is_offered_first(project, lead, reviewer_a):
    items = [make_item(project) for _ in range(10)]
    round = make_round(project, items)
    last_in_line = round.round_items.latest("position").item

    take_in_appeal(lead, last_in_line)

    assert (claim_next(reviewer_a, project).round_item.item, Round.objects.count()) == (last_in_line, 1)


def test_appeals_that_no_round_holds_share_one_that_stands_for_no_population(project, lead):
    first, second, settled = items = [make_item(project) for _ in range(3)]
    give_final(settled, SAFE)

    for item in items:
        appeal(lead, item)

    round = Round.objects.get()
    assert (round.name, round.selection, held(round)) == ("Appeals", "picked", {first.pk, second.pk})


def test_an_appeal_is_decided_although_its_round_closes(project, lead, reviewer_a, reviewer_b):
    appealed, other = items = [make_item(project) for _ in range(2)]
    round = make_round(project, items)
    filed = appeal(lead, appealed)
    rate(round, appealed, reviewer_a, SAFE)

    close_round(lead, round)

    heir = Round.objects.get(state="open")
    assert (heir.name, held(heir), other.round_items.count()) == ("Appeals", {appealed.pk}, 1)
    assert appeal_outcome(filed)["status"] == "pending"
    assert [claim_next(reviewer, project).round for reviewer in (reviewer_a, reviewer_b)] == [heir, heir]
    for reviewer in (reviewer_a, reviewer_b):
        rate(heir, appealed, reviewer, SAFE)
    assert appeal_outcome(filed)["decision"] == "allow"


def test_closing_the_round_for_appeals_opens_no_other(project, lead):
    appeal(lead, make_item(project))

    close_round(lead, Round.objects.get())

    assert Round.objects.get().state == "closed"


def outcome(filed):
    found = appeal_outcome(Appeal.objects.get(pk=filed.pk))
    return found["status"], found["decision"], found["reason"], bool(found["decided_at"])


@pytest.mark.parametrize("stop", [pause_round, close_round])
def test_an_appeal_that_was_decided_while_its_round_stood_still_stays_decided(project, lead, reviewer_a, stop):
    appealed, other = items = [make_item(project) for _ in range(2)]
    round = make_round(project, items, 1)
    stop(lead, round)
    filed = appeal(lead, appealed)
    assert rate_all(reviewer_a, project, SAFE) == [appealed]
    assert Item.objects.get(pk=appealed.pk).state == "settled"

    resume_round(lead, round)

    assert rate_all(reviewer_a, project, UNSAFE) == [other]
    assert outcome(filed) == ("decided", "allow", None, True)


def test_an_appeal_does_not_wait_for_the_paused_round_in_which_it_was_started(
    project, lead, adjudicator, reviewer_a, reviewer_b
):
    item = make_item(project)
    round = make_round(project, [item])
    rate(round, item, adjudicator, SAFE)
    pause_round(lead, round)
    filed = appeal(lead, item)

    for reviewer in (reviewer_a, reviewer_b):
        rate_all(reviewer, project, SAFE)

    assert outcome(filed)[:2] == ("decided", "allow")


def test_an_appeal_that_the_release_left_in_a_paused_round_is_not_reviewed_again(project, lead, reviewer_a):
    item = make_item(project)
    round = make_round(project, [item], 1)
    pause_round(lead, round)
    appeal(lead, item)
    round.round_items.update(places=1)
    rate_all(reviewer_a, project, SAFE)

    resume_round(lead, round)

    assert rate_all(reviewer_a, project, UNSAFE) == []


def test_an_appeal_that_is_decided_at_once_goes_to_no_round(project, lead):
    item = make_item(project)
    give_final(item, {"request": "safe"})

    assert outcome(appeal(lead, item))[:2] == ("decided", "allow")
    assert not Round.objects.exists()


@pytest.mark.parametrize("filed_first", [True, False])
def test_an_appeal_on_an_item_that_is_set_aside_ends_until_it_is_offered_again(project, lead, reviewer_a, filed_first):
    item = make_item(project)
    filed = filed_first and appeal(lead, item)
    set_broken(lead, item, True)
    filed = filed or appeal(lead, Item.objects.get())

    assert outcome(filed) == ("decided", None, "set_aside", True)
    assert rate_all(reviewer_a, project, SAFE) == []

    set_broken(lead, item, False)
    assert outcome(filed) == ("pending", None, None, False)
    rate_all(reviewer_a, project, SAFE)
    assert outcome(filed) == ("decided", "allow", None, True)


def test_the_sender_learns_that_an_item_was_erased_unless_it_had_been_decided(project, lead, api_for):
    waiting, decided = items = [make_item(project) for _ in range(2)]
    give_final(decided, UNSAFE)
    appeals = [appeal(lead, item) for item in items]
    for item in (waiting, decided):
        erase_now(lead, project, Target(item=item.pk))

    api = api_for(lead, project, "add_items")
    answers = [api.get(f"/api/v1/projects/clinic/appeals/{each.pk}/").json() for each in appeals]

    assert [(each["status"], each["decision"], each["reason"]) for each in answers] == [
        ("decided", None, "erased"),
        ("decided", "block", None),
    ]


def test_an_appeal_on_a_worked_example_without_a_verdict_ends_too(project, lead):
    assert outcome(appeal(lead, make_item(project, is_example=True))) == ("decided", None, "worked_example", True)


def test_closing_or_pausing_the_round_for_appeals_says_what_becomes_of_them(project, lead, client_for):
    appeal(lead, make_item(project))

    page = client_for(lead).get(f"/p/clinic/rounds/{Round.objects.get().pk}/").text

    assert "That ends 1 appeal without a decision" in page
    assert "Nobody will hear 1 appeal" in page


@pytest.mark.parametrize(
    ("stop", "told"),
    [(close_round, ("decided", None, "round_closed", True)), (pause_round, ("pending", None, "round_paused", False))],
)
def test_the_sender_learns_that_the_round_for_appeals_has_stopped(project, lead, reviewer_a, stop, told):
    filed = appeal(lead, make_item(project))

    stop(lead, round := Round.objects.get())
    assert outcome(filed) == told

    resume_round(lead, round)
    assert outcome(filed) == ("pending", None, None, False)
    rate_all(reviewer_a, project, SAFE)
    assert outcome(filed) == ("decided", "allow", None, True)


def test_another_round_hears_an_appeal_that_closing_had_ended(project, lead):
    filed = appeal(lead, item := make_item(project))
    close_round(lead, Round.objects.get())

    make_round(project, [item])

    assert outcome(filed) == ("pending", None, None, False)
