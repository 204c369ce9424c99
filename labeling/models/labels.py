from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from labeling.models.items import Item


class Decision(models.Model):
    """One sitting of an adjudicator on one item. Its answers are the final labels that point to it."""

    class Cause(models.TextChoices):
        SLIP = "slip", "Reviewer slip"
        RUBRIC_GAP = "rubric_gap", "Rubric gap"
        AMBIGUOUS = "ambiguous", "Truly ambiguous"

    item = models.ForeignKey(Item, models.PROTECT, related_name="decisions")
    adjudicator = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    reason = models.TextField(blank=True)
    cause = models.CharField(max_length=16, choices=Cause, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Decision on item {self.item_id}"


class FinalLabelQuerySet(models.QuerySet["FinalLabel"]):
    def current(self) -> Self:
        return self.filter(retired_at=None)


class FinalLabel(models.Model):
    """The one place that reports and exports read. Only `labeling.settlement` writes it."""

    class Basis(models.TextChoices):
        UNANIMOUS = "unanimous"
        MAJORITY = "majority"
        SINGLE = "single", "Single reviewer"
        GROUP = "group", "The deciding group"
        SHARED = "shared", "Shared with an item of the same request"
        IMPORTED = "imported"
        ADJUDICATED = "adjudicated"

    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.PROTECT, related_name="final_labels")
    version = models.ForeignKey("rubrics.RubricVersion", models.PROTECT, related_name="+", db_index=False)
    question = models.CharField(max_length=64)
    value = models.TextField(blank=True)
    basis = models.CharField(max_length=16, choices=Basis)
    decision = models.ForeignKey(Decision, models.PROTECT, null=True, related_name="labels")
    created_at = models.DateTimeField(default=timezone.now)
    retired_at = models.DateTimeField(null=True)

    objects = FinalLabelQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "question"], condition=Q(retired_at=None), name="one_final_label")
        ]
        indexes = [
            models.Index(
                fields=["project", "question", "value", "item"], condition=Q(retired_at=None), name="label_value"
            )
        ]

    def __str__(self) -> str:
        return f"{self.question}: {self.value}"


class Dispute(models.Model):
    """An item that waits for an adjudicator. The row exists only while it waits."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="dispute")
    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="+", db_index=False)
    # Question key -> why, as a `labeling.settlement.rules.Reason`.
    reasons = models.JSONField()
    never_event = models.BooleanField(default=False)
    # From 0 to 1: how far apart the answers are, on the question where they are furthest.
    spread = models.FloatField(default=0)
    claimed_by = models.ForeignKey("workspace.User", models.SET_NULL, null=True, related_name="+")
    claimed_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["project", "-never_event", "-spread", "item"], name="dispute_queue"),
            models.Index(
                fields=["project", "claimed_by"], condition=Q(claimed_by__isnull=False), name="dispute_holder"
            ),
        ]

    def __str__(self) -> str:
        return f"Dispute on item {self.pk}"


class Referral(models.Model):
    """An adjudicator took back an item's labels, for reviewers to rate afresh or for a new decision."""

    class Kind(models.TextChoices):
        SENT_BACK = "sent_back", "Sent back to reviewers"
        REOPENED = "reopened", "Reopened for adjudication"

    item = models.ForeignKey(Item, models.PROTECT, related_name="referrals")
    adjudicator = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    kind = models.CharField(max_length=16, choices=Kind)
    questions = models.JSONField()
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: item {self.item_id}"


class CorrectedReply(models.Model):
    """What the assistant should have said. The newest approved one of an item is used for training."""

    item = models.ForeignKey(Item, models.PROTECT, related_name="corrected_replies")
    text = models.TextField()
    written_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    approved_by = models.ForeignKey("workspace.User", models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    # When a suggestion was replaced or taken back. From then on nobody can approve it.
    withdrawn_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Corrected reply to item {self.item_id}"


class LabelClock(models.Model):
    """Ticks with every change to a project's items, ratings or labels. See `labeling.helpers.clock`."""

    project = models.OneToOneField("workspace.Project", models.CASCADE, primary_key=True, related_name="+")
    ticks = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Tick {self.ticks}"
