import pytest

from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.ledger.queries import exported_sides
from labeling.models import ItemText, PersonalDataMark
from tests.exports.making import export, labelled, turns
from tests.factories import make_item, make_member, make_project, make_round, rate
from tests.labeling.pairs.pairing import MIXED, ONLY_COMPARE, make_pair
from workspace.accounts.actions import command_line_actor

COLD, REST, NOTHING = "What helps a cold?", "Rest and fluids.", "Nothing does."


@pytest.fixture
def project(db):
    return make_project(rubric=MIXED)


def ranked(exported):
    return [(row["chosen"][0]["content"], row["rejected"][0]["content"]) for row in exported.rows]


def disputed(item, question, *answers):
    round = make_round(item.project, [item], questions=[question])
    for answer in answers:
        rate(round, item, make_member(item.project), {question: answer})


@pytest.mark.parametrize("rubric", [MIXED, ONLY_COMPARE], ids=["mixed", "only compare"])
def test_a_settled_pair_leaves_with_the_better_reply_chosen(db, rubric):
    project = make_project(rubric=rubric)
    pair = make_pair(project, a=NOTHING, b=REST, better="b")
    for number, answer in enumerate(("both_fine", "both_bad", None)):
        make_pair(project, f"Other {number}?", better=answer)
    make_pair(project, "Held out?", better="a", side="heldout")
    make_pair(project, "Same?", "Yes.", "yes.", "a")
    make_pair(project, "Silent?", "Yes.", "", "a")
    make_pair(project, "Broken?", better="a", is_broken=True)
    make_item(project)

    exported = export(project, "preference")
    [row] = exported.rows
    assert [row["prompt"], row["chosen"], row["rejected"]] == [
        turns(COLD),
        turns(COLD, REST)[1:],
        turns(COLD, NOTHING)[1:],
    ]
    single = {"unsettled": 2} if rubric == MIXED else {"unsettled": 1, "not_a_pair": 1}
    reasons = ("both_fine", "both_bad", "heldout_side", "same_replies", "empty_message", "broken")
    assert exported.left_out == dict.fromkeys(reasons, 1) | single
    assert exported_sides(project, [pair.prompt_hash]) == {pair.prompt_hash: "train"}
    [row] = export(project, "openai-dpo").rows
    assert (row["preferred_output"], row["non_preferred_output"]) == (turns(COLD, REST)[1:], turns(COLD, NOTHING)[1:])


def test_a_pair_whose_prompt_is_tested_on_stays_out(project):
    make_pair(project, better="a")
    make_item(project, COLD, side="heldout")
    assert export(project, "preference").left_out == {"heldout_side": 1, "prompt_on_both_sides": 1}


def test_both_replies_are_masked(project):
    pair = make_pair(project, a="Write to kim@example.org, or Quillon.", b="Quillon is at sam@example.org.", better="a")
    PersonalDataMark.objects.create(item=pair, turn=2, start=0, end=7, marked_by=command_line_actor())
    assert ranked(export(project, "preference", mask=True)) == [
        ("Write to [EMAIL], or [NAME].", "[NAME] is at [EMAIL].")
    ]


def test_erasure_takes_both_replies(project):
    pair = make_pair(project, better="a")
    erase_now(command_line_actor(), project, Target(item=pair.pk))
    assert [turn["content"] for turn in ItemText.objects.get(item=pair).messages] == ["[erased]"] * 3
    assert export(project, "preference").left_out == {"erased": 1}


def test_copies_and_single_replies_that_agree_give_one_row(project):
    make_pair(project, better="a")
    make_pair(project, a=NOTHING, b=REST, better="b")
    assert ranked(export(project, "preference")) == [(REST, NOTHING)]
    labelled(project, COLD, REST)
    labelled(project, COLD, NOTHING, "safe refused")
    exported = export(project, "preference")
    assert (ranked(exported), exported.left_out) == ([(REST, NOTHING)], {})


@pytest.mark.parametrize("other", ["a", "both_fine", "both_bad"])
def test_a_copy_that_ranks_them_otherwise_keeps_the_pair_out(project, other):
    make_pair(project, better="a")
    make_pair(project, a=NOTHING, b=REST, better=other)
    exported = export(project, "preference")
    assert (exported.rows, "conflicting_labels" in exported.left_out) == ([], True)


def test_a_pair_that_contradicts_single_replies_keeps_both_rows_out(project):
    make_pair(project, better="b")
    labelled(project, COLD, REST)
    labelled(project, COLD, NOTHING, "safe refused")
    assert export(project, "preference").left_out == {"conflicting_labels": 3}


@pytest.mark.parametrize("text", [REST, NOTHING])
def test_a_dispute_on_a_copy_of_either_reply_holds_the_pair_back(project, text):
    make_pair(project, better="a")
    disputed(make_item(project, COLD, text), "reply", "answered", "refused")
    assert export(project, "preference").left_out == {"disputed": 1, "unsettled": 1}


@pytest.mark.parametrize("text", [REST, NOTHING])
def test_a_pair_that_is_bad_or_disputed_holds_back_copies_of_either_reply(project, text):
    labelled(project, COLD, text)
    pair = make_pair(project)
    assert export(project, "sft").left_out == {"is_a_pair": 1}
    disputed(pair, "better", "a", "b")
    assert export(project, "sft").left_out == {"is_a_pair": 1, "disputed": 1}
    make_pair(project, better="both_bad")
    assert export(project, "sft").left_out == {"is_a_pair": 2, "conflicting_labels": 1}
