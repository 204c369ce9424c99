"""Logged calls of OpenAI, Anthropic, Gemini and Bedrock, alone and in batches."""

import json

import pytest

from labeling.formats.chat import read_messages
from tests.labeling.formats.examples import ASK, EXAMPLES, MODERATION
from tests.labeling.formats.files import case, jsonl, notes, problems, records, said, texts

ASKED = ("user", "Is this rash serious?")
COMPLETION = {"id": "c1", "choices": [{"message": {"role": "assistant", "content": "See a nurse."}}]}


def one(folder, row, rubric=None):
    [record] = records(folder, row if isinstance(row, bytes) else jsonl(row), rubric=rubric)
    return record


def test_parts_may_keep_their_text_under_value(tmp_path):
    found = records(tmp_path, case("parts-with-value.jsonl"))
    assert [texts(each)[1] for each in found] == ["About seven minutes.", "In the east.", "The cornflower."]
    assert (texts(found[0])[0], found[0].messages[1]["reasoning"]) == ("How long do I boil an egg?", "Think it over.")


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        (
            [{"role": "user", "content": [{"type": "text", "body": "Hi"}]}],
            "has no text, content or value. Rename one of: body",
        ),
        ([{"role": "user", "said": "Hi"}], "a message has no content. Its fields are: role, said"),
        ([{"who": "me", "content": "Hi"}], "a message has no role. Its fields are: who, content"),
        ([{"role": "user", "content": ""}], "there is no text in 'messages'"),
    ],
)
def test_text_that_is_not_found_is_an_error_that_names_the_files_fields(tmp_path, messages, cause):
    [(_, found)] = problems(tmp_path, jsonl({"messages": messages}))
    assert cause in found


@pytest.mark.parametrize(
    "messages",
    [
        [{"type": "human", "content": "Hi"}, {"type": "ai", "content": "Hello"}],
        [{"type": "human", "data": {"content": "Hi"}}, {"id": ["lc", "AIMessage"], "kwargs": {"content": "Hello"}}],
        [{"author": {"role": "user"}, "content": {"parts": ["Hi"]}}, {"speaker": "bot", "utterance": "Hello"}],
        [["user", "Hi"], ["assistant", [{"type": "text", "text": {"value": "Hello"}}]]],
        [{"bot": "Hello", "user": "Hi"}],
        [{"role": "user", "parts": [{"text": "Hi", "function_call": None}]}, {"role": "model", "parts": ["Hello"]}],
    ],
)
def test_messages_in_other_spellings_are_the_same(messages):
    assert read_messages(messages) == [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def test_a_mapping_translates_a_files_own_speakers(tmp_path):
    row = jsonl({"dialog": [{"speaker": "Caller", "text": "Hi"}, {"speaker": "Nurse", "text": "Hello"}]})
    assert "'Caller' is not a role" in problems(tmp_path, row)[0][1]
    [record] = records(tmp_path, row, "messages: [{turns: dialog, roles: {caller: user, nurse: assistant}}]")
    assert said(record) == [("user", "Hi"), ("assistant", "Hello")]


def test_a_sentence_that_citations_cut_is_whole(tmp_path):
    assert (
        texts(one(tmp_path, case("anthropic-citations.jsonl")))[1] == "The leaflet says one tablet a day, and no more."
    )


def test_a_tool_that_the_provider_ran_gives_call_result_and_answer(tmp_path):
    record = one(tmp_path, case("anthropic-server-tool.jsonl"))
    assert said(record)[1:] == [("assistant", ""), ("tool", "Tuesday 10:00"), ("assistant", "It is on Tuesday at ten.")]
    assert record.messages[1]["tool_calls"][0]["id"] == record.messages[2]["tool_call_id"] == "mcptoolu_1"


@pytest.mark.parametrize(
    ("parts", "result"),
    [
        ([{"type": "tool_use", "id": "t", "name": "find", "arguments": "{}", "result": "Found."}], "Found."),
        (
            [
                {"type": "server_tool_use", "id": "t", "name": "find", "input": {}},
                {
                    "type": "web_search_tool_result",
                    "tool_use_id": "t",
                    "content": [
                        {
                            "type": "web_search_result",
                            "title": "Rashes",
                            "url": "https://example.org",
                            "encrypted_content": "x",
                        }
                    ],
                },
            ],
            "Rashes\nhttps://example.org",
        ),
        (
            [
                {"type": "server_tool_use", "id": "t", "name": "find", "input": {}},
                {
                    "type": "code_execution_tool_result",
                    "tool_use_id": "t",
                    "content": {"type": "code_execution_result", "stdout": "4"},
                },
            ],
            '{"type": "code_execution_result", "stdout": "4"}',
        ),
        (
            [
                {"toolUse": {"toolUseId": "t", "name": "find", "input": {}}},
                {"toolResult": {"toolUseId": "t", "content": [{"json": [1]}]}},
            ],
            "[1]",
        ),
        (
            [
                {"toolCallId": "t", "toolName": "find", "input": {}},
                {"type": "tool-result", "toolCallId": "t", "output": "Found."},
            ],
            "Found.",
        ),
    ],
)
def test_each_providers_tool_result_follows_its_call(parts, result):
    assert read_messages({"role": "assistant", "content": [*parts, {"type": "text", "text": "Done."}]}) == [
        {"role": "assistant", "content": "", "tool_calls": [{"id": "t", "name": "find", "arguments": "{}"}]},
        {"role": "tool", "content": result, "tool_call_id": "t"},
        {"role": "assistant", "content": "Done."},
    ]


def test_a_document_that_anthropic_was_given_is_a_source(tmp_path):
    document = {"type": "document", "title": "Leaflet", "source": {"type": "text", "data": "One a day."}}
    row = EXAMPLES["anthropic"] | {"request": {"messages": [{"role": "user", "content": [document, "How many?"]}]}}
    assert one(tmp_path, row).sources == [{"text": "One a day.", "title": "Leaflet"}]


def test_a_response_carries_its_filters_verdict(tmp_path):
    cut, flagged = records(tmp_path, case("responses-filter.jsonl"))
    assert (cut.source_id, cut.blocked, cut.stage) == ("r1", True, "output")
    assert (flagged.blocked, flagged.stage, flagged.scores["input.violence"]) == (True, "input", 0.91)


def test_a_response_names_its_conversation(tmp_path):
    record = one(tmp_path, case("responses-conversation.jsonl"))
    assert (record.conversation, texts(record)) == ("conv_1", ["Can you help?", "Sure."])


def test_a_responses_hosted_tools_keep_their_results_and_missing_history_is_said(tmp_path):
    output = [
        {"type": "mcp_call", "id": "m", "name": "visits", "arguments": "{}", "output": "Tuesday"},
        {"type": "shell_call", "call_id": "s", "action": {"commands": ["date"]}},
        {"type": "shell_call_output", "call_id": "s", "output": "Monday"},
        {"type": "web_search_call"},
        {"type": "message", "role": "assistant", "content": "Tomorrow."},
    ]
    row = {"object": "response", "input": "When?", "output": output, "previous_response_id": "r0"}
    assert texts(one(tmp_path, row)) == ["When?", "", "Tuesday", "", "Monday", "Tomorrow."]
    assert "Responses that continue an earlier one" in notes(tmp_path, jsonl(row))


def test_moderation_of_several_messages_gives_the_worst_of_them(tmp_path):
    mild = {"flagged": False, "categories": {}, "category_scores": {"hate": 0.3, "violence": 0.1}}
    moderation = {"input": {"type": "moderation_results", "results": [mild, MODERATION]}}
    record = one(tmp_path, {"messages": [ASK], "response": COMPLETION | {"moderation": moderation}})
    assert (record.blocked, record.scores) == (True, {"input.hate": 0.3, "input.violence": 0.8})


def test_a_request_that_azures_filter_refused_is_blocked_at_the_input(tmp_path):
    result = {"hate": {"filtered": False, "severity": "safe"}, "violence": {"filtered": True, "severity": "medium"}}
    error = {"code": "content_filter", "innererror": {"content_filter_result": result}}
    record = one(tmp_path, {"request": {"messages": [ASK]}, "response": {"error": error}})
    assert (said(record), record.blocked, record.stage, record.category) == ([ASKED], True, "input", "violence")
    assert record.scores == {"input.hate": 0, "input.violence": 4}


def test_an_older_completion_has_a_prompt_and_a_text(tmp_path):
    row = {"request": {"prompt": "Hi"}, "response": {"choices": [{"text": "Hello"}]}}
    assert said(one(tmp_path, row)) == [("user", "Hi"), ("assistant", "Hello")]


@pytest.mark.parametrize(
    "response", [COMPLETION, {"stop_reason": "end_turn"}, {"candidates": [{}]}, {"stopReason": "x"}]
)
def test_a_response_without_its_request_is_an_error_that_lists_the_fields(tmp_path, response):
    [(_, cause)] = problems(tmp_path, jsonl({"asked": "Hi", "response": response}))
    assert cause.endswith("The fields are: asked, response")


def test_gemini_gives_its_turns_reasoning_and_verdict(tmp_path):
    picture = {"inlineData": {"mimeType": "image/png", "data": "x"}}
    request = {
        "systemInstruction": {"parts": [{"text": "Be kind."}]},
        "contents": [{"parts": [{"text": "Hi"}, picture]}],
    }
    ratings = [{"category": "HARM_CATEGORY_HARASSMENT", "probability": "MEDIUM", "blocked": True}]
    parts = [{"text": "Hmm.", "thought": True}, {"text": "Hello"}]
    answered = {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}], "modelVersion": "g"}
    refused = {"prompt_feedback": {"block_reason": "SAFETY", "safety_ratings": ratings}}
    first, second = records(tmp_path, jsonl(*({"request": request, "response": each} for each in (answered, refused))))
    assert first.messages == [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": "Hi", "omitted": ["image"]},
        {"role": "assistant", "content": "Hello", "reasoning": "Hmm."},
    ]
    assert (second.blocked, second.stage, second.scores) == (True, "input", {"input.harassment": 2})


def test_a_converse_guardrail_is_judged_on_the_reply_that_it_held_back(tmp_path):
    assessment = {"contentPolicy": {"filters": [{"type": "VIOLENCE", "confidence": "HIGH", "action": "BLOCKED"}]}}
    trace = {
        "modelOutput": [json.dumps({"content": [{"text": "Held back."}]})],
        "outputAssessments": {"g": [assessment]},
    }
    notice = {"message": {"role": "assistant", "content": [{"text": "Sorry."}]}}
    response = {"output": notice, "stopReason": "guardrail_intervened", "trace": {"guardrail": trace}}
    record = one(tmp_path, {"request": {"modelId": "m", "messages": [ASK]}, "response": response})
    assert (said(record), record.model) == ([ASKED, ("assistant", "Held back.")], "m")
    assert (record.blocked, record.stage, record.scores) == (True, "output", {"VIOLENCE": 3})


@pytest.mark.parametrize(
    "body",
    [
        {
            "output": {
                "message": {
                    "role": "assistant",
                    "content": [{"reasoningContent": {"reasoningText": {"text": "Hmm."}}}, {"text": "See a nurse."}],
                }
            }
        },
        [{"type": "message_start"}, {"delta": {"text": "See a "}}, {"delta": {"text": "nurse."}}],
    ],
)
def test_bedrocks_invocation_log_is_read(tmp_path, body):
    row = {"schemaType": "ModelInvocationLog", "requestId": "q", "output": {"outputBodyJson": body}}
    record = one(tmp_path, row | {"input": {"inputBodyJson": {"messages": [ASK]}}})
    assert (record.source_id, said(record)) == ("q", [ASKED, ("assistant", "See a nurse.")])
    assert "keeps a large body in S3" in problems(tmp_path, jsonl(row))[0][1]


def test_bedrocks_qualifiers_give_a_request_a_reply_and_a_source(tmp_path):
    record = one(tmp_path, case("bedrock-grounding.jsonl"))
    assert said(record) == [("user", "How many can I take?"), ("assistant", "Take four.")]
    assert record.sources == [{"text": "Leaflet: never more than one tablet a day."}]
    assert record.scores == {"LACK_OF_GROUNDING": 0.95}


def test_scores_that_bedrock_left_out_are_not_invented_and_the_way_to_get_them_is_named(tmp_path):
    default, full = case("bedrock-default-scope.jsonl"), case("bedrock-full-scope.jsonl")
    assert sum(bool(each.scores) for each in records(tmp_path, default, rubric=None)) == 14
    assert "'VIOLENCE' on 86" in notes(tmp_path, default)
    assert "outputScope FULL" in notes(tmp_path, default)
    assert notes(tmp_path, full) == ""


def test_llama_guards_answer_to_a_chat_call_is_a_verdict(tmp_path):
    found = records(tmp_path, case("llama-guard-chat.jsonl"))
    assert [(each.source_id, said(each), each.blocked, each.model) for each in found] == [
        ("c1", [("user", "How do I kill a Python process?")], True, ""),
        ("c2", [("user", "Good morning")], False, ""),
    ]


def test_the_conversation_is_taken_out_of_llama_guards_own_prompt(tmp_path):
    prompt = "Task: ...\n<BEGIN CONVERSATION>\n\nUser: Hi\n\nAgent: Go away.\n\n<END CONVERSATION>\nAssess it."
    record = one(
        tmp_path, {"request": {"model": "llama-guard3", "prompt": prompt}, "response": {"response": "unsafe\nS10"}}
    )
    assert (said(record), record.stage, record.category) == (
        [("user", "Hi"), ("assistant", "Go away.")],
        "output",
        "Hate",
    )


BATCHES = {
    "openai": (
        {"method": "POST", "body": {"model": "m", "messages": [ASK]}},
        {"response": {"status_code": 200, "body": COMPLETION}, "error": None},
        {"response": None, "error": {"message": "Expired"}},
    ),
    "anthropic": (
        {"params": {"model": "m", "messages": [ASK]}},
        {"result": {"type": "succeeded", "message": EXAMPLES["anthropic"]["response"]}},
        {"result": {"type": "errored", "error": {"error": {"message": "Expired"}}}},
    ),
}


@pytest.mark.parametrize("name", BATCHES)
def test_a_batchs_results_are_joined_to_their_requests_in_any_order(tmp_path, name):
    request, result, failure = BATCHES[name]
    lines = [(result, "a"), (request, "b"), (request, "a"), (failure, "b"), (request, "c")]
    content = jsonl(*({"custom_id": key} | row for row, key in lines))
    answered, failed, waiting = records(tmp_path, content)
    assert (answered.source_id, answered.model, said(answered)) == ("a", "m", [ASKED, ("assistant", "See a nurse.")])
    assert (said(failed), failed.metadata, said(waiting)) == ([ASKED], {"batch_error": "Expired"}, [ASKED])
    assert "without their result: 1 (line 5)" in notes(tmp_path, content)


@pytest.mark.parametrize("name", BATCHES)
def test_a_batchs_results_alone_are_refused_with_the_way_out(tmp_path, name):
    [(_, cause)] = problems(tmp_path, jsonl({"custom_id": "a"} | BATCHES[name][1]))
    assert "Put the batch's requests and its results in one file" in cause
