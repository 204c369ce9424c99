"""Two versions of a rubric side by side, word by word, for people to read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal, TypeVar

from rubrics.schema.model import Option, Question, Rubric
from rubrics.schema.names import ABOUT_NAMES, MEANING_NAMES, ROLE_NAMES, condition_in_words

Part = TypeVar("Part", Question, Option)
Status = Literal["added", "removed", "changed"]

# Chinese and Japanese are written without spaces, so each of their characters is a word.
_WORDS = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+(?:['’]\w+)?|\s+|.")
# Matching is quadratic at worst, so texts longer than any definition are compared line by line.
MAX_WORDS = 4000


@dataclass(frozen=True)
class Run:
    kind: Literal["same", "removed", "added"]
    text: str


@dataclass(frozen=True)
class FieldEdit:
    name: str
    runs: tuple[Run, ...]


@dataclass(frozen=True)
class Section:
    """`target` is empty for the rubric's own text, or else `question` or `question.option`."""

    target: str
    title: str
    status: Status
    edits: tuple[FieldEdit, ...]


def word_diff(before: str, after: str) -> tuple[Run, ...]:
    """The runs that are not `added` spell `before`, and those not `removed` spell `after`."""
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    if max(len(old), len(new)) > MAX_WORDS:
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    runs: list[Run] = []
    removed = added = ""
    for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        text = "".join(old[old_from:old_to])
        # A space that two rewritten phrases happen to share would chop them into single words.
        if tag == "equal" and (text.strip() or not (removed or added)):
            runs += [*_replacement(removed, added), Run("same", text)]
            removed = added = ""
        else:
            removed, added = removed + text, added + "".join(new[new_from:new_to])
    return tuple(run for run in [*runs, *_replacement(removed, added)] if run.text)


def _replacement(removed: str, added: str) -> list[Run]:
    """Deleting a phrase often leaves the spaces on both its sides, and those are no edit."""
    if "  " in (removed, added) and all(len(text) > 1 and text[0] == text[-1] == " " for text in (removed, added)):
        return [Run("same", " "), Run("removed", removed[1:-1]), Run("added", added[1:-1]), Run("same", " ")]
    return [Run("removed", removed), Run("added", added)]


def redline(before: Rubric, after: Rubric) -> list[Section]:
    """Every part that differs, in reading order. Parts are matched by key, never by their text."""
    sections = [_section("", "The rubric", _rubric_text(before, after), _rubric_text(after, before))]
    for key, old, new in _matched(before.questions, after.questions):
        prompt = next(question.prompt for question in (new, old) if question)
        sections.append(_section(key, prompt, _question_text(before, old, new), _question_text(after, new, old)))
        for option_key, was, now in _matched(old.options if old else (), new.options if new else ()):
            label = next(option.label for option in (now, was) if option)
            sections.append(
                _section(f"{key}.{option_key}", f"{prompt} → {label}", _option_text(was), _option_text(now))
            )
    return [section for section in sections if section.edits]


def _matched(before: Sequence[Part], after: Sequence[Part]) -> Iterator[tuple[str, Part | None, Part | None]]:
    old, new = {part.key: part for part in before}, {part.key: part for part in after}
    for key in new | old:
        yield key, old.get(key), new.get(key)


def _section(target: str, title: str, old: Mapping[str, str], new: Mapping[str, str]) -> Section:
    edits = tuple(
        FieldEdit(name, word_diff(old.get(name, ""), new.get(name, "")))
        for name in new or old
        if old.get(name, "") != new.get(name, "")
    )
    return Section(target, title, "changed" if old and new else "added" if new else "removed", edits)


def _rubric_text(rubric: Rubric, other: Rubric) -> dict[str, str]:
    return {
        "Name": rubric.name,
        "Guidance": rubric.guidance,
        "Figures are split by": rubric.breakdown or "category",
        "Order of questions": _order(rubric.question_keys, other.question_keys),
    }


def _question_text(rubric: Rubric, question: Question | None, other: Question | None) -> dict[str, str]:
    if question is None:
        return {}
    return {
        "Question": question.prompt,
        "Kind of answer": question.kind.name,
        "About": ABOUT_NAMES[question.about] if question.about else "",
        "Use in reports": ROLE_NAMES[question.role] if question.role else "",
        "Asked only when": condition_in_words(rubric, question),
        "Guidance": question.guidance,
        "Tie-break rule": question.tie_break,
        "Order of options": _order(question.option_keys, other.option_keys if other else ()),
    }


def _option_text(option: Option | None) -> dict[str, str]:
    if option is None:
        return {}
    return {
        "Name": option.label,
        "Counts as": MEANING_NAMES[option.means] if option.means else "",
        "Definition": option.definition,
        "Examples": "\n".join(option.examples),
    }


def _order(keys: Sequence[str], others: Sequence[str]) -> str:
    """Of the keys in both versions only, so that adding or removing a part is not also a reordering."""
    return ", ".join(key for key in keys if key in others)
