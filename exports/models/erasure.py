from django.db import models
from django.urls import reverse
from django.utils import timezone

from exports.models.datasets import Export


class Erasure(models.Model):
    """The record that some items' text was removed. It holds numbers and a date, and nothing that was erased."""

    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="erasures")
    # Either these items, or all that are older than a day.
    item_ids = models.JSONField(default=list)
    before = models.DateField(null=True)
    items = models.PositiveIntegerField()
    rubric_examples = models.PositiveIntegerField(default=0)
    import_files = models.PositiveIntegerField(default=0)
    exports = models.ManyToManyField(Export, related_name="erasures")
    job = models.ForeignKey("workspace.Job", models.SET_NULL, null=True, related_name="+")
    created_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    # SQLite's files were in use and may still hold scraps of the text. A chore tries again.
    left_scraps = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Erasure {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("erasure-result", args=[self.project.slug, self.pk])

    @property
    def state(self) -> str:
        if self.finished_at:
            return "done"
        return self.job.state if self.job else "failed"
