"""Rubric data, valid or not, as the editor's template wants it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rubrics.editor.form import kind_of, lost_answers
from rubrics.editor.keys import is_new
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


def lay_out(rubric: Data, errors: Mapping[str, str], focus: str, earlier: Sequence[Data] = ()) -> dict[str, Any]:
    """`earlier` rubrics lend their names to answers that a condition needs and that are gone."""
    focus = next(iter(errors), focus)

    def fields(part: Data, prefix: str, *names: str) -> dict[str, Field]:
        return {n: Field(prefix + n, part.get(n) or "", errors.get(prefix + n, ""), prefix + n == focus) for n in names}

    questions = []
    for position, question in enumerate(rubric["questions"]):
        options = [
            fields(option, f"q{position}-o{index}-", "key", "label", "means", "definition")
            | fields({}, f"q{position}-o{index}-", "examples")
            | {"path": f"{position}:{index}", "written": option.get("examples", []), "is_saved": not is_new(option)}
            for index, option in enumerate(question.get("options", []))
        ]
        shown = fields(question, f"q{position}-", "key", "prompt", "type", "about", "role", "guidance", "tie_break")
        conditions = _conditions(rubric["questions"][:position], question.get("when", {}))
        lost = [(f"{parent}.{key}", _name(earlier, parent, key)) for parent, key in lost_answers(rubric, position)]
        more = {"path": position, "kind": kind_of(question), "is_saved": not is_new(question), "options": options}
        when = {"when": question.get("when"), "when_error": errors.get(f"q{position}-when", "")}
        questions.append(shown | more | when | {"conditions": conditions, "lost": lost})
    breakdowns = {"": "Category", "model": "Model"}
    breakdowns |= {
        q["key"]: q["prompt"] or "The new question" for q in rubric["questions"] if q["key"] and kind_of(q).has_options
    }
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


def describe_lost_answers(merged: Data, earlier: Sequence[Data]) -> list[dict[str, str]]:
    """The clashes of one person's condition with the other's removing or moving what it names."""
    return [
        {
            "where": f"{question['prompt']} → {FIELD_NAMES['when']}",
            "theirs": f"It depends on “{_name(earlier, parent, key)}”, which one of you removed or moved below it.",
        }
        for position, question in enumerate(merged["questions"])
        for parent, key in lost_answers(merged, position)
    ]


def _name(rubrics: Sequence[Data], question: str, option: str) -> str:
    found = (q for rubric in rubrics for q in rubric["questions"] if q["key"] == question)
    return next((each["label"] for q in found for each in q.get("options", []) if each["key"] == option), option)


def _conditions(earlier: list[Data], when: Mapping[str, list[str]]) -> list[dict[str, Any]]:
    """Each earlier question with its options. `source` is the field in which a name is typed."""
    conditions = []
    for position, question in enumerate(earlier):
        key = question["key"]
        choices = [
            {
                "value": f"{key}.{option['key']}",
                "name": option["label"] or f"Option {index + 1}",
                "source": f"q{position}-o{index}-label",
                "ticked": option["key"] in when.get(key, ()),
            }
            for index, option in enumerate(question.get("options", []))
            if key and option["key"]
        ]
        if choices:
            name = question["prompt"] or f"Question {position + 1}"
            conditions.append({"name": name, "source": f"q{position}-prompt", "choices": choices})
    return conditions
