"""Checks an adjudicator's answers against the rubric and against the labels that stay."""

from collections.abc import Collection, Mapping

from labeling.models import Item
from rubrics.schema import AnswerError, AnswerValue, Rubric, clean_value
from workspace.errors import InputError


def labels_to_give(
    rubric: Rubric,
    item: Item,
    answers: Mapping[str, object],
    settled: Mapping[str, AnswerValue],
    disputed: Collection[str],
) -> tuple[dict[str, AnswerValue], list[str]]:
    """The checked answers, and the disputed questions that they make moot."""
    questions = rubric.questions_with_options
    if unknown := answers.keys() - {question.key for question in questions}:
        known = ", ".join(question.key for question in questions)
        raise InputError(f"There is no question {min(unknown)!r} to decide. There are: {known}.")
    given: dict[str, AnswerValue] = {}
    outcome: dict[str, AnswerValue] = {}
    moot, needed = [], with_unsettled_parents(rubric, disputed, settled)
    for question in questions:
        key = question.key
        if not question.applies(outcome, has_reply=item.has_reply, is_pair=item.is_pair):
            if answers.get(key) not in (None, "", []):
                raise InputError(f"{key!r} is not asked of this item with these answers.")
            moot += [key] if key in disputed else []
        elif key in answers:
            try:
                outcome[key] = given[key] = clean_value(question, answers[key])
            except AnswerError as error:
                raise InputError(str(error)) from error
        elif key in needed:
            raise InputError(f"Please decide “{question.prompt}” ({key}).")
        elif key in settled:
            outcome[key] = settled[key]
    return given, moot


def with_unsettled_parents(rubric: Rubric, disputed: Collection[str], settled: Collection[str]) -> set[str]:
    """A never-event can reach adjudication before the question that it depends on has a label."""
    needed = set(disputed)
    for question in reversed(rubric.questions):
        if question.key in needed:
            needed |= question.when.keys() - set(settled)
    return needed
