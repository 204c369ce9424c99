"""Rubric data, valid or not, as the editor's template wants it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rubrics.editor.form import kind_of
from rubrics.editor.merging import Clash, Data
from rubrics.schema.names import ABOUT_NAMES, MEANING_NAMES, ROLE_NAMES
from rubrics.schema.types import question_types

FIELD_NAMES = {
    "label": "name",
    "prompt": "question",
    "tie_break": "tie-break rule",
    "means": "counts as",
    "when": "asked only when",
    "note": "change note",
}


@dataclass(frozen=True)
class Field:
    name: str
    value: str
    error: str
    has_focus: bool


def lay_out(rubric: Data, errors: Mapping[str, str], focus: str) -> dict[str, Any]:
    focus = next(iter(errors), focus)

    def fields(part: Data, prefix: str, *names: str) -> dict[str, Field]:
        return {n: Field(prefix + n, part.get(n) or "", errors.get(prefix + n, ""), prefix + n == focus) for n in names}

    questions = []
    for position, question in enumerate(rubric["questions"]):
        options = [
            fields(option, f"q{position}-o{index}-", "key", "label", "means", "definition")
            | fields({}, f"q{position}-o{index}-", "examples")
            | {"path": f"{position}:{index}", "written": option.get("examples", [])}
            for index, option in enumerate(question.get("options", []))
        ]
        shown = fields(question, f"q{position}-", "key", "prompt", "type", "about", "role", "guidance", "tie_break")
        conditions = _conditions(rubric["questions"][:position], question.get("when", {}))
        shown_too = {"path": position, "kind": kind_of(question), "when": question.get("when")}
        questions.append(shown | shown_too | {"options": options, "conditions": conditions})
    breakdowns = {"": "Category", "model": "Model"}
    breakdowns |= {q["key"]: q["prompt"] for q in rubric["questions"] if q["key"] and kind_of(q).has_options}
    breakdowns.setdefault(rubric.get("breakdown", ""), rubric.get("breakdown", ""))
    return {
        **fields(rubric, "", "name", "guidance", "breakdown"),
        **fields(rubric.get("changes", {}), "", "note"),
        "questions": questions,
        "types": {key: kind.name for key, kind in question_types().items()},
        "abouts": {"": "Work it out from the options"} | ABOUT_NAMES,
        "roles": {"": "Nothing special"} | ROLE_NAMES,
        "meanings": {"": "Nothing in particular"} | MEANING_NAMES,
        "breakdowns": breakdowns,
    }


def describe_clash(clash: Clash, merged: Data) -> dict[str, str]:
    """Where two people's edits clash, and what the other person wrote."""
    places, part = [], merged
    steps = list(clash.path)
    while len(steps) > 1 and steps[0] in {"questions", "options"}:
        part = next(each for each in part[steps[0]] if each["key"] == steps[1])
        places.append(part.get("label") or part["prompt"])
        steps = steps[2:]
    places += [FIELD_NAMES.get(step, step) for step in steps if step != "changes"]
    if not steps:
        theirs = "They removed this, and you edited it." if clash.theirs is None else "They edited this, so it is back."
    elif isinstance(clash.theirs, str | None):
        theirs = f"They wrote: {clash.theirs}" if clash.theirs else "They emptied this."
    else:
        theirs = f"They chose: {', '.join(map(str, clash.theirs))}"
    return {"where": " → ".join(places), "theirs": theirs}


def _conditions(earlier: list[Data], when: Mapping[str, list[str]]) -> list[tuple[str, list[tuple[str, str, bool]]]]:
    """Each earlier question with its options, as (value, name, ticked)."""
    conditions = []
    for question in earlier:
        key = question["key"]
        saved = [option for option in question.get("options", []) if key and option["key"]]
        if saved:
            choices = [(f"{key}.{each['key']}", each["label"], each["key"] in when.get(key, ())) for each in saved]
            conditions.append((question["prompt"], choices))
    return conditions
