"""The app that knows a project's personal data adds a function here, which takes it out of a rubric."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rubrics.schema import Rubric

maskers: list[Callable[[int, "Rubric"], "Rubric"]] = []


def as_shown(project_id: int, rubric: "Rubric") -> "Rubric":
    """For whoever reads a version. The editor needs it as it was typed."""
    for mask in maskers:
        rubric = mask(project_id, rubric)
    return rubric
