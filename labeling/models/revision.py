from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models
from django.utils import timezone

from labeling.models.items import Item
from labeling.models.rounds import Round
from workspace.db import UnicodeJSONEncoder

if TYPE_CHECKING:
    from rubrics.schema.changes import Change


class Publication(models.Model):
    """What publishing a version did to the labels. A first version has none."""

    version = models.OneToOneField("rubrics.RubricVersion", models.PROTECT, related_name="publication")
    previous = models.OneToOneField("rubrics.RubricVersion", models.PROTECT, related_name="+")
    # The impact as it was shown and returned.
    summary = models.JSONField(encoder=UnicodeJSONEncoder)
    overlap = models.PositiveSmallIntegerField()
    relabel_round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="+")
    new_question_round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="+")
    check_round = models.ForeignKey(Round, models.PROTECT, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Publication of {self.version}"

    @cached_property
    def changes(self) -> list["Change"]:
        """As they were classed then. An erasure may since have edited the two versions' examples."""
        from rubrics.schema.changes import Change  # slow to import

        return [
            Change(
                target=each["target"],
                kind=each["kind"],
                edits=tuple(each["edits"]),
                options=None if each["options"] is None else tuple(each["options"]),
                categories=tuple(each["categories"]),
            )
            for each in self.summary["changes"]
        ]


class Trial(models.Model):
    """A frozen draft, rated on a fresh random sample, and optionally the published version on another."""

    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="trials")
    category = models.CharField(max_length=200, blank=True)
    base = models.ForeignKey("rubrics.RubricVersion", models.PROTECT, related_name="+")
    version = models.OneToOneField("rubrics.RubricVersion", models.PROTECT, related_name="trial")
    before_round = models.OneToOneField(Round, models.PROTECT, null=True, related_name="trial_before")
    after_round = models.OneToOneField(Round, models.PROTECT, related_name="trial")
    # The version with the same meaning, from which on the trial's ratings count.
    published_as = models.ForeignKey("rubrics.RubricVersion", models.PROTECT, null=True, related_name="adopted_trials")
    created_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Trial on {self.category or 'all categories'}"


class WorkedExample(models.Model):
    """An item quoted in the rubric. `text` is the exact entry in the option's examples, so that erasure can find it."""

    item = models.ForeignKey(Item, models.PROTECT, related_name="worked_examples")
    question = models.CharField(max_length=64)
    option = models.CharField(max_length=64)
    text = models.TextField()
    created_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Example of {self.question}.{self.option}"
