from django.db import models
from django.utils import timezone

from labeling.models.items import Import
from workspace.db import UnicodeJSONEncoder


class Upload(models.Model):
    """A file that has no project yet. Importing it makes one."""

    name = models.CharField(max_length=255)
    file = models.CharField(max_length=255)  # its name in file storage
    became = models.OneToOneField(Import, models.CASCADE, null=True, related_name="+")
    created_by = models.ForeignKey("workspace.User", models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class Origin(models.Model):
    """What tells an import's file when it comes again, and what the lead chose for it on the page."""

    source_import = models.OneToOneField(Import, models.CASCADE, primary_key=True, related_name="origin")
    fingerprint = models.CharField(max_length=64, blank=True)
    columns = models.JSONField(default=list, encoder=UnicodeJSONEncoder)
    choices = models.JSONField(default=dict, encoder=UnicodeJSONEncoder)

    def __str__(self) -> str:
        return f"Origin of import {self.pk}"


class Holding(models.Model):
    """Rows that an import's file held, of items that were there before it. Undo goes by them."""

    class Kind(models.TextChoices):
        ITEM = "item"
        RATING = "rating"  # it was stored already
        LABEL = "label"  # a final label, stored already or not
        GIVEN_LABEL = "given_label"  # a final label that this import stored

    source_import = models.ForeignKey(Import, models.CASCADE, related_name="holdings")
    kind = models.CharField(max_length=16, choices=Kind)
    runs = models.JSONField()  # of primary keys, as [[first, last], ...]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} rows of import {self.source_import_id}"
