"""The editor's form, read into rubric data that need not be valid yet. No Django.

Fields are named by position (`q0-prompt`, `q0-o1-label`), because a new part has no key until it is saved.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count, takewhile

from rubrics.editor.merging import Data, by_key
from rubrics.schema.types import QuestionType, question_types
from workspace.text import storable

Posted = Mapping[str, Sequence[str]]

KEY_LENGTH = 40


def read_form(posted: Posted, started_from: Data) -> Data:
    """Text that was not touched keeps its stored spelling, so that saving alone never counts as an edit."""
    rubric = _read_texts(posted, "", ("name", "guidance", "breakdown"), started_from)
    changes = started_from.get("changes", {})
    rubric["changes"] = changes | _read_texts(posted, "", ("note",), changes)
    stored = by_key(started_from["questions"])
    rubric["questions"] = [_read_question(posted, prefix, stored) for prefix in _prefixes(posted, "q")]
    return rubric


def finish(rubric: Data, keys_used: set[str]) -> Data:
    """Drops the parts that were added and left blank, and gives the other new ones their keys."""
    questions = [
        question | {"options": _filled(question["options"], "label", "definition", "examples")}
        for question in rubric["questions"]
    ]
    questions = _with_keys(_filled(questions, "prompt", "guidance", "tie_break", "options"), "prompt", "", keys_used)
    for question in questions:
        question["options"] = _with_keys(question["options"], "label", f"{question['key']}.", keys_used)
    return rubric | {"questions": questions}


def problems(rubric: Data) -> dict[str, str]:
    """What a person can put right in the form, by field name. The schema checks the rest."""
    found = {} if rubric["name"] else {"name": "Give the rubric a name."}
    for position, question in enumerate(rubric["questions"]):
        options = _filled(question["options"], "label", "definition", "examples")
        if not (question["key"] or question["prompt"] or question["guidance"] or question["tie_break"] or options):
            continue
        if not question["prompt"]:
            found[f"q{position}-prompt"] = "Write the question."
        kind = kind_of(question)
        if options and not kind.has_options:
            found[f"q{position}-type"] = "A free-text question has no options. Remove them, or choose another kind."
        if len(options) < (fewest := kind.fewest_options):
            needed = {1: "one option", 2: "two options"}.get(fewest, f"{fewest} options")
            found[f"q{position}-type"] = f"This kind of question needs at least {needed}."
        names = set()
        for index, option in enumerate(question["options"]):
            if option in options and (not option["label"] or (option["label"] in names and not option["key"])):
                found[f"q{position}-o{index}-label"] = "Give this option a name of its own."
            names.add(option["label"])
    return found


def kind_of(question: Data) -> QuestionType:
    """The schema reports a type that does not exist. Until then it acts like the plainest."""
    return question_types().get(question["type"], QuestionType())


def _read_question(posted: Posted, prefix: str, stored_questions: Mapping[str, Data]) -> Data:
    key = _one(posted, f"{prefix}key")
    stored = stored_questions.get(key, {})
    question = {"key": key, **_read_texts(posted, prefix, ("prompt", "type", "guidance", "tie_break"), stored)}
    question |= {name: _one(posted, prefix + name) or None for name in ("about", "role")}
    ticked: dict[str, list[str]] = {}
    for target in posted.get(f"{prefix}when", ()):
        earlier, _, option = target.partition(".")
        ticked.setdefault(earlier, []).append(option)
    before = stored.get("when", {})
    question["when"] = {k: before[k] if set(before.get(k, ())) == set(keys) else keys for k, keys in ticked.items()}
    stored_options = by_key(stored.get("options", []))
    question["options"] = [_read_option(posted, each, stored_options) for each in _prefixes(posted, f"{prefix}o")]
    return question


def _read_option(posted: Posted, prefix: str, stored_options: Mapping[str, Data]) -> Data:
    key = _one(posted, f"{prefix}key")
    stored = stored_options.get(key, {})
    spelling = {_tidy(example): example for example in stored.get("examples", ())}
    examples = [spelling.get(text, text) for text in map(_tidy, posted.get(f"{prefix}examples", ())) if text]
    texts = _read_texts(posted, prefix, ("label", "definition"), stored)
    return {"key": key, **texts, "means": _one(posted, f"{prefix}means") or None, "examples": examples}


def _read_texts(posted: Posted, prefix: str, names: Sequence[str], stored: Data) -> Data:
    texts = {}
    for name in names:
        typed, before = _one(posted, prefix + name), stored.get(name, "")
        # A one-line field drops line breaks.
        texts[name] = before if typed in (_tidy(before), _tidy(before).replace("\n", "")) else typed
    return texts


def _one(posted: Posted, name: str) -> str:
    return _tidy(next(iter(posted.get(name, ())), ""))


def _tidy(text: str) -> str:
    return re.sub(r"\r\n?", "\n", storable(text)).strip()


def _prefixes(posted: Posted, stem: str) -> Iterator[str]:
    return takewhile(lambda prefix: f"{prefix}key" in posted, (f"{stem}{position}-" for position in count()))


def _filled(parts: Sequence[Data], *fields: str) -> list[Data]:
    return [part for part in parts if any(part[field] for field in ("key", *fields))]


def _with_keys(parts: Sequence[Data], named_by: str, scope: str, keys_used: set[str]) -> list[Data]:
    taken = {part["key"] for part in parts}
    keyed = []
    for part in parts:
        key = part["key"] or _new_key(part[named_by], lambda key: key in taken or scope + key in keys_used)
        taken.add(key)
        keyed.append(part | {"key": key})
    return keyed


def _new_key(text: str, is_taken: Callable[[str], bool]) -> str:
    stem = "_".join(re.findall(r"[^\W_]+", text.casefold())[:5])[:KEY_LENGTH].rstrip("_") or "option"
    return next(key for key in (stem if n == 1 else f"{stem}_{n}" for n in count(1)) if not is_taken(key))
