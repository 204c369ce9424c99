"""Two versions of a rubric side by side, word by word, for people to read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from rubrics.schema.model import Changes, Option, Question, Rubric
from rubrics.schema.names import ABOUT_NAMES, MEANING_NAMES, ROLE_NAMES, condition_in_words
from rubrics.schema.word_diff import Run, word_diff

__all__ = ["FieldEdit", "Run", "Section", "redline", "word_diff"]

Part = TypeVar("Part", Question, Option)
Status = Literal["added", "removed", "merged", "changed"]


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


def redline(before: Rubric, after: Rubric, steps: Sequence[Changes] | None = None) -> list[Section]:
    """Every part that differs, in reading order. Parts are matched by key, never by their text.

    `steps` led from one to the other, and say which options were merged. By default, that is `after.changes`.
    """
    merged = _merged_into([after.changes] if steps is None else steps)
    order = _order("Order of questions", before.question_keys, {each.key: each.prompt for each in after.questions})
    sections = [_section("", "The rubric", _rubric_text(before), _rubric_text(after), order)]
    for key, old, new in _matched(before.questions, after.questions):
        prompt = next(question.prompt for question in (new, old) if question)
        labels = {option.key: option.label for option in new.options} if new else {}
        order = _order("Order of options", old.option_keys if old else (), labels)
        sections.append(_section(key, prompt, _question_text(before, old), _question_text(after, new), order))
        for option_key, was, now in _matched(old.options if old else (), new.options if new else ()):
            target, title = f"{key}.{option_key}", f"{prompt} → {next(each.label for each in (now, was) if each)}"
            if now is None and (into := labels.get(merged.get(target, ""))):
                sections.append(Section(target, title, "merged", (FieldEdit("Merged into", (Run("same", into),)),)))
            else:
                sections.append(_section(target, title, _option_text(was), _option_text(now)))
    return [section for section in sections if section.edits]


def _merged_into(steps: Sequence[Changes]) -> dict[str, str]:
    """`question.option` -> the key of the option that has its answers in the end."""
    merged: dict[str, str] = {}
    for changes in steps:
        step = {
            f"{target.partition('.')[0]}.{source}": target.partition(".")[2]
            for target, sources in changes.merge.items()
            for source in sources
        }
        merged = {old: step.get(f"{old.partition('.')[0]}.{into}", into) for old, into in merged.items()} | step
    return merged


def _matched(before: Sequence[Part], after: Sequence[Part]) -> Iterator[tuple[str, Part | None, Part | None]]:
    old, new = {part.key: part for part in before}, {part.key: part for part in after}
    for key in new | old:
        yield key, old.get(key), new.get(key)


def _section(
    target: str, title: str, old: Mapping[str, str], new: Mapping[str, str], more: tuple[FieldEdit, ...] = ()
) -> Section:
    edits = tuple(
        FieldEdit(name, word_diff(old.get(name, ""), new.get(name, "")))
        for name in new or old
        if old.get(name, "") != new.get(name, "")
    )
    return Section(target, title, "changed" if old and new else "added" if new else "removed", edits + more)


def _rubric_text(rubric: Rubric) -> dict[str, str]:
    prompts = {question.key: question.prompt for question in rubric.questions}
    return {
        "Name": rubric.name,
        "Guidance": rubric.guidance,
        "Figures are split by": prompts.get(rubric.breakdown, rubric.breakdown or "category"),
    }


def _question_text(rubric: Rubric, question: Question | None) -> dict[str, str]:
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


def _order(name: str, earlier: Sequence[str], names: Mapping[str, str]) -> tuple[FieldEdit, ...]:
    """Of the parts in both versions only, so that adding or removing one is not also a reordering."""
    was, now = [key for key in earlier if key in names], [key for key in names if key in earlier]
    old, new = (" · ".join(names[key] for key in keys) for keys in (was, now))
    return () if was == now else (FieldEdit(name, (Run("removed", f"{old}\n"), Run("added", new))),)
