from collections.abc import Sequence
from functools import partial

from exports.formats.manifest import Reliability
from labeling.agreement import in_parts
from labeling.agreement.queries import category_verdicts
from labeling.figures.cache import cached
from workspace.models import Project, User


class Reliabilities:
    """Agreement per category. Read it before the snapshot begins, because it may store its figures."""

    def __init__(self, project: Project, viewer: User | None = None) -> None:
        if viewer is None and in_parts.is_worth_splitting(project):
            compute = partial(in_parts.category_cells, project)
            self._cells = cached(project, in_parts.CategoryCells, "in parts", compute).value
        else:
            self._cells = category_verdicts(project, viewer=viewer).cells

    def to_revise(self, questions: Sequence[str]) -> list[str]:
        return sorted({cell["category"] for cell in self.cells(questions) if cell["verdict"] == "revise"})

    def cells(self, questions: Sequence[str]) -> list[Reliability]:
        return [
            {"question": key, "category": category, "items": cell.items, "alpha": cell.alpha, "verdict": cell.verdict}
            for key in questions
            for category, cell in sorted(self._cells.get(key, {}).items())
            if cell.items or cell.verdict == "revise"
        ]
