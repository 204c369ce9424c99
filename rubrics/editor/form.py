"""The editor's form, read into rubric data that need not be valid yet. No Django.

Fields are named by position (`q0-prompt`, `q0-o1-label`), because a new part has no key of its own until it is saved.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, takewhile

from rubrics.editor.keys import is_new, with_keys
from rubrics.editor.merging import Data, by_key
from rubrics.schema.names import plain_name
from rubrics.schema.types import QuestionType, question_types
from workspace.text import storable

Posted = Mapping[str, Sequence[str]]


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
    return with_keys(
        rubric | {"questions": _filled(questions, "prompt", "guidance", "tie_break", "options")}, keys_used
    )


def lost_answers(rubric: Data, position: int) -> list[tuple[str, str]]:
    """The question and option of each entry in that question's condition that is no earlier answer."""
    earlier = {(q["key"], option["key"]) for q in rubric["questions"][:position] for option in q.get("options", [])}
    when = rubric["questions"][position].get("when", {})
    return [(parent, key) for parent, keys in when.items() for key in keys if (parent, key) not in earlier]


def problems(rubric: Data) -> dict[str, str]:
    """What a person can put right in the form, by field name. The schema checks the rest."""
    found = {} if rubric["name"] else {"name": "Give the rubric a name."}
    depended_on = {
        (parent, key) for each in rubric["questions"] for parent, keys in each["when"].items() for key in keys
    }
    for position, question in enumerate(rubric["questions"]):
        for index, option in enumerate(question["options"]):
            if (question["key"], option["key"]) in depended_on and not option["label"]:
                found[f"q{position}-o{index}-label"] = "A later question depends on this option, so give it a name."
        options = _filled(question["options"], "label", "definition", "examples")
        if is_new(question) and not (question["prompt"] or question["guidance"] or question["tie_break"] or options):
            continue
        if not question["prompt"]:
            found[f"q{position}-prompt"] = "Write the question."
        if lost_answers(rubric, position):
            found[f"q{position}-when"] = (
                "This depends on an answer that is gone. Untick it, and tick another if need be."
            )
        kind = kind_of(question)
        if options and not kind.has_options:
            found[f"q{position}-type"] = "A free-text question has no options. Remove them, or choose another kind."
        if options and kind.fixed_options and [each["key"] for each in options] != list(dict(kind.fixed_options)):
            found[f"q{position}-type"] = (
                "This kind of question has its own options, in their own order. Remove these, and saving adds them."
            )
        if len(options) < (fewest := kind.fewest_options):
            needed = {1: "one option", 2: "two options"}.get(fewest, f"{fewest} options")
            found[f"q{position}-type"] = f"This kind of question needs at least {needed}."
        names = set()
        for index, option in enumerate(question["options"]):
            if option in options and (not option["label"] or (plain_name(option["label"]) in names and is_new(option))):
                found[f"q{position}-o{index}-label"] = "Give this option a name of its own."
            names.add(plain_name(option["label"]))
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
    return [part for part in parts if not is_new(part) or any(part[field] for field in fields)]
