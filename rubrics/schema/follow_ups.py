"""The follow-up questions that a new option does not lead to, though the options that it draws from did."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from rubrics.schema.changes import Change
from rubrics.schema.model import Question, Rubric, Scope


class CutOff(NamedTuple):
    # The new option, with the earlier ones that led to the question as its `options`.
    change: Change
    question: Question
    is_intended: bool


def follow_ups(before: Rubric, after: Rubric, parent: str) -> list[Question]:
    """Those that depend on `parent` in both versions."""
    depended = {question.key for question in before.questions if parent in question.when}
    return [question for question in after.questions if parent in question.when and question.key in depended]


def cut_off(changes: Iterable[Change], before: Rubric, after: Rubric) -> Iterator[CutOff]:
    for change in changes:
        if change.kind != "meaning" or "added" not in change.edits or change.undecided:
            continue
        for question in follow_ups(before, after, change.question):
            led_here = before.question(question.key).when[change.question]
            sources = tuple(key for key in led_here if change.options is None or key in change.options)
            if sources and change.option not in question.when[change.question]:
                skipped = after.changes.scope.get(change.target, Scope()).skips
                yield CutOff(replace(change, options=sources), question, question.key in skipped)


def leading(rubric: Rubric, target: str, follow_up: str, *, leads: bool) -> Rubric:
    """The rubric in which the option `target` leads to the follow-up, or does not."""
    parent, _, option = target.partition(".")
    question = rubric.question(follow_up)
    others = tuple(key for key in question.when[parent] if key != option)
    if leads == (option in question.when[parent]) or not (leads or others):
        return rubric
    edited = question.model_copy(update={"when": question.when | {parent: (*others, option) if leads else others}})
    questions = tuple(edited if each.key == follow_up else each for each in rubric.questions)
    return rubric.model_copy(update={"questions": questions})
