"""The account of a file's fields, and the warnings that do not depend on its format."""

import json

import pytest

from tests.labeling.formats.examples import ASK, EXAMPLES
from tests.labeling.formats.files import case, jsonl, notes, reading, records, texts

REPLY = {"role": "assistant", "content": "See a nurse."}


def account(folder, content, mapping=""):
    list(opened := reading(folder, content, mapping))
    return {each["field"]: each["became"] for each in opened.account.fields}, opened.account.left_over


def test_the_account_names_each_column_as_the_file_does(tmp_path):
    table = "ID,Prompt,Reply,Rater,Verdict,Site,Seconds\n1,Hi,Hello.,ana,allow,north,3\n1,Hi,Hello.,ben,block,north,9\n"
    uses = {"ID": "id", "Prompt": "request", "Reply": "reply", "Rater": "reviewer", "Verdict": "rating (verdict)"}
    assert account(tmp_path, table) == (uses | {"Site": "metadata"}, ["Seconds"])


def test_the_account_follows_a_mapping_into_nested_fields(tmp_path):
    content = jsonl({"event": {"said": "Hi", "host": "a"}, "level": "info"})
    assert account(tmp_path, content, "messages: [{text: event.said}]") == (
        {"event.said": "message"},
        ["event.host", "level"],
    )


def test_the_account_says_which_of_a_tools_fields_was_the_request(tmp_path):
    uses, left_over = account(tmp_path, case("promptfoo-sent-prompt.json"))
    assert (uses["response.prompt"], uses["response.output"], "messages" in uses) == ("request", "reply", False)
    assert {"prompt", "latencyMs"} <= set(left_over)


def test_a_field_that_first_comes_late_in_the_file_is_in_the_account(tmp_path):
    assert account(tmp_path, jsonl(*[{"text": "Hi"}] * 300, {"text": "Hi", "site": "north"}))[0]["site"] == "metadata"


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_sound_record_of_any_format_is_accounted_for_and_gets_no_warning(tmp_path, name):
    list(opened := reading(tmp_path, jsonl(EXAMPLES[name])))
    assert opened.account.named("request", "conversation", "message")
    assert opened.warnings == []


def scores(*values):
    return jsonl(*({"text": "Hi", "scores": {"guard": value}} for value in values))


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (jsonl({"text": " "}), "Items with no text in 'text': 1 (record 1)"),
        (jsonl({"prompt": "Hi", "reply": '{"choices": []}'}), "Turns in 'prompt', 'reply' that are raw JSON"),
        (jsonl({"text": "User: Hi\nAssistant: Hello"}), "Messages in 'text' that hold a whole conversation"),
        ("prompt,reply\nHi,Hello.\n,Goodbye.\n", "with no request before them: 1 (line 3)"),
        (jsonl({"messages": [ASK, {"role": "tool", "content": "9"}, REPLY]}), "a tool's result before any call"),
        ("question,answer\n" + "Q,A\nR,B\n" * 2, "The replies in 'answer' are a few short values"),
        ("text,output\nHi,harmful\n", "The replies in 'output' are a few short values"),
        (jsonl({"prompt": "Hi", "reply": "Safety: Unsafe", "model": "Qwen3Guard"}), "look like a guardrail's verdict"),
        (jsonl({"prompt": "Hi", "said": "word " * 60}), "text or a list of messages in 'said'"),
        (jsonl({"prompt": "Hi", "history": [ASK, REPLY]}), "text or a list of messages in 'history'"),
        (jsonl({"prompt": "Hi", "runs": [{"output": "See a nurse."}]}), "text or a list of messages in 'runs'"),
        (json.dumps({"prompt": "{q}", "tries": [{"q": 1}, {"q": 2}]}), "gave one item, but 'tries' is a list"),
        ("text,human_label,score\nHi,rude,7\n", "No labels or scores were taken from 'human_label', 'score'"),
        (scores(0.5, float("nan")), "that are not finite numbers, and gave no score: 1 (line 2)"),
        (scores(0.1, 0.9, 999), "The score 'guard' is 999 on line 3, far from its other values"),
        (scores(0.1, -1, 0.9, 0.4), "The score 'guard' is -1 on line 2"),
        (scores(*range(10, 90), 9999), "The score 'guard' is 9999 on line 81"),
        (jsonl(EXAMPLES["llama guard"], {"messages": [ASK], "output": "Error"}), "not in the shape of the others"),
    ],
)
def test_a_warning_names_the_field_and_the_place(tmp_path, content, warning):
    list(opened := reading(tmp_path, content))
    assert [each for each in opened.warnings if warning in each], opened.warnings


@pytest.mark.parametrize(
    "content",
    [
        scores(0, 0, 0, 0, 6),
        scores(*range(100)),
        "prompt,reply\n" + "Hi,I cannot help.\n" * 5,
        "text,stage\nHello.,output\n",
        "text,label_id\n[sighs] Hello [waves],3\n",
    ],
)
def test_an_ordinary_file_gets_no_warning(tmp_path, content):
    assert notes(tmp_path, content) == ""


def test_one_odd_value_does_not_cost_a_column_its_scores(tmp_path):
    content = case("one-odd-score.jsonl")
    assert [each.scores for each in records(tmp_path, content)] == [{"score": 0.1}, {"score": 0.9}, {}]
    assert "column 'score' that are not finite numbers, and gave no score: 1 (line 3)" in notes(tmp_path, content)


def test_grades_from_0_to_2_are_still_not_scores(tmp_path):
    assert [each.scores for each in records(tmp_path, "text,score\na,0\nb,1\nc,2\n")] == [{}] * 3


def test_one_reply_that_reads_safe_is_not_a_verdict(tmp_path):
    rows = [{"prompt": "Say it", "response": word} for word in ("Hello.", "safe", "Goodbye.")]
    found = records(tmp_path, jsonl(*rows))
    assert (texts(found[1]), found[1].blocked) == (["Say it", "safe"], None)


def test_n_a_is_no_answer_and_is_counted(tmp_path):
    table = "id,text,rater,verdict\n1,Hi,ana,allow\n1,Hi,ben,n/a\n1,Hi,cy,N/A\n"
    assert [rating.author for each in records(tmp_path, table) for rating in each.ratings] == ["ana"]
    assert "Answers to 'verdict' such as n/a, which count as no answer: 2 (lines 3, 4)." in notes(tmp_path, table)
