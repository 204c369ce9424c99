from django.db import models


class SealingKey(models.Model):
    """What a project's `SealedWords` are hashed with. It is in the database, so that a backup restores them whole."""

    project = models.OneToOneField("workspace.Project", models.CASCADE, primary_key=True, related_name="+")
    key = models.CharField(max_length=32)
    # Renewed with every change to the words, which tells a process that its copy of them is stale.
    stamp = models.CharField(max_length=32)

    def __str__(self) -> str:
        return f"Sealing key of project {self.pk}"


class SealedWords(models.Model):
    """A name or an identifier to mask, which can be recognised and not read. See `labeling.personal_data.sealing`."""

    project = models.ForeignKey("workspace.Project", models.CASCADE, related_name="+", db_index=False)
    # Empty for the lead's list, which covers every item. Otherwise what the mark of an erased item covered.
    scope = models.CharField(max_length=32, blank=True)
    digest = models.CharField(max_length=24)
    opening = models.PositiveIntegerField()
    length = models.PositiveSmallIntegerField()
    kind = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "scope", "digest"], name="one_seal_per_scope")]

    def __str__(self) -> str:
        return f"Sealed {self.kind}"
