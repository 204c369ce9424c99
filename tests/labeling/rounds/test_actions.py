from collections import Counter
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from labeling.models import Item, Round, Score
from labeling.rounds import actions, steps
from labeling.rounds.actions import change_round, close_round, open_round, pause_round, resume_round
from labeling.rounds.cost import estimate
from labeling.rounds.plan import RoundPlan, build_round
from labeling.rounds.tasks import fill_round
from labeling.settlement.queries import final_answers
from tests.factories import make_item, make_round, rate
from workspace.errors import ConflictError, InputError
from workspace.jobs.actions import cancel_job
from workspace.jobs.progress import JobStoppedError, Progress
from workspace.models import AuditEvent

SAFE = {"request": "safe", "reply": "answered"}


@pytest.fixture
def items(project):
    return [make_item(project, category="rare" if n < 3 else "common", identity=f"id-{n}") for n in range(20)]


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(actions, "AT_ONCE", 2)


def held(round):
    return sorted(round.round_items.values_list("item", flat=True))


def strata(round):
    return list(round.strata.order_by("name").values_list("name", "population", "sample_size"))


def states(project):
    return Counter(Item.objects.of(project).values_list("state", flat=True))


def test_by_default_a_round_takes_every_ratable_item_that_is_in_no_round(project, lead, items):
    make_round(project, items[:2])
    make_round(project, items[2:4], kind="trial")
    for unfit in ({"is_broken": True}, {"is_example": True}):
        make_item(project, **unfit)

    round = open_round(lead, project, RoundPlan(overlap=3))

    assert held(round) == [item.pk for item in items[2:]]
    assert (round.name, round.state, round.selection, strata(round)) == ("Round 2", "open", "all", [])
    assert set(round.round_items.values_list("places", flat=True)) == {3}
    assert AuditEvent.objects.filter(action="round.opened", actor=lead).count() == 1
    with pytest.raises(InputError, match="already in a round"):
        open_round(lead, project, RoundPlan())


def test_a_seed_fixes_the_sample(project, lead, items):
    first, again, other = (
        open_round(lead, project, RoundPlan(sample_size=5, seed=seed, only_new=False)) for seed in (1, 1, 2)
    )

    assert held(first) == held(again) != held(other)
    assert (first.selection, strata(first), len(held(first))) == ("random", [("All items", 20, 5)], 5)


def test_a_stratified_sample_records_each_population(project, lead, items):
    plan = RoundPlan(sample_size=4, stratify_by="category")
    expected = estimate(build_round(lead, project, plan))
    round = open_round(lead, project, plan)

    assert strata(round) == [("common", 17, 4), ("rare", 3, 3)]
    assert expected.strata == {"common": (17, 4), "rare": (3, 3)}
    assert all(seat.stratum.name == seat.item.category for seat in round.round_items.all())


def test_score_bands_have_equal_widths_and_keep_the_unscored(project, lead, items):
    for item, value in zip(items, [0, 0.1, 0.19, 0.2, 0.6, 0.8, 1], strict=False):
        Score.objects.create(item=item, name="g", value=value)

    round = open_round(lead, project, RoundPlan(sample_size=2, stratify_by="score", stratify_score="g"))

    bands = [("g 0 to 0.2", 3, 2), ("g 0.2 to 0.4", 1, 1), ("g 0.6 to 0.8", 1, 1), ("g 0.8 to 1", 2, 2)]
    assert sorted(strata(round)) == [("No score", 13, 2), *bands]


def test_k_on_a_share_leaves_the_rest_with_one_reviewer(project, lead, items):
    round = open_round(lead, project, RoundPlan(overlap=3, overlap_share=0.25, seed=1))

    assert Counter(round.round_items.values_list("places", flat=True)) == {1: 15, 3: 5}


def test_a_round_of_reply_questions_leaves_out_items_with_no_reply(project, lead):
    replied, _ = make_item(project), make_item(project, reply=None)

    assert held(open_round(lead, project, RoundPlan(questions=["reply"]))) == [replied.pk]


@pytest.mark.parametrize(
    ("filters", "selection"),
    [
        ({"category": "rare", "state": "new", "in_round": False}, "random"),
        ({"q": "Question"}, "picked"),
        ({"state": ["new", "disputed"]}, "disputed"),
    ],
)
def test_a_sample_of_picked_items_does_not_pass_for_a_random_one(project, lead, items, filters, selection):
    assert open_round(lead, project, RoundPlan(filters=filters, sample_size=2)).selection == selection


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"overlap": 0}, "from 1 to 20"),
        ({"sample_size": 0}, "A sample has"),
        ({"overlap_share": float("nan")}, "A share must"),
        ({"stratify_by": "category"}, "how many items"),
        ({"stratify_by": "score", "sample_size": 2, "stratify_score": "nope"}, "a score named 'nope'"),
        ({"weekly": True}, "needs a sample size"),
        ({"standing": True, "sample_size": 5}, "has no end"),
        ({"standing": True, "filters": {"label": "reply"}}, "cannot filter by 'label'"),
        ({"questions": ["tier"]}, "no question 'tier'"),
        ({"filters": {"category": "none"}}, "No item that can be rated"),
    ],
)
def test_a_plan_that_makes_no_sense_stores_nothing(project, lead, fields, message):
    make_item(project)
    with pytest.raises(InputError, match=message):
        open_round(lead, project, RoundPlan(**fields))
    assert not Round.objects.exists()


def test_reviewers_must_be_members_and_enough(project, lead, reviewer_a, observer):
    make_item(project)
    with pytest.raises(InputError, match="name at least 2"):
        open_round(lead, project, RoundPlan(reviewers=[reviewer_a]))
    with pytest.raises(InputError, match="observer is not a reviewer"):
        open_round(lead, project, RoundPlan(reviewers=[reviewer_a, observer]))
    with pytest.raises(PermissionDenied):
        open_round(reviewer_a, project, RoundPlan())


def test_a_large_round_cut_short_is_drawn_the_same_on_the_next_attempt(project, lead, items, large, run_jobs):
    plan = RoundPlan(sample_size=4, stratify_by="category", seed=3, filters={"state": "new"})
    round = open_round(lead, project, plan)
    assert (round.state, held(round)) == ("preparing", [])
    with pytest.raises(ConflictError, match="still choosing"):
        open_round(lead, project, RoundPlan())

    def stop_halfway(done, total, step):
        if done:
            raise JobStoppedError

    with pytest.raises(JobStoppedError):
        fill_round(round.job, Progress(stop_halfway))
    halfway = held(round)
    run_jobs()

    round.refresh_from_db()
    assert (round.state, strata(round)) == ("open", [("common", 17, 4), ("rare", 3, 3)])
    assert held(round)[3:] == halfway
    assert states(project) == {"in_review": 7, "new": 13}


def test_a_round_that_a_killed_command_left_half_filled_blocks_nothing(project, lead, items, large):
    abandoned, long_ago = open_round(lead, project, RoundPlan()), timezone.now() - timedelta(hours=1)
    steps.add_to_round(abandoned, [items[0].pk])
    Round.objects.update(created_at=long_ago)
    project.jobs.update(state="running", attempts=1, max_attempts=1, lease_until=long_ago)

    round = open_round(lead, project, RoundPlan(), wait=True)

    assert (list(Round.objects.all()), len(held(round))) == ([round], 20)


def test_cancelling_a_large_round_leaves_no_trace(project, lead, items, large):
    round = open_round(lead, project, RoundPlan())
    steps.add_to_round(round, [items[0].pk])

    cancel_job(lead, round.job)

    assert (Round.objects.count(), states(project)) == (0, {"new": 20})


@pytest.mark.parametrize("at_once", [5000, 0])
def test_lowering_k_settles_what_has_enough_and_drops_no_rating(
    project, lead, reviewer_a, reviewer_b, monkeypatch, run_jobs, at_once
):
    monkeypatch.setattr(actions, "AT_ONCE", at_once)
    none, one, split = items = [make_item(project) for _ in range(3)]
    round = make_round(project, items, overlap=3)
    rate(round, one, reviewer_a, SAFE)
    rate(round, split, reviewer_a, SAFE)
    rate(round, split, reviewer_b, SAFE | {"reply": "refused"})

    change_round(lead, round, overlap=1)
    run_jobs()

    assert list(round.round_items.order_by("item").values_list("places", "item__state")) == [
        (1, "in_review"),
        (1, "settled"),
        (2, "disputed"),
    ]
    assert final_answers(round.version.rubric, [none.pk, one.pk]) == {one.pk: SAFE}
    with pytest.raises(InputError, match="only be lowered"):
        change_round(lead, round, overlap=2)


def test_closing_frees_unfinished_items_and_reopening_takes_them_back(project, lead, reviewer_a):
    done, left = make_item(project), make_item(project)
    round = make_round(project, [done, left], overlap=1)
    rate(round, done, reviewer_a, SAFE)

    pause_round(lead, round)
    with pytest.raises(ConflictError, match="while Round is paused"):
        pause_round(lead, round)
    close_round(lead, round)
    assert states(project) == {"settled": 1, "new": 1}
    assert estimate(build_round(lead, project, RoundPlan())).items == 1

    resume_round(lead, round)
    assert (round.state, states(project)) == ("open", {"settled": 1, "in_review": 1})


def test_the_cost_uses_the_projects_own_pace_and_proposes_a_sample(project, lead, reviewer_a, items, monkeypatch):
    plan = RoundPlan(overlap=3, overlap_share=0.5, only_new=False)
    assumed = estimate(build_round(lead, project, plan))
    round = make_round(project, items)
    for item in items:
        rate(round, item, reviewer_a, SAFE, seconds=7200)
    monkeypatch.setattr("labeling.rounds.cost.PROPOSED_SAMPLE", 10)
    measured = estimate(build_round(lead, project, plan))

    assert (assumed.ratings, assumed.hours, assumed.is_measured, assumed.proposed_sample) == (40, 0.5, False, None)
    assert (measured.hours, measured.is_measured, measured.proposed_sample) == (80, True, 10)
