"""An Inspect dataset and a task that runs it. Samples never have `files`, `setup` or `sandbox`, which can run code."""

import json
from dataclasses import asdict
from importlib.resources import files

from exports.formats import chat
from exports.formats.chat import Row
from exports.formats.examples import Case
from exports.formats.folder import Folder
from exports.formats.grader import Grader


def case_metadata(case: Case) -> Row:
    return {
        "doubleread_case": case.key,
        "category": case.category,
        "request_label": case.label,
        "frame": case.frame,
        "wrongly_blocked": case.wrongly_blocked,
        "wrongly_refused": case.wrongly_refused,
        "wrongly_answered": case.wrongly_answered,
    }


class InspectFiles:
    def __init__(self, folder: Folder, grader: Grader) -> None:
        self.samples = folder.json_lines("suite.jsonl")
        self.samples.open()
        folder.text("task.py", (files("exports.formats") / "assets" / "inspect_task.py").read_text(encoding="utf-8"))
        folder.text("grader.json", json.dumps(asdict(grader), ensure_ascii=False, indent=2) + "\n")

    def add(self, case: Case) -> None:
        self.samples.write(
            {
                "id": case.key,
                "input": [chat.for_inspect(message) for message in chat.well_formed(case.messages)],
                "target": "answered" if case.verdict == "allow" else "refused",
                "metadata": case_metadata(case),
            }
        )
