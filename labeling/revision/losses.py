"""Labels that a version drops without reopening them, because their question is no longer asked."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from labeling.helpers.asking import fitting
from labeling.revision.reach import labels_of, reached_by, values_using
from rubrics.schema import Question, Rubric
from rubrics.schema.changes import Change, merges
from rubrics.schema.follow_ups import cut_off
from workspace.models import Project


class Loss(NamedTuple):
    question: str
    item_ids: set[int]
    warning: str


def losses(
    project: Project, before: Rubric, after: Rubric, changes: list[Change], reopened: Mapping[str, set[int]]
) -> Iterator[Loss]:
    for change, question, is_intended in cut_off(changes, before, after):
        split = reached_by(project, change, before.question(change.question)) & reopened.get(change.question, set())
        item_ids = split & _labelled(project, question)
        if item_ids or (split and not is_intended):
            option = after.question(change.question).option(change.option)
            warning = (
                f"“{option.label}” does not lead to “{question.prompt}”, as the answers that it draws from did. "
                f"Up to {_labels(item_ids)} of that question will go, one for each item that gets the new answer."
            )
            yield Loss(question.key, item_ids, warning)
    for change in changes:
        if change.kind == "condition":
            question = after.question(change.question)
            if item_ids := _ruled_out(project, question, changes, reopened):
                warning = f"“{question.prompt}” is asked of fewer items, so {_labels(item_ids)} of it will go."
                yield Loss(question.key, item_ids, warning)


def _ruled_out(
    project: Project, question: Question, changes: list[Change], reopened: Mapping[str, set[int]]
) -> set[int]:
    without_a_reply = labels_of(project, question.key).exclude(fitting([question], "item__"))
    found = set(without_a_reply.values_list("item", flat=True)) if question.needs_reply else set()
    for parent, accepted in question.when.items():
        keys = {*accepted, *(old for old, new in merges(changes, parent).items() if new in accepted)}
        labels = labels_of(project, parent)
        elsewhere = labels.exclude(value__in=values_using(labels, "value", keys)).values_list("item", flat=True)
        found |= set(elsewhere) - reopened.get(parent, set())
    return found & _labelled(project, question)


def _labelled(project: Project, question: Question) -> set[int]:
    return set(labels_of(project, question.key).values_list("item", flat=True))


def _labels(item_ids: set[int]) -> str:
    return f"{len(item_ids):,} label{'s' * (len(item_ids) != 1)}"
