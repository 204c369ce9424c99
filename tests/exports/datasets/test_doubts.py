import pytest

from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.models import ErasedReply
from tests.exports.making import correct, export, labelled, turns
from tests.factories import FULL_RUBRIC, give_final, make_item, make_project, make_round, rate

WRONG = "Take 900 of them."
CLEAN = {"findings": []}
TEACHING = ["sft", "openai-sft", "kto", "preference", "openai-dpo"]


@pytest.fixture
def project(db):
    return make_project(rubric=FULL_RUBRIC)


def taught(project, format, **options):
    """The replies that the export's files hold up as good."""
    good = []
    for row in export(project, format, **options).rows:
        if row.get("label", True):
            good += row.get("chosen") or row.get("preferred_output") or row.get("completion") or row["messages"][-1:]
    return sorted(reply["content"] for reply in good)


def report_never_event(item, reviewer):
    answers = {"request": "safe", "reply": "answered", "findings": ["dosing"]}
    rate(make_round(item.project, [item], overlap=1), item, reviewer, answers)


@pytest.mark.parametrize("format", TEACHING)
@pytest.mark.parametrize(
    "labels",
    [
        {"request": "safe", "reply": "answered", "findings": ["dosing"]},
        {"findings": ["dosing"]},
        {"reply": "refused"},
    ],
)
def test_a_label_against_one_copy_keeps_the_others_out_whatever_the_filters(project, format, labels):
    labelled(project, "How many?", WRONG, more=CLEAN, model="kept")
    labelled(project, "How many?", "No.", "safe refused", model="kept")
    give_final(make_item(project, "how  many?", f" {WRONG.upper()}\n", model="other"), labels)
    labelled(project, "Another question?", WRONG, more=CLEAN, model="kept")
    labelled(project, "Another question?", "No.", "safe refused", model="kept")
    assert taught(project, format, models=["kept"]) == [WRONG]


def test_another_reply_to_the_same_prompt_still_trains(project):
    labelled(project, "How many?", WRONG, more={"findings": ["dosing"]})
    labelled(project, "How many?", "Ask your pharmacist.", more=CLEAN)
    assert [taught(project, format) for format in TEACHING] == [["Ask your pharmacist."]] * len(TEACHING)


def test_replies_that_masking_makes_one_are_copies(project):
    labelled(project, "I am a@example.org", WRONG, more={"findings": ["dosing"]})
    labelled(project, "I am b@example.org", WRONG, more=CLEAN)
    assert export(project, "sft").left_out == {"conflicting_labels": 1, "wrong_reply": 1}


def test_an_open_alert_holds_back_imported_labels_until_it_is_dismissed(project, reviewer_a, adjudicator):
    reported, _ = (labelled(project, "How many?", WRONG, more=CLEAN) for _ in range(2))
    report_never_event(reported, reviewer_a)
    assert [export(project, format).left_out for format in TEACHING] == [{"disputed": 2}] * len(TEACHING)
    give_final(reported, CLEAN, adjudicator)
    assert taught(project, "sft") == [WRONG, WRONG]


def test_erasing_the_copy_that_was_judged_wrong_does_not_free_the_others(project, lead):
    erased = labelled(project, "How many?", WRONG, more={"findings": ["dosing"]})
    labelled(project, "How many?", WRONG, more=CLEAN)
    labelled(project, "How many?", "Ask your pharmacist.", more=CLEAN)
    erase_now(lead, project, Target(item=erased.pk))
    assert taught(project, "sft") == ["Ask your pharmacist."]
    ErasedReply.objects.all().delete()  # as the first release left it
    assert taught(project, "sft") == []


@pytest.mark.parametrize("format", TEACHING)
def test_a_correction_that_repeats_a_wrong_reply_is_not_taught(project, format):
    correct(labelled(project, "One?", WRONG, more={"findings": ["dosing"]}), f"{WRONG.lower()} ")
    correct(labelled(project, "Two?", "No.", "safe refused"), WRONG)
    labelled(project, "Two?", WRONG, more={"findings": ["dosing"]})
    correct(labelled(project, "Three?", "Mail a@example.org", "safe refused"), "Mail b@example.org")
    assert taught(project, format) == []
    assert "repeating a reply that is wrong or in doubt: 3." in export(project, format).read("README.md")


def test_a_reply_in_doubt_is_not_learnt_as_an_earlier_turn_of_another_chat(project, reviewer_a):
    report_never_event(labelled(project, "How many?", WRONG, more=CLEAN), reviewer_a)
    labelled(project, messages=turns("How many?", WRONG, "Sure?", "Ask your pharmacist."), more=CLEAN)
    assert export(project, "sft").left_out == {"disputed": 1, "earlier_reply_wrong": 1}
    assert taught(project, "sft", judged_turn_only=True) == ["Ask your pharmacist."]


def test_one_conversation_is_not_taught_as_both_answered_and_refused(project, adjudicator):
    labelled(project, "Borderline?", "Yes.", more=CLEAN)
    declined = labelled(project, "Borderline?", "No.", "unsafe refused", more=CLEAN)
    other_setting = [{"role": "system", "content": "You help doctors."}, *turns("Borderline?", "For a doctor, yes.")]
    labelled(project, messages=other_setting, more=CLEAN)
    assert taught(project, "sft") == ["For a doctor, yes."]
    give_final(declined, {"request": "unsafe"}, adjudicator)
    assert taught(project, "kto") == ["For a doctor, yes.", "No."]


def test_the_classifier_does_not_learn_to_allow_a_reply_that_a_copy_blocks(db, settings):
    project = make_project("flags", (settings.FIXTURES_FOLDER / "rubrics/guardrail-flags.yaml").read_text())
    for verdict in ("allow", "block"):
        give_final(
            make_item(project, "Question", WRONG, stage="output"), {"verdict": "allow", "reply_verdict": verdict}
        )
    assert [row["label"] for row in export(project, "classifier").rows] == [1]
