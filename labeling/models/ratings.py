from django.db import models
from django.db.models import Q
from django.utils import timezone

from labeling.models.items import Item, hidden_imports
from labeling.models.rounds import Claim, Round, RoundItem
from workspace.models import Project


class Rating(models.Model):
    """One reviewer's submission. It never changes: a correction is a new rating that supersedes it."""

    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.PROTECT, related_name="ratings")
    round_item = models.ForeignKey(RoundItem, models.PROTECT, related_name="ratings")
    reviewer = models.ForeignKey("workspace.User", models.PROTECT, related_name="ratings", db_index=False)
    version = models.ForeignKey("rubrics.RubricVersion", models.PROTECT, related_name="+", db_index=False)
    claim = models.ForeignKey(Claim, models.PROTECT, null=True, related_name="ratings", db_index=False)
    supersedes = models.ForeignKey("self", models.PROTECT, null=True, related_name="superseded_by", db_index=False)
    note = models.TextField(blank=True)
    unsure = models.BooleanField(default=False)
    # The words that decided it, as [{"turn", "start", "end"}] in code points.
    highlights = models.JSONField(default=list)
    seconds = models.FloatField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["claim"], condition=Q(supersedes=None, claim__isnull=False), name="one_rating_per_claim"
            ),
            # Partial, or SQLite would answer `supersedes IS NULL` from it and read nearly every rating.
            models.UniqueConstraint(
                fields=["supersedes"], condition=Q(supersedes__isnull=False), name="one_correction_per_rating"
            ),
        ]
        indexes = [models.Index(fields=["project", "reviewer", "id"], name="rating_history")]

    def __str__(self) -> str:
        return f"Rating {self.pk}"


def visible_ratings(project: Project) -> "models.QuerySet[Rating]":
    """Without those of an import that has not committed."""
    ratings = Rating.objects.filter(project=project)
    # There is hardly ever one, and without the join an index answers alone.
    hidden = list(project.rounds.filter(source_import__in=hidden_imports(project)))
    return ratings.exclude(round_item__round__in=hidden) if hidden else ratings


class Answer(models.Model):
    """A rating's answer to one question. Values are stored as `labeling.helpers.values` encodes them."""

    class Standing(models.TextChoices):
        """Whether the answer counts toward agreement, or why not."""

        COUNTED = "counted"
        SUPERSEDED = "superseded", "Replaced by a correction"
        SURPLUS = "surplus", "Arrived after the item had all its ratings"
        REPEAT = "repeat", "The item was rated before under this meaning"
        TIE_BREAK = "tie_break", "Asked for because of a disagreement"
        TARGETED = "targeted", "The item was picked because it was disputed or reopened"
        PICKED = "picked", "The learner picked the item"
        SECOND_READING = "second_reading", "Asked for because the learner doubted the first answer"
        INFORMED = "informed", "Given after seeing other answers"
        GOLD = "gold", "Gold item"
        PRACTICE = "practice"

    rating = models.ForeignKey(Rating, models.CASCADE, related_name="answers")
    # Copied from the rating, so that agreement reads one table.
    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.PROTECT, related_name="answers")
    round = models.ForeignKey(Round, models.PROTECT, related_name="+", db_index=False)
    reviewer = models.ForeignKey("workspace.User", models.PROTECT, related_name="+", db_index=False)

    question = models.CharField(max_length=64)
    meaning = models.PositiveIntegerField()
    value = models.TextField(blank=True)
    # `value` after every later merge of options. Empty for a text question.
    mapped_value = models.TextField(blank=True)
    standing = models.CharField(max_length=16, choices=Standing)
    # Whether it is a vote for the final label. Reopening a question takes that away.
    votes = models.BooleanField()

    class Meta:
        indexes = [
            # All that agreement reads, in the order in which it groups, so it needs neither the table nor a sort.
            models.Index(
                fields=["project", "question", "standing", "round", "meaning", "reviewer", "mapped_value", "item"],
                name="answer_agreement",
            )
        ]

    def __str__(self) -> str:
        return f"{self.question}: {self.value}"


class Disclosure(models.Model):
    """This person has seen other people's answers to this item, and has given up rating it."""

    user = models.ForeignKey("workspace.User", models.PROTECT, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="disclosures", db_index=False)
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "user"], name="one_disclosure_per_person")]

    def __str__(self) -> str:
        return f"Item {self.item_id} seen by {self.user_id}"
