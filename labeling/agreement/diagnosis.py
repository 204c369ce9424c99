"""Why reviewers disagree on one question in one group: the options that they confuse, and who stands apart."""

from dataclasses import dataclass, replace

import numpy as np

from labeling.agreement.evidence import Answers, IdList, parse_ids
from labeling.agreement.figures import scope_of_group
from labeling.agreement.groups import RATING_FIELDS, label_fields, resolve_field
from labeling.agreement.holds import Earlier
from labeling.agreement.judging import Judge
from labeling.agreement.people import FEWEST_ITEMS
from labeling.agreement.scope import Reader, Scope
from labeling.models import Decision
from labeling.stats.cells import Cell
from labeling.stats.intervals import Interval
from labeling.stats.patterns import Ints
from labeling.stats.ratings import Ratings
from labeling.stats.reviewers import Lean, Pair, alpha_without_each, leans, pair_agreement
from rubrics.schema import Question
from workspace.errors import InputError
from workspace.models import Project

# A handful of disagreements often fall the same way by chance, which the normal interval misses.
FEWEST_DIFFERENCES = 10
MAX_LISTED_ITEMS = 500
MAX_PAIRS = 300
STRICTNESS = {"allow": 0.0, "answered": 0.0, "partial": 0.5, "decline": 1.0, "refused": 1.0}


@dataclass(frozen=True)
class Confusion:
    """Items that got both options. In a `multi` question there is one option, which some ticked and some did not."""

    options: tuple[str, ...]
    items: int
    rubric_gaps: int
    # Those that an adjudicator put down to a rubric gap come first.
    item_ids: list[int]


@dataclass(frozen=True)
class ReviewerFigures:
    reviewer_id: int
    items: int
    differed: int
    alpha_without: float | None
    items_without: int
    lean: float | None
    lean_ci: Interval | None
    leans: str | None


@dataclass(frozen=True)
class Diagnosis:
    """Reviewers of a `multi` question are compared on `cell.option`."""

    by: str
    question: Question
    meanings: list[int]
    cell: Cell
    options: dict[str, Cell]
    confusions: list[Confusion]
    reviewers: list[ReviewerFigures]
    pairs: list[Pair]
    earlier: Earlier | None = None

    def confusion(self, options: str) -> Confusion | None:
        """`options` are keys joined by a comma, in any order."""
        return next((each for each in self.confusions if set(each.options) == set(options.split(","))), None)


def work_out_diagnosis(project: Project, scope: Scope, key: str, group: str | None) -> Diagnosis:
    reader = Reader(project)
    by = resolve_field(project, reader.rubric(scope), scope.by)
    if group is not None and by in RATING_FIELDS:
        scope, group = scope_of_group(by, group), None
    whole = reader.judge(scope, key)
    if whole is None:
        raise InputError(f"{key!r} has no agreement. Use one of: {', '.join(label_fields(reader.rubric(scope)))}.")
    answers = whole.answers
    if group is not None:
        groups = reader.groups(by)
        if group not in groups.names:
            raise InputError(f"No item has the {by} {group!r}.")
        answers = answers.where(groups.codes_of(answers.items) == groups.code(group))
    cell = whole.overall() if group is None else whole.part(answers)
    question = whole.question
    if cell.items < FEWEST_ITEMS:
        return Diagnosis(by, question, [], replace(cell, option=None), {}, [], [], [])
    ratings = answers.yes_no(cell.option) if cell.option else answers.ratings(question)
    options = whole.options if group is None else Judge(question, answers, whole.thresholds).options
    pairs = sorted(pair_agreement(ratings, MAX_PAIRS), key=lambda pair: -pair.items)
    meanings, confusions = np.unique(answers.meanings).tolist(), _confusions(project, question, answers)
    return Diagnosis(by, question, meanings, cell, options, confusions, _reviewers(whole, ratings), pairs)


def strictness(question: Question) -> tuple[list[float], tuple[str, str]] | None:
    """A score from 0 to 1 for each label, and the words for leaning low and high. None if the options have no order."""
    if question.kind.takes_several:
        return [0.0, 1.0], ("ticks it less", "ticks it more")
    known = [STRICTNESS.get(option.means, 1.0) for option in question.options if option.means]
    if question.kind.is_ranked:
        ranks = [rank / (len(question.options) - 1) for rank in range(len(question.options))]
        if not known or known[0] == known[-1]:
            return ranks, ("lower on the scale", "higher on the scale")
        return ranks if known[0] < known[-1] else ranks[::-1], ("more lenient", "stricter")
    scores = [STRICTNESS.get(option.means, 1.0) if option.means else _unmarked(known) for option in question.options]
    return (scores, ("more lenient", "stricter")) if len(set(scores)) > 1 else None


def _unmarked(known: list[float]) -> float:
    """An option with no meaning lies between allowing and declining, or opposite the only meaning there is."""
    return 1 - known[0] if len(set(known)) == 1 else 0.5


def _confusions(project: Project, question: Question, answers: Answers) -> list[Confusion]:
    keys = question.option_keys
    items: dict[tuple[str, ...], Ints]
    if question.kind.takes_several:
        items = {(key,): answers.yes_no(key).items_with_both(0, 1) for key in keys}
    else:
        ratings = answers.ratings(question)
        items = {(keys[a], keys[b]): ratings.items_with_both(a, b) for a, b in ratings.patterns().confusions()}
    tagged = Decision.objects.filter(item__project=project, cause=Decision.Cause.RUBRIC_GAP)
    gaps = parse_ids(tagged.aggregate(ids=IdList("item"))["ids"] or "")
    confusions = []
    for options, ids in items.items():
        is_gap = np.isin(ids, gaps)
        listed = np.concatenate([ids[is_gap], ids[~is_gap]])[:MAX_LISTED_ITEMS]
        confusions.append(Confusion(options, len(ids), int(is_gap.sum()), listed.tolist()))
    return sorted((each for each in confusions if each.items), key=lambda each: -each.items)


def _reviewers(judge: Judge, ratings: Ratings) -> list[ReviewerFigures]:
    scale = strictness(judge.question)
    without = alpha_without_each(ratings, judge.level)
    return [
        ReviewerFigures(
            reviewer,
            lean.items,
            lean.differed,
            without[reviewer].alpha,
            without[reviewer].items,
            lean.mean if scale else None,
            lean.interval if scale else None,
            _direction(lean, scale[1], judge.thresholds.min_items) if scale else None,
        )
        for reviewer, lean in leans(ratings, scale[0] if scale else [0.0] * ratings.label_count).items()
    ]


def _direction(lean: Lean, words: tuple[str, str], min_items: int) -> str | None:
    if lean.items < min_items or lean.differed < FEWEST_DIFFERENCES or lean.interval is None:
        return None
    return None if lean.interval[0] <= 0 <= lean.interval[1] else words[lean.mean > 0]
