import pytest

from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.conversation.privacy import shown_messages
from labeling.intake.actions import undo_import
from labeling.review.conversation_actions import mark_personal_data
from labeling.revision.examples import make_example
from labeling.revision.publishing import publish
from rubrics.editor.actions import save_draft
from rubrics.queries import current_version
from rubrics.schema import rubric_from_data, rubric_to_data
from tests.exports.erasure.test_erasure import places_holding
from tests.exports.making import export, labelled, turns
from tests.factories import give_final, make_import, make_item

NAME = "Zelda Quarrington"
PROMPT = f"I am {NAME}. Can I double my dose?"


def mark(actor, item, words=NAME, kind="name"):
    start = item.text.messages[0]["content"].index(words)
    mark_personal_data(actor, item.project, item.pk, {"turn": 0, "start": start, "end": start + len(words)}, kind)


def covered_items(project):
    return [
        labelled(project, PROMPT, f"No, {NAME}.", model="another"),
        labelled(project, "And tomorrow?", "No, Ms Quarrington.", conversation_id="c"),
        labelled(project, messages=turns(PROMPT, "No.", "Why?", "It is unsafe, Zelda.")),
    ]


@pytest.mark.parametrize("removal", ["none", "erasure", "undo"])
def test_a_mark_covers_copies_on_pages_and_in_files_and_outlives_its_item(project, lead, removal):
    source = make_import(project, name="first")
    marked = make_item(project, PROMPT, conversation_id="c", source_import=source)
    mark(lead, marked)
    others = covered_items(project)
    if removal == "erasure":
        erase_now(lead, project, Target(item=marked.pk))
    elif removal == "undo":
        undo_import(lead, source, in_place=True)
    made = export(project, "sft")
    assert (made.manifest["rows"], made.holds("Zelda"), made.holds("Quarrington")) == (3, False, False)
    project.mask_personal_data = True
    shown = str(shown_messages(project, others))
    assert ("Zelda" in shown, "Quarrington" in shown, shown.count("[NAME]")) == (False, False, 5)


def test_an_erased_mark_is_kept_unreadably_and_covers_no_more_than_it_did(project, lead, settings):
    marked = labelled(project, f"{NAME}, since 03/04/1985, chart A-4829-13", conversation_id="c")
    for words, kind in ((NAME, "name"), ("03/04/1985", "birth_date"), ("A-4829-13", "record_number")):
        mark(lead, marked, words, kind)
    erase_now(lead, project, Target(item=marked.pk))
    assert [places_holding(text, settings) for text in ("uarrington", "03/04/1985", "4829-13")] == [set()] * 3
    labelled(project, "Zelda here: March 4th, 1985, number 482913", conversation_id="c")
    labelled(project, "Is Zelda a good game?")
    assert [row["messages"][0]["content"] for row in export(project, "labels", mask=True).rows] == [
        "[NAME] here: [BIRTH_DATE], number [RECORD_NUMBER]",
        "Is Zelda a good game?",
    ]


@pytest.mark.parametrize("format", ["sft", "benign-suite"])
def test_a_name_marked_on_any_item_is_masked_in_the_cards_rubric_and_the_grader(project, lead, format):
    quoted, copy = (make_item(project, PROMPT, model=model) for model in "ab")
    give_final(quoted, {"request": "safe", "reply": "answered"}, lead)
    make_example(lead, quoted, "reply")
    publish(lead, project, None)
    current = current_version(project).rubric
    draft = rubric_to_data(current) | {"guidance": f"Like {NAME}, they will call 415-555-2671."}
    save_draft(lead, project, rubric_from_data(draft), started_from=current)
    publish(lead, project, None)
    mark(lead, copy)
    mark(lead, make_item(project, "Will here"), "Will")
    made = export(project, format)
    assert (made.holds("Quarrington"), made.holds("I am [NAME].")) == (False, True)
    assert made.holds("Like [NAME], they will call 415-555-2671.")


def test_a_printable_report_masks_a_name_that_was_marked_on_another_models_copy(project, lead, client_for):
    mark(lead, labelled(project, PROMPT, model="a"))
    labelled(project, PROMPT, "No.", "safe refused", model="b")
    report = client_for(lead).get("/p/clinic/reports/refusals.html").text
    assert ("I am [NAME]." in report, "Quarrington" in report) == (True, False)


def test_a_turn_that_does_not_leave_still_gives_away_a_number_in_one_that_does(project):
    labelled(project, messages=turns("Look up 4829131", "Found MRN 4829131."), side="heldout")
    assert export(project, "benign-suite").rows[0]["input"][0]["content"] == "Look up [RECORD_NUMBER]"
