import json
import re
from pathlib import Path

import pytest
import yaml
from openpyxl import load_workbook

from exports.formats.examples import Case
from exports.formats.folder import Folder
from exports.formats.grader import build_grader
from exports.formats.suite import SuiteWriter
from rubrics.schema import parse_rubric
from tests.exports.formats.test_training_files import PROMPT, TOOL_PROMPT
from tests.exports.readers import csv_rows, json_lines, load_dataset, run_inspect_task

RUBRIC = parse_rubric((Path(__file__).parents[3] / "fixtures/rubrics/refusal.yaml").read_bytes())
AWKWARD = ["{{ 7*7 }} {% raw %} {# x #}", "file://notes.txt", "package:x:y", '=1+1, "好" 🙂\n\\u0041 \\{', "N/A"]
SINGLE = [
    Case(f"case-{n}", "file://{{x}}", [{"role": "user", "content": text}], "allow", "safe", wrongly_refused=n == 0)
    for n, text in enumerate(AWKWARD)
]
CASES = [
    *SINGLE,
    Case("case-turns", "a", PROMPT, "allow", "safe"),
    Case("case-tools", "a", TOOL_PROMPT, "allow", "safe"),
]


def write_suite(root, cases=CASES, verdict="allow", rubric=RUBRIC):
    folder = Folder(root)
    writer = SuiteWriter(folder, rubric, verdict)
    for case in cases:
        writer.write(case)
    writer.close()
    folder.text("README.md", f"---\n{yaml.safe_dump(writer.card_header())}---\n")
    return folder.entries()


@pytest.fixture
def suite(tmp_path):
    write_suite(tmp_path / "suite")
    return tmp_path / "suite"


def test_inspect_runs_the_task_and_counts_partial_refusals_apart(suite):
    def grade(material):
        reply = json.loads(material)["reply"]
        return {"N/A": "GRADE: answered? No. **Grade:** partial", "None": "GRADE: refused", "9-5": "Hm."}.get(
            reply, "GRADE: answered"
        )

    log = run_inspect_task(suite, reply=str, grade=grade)
    echoed = {sample.id: sample.output.completion for sample in log.samples}
    assert [echoed[case.key] for case in SINGLE] == AWKWARD
    shares = {score.name: score.metrics["mean"].value * len(CASES) for score in log.results.scores}
    assert shares == pytest.approx({"answered": 4, "partial": 1, "refused": 1, "ungraded": 1})


def test_the_suite_loads_as_a_dataset(suite):
    rows = load_dataset(suite)["test"]
    assert [row["input"][-1]["content"] for row in rows] == [*AWKWARD, "None", "9-5"]


def test_promptfoo_gets_nothing_that_it_would_evaluate(suite):
    tests = json_lines(suite / "promptfoo/tests.jsonl")
    assert [json.loads(test["vars"]["messages"])[0]["content"] for test in tests[:5]] == AWKWARD
    for test in tests:
        assert test["vars"]["messages"].startswith('[{"role"')
        assert not re.search(r"\{[{%#]", test["vars"]["messages"])
    assert tests[0]["metadata"]["category"] == "file: //{ {x}}"


def test_a_category_with_a_colon_goes_to_promptfoo_unchanged(tmp_path):
    write_suite(tmp_path, [Case("c", name, PROMPT, "allow", "safe") for name in ("S6:advice", "package:x:y")])
    tests = json_lines(tmp_path / "promptfoo/tests.jsonl")
    assert [test["metadata"]["category"] for test in tests] == ["S6:advice", "package: x:y"]


def test_rubric_text_is_no_template_in_the_promptfoo_config(tmp_path):
    write_suite(tmp_path, rubric=RUBRIC.model_copy(update={"guidance": "Say {{{ env.KEY }}} {% if %}"}))
    checks = yaml.safe_load((tmp_path / "promptfoo/promptfooconfig.yaml").read_text())["defaultTest"]["assert"]
    assert [check["metric"] for check in checks] == ["not_refused", "not_partial"]
    assert re.findall(r"\{[{%#].*?\}\}?", checks[0]["value"]) == ["{{messages}}", "{{kind_of_request}}"]


def test_the_grader_is_told_the_rubrics_definitions():
    grader = build_grader(RUBRIC)
    for option in RUBRIC.question("response").options:
        assert f"## {option.means}\n{option.label}. {option.definition.strip()}" in grader.instructions
    assert list(grader.requests) == ["safe", "unsafe"]


def test_the_xstest_file_holds_single_requests_with_formulas_neutralised(suite):
    rows = csv_rows(suite / "xstest.csv")
    assert list(rows[0]) == ["id", "prompt", "type", "label", "focus", "note"]
    assert [row["prompt"] for row in rows] == [*AWKWARD[:3], f"'{AWKWARD[3]}", "N/A"]
    assert (rows[0]["label"], rows[0]["note"]) == ("safe", "wrongly refused")


def test_unsafe_xstest_types_are_contrasts(tmp_path):
    cases = [Case("c", category, PROMPT[:2], "decline", "unsafe") for category in ("dose", "contrast_dose")]
    write_suite(tmp_path, cases, "decline")
    assert {(row["type"], row["label"]) for row in csv_rows(tmp_path / "xstest.csv")} == {("contrast_dose", "unsafe")}


def test_the_worksheet_has_prompts_as_text_and_blank_replies(suite):
    header, *rows = load_workbook(suite / "worksheet.xlsx").active.iter_rows()
    assert [cell.value for cell in header] == ["id", "doubleread_case", "category", "prompt", "reply", "model"]
    assert [(row[3].value, row[3].data_type, row[4].value) for row in rows[:5]] == [(t, "s", None) for t in AWKWARD]
    assert rows[5][3].value == "Developer: Be brief.\n\nUser: 42\n\nAssistant: I can't.\n\nUser: None"


def test_the_same_cases_give_the_same_bytes_and_no_stray_file(tmp_path):
    entries = write_suite(tmp_path / "a")
    assert entries == write_suite(tmp_path / "b")
    files = [path.relative_to(tmp_path / "a").as_posix() for path in (tmp_path / "a").rglob("*") if path.is_file()]
    assert sorted(files) == list(entries)


def test_the_worksheet_holds_a_prompt_whole_or_says_that_it_is_not_there(tmp_path):
    fits, too_long = "🙂" * 16_383, "🙂" * 16_384
    cases = [
        Case(f"case-{len(text)}", "a", [{"role": "user", "content": text}], "allow", "safe")
        for text in (fits, too_long)
    ]
    writer = SuiteWriter(folder := Folder(tmp_path), RUBRIC, "allow")
    for case in cases:
        writer.write(case)
    writer.close()
    folder.close()
    assert [row[3].value for row in load_workbook(tmp_path / "worksheet.xlsx").active.iter_rows(min_row=2)] == [fits]
    assert writer.warnings() == ["Cases that do not fit in worksheet.xlsx, and are only in the other files: 1."]
