import json

from django.db import models
from django.urls import reverse
from django.utils import timezone

from exports.formats.manifest import Manifest


class Export(models.Model):
    """A set of files with a manifest. Once finished it never changes, except that erasure removes its files."""

    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="exports")
    format = models.CharField(max_length=32)
    options = models.JSONField()
    job = models.ForeignKey("workspace.Job", models.SET_NULL, null=True, related_name="+")
    # Where the files are in storage. Each attempt of the job has a folder of its own.
    folder = models.CharField(max_length=100, blank=True)
    # As text, because PostgreSQL would reorder the keys.
    manifest_text = models.TextField(blank=True)
    created_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    erased_at = models.DateTimeField(null=True)
    # False while the ledger knows only its whole prompts. See `exports.datasets.earlier`.
    turns_bound = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Export {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("export", args=[self.project.slug, self.pk])

    @property
    def manifest(self) -> Manifest:
        manifest: Manifest = json.loads(self.manifest_text)
        return manifest

    @property
    def state(self) -> str:
        """`ready` or `erased`, or else its job's state."""
        if self.finished_at:
            return "erased" if self.erased_at else "ready"
        return self.job.state if self.job else "failed"

    @property
    def name(self) -> str:
        # `load_dataset` caches by the folder's name, so no two exports share one.
        return f"{self.project.slug}-{self.format}-{self.pk}"
