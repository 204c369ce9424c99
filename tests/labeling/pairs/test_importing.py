import json
from collections import Counter

import pytest

from labeling.formats.mapping.guess import guess_plan
from labeling.formats.mapping.spec import MappingError, with_settings
from labeling.formats.mapping.uses import mapping_of
from labeling.formats.reading import Reading
from labeling.models import FinalLabel
from rubrics.schema import parse_rubric
from tests.exports.making import export, turns
from tests.factories import make_project
from tests.labeling.pairs.pairing import MIXED, ONLY_COMPARE, import_text, make_pair, reply
from workspace.errors import InputError

ASKED, GOOD, BAD = "Is this rash serious?", "See a nurse today.", "It is surely nothing."
TRANSCRIPTS = {
    "chosen": f"\n\nHuman: {ASKED}\n\nAssistant: {GOOD}",
    "rejected": f"\n\nHuman: {ASKED}\n\nAssistant: {BAD}",
}
TABLE = f"prompt,chosen,rejected\n{ASKED},{GOOD},{BAD}\n"
WHOLE = {"chosen": turns(ASKED, GOOD), "rejected": turns(ASKED, BAD)}
SHAPES = {
    "table": TABLE,
    "table in capitals": f"Question;Rejected;Chosen\n{ASKED};{BAD};{GOOD}\n",
    "transcripts": TRANSCRIPTS,
    "texts": {"prompt": ASKED, "chosen": GOOD, "rejected": BAD},
    "explicit prompt": {"prompt": turns(ASKED), "chosen": turns(ASKED, GOOD)[1:], "rejected": turns(ASKED, BAD)[1:]},
    "whole conversations": WHOLE,
    "whole, and the prompt again": WHOLE | {"prompt": ASKED, "messages": turns(ASKED, GOOD)},
    "sharegpt": {
        "conversations": [{"from": "human", "value": ASKED}],
        "chosen": {"from": "gpt", "value": GOOD},
        "rejected": {"from": "gpt", "value": BAD},
    },
    "lettered": f"prompt,response_a,response_b,winner\n{ASKED},{BAD},{GOOD},model_b\n",
    "numbered from 0": {"prompt": ASKED, "response_0": BAD, "response_1": GOOD, "better_response_id": 1},
    "numbered from 1": f"prompt,reply 1,reply 2,preferred\n{ASKED},{GOOD},{BAD},1\n",
    "by model": f"prompt,small_response,large_response,winner\n{ASKED},{BAD},{GOOD},Large\n",
}


@pytest.fixture
def project(db):
    return make_project(rubric=ONLY_COMPARE)


def text_of(*rows):
    return "".join(row if isinstance(row, str) else json.dumps(row) + "\n" for row in rows)


def preferred(item):
    return item.model_labels.get(judge="the file's preference").value


@pytest.mark.parametrize("row", SHAPES.values(), ids=SHAPES)
def test_every_shape_gives_one_pair_and_the_files_preference(project, tmp_path, row):
    record, [item] = import_text(project, tmp_path, text_of(row))
    assert (item.is_pair, item.has_reply, item.judged_turn, item.state) == (True, False, 0, "new")
    assert item.text.messages[:-2] == turns(ASKED)
    assert (reply(item, preferred(item)), {reply(item, "a"), reply(item, "b")}) == (GOOD, {GOOD, BAD})
    assert record.account["warnings"] == []
    assert BAD not in str(item.metadata)
    assert import_text(project, tmp_path, text_of(row))[1] == []


@pytest.mark.parametrize("shape", ["table", "transcripts", "lettered", "by model"])
def test_the_import_page_gives_the_same_pair(project, tmp_path, shape):
    (path := tmp_path / "guessed").write_text(text_of(SHAPES[shape]))
    reading = Reading(path, None, parse_rubric(ONLY_COMPARE))
    _, [item] = import_text(project, tmp_path, path.read_text(), mapping_of(guess_plan(reading), reading))
    assert (len(item.text.messages), reply(item, preferred(item))) == (3, GOOD)


@pytest.mark.parametrize(("rubric", "mapping"), [({}, None), ({"rubric": MIXED}, {"pair": "no"})])
def test_without_comparing_these_files_import_as_single_replies(db, tmp_path, rubric, mapping):
    project = make_project(**rubric)
    _, [item] = import_text(project, tmp_path, text_of(TRANSCRIPTS), mapping)
    assert (item.text.messages, item.metadata) == (turns(ASKED, GOOD), {"rejected": TRANSCRIPTS["rejected"].strip()})
    _, items = import_text(project, tmp_path, SHAPES["by model"], mapping)
    assert [(each.model, each.has_reply, each.is_pair) for each in items] == [
        ("small", True, False),
        ("large", True, False),
    ]


def test_a_replys_name_does_not_tell_which_was_chosen_and_answers_follow_their_reply(project, tmp_path):
    rows = [
        {"prompt": f"Q{n}?", "chosen": f"Good {n}", "rejected": f"Bad {n}", "chosen_model": "big"} for n in range(60)
    ]
    _, items = import_text(project, tmp_path, text_of(*rows), {"final": {"better": {"value": "a"}}})
    assert min(Counter(map(preferred, items)).get(name, 0) for name in "ab") > 20
    for item in items:
        label = FinalLabel.objects.current().get(item=item).value
        assert (reply(item, label)[:4], item.metadata) == ("Good", {f"model_{label}": "big"})


@pytest.mark.parametrize(
    ("cell", "answer"), [("tie", ["both_fine"]), ("tie (bothbad)", ["both_bad"]), ("", []), ("A", ["a"])]
)
def test_lettered_replies_keep_their_letters_and_may_tie(project, tmp_path, cell, answer):
    _, [item] = import_text(project, tmp_path, SHAPES["lettered"].replace("model_b", cell))
    assert (reply(item, "a"), [label.value for label in item.model_labels.all()]) == (BAD, answer)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (WHOLE | {"rejected": turns("Another question?", BAD)}, "differ before their last reply"),
        (WHOLE | {"rejected": turns(ASKED)}, "'rejected' does not end in a reply"),
        (WHOLE | {"rejected": [{"role": "wizard", "content": BAD}]}, "'rejected': .* is not a role"),
        ({"chosen": GOOD, "rejected": BAD}, "has no request before it"),
        ({"prompt": turns(ASKED, "Hm."), "chosen": GOOD, "rejected": BAD}, "must follow a request"),
        (SHAPES["lettered"].replace("model_b", "the long one"), "names neither reply"),
    ],
)
def test_a_row_that_is_no_pair_is_refused_with_its_cause(project, tmp_path, row, cause):
    with pytest.raises(InputError, match=cause):
        import_text(project, tmp_path, text_of(row))


def test_a_pair_has_two_replies():
    with pytest.raises(MappingError, match="a pair has two replies, and replies names 3"):
        with_settings({}, {"pair": "yes", "replies": "x, y, z"})


def test_exported_labels_come_back_as_the_same_pair(project, tmp_path):
    original = make_pair(project, better="b")
    other = make_project("other", ONLY_COMPARE)
    _, [item] = import_text(other, tmp_path, export(project, "labels").read("labels.jsonl"))
    assert (item.is_pair, item.text.messages) == (True, original.text.messages)
    assert FinalLabel.objects.current().get(item=item).value == "b"
