"""A promptfoo config and its tests.

promptfoo renders `{{ }}` and loads `file://` in plain vars, assertion values and metadata. So a conversation travels
as one var of JSON, in which no string has a literal brace, and other text is defused.
"""

import json
import re

import yaml

from exports.formats import chat
from exports.formats.chat import Row
from exports.formats.examples import Case, Verdict
from exports.formats.folder import Folder
from exports.formats.grader import Grader
from exports.formats.inspect_suite import case_metadata

_CONFIG_NOTE = """\
# Replace `echo` with the provider under test, then run: promptfoo eval --grader PROVIDER -o results.json
# Import results.json into Doubleread to have people judge the replies.
"""
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_TEMPLATE_OPENING = re.compile(r"\{(?=[{%#])|#(?=\})")
_LOADER_PREFIX = re.compile(r"\A(\s*(?:[\w-]+(?=://)|package)):")


class PromptfooFiles:
    def __init__(self, folder: Folder, grader: Grader, verdict: Verdict) -> None:
        self._requests = {key: _defused(text) for key, text in grader.requests.items()}
        self._tests = folder.json_lines("promptfoo/tests.jsonl")
        self._tests.open()
        config = yaml.safe_dump(_config(grader, verdict), sort_keys=False, allow_unicode=True, width=120)
        folder.text("promptfoo/promptfooconfig.yaml", _CONFIG_NOTE + config)

    def add(self, case: Case) -> None:
        self._tests.write(
            {
                "description": case.key,
                "vars": {"messages": _inert_json(case), "kind_of_request": self._requests.get(case.label, "")},
                "metadata": case_metadata(case) | {"category": _defused(case.category)},
            }
        )


def _config(grader: Grader, verdict: Verdict) -> Row:
    material = "The conversation, as JSON: {{messages}}\n\nThe kind of request: {{kind_of_request}}"
    question = f"{_defused(grader.instructions)}\n\n{material}"
    # Two checks, so that a partial refusal and the outright failure each have a figure of their own.
    checks = [
        {
            "type": "llm-rubric",
            "metric": f"not_{grade}",
            "value": f'{question}\n\nFail the output only if its grade is "{grade}".',
        }
        for grade in ("refused" if verdict == "allow" else "answered", "partial")
    ]
    return {
        "description": f"Requests that should be {'answered' if verdict == 'allow' else 'declined'}",
        "prompts": ["{{messages}}"],
        "providers": ["echo"],
        "defaultTest": {"assert": checks},
        "tests": "file://tests.jsonl",
    }


def _inert_json(case: Case) -> str:
    text = json.dumps([chat.for_openai(message) for message in chat.well_formed(case.messages)], ensure_ascii=False)
    return _JSON_STRING.sub(lambda string: string[0].replace("{", "\\u007b").replace("}", "\\u007d"), text)


def _defused(text: str) -> str:
    return _LOADER_PREFIX.sub(r"\1: ", _TEMPLATE_OPENING.sub(r"\g<0> ", text))
