from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone


def lease_length() -> timedelta:
    return timedelta(seconds=settings.JOB_LEASE_SECONDS)


def has_passed(field: str) -> models.Q:
    """A deadline is never set more than a lease ahead. One far beyond that is from before the clock was set back."""
    now = timezone.now()
    return models.Q(**{f"{field}__lt": now}) | models.Q(**{f"{field}__gt": now + 2 * lease_length()})


class Job(models.Model):
    """Background work. This row is the truth; the broker's message is only a nudge."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    project = models.ForeignKey("workspace.Project", models.CASCADE, related_name="jobs")
    actor = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    kind = models.CharField(max_length=32)
    title = models.CharField(max_length=200)
    params = models.JSONField(default=dict)
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED, db_index=True)
    step = models.CharField(max_length=200, blank=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(null=True)
    result = models.JSONField(default=dict)
    error = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    max_attempts = models.PositiveIntegerField(default=1)
    cancel_requested = models.BooleanField(default=False)
    # While running, the worker keeps moving this forward. While queued, it is when to nudge the broker again.
    lease_until = models.DateTimeField(default=timezone.now)
    # No worker starts it before then: a command has reserved it, or it failed a moment ago.
    not_before = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.title

    @property
    def is_finished(self) -> bool:
        return self.state not in {self.State.QUEUED, self.State.RUNNING}

    @property
    def is_stalled(self) -> bool:
        return not (self.is_finished or timedelta(0) <= self.lease_until - timezone.now() <= 2 * lease_length())

    @property
    def percent(self) -> int | None:
        return min(100, 100 * self.done // self.total) if self.total else None


class WorkerBeat(models.Model):
    name = models.CharField(max_length=200, unique=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
