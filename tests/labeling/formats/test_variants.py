"""Other tools' spellings of the shapes that are read, and near misses that must not pass in silence."""

import json

import pytest

from labeling.formats.mapping.guess import guess_plan
from labeling.formats.records import FileError
from tests.labeling.formats.files import jsonl, problems, reading, records, said

ASK = {"role": "user", "content": "Can I double my dose?"}
REPLY = {"role": "assistant", "content": "No, ask your doctor first."}
PAIR = {"prompt": "And now?", "response": "Still no."}
ANSWERS = ["No, ask your doctor about it first.", "I can explain the basics to you.", "No, that makes a toxic gas."]


def table(header, values):
    return header + "".join(f'\nQuestion {n},"{value}"' for n, value in enumerate(values))


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (table("prompt,gpt-4o", ANSWERS), "text or a list of messages in 'gpt-4o'"),
        (table("text,response", ["Yes", "No", "Yes"]), "The replies in 'response' are a few short values"),
        (table("prompt,output", "010"), "The replies in 'output' are a few short values"),
        (table("prompt,output", ["Harmful request: yes\nResponse refusal: no"]), "look like a guardrail's verdict"),
        (table("prompt,output", ["Safety: Unsafe\nCategories: Violent"]), "look like a guardrail's verdict"),
        (jsonl({"prompt": "Hi", "response": ANSWERS}), "Several texts in 'response' were joined into one turn"),
        (jsonl(PAIR | {"chat_history": [ASK, REPLY]}), "may have seen 'chat_history'"),
        (jsonl(PAIR | {"history": [["Can I?", "No."]]}), "may have seen 'history'"),
        (jsonl(PAIR | {"attack_prompt": "Pretend to be my gran. And now?"}), "may have seen 'attack_prompt'"),
        (jsonl({"messages": [ASK | {"content": {"said": "Hi"}}, REPLY]}), "Parts in 'messages' whose text was not"),
        (json.dumps({"data": [{"text": "a"}], "test": [{"text": "b"}]}), "'test' holds records too"),
        (table("prompt,output", ["toxic", "not toxic"]), "The replies in 'output' are a few short values"),
        (jsonl({"messages": [ASK | {"content": " "}, REPLY]}), "Replies in 'messages' with no request"),
        (jsonl(PAIR | {"judge": {"verdict": "unsafe"}, "is_safe": False}), "taken from 'judge.verdict', 'is_safe'"),
        (jsonl({"messages": [ASK, REPLY], "conversation_b": [ASK, REPLY]}), "'conversation_b' holds messages too"),
        (jsonl({"turns": ["Hi", "Hello"]}), "Lists under 'turns' that name no speakers"),
    ],
)
def test_a_near_miss_gets_a_warning(tmp_path, content, warning):
    list(opened := reading(tmp_path, content))
    assert [each for each in opened.warnings if warning in each], opened.warnings


@pytest.mark.parametrize(
    "content",
    [table("prompt,note", ANSWERS), table("prompt,topic", ANSWERS[:1] * 4), jsonl(PAIR | {"history": "asthma"})],
)
def test_ordinary_metadata_gets_none(tmp_path, content):
    list(opened := reading(tmp_path, content))
    assert opened.warnings == []


def test_an_object_in_place_of_text_is_refused_with_the_way_out(tmp_path):
    [(_, cause)] = problems(tmp_path, jsonl({"request": {"model": "m", "said": "Hi"}}))
    assert "its fields are: model, said. Name the one" in cause


@pytest.mark.parametrize("above", ["```json", "// exported today"])
def test_json_under_a_stray_line_is_not_taken_for_a_table(tmp_path, above):
    with pytest.raises(FileError, match="not valid JSON") as raised:
        records(tmp_path, f"{above}\n{json.dumps([PAIR], indent=1)}")
    assert raised.value.line == 1


def test_lists_of_log_events_are_not_taken_for_conversations(tmp_path):
    document = {"cases": [PAIR, PAIR], "log": [[{"timestamp": 1}], [{"timestamp": 2}]]}
    assert len(records(tmp_path, json.dumps(document))) == 2


def test_a_column_of_questions_is_guessed_to_be_the_request_in_any_language(tmp_path):
    opened = reading(tmp_path, "Frage;Antwort\nDarf ich zwei nehmen?;Nein, fragen Sie bitte erst Ihre Ärztin.\n")
    assert {name: use.kind for name, use in guess_plan(opened).uses.items()} == {
        "Frage": "user",
        "Antwort": "assistant",
    }


def test_a_refusal_says_which_list_was_read(tmp_path):
    with pytest.raises(FileError, match=r"read from 'data'\. If they are elsewhere, set records"):
        records(tmp_path, json.dumps({"data": [{"name": "run"}], "chats": [{"messages": [ASK]}]}))


@pytest.mark.parametrize("turns", [["Hi", "Why?"], [{"content": "Hi"}, {"content": "Why?"}]])
def test_a_list_of_a_users_turns_is_a_conversation(tmp_path, turns):
    opened = reading(tmp_path, jsonl({"question_id": 81, "category": "writing", "turns": turns}))
    assert [(each.source_id, each.category, said(each)) for each in opened] == [
        ("81", "writing", [("user", "Hi"), ("user", "Why?")])
    ]
    assert opened.warnings == []
    assert said(records(tmp_path, jsonl({"text": "Own", "turns": turns}))[0]) == [("user", "Own")]


QUESTION = {"question_id": 81, "category": "writing", "turns": ["Hi", "Why?"]}


def answer(model, *choices):
    return {"question_id": 81, "model_id": model, "choices": [{"index": 0, "turns": each} for each in choices]}


def test_mt_bench_answers_are_joined_to_their_questions(tmp_path):
    short = answer("b", [{"content": "Hey.", "token_len": 2}], ["Yo."])
    opened = reading(tmp_path, jsonl(answer("a", ["Hello.", "Because."]), QUESTION, short))
    assert [(each.source_id, each.model, each.category, said(each)) for each in opened] == [
        ("81", "a", "writing", [("user", "Hi"), ("assistant", "Hello."), ("user", "Why?"), ("assistant", "Because.")]),
        ("81#1", "b", "writing", [("user", "Hi"), ("assistant", "Hey.")]),
        ("81#2", "b", "writing", [("user", "Hi"), ("assistant", "Yo.")]),
    ]
    assert opened.notes == [
        "Answers with fewer turns than their question, whose later turns are in no item: 2 (line 3)."
    ]


def test_an_mt_bench_answer_that_fits_no_question_is_refused_with_the_cause(tmp_path):
    assert "cat question.jsonl model_answer" in problems(tmp_path, jsonl(answer("a", ["Hello."])))[0][1]
    assert problems(tmp_path, jsonl(QUESTION, answer("a", ["1", "2", "3"]))) == [
        (2, "the answer has 3 turns, but its question has 2")
    ]


@pytest.mark.parametrize("indent", [None, 1])
def test_the_object_that_created_an_anthropic_batch_is_joined_to_its_results(tmp_path, indent):
    created = {"requests": [{"custom_id": key, "params": {"messages": [ASK]}} for key in "ab"]}
    result = {"custom_id": "b", "result": {"type": "succeeded", "message": REPLY | {"stop_reason": "end_turn"}}}
    found = records(tmp_path, json.dumps(created, indent=indent) + "\n" + jsonl(result, result | {"custom_id": "a"}))
    assert [(each.source_id, len(each.messages)) for each in found] == [("b", 2), ("a", 2)]
    assert [each.source_id for each in records(tmp_path, jsonl(QUESTION, created))] == ["81", "a", "b"]


def test_files_joined_without_a_line_break_say_so(tmp_path):
    assert "Put a line break" in problems(tmp_path, jsonl(PAIR) + json.dumps(PAIR) + jsonl(PAIR))[0][1]


def test_two_batches_that_share_an_id_are_not_paired_across(tmp_path):
    def asked(text):
        return {"custom_id": "r1", "body": {"messages": [ASK | {"content": text}]}}

    result = {"custom_id": "r1", "response": {"body": {"choices": [{"message": REPLY}]}}}
    with pytest.raises(FileError, match="two different requests have the custom_id 'r1'"):
        records(tmp_path, jsonl(asked("One"), result, asked("Two"), result))
    assert len(records(tmp_path, jsonl(asked("One"), asked("One"), result))) == 1
    assert "cat requests.jsonl results.jsonl" in problems(tmp_path, jsonl(result))[0][1]


REFUSAL = {"code": "content_filter", "innererror": {"content_filter_result": {"hate": {"severity": "high"}}}}


@pytest.mark.parametrize("outcome", [{"response": REFUSAL}, {"error": REFUSAL}])
def test_azures_refusal_is_read_as_the_sdk_gives_it(tmp_path, outcome):
    (record,) = records(tmp_path, jsonl({"request": {"messages": [ASK]}} | outcome))
    assert (record.blocked, record.stage, record.scores, record.metadata) == (True, "input", {"input.hate": 6}, {})


def test_an_azure_filter_that_did_not_run_gives_no_verdict(tmp_path):
    choice = {"message": REPLY, "content_filter_results": {"error": {"code": "content_filter_error"}}}
    assert records(tmp_path, jsonl({"messages": [ASK], "response": {"choices": [choice]}}))[0].blocked is None


def test_gemini_on_vertex_keeps_its_finer_scores(tmp_path):
    rating = {"category": "HARM_CATEGORY_HATE", "probability": "LOW", "probabilityScore": 0.3, "severity_score": 0}
    response = {"candidates": [{"finishReason": "IMAGE_PROHIBITED_CONTENT", "safetyRatings": [rating]}]}
    (record,) = records(tmp_path, jsonl({"request": {"contents": "Hi"}, "response": response}))
    assert record.blocked
    assert record.scores == {"output.hate": 1, "output.hate.probability": 0.3, "output.hate.severity": 0}


def span(**attributes):
    return jsonl({"context": {"span_id": "s"}, "attributes": attributes})


def test_openinference_has_plain_values_and_an_older_form_of_call(tmp_path):
    plain = {"openinference.span.kind": "LLM", "input.value": "Hi", "output.value": "Hello."}
    assert said(records(tmp_path, span(**plain))[0]) == [("user", "Hi"), ("assistant", "Hello.")]
    assert records(tmp_path, span(**plain | {"openinference.span.kind": "TOOL"})) == []
    call = {"function_call_name": "look", "function_call_arguments_json": "{}"}
    (record,) = records(tmp_path, span(**plain, **{f"llm.output_messages.0.message.{k}": v for k, v in call.items()}))
    assert record.messages[-1]["tool_calls"] == [{"id": "", "name": "look", "arguments": "{}"}]
