"""The editor's buttons that add, remove and move questions and options. They change the form, and save nothing."""

import re
from copy import deepcopy

from rubrics.editor.form import lost_answers
from rubrics.editor.keys import stand_in_key
from rubrics.editor.merging import Data
from workspace.errors import InputError

_STEP = re.compile(r"(add|remove|up|down)(?::([0-9]{1,4}))?(?::([0-9]{1,4}))?")


def rearrange(rubric: Data, step: str) -> tuple[Data, str]:
    """`step` is a verb and the positions of a question and an option. Returns the new form and the field to focus."""
    rubric = deepcopy(rubric)
    match = _STEP.fullmatch(step)
    if match is None:
        return rubric, ""
    verb, path = match[1], [int(position) for position in match.groups()[1:] if position]
    already_lost = {each for position in range(len(rubric["questions"])) for each in lost_answers(rubric, position)}
    try:
        focus = _add(rubric, path) if verb == "add" else _change(rubric, verb, path)
    except IndexError as error:
        raise InputError("That part of the form is not there any more.") from error
    _keep_conditions(rubric, already_lost)
    return rubric, focus


def _add(rubric: Data, path: list[int]) -> str:
    if path:
        options = rubric["questions"][path[0]]["options"]
        options.append(_blank_option())
        return f"q{path[0]}-o{len(options) - 1}-label"
    rubric["questions"].append(blank_question())
    return f"q{len(rubric['questions']) - 1}-prompt"


def blank_question() -> Data:
    texts = dict.fromkeys(("prompt", "guidance", "tie_break"), "")
    return {"key": stand_in_key(), **texts, "type": "choice", "when": {}, "options": [_blank_option(), _blank_option()]}


def _blank_option() -> Data:
    return {"key": stand_in_key(), "label": "", "definition": "", "examples": []}


def _change(rubric: Data, verb: str, path: list[int]) -> str:
    position, is_option = path[-1], len(path) == 2
    parts = rubric["questions"][path[0]]["options"] if is_option else rubric["questions"]
    part = parts.pop(position)
    if verb == "remove":
        position = min(position, len(parts) - 1)
    else:
        position = max(0, position - 1) if verb == "up" else min(len(parts), position + 1)
        parts.insert(position, part)
    return f"q{path[0]}-o{position}-label" if is_option else f"q{position}-prompt"


def _keep_conditions(rubric: Data, already_lost: set[tuple[str, str]]) -> None:
    """Refuses a step that would turn a conditional question into one that is always asked."""
    for position, question in enumerate(rubric["questions"]):
        lost = set(lost_answers(rubric, position)) - already_lost
        for key, accepted in question["when"].items():
            accepted[:] = [option for option in accepted if (key, option) not in lost]
            if not accepted:
                raise InputError(
                    f"“{question['prompt']}” is asked only after a certain earlier answer, and that would be lost. "
                    "First tick another answer that leads to it, under its “More settings”. A new option will do."
                )
