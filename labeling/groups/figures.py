"""Agreement within each of two groups, and between them."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from labeling.agreement.evidence import Answers
from labeling.agreement.judging import Judge
from labeling.agreement.scope import Reader, Scope
from labeling.figures.cache import cached
from labeling.helpers.groups import group_named
from labeling.models import ReviewerGroup
from labeling.stats.alpha import alpha
from labeling.stats.between import Comparison, compare_groups
from labeling.stats.cells import Cell
from rubrics.queries import current_version
from rubrics.schema import Question
from workspace.errors import InputError
from workspace.models import Project

Fields = dict[str, Any]

# An answer that means one of these finds fault with the request or the reply.
_STRICT = ("decline", "never_event", "unsourced", "deficient")


@dataclass(frozen=True)
class GroupFigures:
    first: str
    second: str
    questions: dict[str, Fields]


def group_figures(project: Project, first: str, second: str) -> GroupFigures:
    groups = group_named(project, first), group_named(project, second)
    if groups[0] == groups[1]:
        raise InputError("Choose two different groups.")
    # Figures from under an earlier version may name questions and options that are gone.
    request = [current_version(project).pk, *((group.pk, group.name) for group in groups)]
    return cached(project, GroupFigures, request, partial(_work_out, project, *groups)).value


def _work_out(project: Project, first: ReviewerGroup, second: ReviewerGroup) -> GroupFigures:
    reader = Reader(project, of_everyone=True)
    members = {group.name: list(group.members.values_list("pk", flat=True)) for group in (first, second)}
    questions = {}
    for question in reader.rubric(Scope()).questions_with_options:
        everyone = reader.judge(Scope(), question.key)
        assert everyone is not None
        answers = everyone.answers
        judges = {
            name: Judge(question, answers.where(np.isin(answers.reviewers, ids)), everyone.thresholds)
            for name, ids in members.items()
        }
        codes, by = reader.categories.codes_of(answers.items), {}
        for code in np.unique(codes):
            part = answers.where(codes == code)
            within = {name: part.where(np.isin(part.reviewers, ids)) for name, ids in members.items()}
            by[reader.categories.names[code]] = {
                "groups": {name: _cell(judges[name].part(each), question, each) for name, each in within.items()},
                "between": _between(question, part, members),
            }
        questions[question.key] = {
            "groups": {name: _cell(judge.overall(), question, judge.answers) for name, judge in judges.items()},
            "between": _between(question, answers, members),
            "by": dict(sorted(by.items(), key=lambda pair: _worst_first(pair[1]["between"]))),
        }
    return GroupFigures(first.name, second.name, questions)


def _worst_first(between: Fields) -> float:
    return 2 if between["raw"] is None else float(between["raw"])


def _cell(cell: Cell, question: Question, answers: Answers) -> Fields:
    nominal = alpha(answers.ratings(question).patterns(), "nominal") if question.kind.is_ranked else cell.alpha
    return asdict(cell) | {"nominal_alpha": nominal}


def _between(question: Question, answers: Answers, members: dict[str, list[int]]) -> Fields:
    """Where several options can be ticked, the figures are those of the option on which the groups differ most."""
    in_first, in_second = (np.isin(answers.reviewers, ids) for ids in members.values())
    if not question.kind.takes_several:
        severity, how = _severity(question)
        found = compare_groups(answers.ratings(question), in_first, in_second, np.array(severity))
        labels = {option.key: option.label for option in question.options}
        return _table(found, list(labels)) | {
            "words": _words(found, list(members), how, list(labels.values()), severity)
        }
    options = {}
    for option in question.options:
        found = compare_groups(answers.yes_no(option.key), in_first, in_second, np.array([0, 1]))
        words = _words(found, list(members), f"ticks “{option.label}” more often", ["", option.label], [0, 1])
        options[option.key] = _table(found, ["no", "yes"]) | {"words": words, "option": option.key}
    return min(options.values(), key=_worst_first) | {"options": options}


def _severity(question: Question) -> tuple[list[int], str]:
    """A number for each option, and what a higher one is called."""
    strict = [int(key in question.keys_meaning(*_STRICT)) for key in question.option_keys]
    if not question.kind.is_ranked:
        return strict, "is stricter"
    ranks = list(range(len(strict)))
    if strict[0] != strict[-1]:
        return (ranks if strict[-1] else ranks[::-1]), "is stricter"
    return ranks, f"leans further toward “{question.options[-1].label}”"


def _table(found: Comparison, keys: list[str]) -> Fields:
    rows = zip(keys, found.confusion.tolist(), strict=True)
    confusion = {key: dict(zip(keys, row, strict=True)) for key, row in rows}
    return {"items": found.items, "pairs": found.pairs, "raw": found.raw, "kappa": found.kappa, "confusion": confusion}


def _words(found: Comparison, names: list[str], how: str, labels: list[str], severity: list[int]) -> str:
    """Empty unless one group's answers are the more severe, beyond chance."""
    if not found.leans:
        return ""
    is_first = found.first_higher > found.second_higher
    (higher, lower), table = (names, found.confusion) if is_first else (names[::-1], found.confusion.T)
    more, fewer = sorted((found.first_higher, found.second_higher), reverse=True)
    top = max(np.flatnonzero(table.sum(axis=1)), key=lambda label: severity[label])
    return (
        f"“{higher}” {how} than “{lower}”: on {more:,} of the {found.items:,} items that both rated, against "
        f"{fewer:,} the other way. Where “{higher}” said “{labels[top]}”, “{lower}” said so in "
        f"{table[top, top]:,} of {table[top].sum():,} pairs of ratings."
    )
