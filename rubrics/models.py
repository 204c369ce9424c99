import json
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from django.db import models
from django.utils import timezone

from workspace.db import UnicodeJSONEncoder

if TYPE_CHECKING:
    from rubrics.schema import Rubric


@lru_cache(maxsize=32)
def _checked(content: str) -> "Rubric":
    """Every rating reads its rubric. The key is the content, since an erasure can change a version's examples."""
    from rubrics.schema import Rubric  # slow to import, and many commands read no rubric

    return Rubric.model_validate(json.loads(content))


class RubricVersion(models.Model):
    """A rubric as reviewers saw it. It never changes. One without a number was frozen for a trial."""

    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="rubric_versions")
    number = models.PositiveIntegerField(null=True)
    content = models.JSONField(encoder=UnicodeJSONEncoder)
    # Question key -> revision of its meaning. Answers with the same revision can be pooled.
    meanings = models.JSONField()
    # Question key -> the only categories whose meaning this version changed, where its author narrowed the change.
    narrowed = models.JSONField(default=dict, encoder=UnicodeJSONEncoder)
    created_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    approved_by = models.ForeignKey("workspace.User", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"Version {self.number}" if self.number else "Trial version"

    @cached_property
    def rubric(self) -> "Rubric":
        return _checked(json.dumps(self.content))


class RubricDraft(models.Model):
    """The project's next version, while it is being written. Its `changes` hold the note and the scope."""

    project = models.OneToOneField("workspace.Project", models.CASCADE, related_name="rubric_draft")
    base = models.ForeignKey(RubricVersion, models.PROTECT, related_name="+")
    content = models.JSONField(encoder=UnicodeJSONEncoder)
    # Each save names the edit that it started from, so two editors cannot overwrite each other.
    edit = models.PositiveIntegerField(default=1)
    edited_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    edited_at = models.DateTimeField(default=timezone.now)
    # Everyone whose edits it holds, and everyone who has approved this exact text.
    editors = models.ManyToManyField("workspace.User", related_name="+")
    approvers = models.ManyToManyField("workspace.User", related_name="+")
    # Set once each editor's work has the approval of someone else.
    approved_by = models.ForeignKey("workspace.User", models.PROTECT, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Draft after {self.base}"

    @property
    def rubric(self) -> "Rubric":
        return _checked(json.dumps(self.content))
