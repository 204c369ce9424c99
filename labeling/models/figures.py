from django.db import models
from django.utils import timezone


class CachedFigures(models.Model):
    """Figures that were slow to work out. Any row can be deleted at any time. See `labeling.figures.cache`."""

    project = models.ForeignKey("workspace.Project", models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=64)
    data_version = models.BigIntegerField()
    # JSON kept as text, because PostgreSQL's jsonb would reorder the keys.
    document = models.TextField()
    seconds = models.FloatField()
    computed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_cache_row_per_key")]

    def __str__(self) -> str:
        return self.key
