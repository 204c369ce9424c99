"""Agreement per question: overall, per group worst first, and per option."""

from dataclasses import dataclass, field, replace

from labeling.agreement.groups import RATING_FIELDS, known_fields, label_fields, resolve_field
from labeling.agreement.holds import Earlier, earlier_verdicts
from labeling.agreement.judging import Judge
from labeling.agreement.picked import PickedAgreement, agreement_on_picks, rounds_with_precedents
from labeling.agreement.scope import Reader, Scope
from labeling.stats.cells import Cell, worst_first
from workspace.errors import InputError
from workspace.models import Project

_SINCE_THEN = {
    "meaning": "the question has changed since",
    "scale": "a change of scale gives the same ratings another alpha without making anyone agree",
    "split": "the options whose merge had cleared that are apart again",
}


@dataclass(frozen=True)
class QuestionFigures:
    overall: Cell
    by: dict[str, Cell]
    options: dict[str, Cell]
    # Only when split by category under the current meaning.
    earlier: dict[str, Earlier] = field(default_factory=dict)

    @property
    def untested(self) -> list[str]:
        """The categories whose verdict was lost to a change of meaning, and not yet replaced."""
        had_one = [name for name, was in self.earlier.items() if was.cell.verdict != "too_few"]
        return [name for name in had_one if name in self.by and self.by[name].verdict == "too_few"]


@dataclass(frozen=True)
class Figures:
    by: str
    questions: dict[str, QuestionFigures]
    # What else they can be split by.
    splits: list[str]
    # By question, where the learner's picks have two ratings.
    picked: dict[str, PickedAgreement] = field(default_factory=dict)
    rounds_with_precedents: list[str] = field(default_factory=list)


def work_out_figures(project: Project, scope: Scope) -> Figures:
    reader = Reader(project)
    rubric = reader.rubric(scope)
    by = resolve_field(project, rubric, scope.by)
    if by in RATING_FIELDS and not scope.is_current:
        raise InputError(f"To split by {by}, do not also choose one round or version.")
    groups = None if by in RATING_FIELDS else reader.groups(by)
    questions = {}
    for key in label_fields(rubric):
        judge = reader.judge(scope, key)
        assert judge is not None
        earlier: dict[str, Earlier] = {}
        if by == "category" and scope.is_current:
            cells, earlier = cells_with_holds(reader, judge)
        else:
            cells = judge.by(groups) if groups else _by_round_or_version(reader, judge, by)
        questions[key] = QuestionFigures(judge.overall(), worst_cells_first(cells), judge.options, earlier)
    picked = {key: found for key in questions if (found := agreement_on_picks(reader, scope, rubric.question(key)))}
    return Figures(by, questions, known_fields(project, rubric), picked, rounds_with_precedents(reader, scope))


def worst_cells_first(cells: dict[str, Cell]) -> dict[str, Cell]:
    return dict(sorted(cells.items(), key=lambda pair: worst_first(pair[1])))


def cells_with_holds(reader: Reader, judge: Judge) -> tuple[dict[str, Cell], dict[str, Earlier]]:
    """Every category's cell under the question's current meaning, with the verdict that its history calls for."""
    cells, earlier = judge.by(reader.categories), earlier_verdicts(reader, judge.question.key)
    unrated = judge.part(judge.answers.meaning([]))
    return {
        name: _held(cells.get(name, unrated), earlier.get(name), judge) for name in reader.categories.names
    }, earlier


def scope_of_group(by: str, group: str) -> Scope:
    """The scope that one group stands for, when figures are split by round or version."""
    if not (group.isascii() and group.isdigit() and len(group) < 19):
        raise InputError(f"There is no {by} {group!r}.")
    return Scope(round=int(group)) if by == "round" else Scope(version=int(group))


def _by_round_or_version(reader: Reader, whole: Judge, by: str) -> dict[str, Cell]:
    names = [str(each) for each in (reader.rounds if by == "round" else (v.number for v in reader.versions))]
    judges = {name: reader.judge(scope_of_group(by, name), whole.question.key) for name in names}
    return {name: judge.overall() for name, judge in judges.items() if judge and len(judge.answers.items)}


def _held(cell: Cell, earlier: Earlier | None, judge: Judge) -> Cell:
    if earlier is None or cell.verdict == "revise":
        return cell
    disagreed = f"Reviewers disagreed under version {earlier.version}"
    if earlier.change == "merge":
        cleared = "A merge of options cleared that with no new rating. Splitting them again restores the hold."
        return replace(cell, note=f"{disagreed}. {cleared} {cell.note}".rstrip())
    if not earlier.still_held:
        return cell
    needed = judge.thresholds.min_items
    progress = f"{earlier.fresh_items} so far" if earlier.fresh_items < needed else "reviewers still disagree on them"
    note = (
        f"{disagreed}, and {_SINCE_THEN[earlier.change]}. "
        f"Only agreement on a fresh random sample of {needed} items or more clears this ({progress})."
    )
    if earlier.other_items:
        note += f" Not counted toward that: {earlier.other_items:,} rated before the change, or not drawn at random."
    return replace(cell, verdict="revise", note=note)
