from datetime import timedelta

import pytest
from django.utils import timezone

from labeling.models import Item, Round
from labeling.rounds import actions
from labeling.rounds.actions import change_round, close_round, open_round, pause_round
from labeling.rounds.plan import WEEK, RoundPlan
from labeling.rounds.standing import take_in_new_items
from labeling.rounds.weekly import repeat_weekly_rounds
from tests.factories import make_item
from workspace.models import AuditEvent


def arrive(project, count, **fields):
    items = Item.objects.filter(pk__in=[make_item(project, **fields).pk for _ in range(count)])
    take_in_new_items(project, items)
    return items


def held(round):
    return set(round.round_items.values_list("item", flat=True))


def ids(items):
    return {item.pk for item in items}


def week_passes():
    Round.objects.exclude(repeats_at=None).update(repeats_at=timezone.now() - timedelta(minutes=1))
    repeat_weekly_rounds()
    repeat_weekly_rounds()
    return Round.objects.latest("pk")


def test_the_oldest_standing_round_that_matches_takes_an_item_until_it_closes(project, lead):
    blocks = open_round(lead, project, RoundPlan(standing=True, filters={"blocked": True}))
    rest = open_round(lead, project, RoundPlan(standing=True))
    pause_round(lead, blocks)

    blocked, passed = arrive(project, 2, blocked=True), arrive(project, 1, blocked=False)
    close_round(lead, blocks)
    late = arrive(project, 1, blocked=True)

    assert (held(blocks), held(rest)) == (ids(blocked), ids(passed) | ids(late))


def test_a_standing_share_keeps_its_population_when_told_twice(project, lead):
    for number in range(10):
        make_item(project, identity=f"early-{number}")
    round = open_round(lead, project, RoundPlan(standing=True, standing_share=0.3, seed=1))
    later = Item.objects.filter(pk__in=[make_item(project, identity=f"late-{n}").pk for n in range(30)])

    taken = [take_in_new_items(project, later), take_in_new_items(project, later)]

    stratum = round.strata.get()
    assert (round.selection, stratum.population, taken[1]) == ("random", 40, 0)
    assert 0 < taken[0] < 20
    assert stratum.sample_size == stratum.round_items.count() == round.round_items.count()


def test_a_standing_round_takes_what_arrived_while_it_was_prepared(project, lead, monkeypatch, run_jobs):
    monkeypatch.setattr(actions, "AT_ONCE", 0)
    first = make_item(project)
    round = open_round(lead, project, RoundPlan(standing=True))
    second = arrive(project, 1)

    run_jobs()

    assert held(round) == {first.pk} | ids(second)


@pytest.fixture
def weekly(project, lead, reviewer_a):
    arrive(project, 5, category="chosen")
    plan = RoundPlan(overlap=1, sample_size=2, weekly=True, reviewers=[reviewer_a], filters={"category": "chosen"})
    return open_round(lead, project, plan)


def test_each_week_samples_the_arrivals_or_else_what_is_left(project, weekly, reviewer_a):
    repeat_weekly_rounds()
    arrivals = arrive(project, 3, category="chosen")
    arrive(project, 3, category="other")

    second = week_passes()
    third = week_passes()

    assert Round.objects.count() == 3
    assert (len(held(second) & ids(arrivals)), second.strata.get().population) == (2, 3)
    assert (third.strata.get().population, len(held(weekly) | held(second) | held(third))) == (4, 6)
    assert (third.name, list(third.reviewers.all())) == (f"Round 1, week of {timezone.localdate()}", [reviewer_a])
    assert list(Round.objects.exclude(repeats_at=None)) == [third]
    assert timedelta(0) < timezone.now() + WEEK - third.repeats_at < timedelta(hours=1)


def test_a_week_with_nothing_to_draw_is_logged_and_the_series_goes_on(project, weekly):
    Item.objects.update(category="other")

    assert week_passes() == weekly
    assert AuditEvent.objects.filter(action="round.repeat_skipped").count() == 1
    arrive(project, 1, category="chosen")
    assert len(held(week_passes()) - held(weekly)) == 1


@pytest.mark.parametrize(
    "stop", [pause_round, close_round, lambda lead, round: change_round(lead, round, weekly=False)]
)
def test_a_lead_can_stop_the_repeat(lead, weekly, stop):
    stop(lead, weekly)

    assert week_passes() == weekly
