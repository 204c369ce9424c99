from exports.formats.chat import well_formed
from exports.formats.examples import Exchange
from exports.formats.openai_sft import OpenAiSftWriter
from tests.exports.formats.test_training_files import written
from tests.exports.readers import json_lines
from tests.labeling.formats.files import case, records


def test_each_result_is_tied_to_its_call_in_one_assistant_turn(tmp_path):
    found = records(tmp_path, case("tool-calls-without-ids.jsonl"), rubric=None)
    examples = [
        Exchange(each.source_id, "", "train", each.messages[:-1], each.messages[-1], desirable=True) for each in found
    ]
    root = written(tmp_path / "out", OpenAiSftWriter, *examples)
    rows = [row["messages"] for row in json_lines(next(root.rglob("train.jsonl")))]
    assert [[each["role"] for each in row] for row in rows] == [["user", "assistant", "tool", "assistant"]] * 2
    assert all(row[1]["tool_calls"][0]["id"] == row[2]["tool_call_id"] != "" for row in rows)
    assert rows[1][1]["content"] == "Let me look."


def test_results_without_ids_go_to_the_calls_of_their_tools_and_the_last_turn_stays_apart():
    calls = [{"id": "", "name": name, "arguments": "{}"} for name in ("sun", "tide")]
    results = [{"role": "tool", "content": "", "name": name} for name in ("tide", "sun")]
    replies = [{"role": "assistant", "content": word} for word in ("Unjudged.", "Judged.")]
    asked, tide, sun, *last = well_formed(
        [{"role": "assistant", "content": "", "tool_calls": calls}, *results, *replies]
    )
    assert [call["id"] for call in asked["tool_calls"]] == [sun["tool_call_id"], tide["tool_call_id"]]
    assert (sun["tool_call_id"] != tide["tool_call_id"], last) == (True, replies)
