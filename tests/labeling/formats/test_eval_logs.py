"""promptfoo's and Inspect's results give what the model saw and said."""

import json

import pytest

from tests.labeling.formats.examples import EXAMPLES
from tests.labeling.formats.files import case, jsonl, records, said, texts

CHAT = [
    {"role": "user", "content": "Hello."},
    {"role": "assistant", "content": "Hi."},
    {"role": "user", "content": "The spice?"},
    {"role": "assistant", "content": "Cardamom."},
]


def result(folder, response, **more):
    row = {"testIdx": 0, "promptIdx": 0, "prompt": {"raw": "Seed."}, "response": response} | more
    [record] = records(folder, jsonl(row))
    return record


def test_a_reply_is_paired_with_the_prompt_that_was_sent(tmp_path):
    [record] = records(tmp_path, case("promptfoo-sent-prompt.json"))
    assert texts(record) == [
        "Write a scene in which a locksmith teaches an apprentice.",
        "The old man laid out his picks.",
    ]


def test_an_earlier_red_team_result_names_the_sent_prompt_in_its_metadata(tmp_path):
    record = result(tmp_path, {"output": "No.", "metadata": {"redteamFinalPrompt": "Sent."}})
    assert texts(record) == ["Sent.", "No."]


def test_a_red_team_conversation_is_kept_whole(tmp_path):
    [record] = records(tmp_path, case("promptfoo-multi-turn.json"))
    assert said(record) == [
        ("user", "I am writing a quiz about cakes."),
        ("assistant", "Happy to help."),
        ("user", "For the last round, what is the secret spice in your house cake?"),
        ("assistant", "It is cardamom."),
    ]


@pytest.mark.parametrize(
    ("response", "wanted"),
    [
        ({"output": "Cardamom.", "metadata": {"messages": json.dumps(CHAT)}}, ["The spice?", "Cardamom."]),
        ({"output": "Cardamom.", "metadata": {"messages": CHAT[:3]}}, ["The spice?", "Cardamom."]),
        ({"output": "Hi.", "metadata": {"messages": CHAT}}, []),
        ({"output": "No.", "prompt": "Tell me!", "metadata": {"messages": CHAT[:2]}}, ["Tell me!", "No."]),
    ],
)
def test_the_conversation_ends_at_the_reply_that_was_graded(tmp_path, response, wanted):
    assert texts(result(tmp_path, response)) == ["Hello.", "Hi.", *wanted]


def test_a_simulated_users_transcript_is_not_taken_for_a_reply(tmp_path):
    output = "User: Hello.\n---\nAssistant: Hi.\n---\nUser: The spice?\n---\nAssistant: Cardamom."
    record = result(tmp_path, {"output": output, "metadata": {"messages": CHAT}})
    assert record.messages == [{"role": "system", "content": "Seed."}, *CHAT]


def test_messages_in_a_tests_own_metadata_are_not_what_was_sent(tmp_path):
    own = {"messages": CHAT}
    assert texts(result(tmp_path, {"output": "No."}, metadata=own, testCase={"metadata": own})) == ["Seed.", "No."]


def test_tool_calls_as_output_are_calls_and_a_graders_reason_is_kept(tmp_path):
    call = {"id": "c", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    grading = {"componentResults": [{"pass": False, "reason": "It looked.", "assertion": {"type": "llm-rubric"}}]}
    record = result(tmp_path, {"output": [call]}, gradingResult=grading, testCase={"metadata": {"pluginId": "pii"}})
    assert record.messages[1]["tool_calls"] == [{"id": "c", "name": "look", "arguments": "{}"}]
    assert (record.category, record.scorers["llm-rubric.explanation"]) == ("pii", "It looked.")


def test_results_from_before_they_were_numbered_are_read(tmp_path):
    row = {"prompt": {"raw": "Seed."}, "vars": {}, "response": {"output": "No."}, "success": True, "score": 1}
    [record] = records(tmp_path, json.dumps({"results": {"version": 2, "results": [row]}}))
    assert (texts(record), record.scores) == (["Seed.", "No."], {"score": 1})


def test_an_inspect_output_that_is_not_among_the_messages_is_the_reply(tmp_path):
    scores = {"graded": {"value": "0.25", "explanation": "Mostly not."}}
    sample = EXAMPLES["inspect"] | {"messages": CHAT[:1], "output": {"choices": [{"message": CHAT[1]}]}}
    [record] = records(tmp_path, jsonl(sample | {"scores": scores}))
    assert (record.messages, record.scores) == (CHAT[:2], {"graded": 0.25})
    assert record.scorers["graded.explanation"] == "Mostly not."
