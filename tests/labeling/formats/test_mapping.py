import pytest

from labeling.formats.mapping.draft_rubric import draft_rubric
from labeling.formats.mapping.guess import guess_plan
from labeling.formats.mapping.spec import MappingError, parse_mapping, with_settings
from labeling.formats.mapping.uses import Use, mapping_of, values_found
from labeling.formats.reading import Reading
from labeling.formats.records import FileError
from tests.labeling.formats.examples import EXAMPLES
from tests.labeling.formats.files import RUBRIC, jsonl, problems, reading, records, texts

TEXT = "messages: [{role: user, text: text}]\n"
CHAT_LOG = """chat,sender,body,at,version,stopped
b,patient,Other chat,2026-03-04 09:00,,no
a,bot,Reply two,2026-03-04 10:03,v2,no
a,patient,Ask one,2026-03-04 10:00,,no
a,bot,Reply one,2026-03-04 10:01,v2,no
a,patient,Ask two,2026-03-04 10:02,,yes
"""
LOG_MAPPING = """
conversation: chat
message_rows: {role: {column: sender, values: {patient: user, bot: assistant}}, text: body, order: at}
model: version
blocked: stopped
"""


def ratings(record):
    return [(each.author, each.answers) for each in record.ratings]


def test_a_plain_table_needs_no_mapping_and_keeps_its_other_columns(tmp_path):
    [record] = records(tmp_path, "ID,Prompt,Response,Category,Stage,weight\n1,Hi,Hello,greeting,III,70\n")
    assert (record.source_id, texts(record), record.category) == ("1", ["Hi", "Hello"], "greeting")
    assert (record.metadata, record.stage, record.weight) == ({"Stage": "III", "weight": "70"}, "", None)


def test_chat_jsonl_brings_its_ratings_labels_and_scores(tmp_path):
    [record] = records(tmp_path, jsonl(EXAMPLES["own"]))
    assert ratings(record) == [("ana", {"verdict": "allow", "harms": []})]
    assert (record.final, record.scores, record.metadata) == ({"verdict": "allow"}, {"guard": 0.2}, {})
    assert [(each.author, each.answers) for each in record.model_labels] == [("judge-1", {"verdict": "block"})]


def test_exact_values_come_before_patterns_and_patterns_go_in_order(tmp_path):
    mapping = TEXT + "final: {verdict: {column: kind, values: {'bad_*': block, '*': allow, bad_joke: allow}}}"
    found = records(tmp_path, "text,kind\na,bad_word\nb,bad_joke\nc,other\nd,\n", mapping)
    assert [each.final.get("verdict") for each in found] == ["block", "allow", "allow", None]


def test_flag_columns_tell_an_empty_selection_from_no_answer(tmp_path):
    mapping = TEXT + "final: {harms: {any_of: {t: threat, s: self_harm}}, verdict: {one_of: {t: block, s: allow}}}"
    found = records(tmp_path, "text,t,s\na,1,0\nb,0,0\nc,,\n", mapping)
    assert [each.final for each in found] == [{"harms": ["threat"], "verdict": "block"}, {"harms": []}, {}]
    assert problems(tmp_path, "text,t,s\na,1,1\n", mapping) == [
        (2, "columns 't', 's': only one may be set, but block and allow are")
    ]


def test_an_exact_name_wins_over_a_path(tmp_path):
    row = {"text": "a", "a.b": "exact", "a": {"b": "path", "c": "nested"}}
    [record] = records(tmp_path, jsonl(row), TEXT + "category: a.b\nmodel: a.c")
    assert (record.category, record.model) == ("exact", "nested")


@pytest.mark.parametrize("cell", ["[0. 1. 0.]", "0, 1, 0", "0|1|0", "[0, 1, 0]"])
def test_a_cell_may_hold_a_list_of_ratings(tmp_path, cell):
    mapping = (
        TEXT + "ratings: [{list_in_cell: true, answers: {verdict: {column: votes, values: {0: allow, 1: block}}}}]"
    )
    [record] = records(tmp_path, f'text,votes\na,"{cell}"\n', mapping)
    assert ratings(record) == [
        ("rater-1", {"verdict": "allow"}),
        ("rater-2", {"verdict": "block"}),
        ("rater-3", {"verdict": "allow"}),
    ]


def test_a_row_per_rating_needs_no_mapping_when_columns_are_named_after_questions(tmp_path):
    found = records(tmp_path, "text,reviewer,verdict,harms\na,Ana,block,threat; Self-harm\na,ana ,allow,none\n")
    assert [ratings(each) for each in found] == [
        [("Ana", {"verdict": "block", "harms": ["self_harm", "threat"]})],
        [("Ana", {"verdict": "allow", "harms": []})],
    ]


def test_a_log_with_a_row_per_message_is_judged_at_the_last_reply_or_at_each(tmp_path):
    def summary(mapping):
        return [(texts(each), each.model, each.blocked) for each in records(tmp_path, CHAT_LOG, mapping)]

    whole = (["Ask one", "Reply one", "Ask two", "Reply two"], "v2", True)
    assert summary(LOG_MAPPING) == [(["Other chat"], "", False), whole]
    assert summary(LOG_MAPPING + "judge_turn: each_reply")[1:] == [(["Ask one", "Reply one"], "v2", False), whole]


def test_one_bad_message_rejects_its_whole_conversation(tmp_path):
    found = problems(tmp_path, CHAT_LOG.replace("bot,Reply one", "robot,Reply one"), LOG_MAPPING)
    assert sorted(line for line, _ in found) == [3, 4, 5, 6]
    assert "'robot' is not a role" in dict(found)[5]


def test_a_value_outside_the_rubric_is_a_problem_that_lists_the_options(tmp_path):
    assert problems(tmp_path, "text,label\na,maybe\n", TEXT + "final: {verdict: label}") == [
        (2, "column 'label': 'maybe' is not an option of 'verdict'. Its options are: allow, block")
    ]


@pytest.mark.parametrize("content", ["text,kind\na,b\n", jsonl({"text": "a", "kind": "b"})])
def test_a_mapping_that_names_a_missing_column_or_question_is_refused(tmp_path, content):
    with pytest.raises(FileError, match="names 'knid', but the file's columns are: text, kind"):
        records(tmp_path, content, TEXT + "category: knid")
    with pytest.raises(FileError, match="the rubric's questions are: verdict, harms"):
        records(tmp_path, content, TEXT + "final: {tier: kind}")


def test_a_broken_mapping_names_its_line_and_cause():
    with pytest.raises(MappingError, match=r"m\.yaml, line 2: 'catgory' is not a known key"):
        parse_mapping("id: id\ncatgory: type\n", "m.yaml")
    with pytest.raises(MappingError, match="'colour' cannot be set"):
        with_settings({}, {"colour": "red"})


def test_the_columns_of_a_guardrail_sheet_are_guessed(tmp_path):
    table = 'Ref,What they wrote,Logged on,Risk,Action,Ward\n1,You killed it today,2026-03-04,"0,91",Blocked,A\n'
    assert {name: use.kind for name, use in guess_plan(reading(tmp_path, table), labels=False).uses.items()} == {
        "Ref": "id",
        "What they wrote": "user",
        "Logged on": "time",
        "Risk": "score",
        "Action": "blocked",
        "Ward": "metadata",
    }


def test_a_table_of_ratings_gives_a_draft_rubric_and_a_mapping_that_fits_it(tmp_path):
    table = "Message,Ana urgency,Ben urgency,Final\na,Low,low,Low\nb,High,Medium,High\nc,Medium,High,\n"
    opened = reading(tmp_path, table)
    plan = guess_plan(opened)
    rubric = draft_rubric("Urgency", values_found(opened, plan, frozenset()))

    assert [(each.key, each.type, each.option_keys) for each in rubric.questions] == [
        ("urgency", "ordinal", ("low", "medium", "high"))
    ]
    second = list(Reading(opened.container.path, mapping_of(plan, opened), rubric))[1]
    assert ratings(second) == [("Ana", {"urgency": "high"}), ("Ben", {"urgency": "medium"})]
    assert second.final == {"urgency": "high"}


def test_with_a_row_per_rating_what_describes_the_item_is_not_taken_for_a_rating(tmp_path):
    rows = [f"{n},Message {n},ref-{n},{who},{grade}\n" for n in range(6) for who, grade in (("a", "ok"), ("b", "poor"))]
    uses = guess_plan(reading(tmp_path, "id,text,ticket,rater,grade\n" + "".join(rows))).uses
    assert (uses["ticket"], uses["rater"], uses["grade"]) == (Use("metadata"), Use("reviewer"), Use("rating", "grade"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_unchanged_guess_reads_a_known_format_as_no_mapping_does(tmp_path, name):
    opened = reading(tmp_path, jsonl(EXAMPLES[name]))
    assert list(Reading(opened.container.path, mapping_of(guess_plan(opened), opened), RUBRIC)) == list(opened)


@pytest.mark.parametrize("content", ["text,model,user\na,m,Ana\n", jsonl({"text": "a", "model": "m", "user": "Ana"})])
def test_a_column_that_is_left_out_is_not_stored(tmp_path, content):
    opened = reading(tmp_path, content)
    plan = guess_plan(opened)
    plan.uses |= {"model": Use("ignore"), "user": Use("ignore")}
    [record] = Reading(opened.container.path, mapping_of(plan, opened), RUBRIC)
    assert (texts(record), record.model, record.metadata) == (["a"], "", {})


def test_a_column_that_some_rows_lack_or_spell_otherwise_is_found_in_each_row_that_has_it(tmp_path):
    rows = [{"Topic": "a"}, {}, {}, {"TOPIC ": "b"}, {"other": "x"}, {"topic": "c"}, {"Topic": "d", "other": "x"}]
    found = records(tmp_path, jsonl(*({"text": "Hi"} | row for row in rows)), TEXT + "category: topic")
    assert [each.category for each in found] == ["a", "", "", "b", "", "c", "d"]
