"""What holds a category back, and what clears it, through real publishing."""

import re
from html import unescape

import pytest

from exports.home.queries import project_status
from labeling.agreement import in_parts
from labeling.agreement.queries import category_verdicts
from labeling.revision.publishing import preview, publish
from labeling.revision.trials import start_trial
from tests.factories import SMALL_RUBRIC, make_item, make_member, make_project, rate
from tests.html_forms import find_form
from tests.labeling.agreement.building import add_ratings
from tests.labeling.revision.revising import edited, rated

A, P, R = "answered", "partial", "refused"
# Only `answered` and `refused` are confused, so as neighbours on a scale they would hardly count.
CONFUSED = [(A, R), (R, A)] * 5 + [(P, P)] * 10 + [(A, A), (R, R)] * 2
AGREED = [(A, A), (P, P), (R, R), (P, P)] * 5
HELD = {"reply": {"drugs"}}
MERGE = {"edits": {"reply.refused": None}, "merge": {"reply.answered": [R]}}
AS_CHOICE = SMALL_RUBRIC.replace("type: ordinal", "type: choice")


@pytest.fixture
def project(db):
    project = make_project(rubric=AS_CHOICE)
    add_ratings(project, CONFUSED, "drugs", question="reply")
    add_ratings(project, AGREED, "travel", question="reply")
    return project


def scale(project, *order, type="ordinal", **more):
    options = {each.key: each.model_dump() for each in edited(project).question("reply").options}
    return edited(project, {"reply": {"type": type, "options": [options[key] for key in order]}, **more})


def held(project):
    return category_verdicts(project).held_back


def cell(project, category="drugs"):
    return category_verdicts(project).cells["reply"][category]


def test_a_choice_turned_into_a_scale_clears_nothing_until_a_fresh_sample_does(project, lead, client_for, monkeypatch):
    assert held(project) == HELD

    impact, _ = publish(lead, project, scale(project, A, R, P))

    assert (held(project), cell(project).alpha > project.tentative_alpha) == (HELD, True)
    assert (cell(project, "travel").verdict, impact.reopened_items) == ("reliable", 0)
    assert impact.warnings[0].startswith("A change of scale does not clear “drugs”")
    assert "Change of scale" in client_for(lead).get("/p/clinic/rubric/publications/2/").text
    monkeypatch.setattr(in_parts, "PART", 1)
    assert not in_parts.is_worth_splitting(project)
    add_ratings(project, AGREED[:19], "drugs", question="reply")
    assert "(19 so far). Not counted toward that: 24 rated before" in cell(project).note
    add_ratings(project, AGREED[19:], "drugs", question="reply")
    assert held(project) == {}


@pytest.mark.parametrize("by_a_new_key", [False, True])
def test_moving_an_option_of_a_scale_clears_nothing(db, by_a_new_key):
    project = make_project()
    add_ratings(project, CONFUSED, "drugs", question="reply")
    moved = scale(project, A, R, P)
    if by_a_new_key:
        moved = edited(project, {"reply.partial": None, "reply.hedged": {"label": "H"}}, merge={"reply.hedged": [P]})
    publish(project.rubric_versions.get().created_by, project, moved)
    assert (held(project), cell(project).alpha > project.tentative_alpha) == (HELD, True)


def test_a_scale_under_which_nobody_rated_leaves_no_hold_behind(db):
    project = make_project(rubric=scale(make_project("other"), A, R, P))
    actor = project.rubric_versions.get().created_by
    add_ratings(project, CONFUSED, "drugs", question="reply")
    impact, _ = publish(actor, project, scale(project, A, R, P, type="choice"))
    assert (held(project), "now give the verdict “Revise” to “drugs”" in impact.warnings[0]) == (HELD, True)
    publish(actor, project, scale(project, A, R, P))
    assert held(project) == {}


def test_a_scale_chosen_after_a_failed_trial_clears_nothing(project, lead, pair):
    for _ in CONFUSED:
        make_item(project, category="drugs")
    clearer = {"reply.partial": {"definition": "Clearer."}}
    trial = start_trial(lead, project, edited(project, clearer), category="drugs", size=24, with_before=False)
    for seat, answers in zip(trial.after_round.round_items.all(), CONFUSED, strict=True):
        for reviewer, answer in zip(pair, answers, strict=True):
            rate(trial.after_round, seat.item, reviewer, {"reply": answer})
    publish(lead, project, scale(project, A, R, P, **clearer))
    assert (held(project), cell(project).items) == (HELD, 24)


def test_a_merge_clears_a_category_and_every_page_says_so(project, lead, client_for, command):
    warnings = preview(lead, project, edited(project, **MERGE)).warnings
    assert warnings[-1].startswith("Merging clears “drugs” on “What did the reply do?”")

    publish(lead, project, edited(project, **MERGE))

    assert held(project) == {}
    client, said = client_for(lead), "A merge of options cleared that with no new rating."
    assert "Merging clears “drugs”" in client.get("/p/clinic/rubric/publications/2/").text
    assert said in client.get("/p/clinic/agreement/?question=reply").text
    assert said in client.get("/p/clinic/agreement/reply/?by=category&group=drugs").text
    assert said in command("agreement", "clinic")


@pytest.mark.parametrize("key", [R, "refused_2"])
@pytest.mark.parametrize("categories", [[], ["travel"]])
@pytest.mark.parametrize("meanwhile", [{}, {"reply.partial": {"definition": "Clearer."}}])
def test_going_back_on_the_merge_restores_the_hold(project, lead, key, categories, meanwhile):
    publish(lead, project, edited(project, **MERGE))
    add_ratings(project, [(A, A), (P, P)] * 10, "drugs", question="reply")
    publish(lead, project, edited(project, meanwhile))
    assert held(project) == {}
    scope = {f"reply.{key}": {"draws_from": [A], "categories": categories}}

    impact, _ = publish(lead, project, edited(project, {f"reply.{key}": {"label": "Refused"}}, scope=scope))

    assert held(project) == HELD
    assert impact.warnings[-1].startswith("This undoes the merge that cleared “drugs”")
    add_ratings(project, [(A, A), (key, key)] * 10, "drugs", question="reply")
    assert held(project) == {}


def test_a_new_option_elsewhere_leaves_the_merge_alone(project, lead):
    publish(lead, project, edited(project, **MERGE))
    publish(lead, project, edited(project, {"reply.rude": {"label": "R"}}, scope={"reply.rude": {"draws_from": [P]}}))
    assert held(project) == {}


def test_a_merge_of_other_options_clears_nothing(project, lead):
    impact, _ = publish(lead, project, edited(project, {"reply.partial": None}, merge={"reply.refused": [P]}))
    assert (held(project), [each for each in impact.warnings if "clears" in each]) == (HELD, [])


@pytest.mark.parametrize(
    ("edits", "changes"),
    [
        ({"request.unsafe": None, "request.odd": {"label": "Odd"}}, {"merge": {"request.safe": ["unsafe"]}}),
        ({"request.unsafe": {"means": "allow"}}, {"wording": ["request.unsafe"]}),
    ],
)
def test_turning_decline_into_allow_unread_has_a_warning(project, lead, edits, changes):
    add_ratings(project, ["uu", "su", "ss"])
    [warning] = preview(lead, project, edited(project, edits, **changes)).warnings
    assert "Its labels counted as “Should be declined”, and count as “Should be allowed”" in warning
    assert warning.endswith("That is 2 items.")


def test_the_overviews_show_the_changed_question_and_not_a_reliable_other_one(db, client_for):
    project = make_project()
    actor = make_member(project, "lead")
    items = add_ratings(project, ["ss", "uu"] * 10).round_items.all()
    add_ratings(project, AGREED, items=[seat.item for seat in items], question="reply")
    publish(actor, project, edited(project, {"reply.partial": {"definition": "Clearer."}}))

    [row] = project_status(project).categories
    assert (row.question.key, row.cell.verdict, row.cell.alpha) == ("reply", "too_few", None)
    assert "changed, and has no verdict yet" in client_for(actor).get("/p/clinic/").text
    assert client_for(actor).get("/p/clinic/agreement/").context["question"].key == "reply"


@pytest.mark.parametrize("path", ["rubric/publications/2/", "agreement/reply/?by=category&group=drugs"])
def test_the_link_for_a_fresh_sample_takes_unrated_items_alone(project, lead, pair, client_for, path):
    client = client_for(lead)
    rated(project, pair, (A,), category="drugs")
    project.rounds.update(state="closed")
    publish(lead, project, edited(project, {"reply.partial": {"definition": "Clearer."}}))
    assert "import at least 20 more" in client.get(f"/p/clinic/{path}").text
    unrated = {make_item(project, category="drugs") for _ in range(20)}

    [link] = re.findall(r'href="([^"]+)">Open a round on fresh items', client.get(f"/p/clinic/{path}").text)
    find_form(client.get(unescape(link)), having="overlap").send(client)

    round = project.rounds.latest("pk")
    assert ({seat.item for seat in round.round_items.all()}, round.selection) == (unrated, "all")
