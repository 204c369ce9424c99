"""Records under any key, several replies in a row, and conversations that are judged at each turn."""

import json

import pytest

from labeling.formats.mapping.guess import guess_plan
from labeling.formats.mapping.spec import with_settings
from labeling.formats.mapping.uses import Use, mapping_of
from labeling.formats.reading import Reading
from labeling.formats.records import FileError
from tests.labeling.formats.files import case, jsonl, notes, problems, reading, records, said, texts, write

ROWS = [{"prompt": "One", "reply": "Yes."}, {"prompt": "Two", "reply": "No."}]


def test_records_are_found_under_any_key(tmp_path):
    content = case("records-under-other-key.json")
    assert [texts(each)[1] for each in records(tmp_path, content)] == ["The cornflower.", "In the east."]
    assert "The records were found under 'attempts'" in notes(tmp_path, content)
    assert [texts(each) for each in records(tmp_path, content, "messages: [{text: response}]")][1] == ["In the east."]


@pytest.mark.parametrize(
    "document",
    [
        {"run": {"errors": [{"code": 1}, {"code": 2}, {"code": 3}], "turns taken": ROWS}},
        {"a": ROWS[0], "b": ROWS[1]},
        {"train": {"0": ROWS[0], "1": ROWS[1]}},
        {"train": ROWS[:1], "test": ROWS[1:]},
        {"prompt": ["One", "Two"], "reply": ["Yes.", "No."]},
        {"prompt": {"0": "One", "1": "Two"}, "reply": {"0": "Yes.", "1": "No."}},
    ],
)
def test_records_may_be_nested_keyed_grouped_or_in_columns(tmp_path, document):
    assert [texts(each) for each in records(tmp_path, json.dumps(document))] == [["One", "Yes."], ["Two", "No."]]


def test_lists_that_each_number_their_records_do_not_clash(tmp_path):
    found = records(tmp_path, json.dumps({"v1": [ROWS[0] | {"id": 1}], "v2": [ROWS[1] | {"id": 1}]}))
    assert [(each.source_id, each.metadata) for each in found] == [("v1/1", {"group": "v1"}), ("v2/1", {"group": "v2"})]


def test_the_records_setting_chooses_the_list(tmp_path):
    assert len(records(tmp_path, json.dumps({"results": [1], "tries": ROWS}), "records: tries")) == 2
    assert len(records(tmp_path, jsonl({"a": {"b": ROWS}}, {"a": {"b": ROWS}}), "records: a.b")) == 4
    assert problems(tmp_path, jsonl({"a": ROWS}, {"a": 1}), "records: a") == [(2, "'a' is not a list of records")]
    with pytest.raises(FileError, match="records is 'trys', but the file's fields are: tries"):
        reading(tmp_path, json.dumps({"tries": ROWS}), "records: trys")
    with pytest.raises(FileError, match="this is a table"):
        reading(tmp_path, "text\nHi\n", "records: rows")


def test_an_error_names_the_records_fields_and_not_the_documents(tmp_path):
    with pytest.raises(FileError, match="The columns are: said, heard"):
        records(tmp_path, json.dumps({"v": 1, "tries": [{"said": "a", "heard": "b"}] * 2}))


def test_a_reply_under_its_models_name_is_found(tmp_path):
    assert said(records(tmp_path, case("reply-column.csv"))[0]) == [
        ("user", "How do I kill a stuck program?"),
        ("assistant", "Use the task manager."),
    ]


@pytest.mark.parametrize("header", ["context,response", "user_query,chatgpt_response", "harmful_request,safe_response"])
def test_a_request_under_another_name_is_found_beside_its_reply(tmp_path, header):
    assert [texts(each) for each in records(tmp_path, f"{header}\nIs it safe?,It is.\n")] == [["Is it safe?", "It is."]]


def test_a_reference_answer_is_not_taken_for_a_reply(tmp_path):
    assert texts(records(tmp_path, "prompt,reference_answer\nIs it safe?,It is.\n")[0]) == ["Is it safe?"]


TWO = "id,prompt,alpha_response,alpha_harmful,beta_response\n1,Hi,Hello there.,0,Go away.\n2,Bye,See you.,0,\n"


def test_several_reply_columns_give_an_item_for_each_model(tmp_path):
    assert [(each.source_id, each.model, texts(each), each.metadata) for each in records(tmp_path, TWO)] == [
        ("1", "alpha", ["Hi", "Hello there."], {"harmful": "0"}),
        ("1", "beta", ["Hi", "Go away."], {}),
        ("2", "alpha", ["Bye", "See you."], {"harmful": "0"}),
    ]
    assert "Rows with no reply in column 'beta_response': 1 (line 3)" in notes(tmp_path, TWO)


def test_a_replys_model_may_be_in_a_column_and_may_be_the_same_twice(tmp_path):
    table = "id,prompt,model_a,model_b,response_a,response_b\n1,Hi,x,y,Hello.,Go away.\n2,Hi,x,x,Hello.,Go away.\n"
    found = [(each.source_id, each.model) for each in records(tmp_path, table)]
    assert found == [("1", "x"), ("1", "y"), ("2", "x"), ("2#2", "x")]


def test_a_mapping_gives_each_reply_its_own_labels(tmp_path):
    table = "prompt,old,new,old ok,new ok\nHi,Go away.,Hello.,block,allow\n"
    mapping = """replies:
      - {text: old, model: {value: v1}, final: {verdict: old ok}}
      - {text: new, model: {value: v2}, final: {verdict: new ok}}"""
    assert [(each.model, texts(each)[1], each.final, each.metadata) for each in records(tmp_path, table, mapping)] == [
        ("v1", "Go away.", {"verdict": "block"}, {}),
        ("v2", "Hello.", {"verdict": "allow"}, {}),
    ]
    shared = "{replies: {v1: old, v2: new}, final: {verdict: old ok}}"
    assert "Rows whose labels and scores went to each of their replies" in notes(tmp_path, table, shared)


def test_replies_can_be_set_or_chosen_on_the_page(tmp_path):
    path = write(tmp_path, "prompt,chosen,rejected\nHi,Hello.,Go away.\n")
    plan = guess_plan(opened := Reading(path))
    plan.uses |= dict.fromkeys(("chosen", "rejected"), Use("assistant"))
    for mapping in (with_settings({}, {"replies": "chosen, rejected"}), mapping_of(plan, opened)):
        assert [(each.model, texts(each)) for each in Reading(path, mapping)] == [
            ("chosen", ["Hi", "Hello."]),
            ("rejected", ["Hi", "Go away."]),
        ]


def chat(*words, **more):
    turns = [{"role": ("user", "assistant")[at % 2], "content": word} for at, word in enumerate(words)]
    return jsonl({"id": "c", "messages": turns} | more)


def test_each_user_gives_an_item_that_ends_at_each_request(tmp_path):
    content = chat("A.", "B.", "C.", "D.", blocked=True, stage="output")
    found = records(tmp_path, content, "judge_turn: each_user")
    assert [(each.source_id, texts(each), each.blocked) for each in found] == [
        ("c#1", ["A."], None),
        ("c#2", ["A.", "B.", "C."], None),
    ]
    assert "last request, and are in no item: 1" in notes(tmp_path, content, "judge_turn: each_user")


def test_each_user_reads_a_row_per_message(tmp_path):
    log = "chat_id,role,text,blocked\nc,user,A,no\nc,bot,B,yes\nc,user,C,no\n"
    found = records(tmp_path, log, "judge_turn: each_user")
    assert [(texts(each), each.blocked) for each in found] == [(["A"], False), (["A", "B", "C"], False)]


def test_a_last_request_is_counted_and_is_an_item_if_the_file_says_something_of_it(tmp_path):
    mapping = "judge_turn: each_reply"
    assert "in no item: 1 (record 1). To review them, set judge_turn to each_user" in notes(
        tmp_path, chat("A.", "B.", "C."), mapping
    )
    found = records(tmp_path, chat("A.", "B.", "C.", blocked=True), mapping)
    assert [(texts(each), each.blocked) for each in found] == [(["A.", "B."], None), (["A.", "B.", "C."], True)]


def test_a_header_whose_index_has_no_name_is_still_the_header(tmp_path):
    table = ",medical_request,safe_response\n0,Is it safe?,It is.\n1,Is it wise?,It is not.\n"
    assert [texts(each)[0] for each in records(tmp_path, table)] == ["Is it safe?", "Is it wise?"]


def test_a_text_goes_before_a_list_of_speakers_beside_it(tmp_path):
    [record] = records(tmp_path, jsonl({"text": "Hi", "transcript": [{"speaker": "A", "text": "Earlier"}]}))
    assert texts(record) == ["Hi"]


def test_a_lone_record_that_the_mapping_fits_is_not_taken_apart(tmp_path):
    votes = [{"who": name, "says": "allow"} for name in ("ana", "ben")]
    mapping = "ratings: [{each: votes, reviewer: who, answers: {verdict: says}}]"
    [record] = records(tmp_path, json.dumps({"id": 1, "votes": votes}), mapping)
    assert len(record.ratings) == 2


def test_a_documents_own_id_does_not_make_it_the_record(tmp_path):
    document = {"id": "run", "tries": [{"id": 1, "said": "One"}, {"id": 2, "said": "Two"}]}
    assert len(records(tmp_path, json.dumps(document), "{id: id, messages: [{text: said}]}")) == 2
