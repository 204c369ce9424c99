"""What happened while a round stood still is neither undone nor missed when it goes on."""

import json

import pytest
from playwright.sync_api import expect

from labeling.intake.actions import import_files
from labeling.intake.live import add_flags
from labeling.models import Answer, Item
from labeling.review.actions import submit_rating
from labeling.review.queue import claim_next
from labeling.review.submissions import Submission
from labeling.rounds import actions
from labeling.rounds.actions import change_round, close_round, open_round, pause_round, resume_round
from labeling.rounds.plan import RoundPlan
from labeling.rounds.queries import progress_of
from labeling.rounds.sampling import candidates
from labeling.settlement.queries import final_answers
from tests import factories
from tests.factories import give_final, make_item, make_round, rate
from tests.labeling.review.helpers import SAFE, UNSAFE, offered, rate_all


def state(item):
    return Item.objects.get(pk=item.pk).state


def flag(lead, project, *ids):
    add_flags(lead, project, json.dumps([{"id": str(each), "text": f"Flag {each}?"} for each in ids]).encode())


@pytest.fixture(params=["at once", "by a job"])
def reopen(request, lead, monkeypatch, run_jobs):
    def run(round):
        if request.param == "by a job":
            monkeypatch.setattr(actions, "AT_ONCE", 0)
        resume_round(lead, round)
        run_jobs()

    return run


def test_items_that_were_finished_elsewhere_stay_finished(project, lead, reviewer_a, reviewer_b, reopen):
    settled, disputed, decided, imported, running, left = items = [make_item(project) for _ in range(6)]
    first = make_round(project, items)
    close_round(lead, first)
    second = make_round(project, [settled, disputed, running])
    for item, answers in [(settled, SAFE), (disputed, UNSAFE)]:
        rate(second, item, reviewer_a, SAFE)
        rate(second, item, reviewer_b, answers)
    give_final(decided, SAFE, lead)
    give_final(imported, SAFE)

    reopen(first)

    assert list(map(state, items)) == ["settled", "disputed", "settled", "settled", "in_review", "in_review"]
    assert progress_of([first])[first.pk].ratings_left == 2
    assert rate_all(reviewer_a, project) == [left, running]


def test_a_label_that_a_later_round_only_confirmed_is_not_asked_a_third_time(project, lead, reviewer_a, reviewer_b):
    confirmed, untouched = items = [make_item(project) for _ in range(2)]
    earlier = make_round(project, items, 2)
    for item in items:
        for reviewer in (lead, reviewer_b):
            rate(earlier, item, reviewer, SAFE)
    again = make_round(project, items)
    close_round(lead, again)
    rate(make_round(project, [confirmed], 1), confirmed, reviewer_a, SAFE)

    resume_round(lead, again)

    assert rate_all(reviewer_a, project) == [untouched]


@pytest.mark.parametrize(
    ("answered", "left"), [(SAFE, ["reply", "findings"]), (UNSAFE, ["reply", "frame", "findings"])]
)
def test_only_the_questions_that_are_still_open_are_asked(db, answered, left):
    project = factories.make_project(rubric=factories.FULL_RUBRIC)
    lead, item = factories.make_member(project, "lead"), make_item(project)
    first = make_round(project, [item])
    close_round(lead, first)
    rate(make_round(project, [item], 1, questions=["request"]), item, lead, {"request": answered["request"]})

    resume_round(lead, first)

    assert first.round_items.get().asked == left
    assert final_answers(first.version.rubric, [item.pk])[item.pk] == {"request": answered["request"]}


def test_an_item_that_its_second_round_lets_go_too_is_free_for_a_third(project, lead):
    item = make_item(project)
    first = make_round(project, [item])
    close_round(lead, first)
    second = make_round(project, [item])
    resume_round(lead, first)

    close_round(lead, second)

    assert (state(item), list(candidates(first))) == ("new", [item])


def test_a_pause_gives_nothing_away_to_a_round_that_runs_beside_it(project, lead):
    item = make_item(project)
    first = make_round(project, [item])
    make_round(project, [item])
    pause_round(lead, first)

    resume_round(lead, first)

    assert first.round_items.get().places == 2


@pytest.mark.parametrize("share", [1, 0.5])
def test_a_standing_round_takes_in_what_arrived_meanwhile(project, lead, reopen, tmp_path, share):
    round = open_round(lead, project, RoundPlan(standing=True, standing_share=share, overlap=1, seed=1))
    flag(lead, project, *range(20))
    close_round(lead, round)
    flag(lead, project, *range(20, 39))
    (tmp_path / "late.jsonl").write_text('{"id": "late", "text": "Late?"}\n')
    import_files(lead, project, [tmp_path / "late.jsonl"])

    reopen(round)

    held = set(round.round_items.values_list("item__source_id", flat=True))
    never_closed = factories.make_project("twin")
    twin = open_round(
        factories.make_member(never_closed, "lead"),
        never_closed,
        RoundPlan(standing=True, standing_share=share, overlap=1, seed=1),
    )
    flag(twin.created_by, never_closed, *range(39), "late")
    assert held == set(twin.round_items.values_list("item__source_id", flat=True))
    assert list(round.strata.values_list("population", "sample_size")) == ([] if share == 1 else [(40, len(held))])


def test_someone_who_is_taken_off_a_round_gives_back_her_item(project, lead, reviewer_a, reviewer_b):
    item = make_item(project)
    round = make_round(project, [item], 1)
    claim = claim_next(reviewer_a, project)

    change_round(lead, round, reviewers=[reviewer_b])

    assert offered(reviewer_a, project) is None
    assert "no longer one of this round" in submit_rating(reviewer_a, claim.pk, Submission(UNSAFE)).surplus_because
    assert set(Answer.objects.values_list("standing", flat=True)) == {"surplus"}
    assert offered(reviewer_b, project) == item


def test_the_page_says_what_a_reopened_round_has_left_to_others(project, lead, page_for):
    items = [make_item(project) for _ in range(3)]
    round = make_round(project, items)
    close_round(lead, round)
    give_final(items[0], SAFE, lead)
    page = page_for(lead)
    page.goto(f"/p/clinic/rounds/{round.pk}/")

    page.get_by_role("button", name="Reopen").click()

    expect(page.get_by_text("1 item is not asked here")).to_be_visible()
    expect(page.get_by_text("0 of 4 ratings")).to_be_visible()
