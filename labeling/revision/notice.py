"""Tells a reviewer how the rubric on screen differs from the one that they last rated under."""

from dataclasses import dataclass
from typing import Any

from labeling.models import Rating
from rubrics.history.queries import steps_between
from rubrics.masking import as_shown
from rubrics.models import RubricVersion
from rubrics.schema import Changes
from rubrics.schema.redline import Section, redline
from workspace.models import User


@dataclass(frozen=True)
class Notice:
    heading: str
    notes: list[str]
    sections: list[Section]

    def as_json(self) -> dict[str, Any]:
        return {"heading": self.heading, "notes": self.notes, "changed": [each.target for each in self.sections]}


def what_changed(reviewer: User, version: RubricVersion) -> Notice | None:
    """One indexed query while nothing has changed. The reviewer's next rating ends the notice."""
    ratings = Rating.objects.filter(project=version.project_id, reviewer=reviewer, supersedes=None)
    seen_id = ratings.order_by("-pk").values_list("version", flat=True).first()
    if seen_id in (None, version.pk):
        return None
    seen = RubricVersion.objects.get(pk=seen_id)
    before, after = (as_shown(version.project_id, each.rubric) for each in (seen, version))
    sections = redline(before, after, _steps(seen, version))
    return Notice(_heading(seen, version), _notes(seen, version), sections) if sections else None


def _steps(seen: RubricVersion, version: RubricVersion) -> list[Changes]:
    """A trial's version has no number, so all steps are taken. Only a merge of an option that is gone shows."""
    steps = steps_between(version.project_id, seen.number or 0, version.number)
    return steps if version.number else [*steps, version.rubric.changes]


def _heading(seen: RubricVersion, version: RubricVersion) -> str:
    if version.number is None:
        return "This item tries out a draft of the rubric"
    if seen.number is None or seen.number > version.number:
        return f"This item uses version {version.number} of the rubric"
    return f"The rubric has changed: this is version {version.number}"


def _notes(seen: RubricVersion, version: RubricVersion) -> list[str]:
    versions = [version] if version.number is None else []
    if seen.number and version.number:
        between = {"number__gt": seen.number, "number__lte": version.number}
        versions = list(RubricVersion.objects.filter(project=version.project_id, **between).order_by("number"))
    return [each.rubric.changes.note for each in versions if each.rubric.changes.note]
