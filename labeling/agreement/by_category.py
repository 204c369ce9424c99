"""What the verdicts by category need of the figures. The overview and every export read them, so they are kept apart.

They leave out each option's own cell, which is most of the work, and store equal cells once.
"""

from dataclasses import dataclass

from labeling.agreement.figures import QuestionFigures, cells_with_holds, worst_cells_first
from labeling.agreement.scope import Reader, Scope
from labeling.stats.cells import Cell
from workspace.models import Project


@dataclass(frozen=True)
class CategoryFigures:
    """By question key."""

    overall: dict[str, Cell]
    distinct: list[Cell]
    positions: dict[str, dict[str, int]]  # of each category's cell in `distinct`
    uncleared: list[tuple[str, str]]
    untested: list[tuple[str, str]]

    @property
    def cells(self) -> dict[str, dict[str, Cell]]:
        return {key: {name: self.distinct[at] for name, at in each.items()} for key, each in self.positions.items()}


def work_out_category_figures(project: Project) -> CategoryFigures:
    reader, questions = Reader(project), {}
    for question in reader.rubric(Scope()).questions_with_options:
        judge = reader.judge(Scope(), question.key)
        assert judge is not None
        cells, earlier = cells_with_holds(reader, judge)
        questions[question.key] = QuestionFigures(judge.overall(), worst_cells_first(cells), {}, earlier)
    return category_figures(questions)


def category_figures(questions: dict[str, QuestionFigures]) -> CategoryFigures:
    """From figures that are split by category, under each question's current meaning."""
    distinct: dict[Cell, int] = {}
    positions = {
        key: {name: distinct.setdefault(cell, len(distinct)) for name, cell in each.by.items()}
        for key, each in questions.items()
    }
    return CategoryFigures(
        {key: each.overall for key, each in questions.items()},
        list(distinct),
        positions,
        [(key, name) for key, each in questions.items() for name, was in each.earlier.items() if was.still_held],
        [(key, name) for key, each in questions.items() for name in each.untested],
    )
