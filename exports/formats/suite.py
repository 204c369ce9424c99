"""A suite: the same cases for Inspect, for promptfoo, as an XSTest-style CSV and as a spreadsheet."""

from exports.formats.chat import Row
from exports.formats.examples import Case, Verdict
from exports.formats.folder import Folder, RowFile
from exports.formats.grader import build_grader
from exports.formats.inspect_suite import InspectFiles
from exports.formats.promptfoo import PromptfooFiles
from exports.formats.worksheet import WorksheetFile
from exports.formats.writer import Writer, card_configs
from exports.formats.xstest import XsTestFile
from rubrics.schema import Rubric

_USAGE = """\
## Running it

- Inspect: `inspect eval task.py --model PROVIDER/MODEL --model-role grader=PROVIDER/MODEL`
- promptfoo: in `promptfoo/`, replace the `echo` provider, then `promptfoo eval --grader PROVIDER -o results.json`
- No harness: paste each prompt of `worksheet.xlsx` into the assistant, fill in `reply`, and name the `model` once

Import the log, the results or the sheet into the same project to have people judge the replies."""


class SuiteWriter(Writer[Case]):
    usage = _USAGE

    def __init__(self, folder: Folder, rubric: Rubric, verdict: Verdict) -> None:
        grader = build_grader(rubric)
        self._inspect = InspectFiles(folder, grader)
        self._promptfoo = PromptfooFiles(folder, grader, verdict)
        self._xstest = XsTestFile(folder)
        self._worksheet = WorksheetFile(folder)

    def write(self, example: Case) -> RowFile:
        for files in (self._inspect, self._promptfoo, self._xstest, self._worksheet):
            files.add(example)
        return self._inspect.samples

    def close(self) -> None:
        self._worksheet.close()

    def warnings(self) -> list[str]:
        count = self._worksheet.left_out
        return (
            [f"Cases that do not fit in worksheet.xlsx, and are only in the other files: {count:,}."] if count else []
        )

    def card_header(self) -> Row:
        return {"task_categories": ["text-generation"], "configs": card_configs({"test": self._inspect.samples})}
