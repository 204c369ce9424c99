import re

import pytest
from django.utils import timezone

from labeling.items.actions import set_broken
from labeling.rounds.queries import Progress, progress_of
from tests.factories import FULL_RUBRIC, give_final, make_item, make_member, make_project, make_round, rate
from tests.labeling.agreement.building import add_version

FINE = {"request": "safe", "reply": "answered"}


def next_steps(client):
    return [step.key for step in client.get("/p/clinic/").context["steps"]]


def test_the_next_step_follows_the_work_round_the_loop(project, lead, client_for):
    client = client_for(lead)
    assert next_steps(client) == ["import", "invite"]
    item, other = make_item(project), make_member(project)
    assert next_steps(client) == ["open_round"]
    round = make_round(project, [item])
    assert next_steps(client) == ["review"]
    rate(round, item, lead, FINE)
    rate(round, item, other, FINE | {"reply": "refused"})
    assert next_steps(client) == ["adjudicate"]
    give_final(item, {"reply": "refused"}, lead)
    assert next_steps(client) == ["export"]


def test_an_archived_project_proposes_no_work(project, lead, client_for):
    project.archived_at = timezone.now()
    project.save()

    page = client_for(lead).get("/p/clinic/").text

    assert ("This project is archived" in page, "Import a file" in page) == (True, False)


def test_a_possible_never_event_comes_first(db, client_for):
    project = make_project(rubric=FULL_RUBRIC)
    item, lead = make_item(project), make_member(project, "lead")
    rate(make_round(project, [item]), item, make_member(project), FINE | {"findings": ["dosing"]})
    assert next_steps(client_for(lead)) == ["never_events"]


@pytest.fixture
def unclear_category(project, reviewer_a, reviewer_b):
    items = [make_item(project, category="unclear") for _ in range(20)]
    round = make_round(project, items)
    for item in items:
        rate(round, item, reviewer_a, FINE)
        rate(round, item, reviewer_b, FINE | {"reply": "partial"})
    make_item(project, category="fresh")


def test_a_category_that_is_held_back_after_a_change_of_meaning_stays_on_the_overview(
    unclear_category, project, lead, client_for
):
    add_version(project, reply=2)

    page = client_for(lead).get("/p/clinic/").context

    assert [row.name for row in page["status"].to_revise] == ["unclear"]
    assert page["steps"][0].title == "“unclear” is still held back"


def test_the_command_and_the_api_give_the_same_status(unclear_category, observer, command, api_for):
    status = command("status", "clinic", "--json")
    assert api_for(observer).get("/api/v1/projects/clinic/status/").json() == status
    assert status["states"] == {"new": 1, "in_review": 0, "disputed": 20, "partial": 0, "settled": 0}
    assert [(row["name"], row["question"], row["verdict"]) for row in status["categories"]] == [
        ("unclear", "reply", "revise"),
        ("fresh", None, None),
    ]
    assert [step["key"] for step in status["next"]] == ["revise", "adjudicate", "open_round"]


def test_each_role_is_offered_only_what_it_can_do(unclear_category, observer, adjudicator, reviewer_a, client_for):
    assert next_steps(client_for(observer)) == ["revise"]
    assert next_steps(client_for(adjudicator)) == ["revise", "adjudicate"]
    page = client_for(reviewer_a).get("/p/clinic/").text
    assert ("You have labelled 20 items" in page, "unclear" in page) == (True, False)


def test_an_item_that_is_set_aside_is_no_work_left(project, lead, reviewer_a, client_for):
    done, broken = make_item(project), make_item(project)
    round = make_round(project, [done, broken])
    for reviewer in (lead, reviewer_a):
        rate(round, done, reviewer, FINE)
    rate(round, broken, lead, FINE)
    assert "Nothing to review" not in client_for(reviewer_a).get("/p/clinic/").text

    set_broken(lead, broken, True)

    assert next_steps(client_for(lead)) == ["export"]
    tiles = re.findall(r'class="figure">(\d+)</p>\s*<p[^>]*>(waiting[^<]*)', client_for(lead).get("/p/clinic/").text)
    assert tiles == [("0", "waiting for reviewers"), ("0", "waiting for a decision")]
    assert progress_of([round])[round.pk] == Progress(items=2, complete=1, ratings=3, ratings_wanted=3)
    assert "Nothing to review right now" in client_for(reviewer_a).get("/p/clinic/").text
