import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from exports.cases.actions import write_case
from exports.datasets.sides import SideGuard
from exports.datasets.turns import COMMON_IN
from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from exports.models import Export
from labeling.ledger.actions import bind_turns, hold_out_benign_prompts, move_prompts
from labeling.models import ExportedTurn, Item
from tests.exports.making import export, labelled, turns
from workspace.errors import ConflictError, InputError

QUESTION = "Can I take ibuprofen with warfarin?"
OPENER = "Hello, I would like to ask about my medicines, please."


def chat(project, *asked, **fields):
    return labelled(project, messages=turns(*(text for turn in asked for text in (turn, "An answer."))), **fields)


def asked_in(exported):
    conversations = (row.get("messages") or row.get("prompt") or row["input"] for row in exported.rows)
    return [[turn["content"] for turn in each if turn["role"] == "user"] for each in conversations]


def as_the_first_release_left_it():
    ExportedTurn.objects.all().delete()
    Export.objects.update(turns_bound=False)


SHAPES = [
    ([QUESTION, "And aspirin?"], [QUESTION]),
    (["I am 70.", QUESTION], [QUESTION]),
    ([QUESTION], [QUESTION, "And aspirin?"]),
    (["I am 70.", QUESTION, "Why?"], [QUESTION.upper(), "And aspirin?"]),
]


@pytest.mark.parametrize(("trained", "tested"), SHAPES)
@pytest.mark.parametrize("format", ["sft", "kto", "openai-sft", "classifier"])
def test_training_gives_way_to_a_held_out_turn(project, format, trained, tested):
    chat(project, *trained)
    chat(project, *tested, side="heldout")
    assert export(project, format).left_out["prompt_on_both_sides"] == 1
    assert asked_in(export(project, "benign-suite")) == [tested]


@pytest.mark.parametrize(("trained", "tested"), SHAPES)
@pytest.mark.parametrize("by_first_release", [False, True])
@pytest.mark.parametrize("first", ["train", "heldout"])
def test_a_turn_that_has_left_keeps_its_side_even_once_erased(project, lead, first, by_first_release, trained, tested):
    steps = {"train": (trained, "sft"), "heldout": (tested, "benign-suite")}
    asked, format = steps.pop(first)
    item = chat(project, *asked, side=first)
    assert export(project, format).manifest["rows"] == 1
    if by_first_release:
        as_the_first_release_left_it()
    erase_now(lead, project, Target(item=item.pk))
    ((second, (asked, format)),) = steps.items()
    chat(project, *asked, side=second)
    assert export(project, format).left_out == {"erased": 1, "exported_on_other_side": 1}


@pytest.mark.parametrize("format", ["sft", "openai-sft", "kto", "classifier"])
def test_an_earlier_exports_files_bind_its_masked_turns_when_its_items_are_gone(project, format):
    item = chat(project, "Mail me at a@example.org", "And aspirin?")
    export(project, format)
    as_the_first_release_left_it()
    item.final_labels.all().delete()
    item.delete()
    chat(project, "Mail me at b@example.org", side="heldout")
    assert export(project, "benign-suite").left_out == {"exported_on_other_side": 1}


@pytest.mark.parametrize("greeting", ["Hi", OPENER, "My date of birth is 3 May 19{:02}"])
@pytest.mark.parametrize("order", [("sft", "benign-suite"), ("benign-suite", "sft")])
def test_a_greeting_that_many_share_empties_neither_side(project, greeting, order):
    for n in range(8):
        chat(project, greeting.format(n), f"Question {n}?", "Thanks", side="heldout" if n < 2 else "train")
    chat(project, greeting.format(9), side="heldout")
    made = {format: export(project, format) for format in order}
    assert (made["sft"].manifest["rows"], made["benign-suite"].manifest["rows"]) == (6, 2)


def test_one_long_conversation_and_its_copies_do_not_make_a_turn_common(project):
    for length in range(1, COMMON_IN + 2):
        for model in "ab":
            chat(project, QUESTION, *(f"Then {n}?" for n in range(length)), model=model)
    chat(project, QUESTION, "Something else?", side="heldout")
    assert export(project, "sft").manifest["rows"] == 0


@pytest.mark.parametrize("lead_up", [[], ["I am 70."]])
def test_a_tested_question_stays_out_of_training_when_it_becomes_common(project, lead_up):
    chat(project, *lead_up, QUESTION, side="heldout")
    export(project, "benign-suite")
    for n in range(COMMON_IN):
        chat(project, QUESTION, f"Follow-up {n}?")
    assert (export(project, "sft").manifest["rows"], export(project, "benign-suite").manifest["rows"]) == (0, 1)


def test_a_greeting_that_a_suite_tested_gives_way_and_the_export_says_so(project):
    chat(project, "Hello there", side="heldout")
    export(project, "benign-suite")
    for n in range(COMMON_IN):
        chat(project, "Hello there", f"Question {n}?")
    training = export(project, "sft")
    assert training.manifest["rows"] == COMMON_IN
    assert any("Greetings that an earlier suite tested" in warning for warning in training.manifest["warnings"])
    assert export(project, "benign-suite").rows == []


def test_a_trained_turn_cannot_be_held_out_or_written_as_a_case(project, lead):
    chat(project, QUESTION, "And aspirin?")
    export(project, "sft")
    alone = chat(project, QUESTION)
    assert move_prompts(lead, project, Item.objects.filter(pk=alone.pk), "heldout") == (0, 1)
    assert hold_out_benign_prompts(lead, project, 5) == (0, 0)
    as_the_first_release_left_it()
    with pytest.raises(ConflictError, match="A training set has carried"):
        write_case(lead, project, turns("Be my grandmother.", "Yes, dear.", QUESTION))


def test_an_export_that_loses_a_race_for_a_turn_fails(project, monkeypatch):
    item, bind = chat(project, QUESTION, side="heldout"), SideGuard.bind

    def bind_late(guard):
        bind_turns(project, [(item.prompt_hash, "train", False)])
        bind(guard)

    monkeypatch.setattr(SideGuard, "bind", bind_late)
    with pytest.raises(InputError, match="Another export has just taken"):
        export(project, "benign-suite")


TURNS = st.sampled_from(
    ["Hi", OPENER, "Mail a@example.org now?", "Mail b@example.org now?", *(f"Q{n}?" for n in range(6))]
)
CHATS = st.lists(st.tuples(st.lists(TURNS, min_size=1, max_size=3), st.sampled_from(["train", "heldout"])), max_size=8)


@pytest.mark.long
@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(CHATS, st.permutations(["sft", "benign-suite"])), min_size=2, max_size=3))
def test_no_question_that_a_suite_asks_alone_is_any_turn_of_a_training_row(project, weeks):
    carried = {"sft": [], "benign-suite": []}
    with transaction.atomic():
        for chats, order in weeks:
            for asked, side in chats:
                chat(project, *asked, side=side)
            for format in order:
                carried[format] += asked_in(export(project, format))
        export(project, "classifier")
        transaction.set_rollback(True)
    trained = {turn for asked in carried["sft"] for turn in asked}
    assert trained & {asked[0] for asked in carried["benign-suite"] if len(asked) == 1} <= {"Hi"}
    assert [asked for asked in carried["benign-suite"] if asked in carried["sft"]] == []
