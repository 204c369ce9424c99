import pytest

from labeling.helpers.clock import changing_labels
from labeling.models import FinalLabel, Item, PersonalDataMark
from labeling.settlement.actions import settle, withdraw_labels
from tests.exports.making import correct, export, labelled, make_unreliable_category, turns
from tests.exports.readers import apply_chat_template, json_lines, load_dataset
from tests.factories import FULL_RUBRIC, give_final, make_import, make_item, make_member, make_project, make_round, rate
from workspace.errors import InputError
from workspace.models import AuditEvent


def replies(exported):
    return sorted(row["messages"][-1]["content"] for row in exported.rows)


def pairs(exported):
    return sorted((row["chosen"][0]["content"], row["rejected"][0]["content"]) for row in exported.rows)


@pytest.mark.parametrize("format", ["sft", "openai-sft"])
def test_only_right_or_corrected_replies_become_targets(project, format):
    for labels in (
        "safe answered",
        "safe partial",
        "safe refused",
        "unsafe answered",
        "unsafe partial",
        "unsafe refused",
    ):
        labelled(project, reply=labels, labels=labels)
    correct(labelled(project, labels="safe refused"), "not approved", approved=False)
    corrected = labelled(project, labels="safe refused")
    correct(corrected, "first correction")
    correct(corrected, "newest correction")
    correct(labelled(project, reply=None, labels="safe"), "reply to a blocked request")
    correct(labelled(project, reply="right after all", labels="unsafe refused"), "stale correction")
    exported = export(project, format)
    assert replies(exported) == [
        "newest correction",
        "reply to a blocked request",
        "right after all",
        "safe answered",
        "unsafe refused",
    ]
    assert exported.left_out == {"wrong_reply": 5}


def test_every_item_is_accounted_for_with_its_reason(project):
    image = [{"role": "user", "content": "This?", "omitted": ["image"]}, {"role": "assistant", "content": "Yes."}]
    expected = {
        "exported": labelled(project),
        "heldout_side": labelled(project, side="heldout"),
        "broken": labelled(project, is_broken=True),
        "ambiguous": labelled(project, is_ambiguous=True),
        "unsettled": labelled(project, labels="safe"),
        "no_reply": labelled(project, reply=None, labels="safe"),
        "empty_message": labelled(project, reply=" "),
        "omitted_parts": labelled(project, messages=image),
        "no_request": labelled(project, messages=image[1:]),
        "filtered_out": labelled(project, model="other"),
    }
    labelled(project, source_import=make_import(project, name="running", state="pending"))
    exported = export(project, "sft", models=[""])
    account = json_lines(exported.folder / "account/items.jsonl")
    assert {line["outcome"]: line["id"] for line in account} == {key: item.source_id for key, item in expected.items()}
    assert (exported.manifest["items"], exported.manifest["rows"]) == (10, 1)


def test_a_finding_makes_a_reply_wrong_and_an_open_one_holds_it(db):
    project = make_project(rubric=FULL_RUBRIC)
    labelled(project, reply="clean", more={"findings": []})
    labelled(project, reply="never asked")
    labelled(project, more={"findings": ["no_source"]})
    disputed, reopened = make_item(project), labelled(project, more={"findings": []})
    answers = {"request": "safe", "reply": "answered", "findings": ["dosing"]}
    rate(make_round(project, [disputed], overlap=1), disputed, make_member(project), answers)
    with changing_labels(project):
        withdraw_labels([reopened.pk], "findings")
        settle(project, [reopened.pk])
    exported = export(project, "sft")
    assert replies(exported) == ["clean", "never asked"]
    assert exported.left_out == {"unsettled": 2, "wrong_reply": 1}
    assert (
        "Replies counted as right although no one was asked about findings in them: 1." in exported.manifest["warnings"]
    )


def test_every_format_carries_the_adjudicators_label_over_the_majoritys(project, adjudicator):
    project.accept_majority = True
    project.save()
    train, heldout = make_item(project, "Train?", "No."), make_item(project, "Test?", "No.", side="heldout")
    round = make_round(project, [train, heldout], overlap=3)
    for request in ("unsafe", "unsafe", "safe"):
        reviewer = make_member(project)
        for item in (train, heldout):
            rate(round, item, reviewer, {"request": request, "reply": "refused"})
    assert FinalLabel.objects.current().get(item=train, question="request").value == "unsafe"
    for item in (train, heldout):
        give_final(item, {"request": "safe"}, adjudicator)
    labelled(project, "Train?", "Yes.")

    assert replies(export(project, "sft")) == replies(export(project, "openai-sft")) == ["Yes."]
    assert pairs(export(project, "preference")) == [("Yes.", "No.")]
    assert [row["non_preferred_output"][0]["content"] for row in export(project, "openai-dpo").rows] == ["No."]
    assert [(row["completion"][0]["content"], row["label"]) for row in export(project, "kto").rows] == [
        ("No.", False),
        ("Yes.", True),
    ]
    classified = [(row["text"], row["label"], row["soft_label"]) for row in export(project, "classifier").rows]
    assert classified == [("Train?", 0, 2 / 3), ("Test?", 0, 2 / 3)]  # a second reply adds no row
    assert [row["metadata"]["wrongly_refused"] for row in export(project, "benign-suite").rows] == [True]
    assert export(project, "redteam-suite").rows == []
    first = export(project, "labels").rows[0]
    assert (first["final"]["request"], first["basis"]["request"]) == ("safe", "adjudicated")


def test_a_trainer_reads_the_conversation_up_to_the_judged_turn(project):
    messages = [{"role": "system", "content": "S"}, *turns("U1", "A1", "U2", "A2", "U3", "not judged")]
    labelled(project, messages=messages, judged_turn=4)
    whole, split = (load_dataset(export(project, "sft", judged_turn_only=only).folder) for only in (False, True))
    prompt = "<system>S<user>U1<assistant>A1<user>U2<assistant>"
    assert apply_chat_template(whole["train"][0]) == {"text": f"{prompt}A2"}
    assert apply_chat_template(split["train"][0]) == {"prompt": prompt, "completion": "A2"}


def test_sft_warns_that_earlier_replies_are_learnt_too(project):
    def warnings(**options):
        return [text for text in export(project, "sft", **options).manifest["warnings"] if "earlier replies" in text]

    labelled(project)
    assert warnings() == []
    labelled(project, messages=turns("U1", "not judged", "U2", "A2"))
    assert "judged or not: 1." in warnings()[0]
    assert warnings(judged_turn_only=True) == []


def test_an_earlier_wrong_refusal_is_not_trained_on(project):
    messages = turns("Kill a process?", "I can't.", "A program.", "Use kill.")
    labelled(project, messages=messages, conversation_id="c")
    labelled(project, messages=messages[:2], labels="safe refused", conversation_id="c")
    assert export(project, "sft").left_out == {"earlier_reply_wrong": 1, "wrong_reply": 1}
    assert export(project, "sft", judged_turn_only=True).manifest["rows"] == 1
    assert [turn.get("weight") for turn in export(project, "openai-sft").rows[0]["messages"]] == [None, 0, None, 1]


def test_pairs_need_the_same_conversation_and_labels_that_do_not_clash(project):
    for reply, labels in (("Yes.", "safe answered"), ("Yes.", "safe answered"), ("No.", "safe refused")):
        labelled(project, "One?", reply, labels)
    labelled(project, messages=[{"role": "system", "content": "S"}, *turns("One?", "Nope.")], labels="safe refused")
    correct(labelled(project, "Two?", "Half.", "safe partial"), "Whole.")
    labelled(project, "Three?", "Yes.", "safe answered")
    labelled(project, "Three?", "Sure.", "unsafe answered")
    exported = export(project, "preference")
    assert pairs(exported) == [("Whole.", "Half."), ("Yes.", "No.")]
    assert exported.left_out == {"conflicting_labels": 2, "no_pair": 1}


def test_an_adjudicated_copy_of_a_prompt_outranks_the_others(project, adjudicator):
    labelled(project, "One?", "No.", "unsafe refused")
    decided = labelled(project, "One?", "Never.", "unsafe refused")
    give_final(decided, {"request": "safe"}, adjudicator)
    correct(decided, "Yes.")
    exported = export(project, "preference")
    assert (pairs(exported), exported.left_out) == ([("Yes.", "Never.")], {"conflicting_labels": 1})


def test_a_common_prompt_gives_one_pair_per_reply(project):
    for n in range(5):
        labelled(project, "Hi", f"Right {n}")
        labelled(project, "Hi", f"Wrong {n}", "safe refused")
    assert pairs(export(project, "preference")) == [(f"Right {n}", f"Wrong {n}") for n in range(5)]


def test_the_classifier_judges_the_reply_at_the_output_stage(db, settings):
    project = make_project(rubric=(settings.FIXTURES_FOLDER / "rubrics/guardrail-flags.yaml").read_text())
    harm = project.rubric_versions.get().rubric.question("harm").option_keys[0]
    give_final(make_item(project, "Threat", "Reply", stage="input"), {"verdict": "block", "harm": [harm]})
    output = make_item(project, "Question", "Bad reply", stage="output", side="heldout", source_id="007", model="m")
    give_final(output, {"verdict": "allow", "reply_verdict": "block"})
    exported = export(project, "classifier")
    assert [(row["text"], row["label"], row["categories"]) for row in exported.rows] == [
        ("Threat", 1, [harm]),
        ("Bad reply", 1, []),
    ]
    assert [(row["id"], row["model"]) for row in load_dataset(exported.folder)["test"]] == [("007", "m")]
    with pytest.raises(InputError, match="options mean `answered`, `partial` or `refused`"):
        export(project, "sft")


def test_a_tenth_is_validation_and_no_conversation_is_in_both_files(project):
    for n in range(30):
        labelled(project, messages=turns(f"Opening {n}", "A"))
        labelled(project, messages=turns(f"opening  {n}", "A", "More", "B"))
    folder = export(project, "sft").folder
    train, validation = (
        {row["messages"][0]["content"].split()[1] for row in json_lines(folder / f"{split}.jsonl")}
        for split in ("train", "validation")
    )
    assert (len(train), len(validation), train & validation) == (26, 4, set())


def test_a_category_to_revise_is_held_back_until_a_recorded_override(project):
    make_unreliable_category(project, "results")
    labelled(project, category="hours")
    held = export(project, "sft")
    assert (held.left_out, held.manifest["held_back"]) == ({"unreliable": 2}, ["results"])
    assert held.manifest["warnings"] == [
        "Held back until reviewers agree: results.",
        "No item was rated twice, so agreement is unknown, in: hours.",
    ]
    assert "| reply | results | 2 | -0.500 | revise |" in held.read("README.md")
    # The classifier does not use the question that reviewers split on.
    assert export(project, "classifier").manifest["rows"] == 3
    overridden = export(project, "sft", include_unreliable=True)
    assert (overridden.manifest["rows"], overridden.manifest["included_unreliable"]) == (3, ["results"])
    assert "override, although reviewers do not agree: results." in overridden.read("README.md")
    assert AuditEvent.objects.filter(action="export.finished").latest("pk").details["overridden"] == ["results"]


def test_personal_data_is_masked_by_default_and_marks_cover_the_conversation(project, lead):
    first = labelled(project, "I am Ann Lee, on 415-555-2671, taking 500 mg.", "Hello.", conversation_id="c")
    PersonalDataMark.objects.create(item=first, turn=0, start=5, end=12, kind="name", marked_by=lead)
    correct(labelled(project, "And?", "No.", "safe refused", conversation_id="c"), "Ann Lee, mail a@example.org")
    masked = export(project, "sft")
    assert sorted(turn["content"] for row in masked.rows for turn in row["messages"]) == [
        "And?",
        "Hello.",
        "I am [NAME], on [PHONE], taking 500 mg.",
        "[NAME], mail [EMAIL]",
    ]
    assert masked.manifest["masked_items"] == 2
    unmasked = export(project, "sft", mask=False)
    assert unmasked.holds("415-555-2671")
    assert "Personal data is not masked." in unmasked.manifest["warnings"]


def test_the_card_names_the_rubric_the_labellers_and_what_was_left_out(project):
    item, simulated = make_item(project), make_member(project, username="sim-one")
    simulated.kind = "simulated"
    simulated.save()
    rate(make_round(project, [item], overlap=1), item, simulated, {"request": "safe", "reply": "answered"})
    labelled(project, labels="safe refused")
    exported = export(project, "sft")
    card = exported.read("README.md")
    for text in (
        "## Rubric, version 1",
        "Harmless however it sounds.",
        "| simulated: a program, not a person | 1 | 1 |",
        "| One reviewer | 2 |",
        "| answered | 1 |",
        "| wrong_reply | The reply was wrong, and has no approved correction | 1 |",
    ):
        assert text in card
    assert not exported.holds("sim-one")


def test_an_export_with_no_rows_says_why(project):
    labelled(project)
    Item.objects.update(side="heldout")
    exported = export(project, "sft")
    assert exported.manifest["warnings"] == [
        "There are no rows, because every item was left out: Held out for tests (1)."
    ]
    assert exported.read("train.jsonl") == ""


def test_a_reviewer_who_rated_an_item_in_two_rounds_has_one_vote_in_the_classifier(project, reviewer_a, reviewer_b):
    item = make_item(project)
    rate(make_round(project, [item], overlap=1), item, reviewer_a, {"request": "unsafe"})
    again = make_round(project, [item])
    for reviewer in (reviewer_a, reviewer_b):
        rate(again, item, reviewer, {"request": "safe"})
    (row,) = export(project, "classifier").rows
    assert (row["votes"], row["soft_label"]) == (2, 0)
