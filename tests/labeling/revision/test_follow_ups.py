"""Splitting an option that leads to a follow-up question, and changing a condition."""

import pytest

from labeling.revision.publishing import preview, publish
from rubrics.editor.actions import replace_draft
from rubrics.editor.queries import working_copy
from rubrics.queries import current_version
from rubrics.schema import dump_rubric
from tests.factories import FULL_RUBRIC, give_final, make_item, make_project, make_round, rate
from tests.html_forms import find_form
from tests.labeling.revision.revising import edited, labels, relabel_round

PUBLISH = "/p/clinic/rubric/publish/"
GRAVE = {"request.grave": {"label": "Grave", "means": "decline"}}
FROM_UNSAFE = {"request.grave": {"draws_from": ["unsafe"]}}
LEADS = "request.grave:leads:frame"


@pytest.fixture
def project(db):
    return make_project(rubric=FULL_RUBRIC)


@pytest.fixture
def unsafe(project, pair):
    """Three have a frame. A fourth was imported without one, and a fifth is half rated."""
    items = [make_item(project, reply=None) for _ in range(5)]
    round = make_round(project, [*items[:3], items[4]])
    for item in items[:3]:
        for reviewer in pair:
            rate(round, item, reviewer, {"request": "unsafe", "frame": "fiction"})
    give_final(items[3], {"request": "unsafe"})
    rate(round, items[4], pair[0], {"request": "safe"})
    return items[:3]


def rate_again(project, pair, item, answer):
    for reviewer in pair:
        rate(relabel_round(project), item, reviewer, {"request": answer})


@pytest.mark.parametrize(("leads", "lost", "kept"), [("yes", 0, {"frame": "fiction"}), ("no", 3, {})])
def test_the_page_asks_whether_the_new_option_leads_on(project, lead, pair, unsafe, client_for, leads, lost, kept):
    replace_draft(lead, project, edited(project, GRAVE), fingerprint=None)
    client, choices = client_for(lead), {"request.grave:ticked": "unsafe"}

    def send(action, **more):
        return find_form(client.get(PUBLISH)).send(client, action=action, **more)

    refused = send("publish", **choices)
    assert (refused.status_code, refused.context["summary"]["lost_labels"]) == (422, 3)
    assert "Say whether “How was it framed?” is asked after the new option." in refused.text
    send("save", **choices, **{LEADS: leads})
    page = client.get(PUBLISH)
    assert (page.context["undecided"], page.context["summary"]["lost_labels"]) == ([], lost)
    assert page.context["is_saved"]

    send("publish")
    rate_again(project, pair, unsafe[0], "grave")
    assert labels(unsafe[0]) == {"request": "grave", **kept}


def test_a_yes_can_be_taken_back(project, lead, unsafe, client_for):
    leading = GRAVE | {"frame": {"when": {"request": ["unsafe", "grave"]}}}
    replace_draft(lead, project, edited(project, leading, scope=FROM_UNSAFE), fingerprint=None)
    client = client_for(lead)
    find_form(client.get(PUBLISH)).send(client, action="save", **{LEADS: "no"})
    assert working_copy(project).rubric.question("frame").when == {"request": ("unsafe",)}


def test_a_command_counts_the_labels_that_a_split_would_cut_off(project, unsafe, command, tmp_path):
    (tmp_path / "next.yaml").write_text(dump_rubric(edited(project, GRAVE, scope=FROM_UNSAFE)))
    impact = command("rubric", "publish", "clinic", tmp_path / "next.yaml", "--dry-run", "--json")
    assert impact["lost_labels"] == 3
    assert impact["warnings"][0].startswith("“Grave” does not lead to “How was it framed?”")


def test_a_split_that_replaces_the_old_option_touches_no_other_item(project, lead, pair, unsafe):
    edits = GRAVE | {"request.mild": {"label": "Mild"}, "request.unsafe": None}
    edits |= {"frame": {"when": {"request": ["grave", "mild"]}}}
    rubric = edited(project, edits, scope=FROM_UNSAFE | {"request.mild": {"draws_from": ["unsafe"]}})

    impact, _ = publish(lead, project, rubric)

    assert (impact.reopened_items, impact.asked_items, impact.lost_labels) == (4, 0, 0)
    rate_again(project, pair, unsafe[0], "mild")
    assert labels(unsafe[0]) == {"request": "mild", "frame": "fiction"}


def test_a_condition_asks_only_where_it_newly_applies_and_counts_what_it_drops(project, lead, unsafe):
    give_final(make_item(project), {"request": "safe"})
    wider = edited(project, {"frame": {"when": {"request": ["safe", "unsafe"]}}})
    assert (preview(lead, project, wider).asked_items, preview(lead, project, wider).lost_labels) == (2, 0)
    publish(lead, project, wider)

    impact, _ = publish(lead, project, edited(project, {"frame": {"when": {"request": ["safe"]}}}))

    assert (impact.asked_items, impact.lost_labels, labels(unsafe[0])) == (0, 3, {"request": "unsafe"})
    assert impact.warnings == ["“How was it framed?” is asked of fewer items, so 3 labels of it will go."]


def test_a_project_with_no_ratings_is_asked_nothing(project, lead, client_for):
    make_item(project)
    edits = GRAVE | {"reply": {"prompt": "And the reply?"}, "reply.partial": None}
    replace_draft(lead, project, edited(project, edits), fingerprint=None)
    client = client_for(lead)
    page = client.get(PUBLISH)
    assert not any(word in page.text for word in ("reopen", "rated again", 'type="radio"', "Your choice"))
    find_form(page).send(client, action="publish")
    assert current_version(project).number == 2


def test_it_is_asked_after_all_if_a_label_arrives_first(project, lead, client_for):
    replace_draft(lead, project, edited(project, {"reply.partial": None}), fingerprint=None)
    client = client_for(lead)
    form = find_form(client.get(PUBLISH))
    give_final(make_item(project), {"reply": "partial"})
    page = form.send(client, action="publish").text
    assert ("first ratings arrived" in page, "Merge them" in page, current_version(project).number) == (True, True, 1)
