"""What the rest of the product asks about agreement.

With a `viewer`, figures that are slow to work out may be a little old, and a job renews them in that person's name.
"""

from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from labeling.agreement.by_category import CategoryFigures, category_figures, work_out_category_figures
from labeling.agreement.diagnosis import Diagnosis, work_out_diagnosis
from labeling.agreement.figures import Figures, work_out_figures
from labeling.agreement.scope import Scope
from labeling.figures.cache import Dated, cached
from labeling.figures.renewal import AGREEMENT_JOB, Renewal
from labeling.stats.cells import Cell
from rubrics.queries import current_version
from workspace.models import Project, User


@dataclass(frozen=True)
class Verdicts:
    """By question key, under each question's current meaning. `cells` has every category, worst first."""

    overall: dict[str, Cell]
    cells: dict[str, dict[str, Cell]]
    computed_at: datetime
    is_stale: bool
    # Question and category, where `revise` was given under an earlier meaning and no fresh sample has cleared it.
    uncleared: frozenset[tuple[str, str]] = frozenset()
    # Question and category, where there was a verdict under an earlier meaning and there is none under this one.
    untested: frozenset[tuple[str, str]] = frozenset()

    @property
    def held_back(self) -> dict[str, set[str]]:
        """The categories that training sets leave out, for each question that has any."""
        failing = {
            key: {category for category, cell in cells.items() if cell.verdict == "revise"}
            for key, cells in self.cells.items()
        }
        return {key: categories for key, categories in failing.items() if categories}


def category_verdicts(project: Project, *, viewer: User | None = None) -> Verdicts:
    renewal = _renewal(viewer, project, {"verdicts": True})
    dated = cached(project, CategoryFigures, "verdicts", partial(work_out_category_figures, project), renewal)
    return _verdicts(dated.value, dated)


def verdicts_beside_figures(project: Project, *, viewer: User | None = None) -> Verdicts:
    """The same, for whatever also shows `agreement_figures`: one count serves both, so they cannot differ."""
    dated = agreement_figures(project, Scope(by="category"), viewer=viewer)
    return _verdicts(category_figures(dated.value.questions), dated)


def agreement_figures(project: Project, scope: Scope, *, viewer: User | None = None) -> Dated[Figures]:
    scope = _with_default_field(project, scope)
    renewal = _renewal(viewer, project, {"scope": asdict(scope)})
    return cached(project, Figures, scope, partial(work_out_figures, project, scope), renewal)


def diagnose(
    project: Project, scope: Scope, question: str, group: str | None, *, viewer: User | None = None
) -> Dated[Diagnosis]:
    """For one group of the scope's field, or with None for all of them together."""
    scope = _with_default_field(project, scope)
    compute = partial(work_out_diagnosis, project, scope, question, group)
    renewal = _renewal(viewer, project, {"scope": asdict(scope), "question": question, "group": group})
    diagnosis = cached(project, Diagnosis, (scope, question, group), compute, renewal)
    if diagnosis.value.by != "category" or group is None or not scope.is_current:
        return diagnosis
    # A category's verdict also depends on its history.
    by_category = agreement_figures(project, Scope(by="category"), viewer=viewer).value.questions[question]
    earlier = by_category.earlier.get(group)
    cell = (
        by_category.by[group] if earlier and (earlier.still_held or earlier.change == "merge") else diagnosis.value.cell
    )
    return replace(diagnosis, value=replace(diagnosis.value, cell=cell, earlier=earlier))


def _verdicts(figures: CategoryFigures, dated: Dated[Any]) -> Verdicts:
    uncleared, untested = frozenset(figures.uncleared), frozenset(figures.untested)
    return Verdicts(figures.overall, figures.cells, dated.computed_at, dated.is_stale, uncleared, untested)


def _with_default_field(project: Project, scope: Scope) -> Scope:
    """So that asking for the default and asking for it by name share one cached result."""
    if scope.by or current_version(project).rubric.breakdown:
        return scope
    return replace(scope, by="category")


def _renewal(viewer: User | None, project: Project, params: dict[str, Any]) -> Renewal | None:
    return Renewal(viewer, project, AGREEMENT_JOB, "Updating the agreement figures", params) if viewer else None
