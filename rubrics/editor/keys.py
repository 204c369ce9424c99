"""Gives new questions and options their keys. No Django.

Until it is saved, a new part has a stand-in key, by which conditions can already name it.
"""

import re
import secrets
from collections.abc import Collection, Mapping, Sequence
from itertools import count

from rubrics.editor.merging import Data, by_key

KEY_LENGTH = 40
# No real key has this character.
STAND_IN = "+"


def stand_in_key() -> str:
    return STAND_IN + secrets.token_hex(4)


def is_new(part: Data) -> bool:
    return not part["key"] or part["key"].startswith(STAND_IN)


def with_keys(rubric: Data, keys_used: Collection[str]) -> Data:
    """`keys_used`, as `question` and `question.option`, are not given out."""
    questions: list[Data] = [
        _named(each) | {"options": list(map(_named, each["options"]))} for each in rubric["questions"]
    ]
    renamed = _new_keys(questions, {q["key"]: q["prompt"] for q in questions if is_new(q)}, "", keys_used)
    for question in questions:
        names = {option["key"]: option["label"] for option in question["options"] if is_new(option)}
        renamed |= _new_keys(question["options"], names, f"{question['key']}.", keys_used)
    return _rekeyed(rubric | {"questions": questions}, renamed)


def set_apart(base: Data, mine: Data, theirs: Data, keys_used: Collection[str]) -> Data:
    """`mine`, with another key for each part that it adds under a key that they have given to something else."""
    old, their_questions = by_key(base["questions"]), by_key(theirs["questions"])
    names = _colliding(mine["questions"], their_questions, old, "prompt")
    renamed = _new_keys([*mine["questions"], *theirs["questions"]], names, "", keys_used)
    for question in mine["questions"]:
        if (key := question["key"]) in their_questions and key not in renamed:
            options, their_options = question.get("options", []), their_questions[key].get("options", [])
            names = _colliding(options, by_key(their_options), by_key(old.get(key, {}).get("options", [])), "label")
            renamed |= _new_keys([*options, *their_options], names, f"{key}.", keys_used)
    return _rekeyed(mine, renamed) if renamed else mine


def _named(part: Data) -> Data:
    return part | {"key": part["key"] or stand_in_key()}


def _colliding(mine: Sequence[Data], theirs: Data, base: Data, named_by: str) -> dict[str, str]:
    added = [part for part in mine if part["key"] in theirs and part["key"] not in base]
    return {part["key"]: part["key"] for part in added if part[named_by] != theirs[part["key"]][named_by]}


def _new_keys(
    parts: Sequence[Data], names: Mapping[str, str], scope: str, keys_used: Collection[str]
) -> dict[str, str]:
    """For each key in `names`, a free one made from its text. They are returned by `scope` and old key."""
    taken, renamed = {part["key"] for part in parts}, {}
    for old, text in names.items():
        words = [text] if text == old else re.findall(r"[^\W_]+", text.casefold())[:5]
        stem = "_".join(words)[:KEY_LENGTH].rstrip("_") or "option"
        candidates = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        renamed[scope + old] = next(key for key in candidates if key not in taken and scope + key not in keys_used)
        taken.add(renamed[scope + old])
    return renamed


def _rekeyed(rubric: Data, renamed: Mapping[str, str]) -> Data:
    """Everything that names a renamed part follows it."""

    def option(question: str, key: str) -> str:
        return renamed.get(f"{question}.{key}", key)

    def target(name: str) -> str:
        question, dot, key = name.partition(".")
        return renamed.get(question, question) + dot + option(question, key)

    questions = [
        each
        | {
            "key": target(each["key"]),
            "when": {target(q): [option(q, key) for key in keys] for q, keys in each.get("when", {}).items()},
            "options": [part | {"key": option(each["key"], part["key"])} for part in each.get("options", [])],
        }
        for each in rubric["questions"]
    ]
    changes = dict(rubric.get("changes", {}))
    for name in changes.keys() & {"merge", "scope"}:
        changes[name] = {target(key): value for key, value in changes[name].items()}
    breakdown = rubric.get("breakdown", "")
    return rubric | {"questions": questions, "changes": changes, "breakdown": renamed.get(breakdown, breakdown)}
