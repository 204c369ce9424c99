"""Langfuse's and OpenTelemetry's traces give each exchange once."""

import json

import pytest

from tests.labeling.formats.files import case, jsonl, notes, records, said, texts

HELLO = [("user", "Hi"), ("assistant", "Hello")]
HI = [{"role": "user", "content": "Hi"}]


def generation(**fields):
    return {"id": "g", "traceId": "t", "startTime": "2026-03-04T10:00:00Z", "type": "GENERATION"} | fields


def pairs(**attributes):
    return [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]


def spans(*each):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(each)}]}]}


def test_a_trace_download_is_read(tmp_path):
    assert [said(each) for each in records(tmp_path, case("langfuse-download.json"))] == [HELLO]


def test_tool_definitions_and_envelopes_are_no_turns(tmp_path):
    assert [texts(each) for each in records(tmp_path, case("langfuse-sdk.jsonl"))] == [
        ["When is my visit?", "On Tuesday."],
        ["Is this dose safe?", "Yes."],
    ]


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ({"model": "g", "contents": "Hi"}, {"candidates": [{"content": {"parts": [{"text": "Hello"}]}}]}),
        ({"args": ["Hi"]}, {"content": {"role": "model", "parts": [{"text": "Hello"}]}, "finish_reason": "STOP"}),
        ([HI], {"generations": [[{"text": "Hello", "generation_info": {}}]]}),
        ("user: Hi", {"index": 0, "message": {"role": "assistant", "content": "Hello"}}),
        ({"prompt": "Hi"}, {"messages": [*HI, {"type": "AIMessageChunk", "content": "Hello"}]}),
        ({"messages": HI}, {"content": "Hello", "tool_calls": []}),
    ],
)
def test_each_providers_envelope_is_opened(tmp_path, asked, answered):
    [record] = records(tmp_path, jsonl(generation(input=json.dumps(asked).strip('"'), output=answered)))
    assert said(record) == HELLO


def test_a_models_own_json_stays_whole_and_is_pointed_out(tmp_path):
    content = jsonl(generation(input="Hi", output='{"text": "Hello", "mood": "good"}'))
    assert texts(records(tmp_path, content)[0]) == ["Hi", '{"text": "Hello", "mood": "good"}']
    assert "Turns in 'input', 'output' that are raw JSON: 1 (record 1)" in notes(tmp_path, content)


def test_a_result_whose_role_is_its_tools_name_is_a_tool_turn(tmp_path):
    call = {"role": "assistant", "content": "", "additional_kwargs": {"tool_calls": [{"id": "c", "name": "tide"}]}}
    [record] = records(
        tmp_path, jsonl(generation(input=[*HI, call, {"role": "tide", "content": "Low"}], output="Low."))
    )
    assert [role for role, _ in said(record)] == ["user", "assistant", "tool", "assistant"]


def test_one_call_that_two_libraries_recorded_is_one_item_with_its_scores(tmp_path):
    outer = generation(id="outer", input="Hi", output="Hello")
    trace = {"sessionId": "s", "scores": [{"name": "tone", "value": 0.5, "observationId": "outer"}]}
    download = {"trace": trace, "observations": [outer, outer | {"id": "inner", "parentObservationId": "outer"}]}
    [record] = records(tmp_path, json.dumps(download))
    assert (record.source_id, record.conversation, record.scores) == ("inner", "s", {"tone": 0.5})


def test_a_trace_with_no_generation_gives_its_own_input_and_output(tmp_path):
    [record] = records(
        tmp_path, json.dumps({"trace": {"id": "t", "input": "Hi", "output": "Hello"}, "observations": []})
    )
    assert (record.source_id, said(record)) == ("t", HELLO)


def test_an_agents_span_does_not_repeat_its_models_call(tmp_path):
    [record] = records(tmp_path, case("otel-agent-span.json"))
    assert texts(record) == ["Can I skip a dose?", "Ask your prescriber."]


def test_the_agent_and_its_call_may_be_in_different_batches(tmp_path):
    agent, call = json.loads(case("otel-agent-span.json"))["resourceSpans"][0]["scopeSpans"][0]["spans"]
    through_a_step = call | {"parentSpanId": "9"}
    assert [each.source_id for each in records(tmp_path, jsonl(spans(agent), spans(through_a_step)))] == [
        call["spanId"]
    ]
    assert [each.source_id for each in records(tmp_path, jsonl(spans(agent)))] == [agent["spanId"]]


def test_the_earlier_conventions_are_read(tmp_path):
    assert [texts(each) for each in records(tmp_path, case("otel-earlier.json"))] == [
        ["Hello", "Hi"],
        ["Hello again", "Hi again"],
    ]


def log_record(name, **body):
    return {"spanId": "1", "eventName": name, "body": {"kvlistValue": {"values": pairs(**body)}}}


EVENTS = [
    {"name": "gen_ai.user.message", "attributes": pairs(content="Hi")},
    {"name": "gen_ai.choice", "attributes": pairs(message='{"content": "Hello"}')},
]
OPENINFERENCE = {
    "llm.input_messages.0.message.role": "user",
    "llm.input_messages.0.message.contents.0.message_content.type": "text",
    "llm.input_messages.0.message.contents.0.message_content.text": "Hi",
    "llm.output_messages.0.message.content": "Hello",
}
LOGGED = [log_record("gen_ai.user.message", content="Hi"), log_record("gen_ai.choice", message="Hello")]


@pytest.mark.parametrize(
    "row",
    [
        spans({"spanId": "1", "events": EVENTS}),
        {"resourceLogs": [{"scopeLogs": [{"logRecords": LOGGED}]}]},
        {"context": {"span_id": "1"}, "attributes": OPENINFERENCE},
    ],
)
def test_messages_may_be_events_log_records_or_openinferences(tmp_path, row):
    assert [(each.source_id, said(each)) for each in records(tmp_path, jsonl(row))] == [("1", HELLO)]


def test_a_call_without_its_messages_names_the_attributes_that_are_needed(tmp_path):
    content = jsonl(spans({"spanId": "1", "attributes": pairs(**{"gen_ai.request.model": "m"})}))
    assert "They belong in gen_ai.input.messages" in notes(tmp_path, content)
