import time
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from labeling.models.items import Item, hidden_imports
from workspace.models import Project


def back_of_the_line() -> float:
    """The position of an item that was started, or got a place back, just now."""
    return time.time()


class Round(models.Model):
    class Kind(models.TextChoices):
        REVIEW = "review"
        IMPORTED = "imported"
        RELABEL = "relabel"  # items that a change of meaning reopened
        TRIAL = "trial"  # rates a frozen, unpublished version
        PRACTICE = "practice"
        SENT_BACK = "sent_back"  # items that an adjudicator returned to the reviewers

    class Selection(models.TextChoices):
        ALL = "all", "Every item that matched"
        RANDOM = "random", "Random sample"
        STRATIFIED = "stratified", "Stratified sample"
        PICKED = "picked", "Hand-picked"  # never enters a population estimate
        DISPUTED = "disputed", "Picked because they were disputed"  # nor agreement

    class Pick(models.TextChoices):
        BORDERLINE = "borderline", "Borderline cases"
        WRONG_BLOCKS = "wrong-blocks", "Likely wrong blocks"
        SLIPS = "slips", "Likely slips"

    class Strata(models.TextChoices):
        CATEGORY = "category"
        SCORE = "score", "Score band"
        JUDGE = "judge", "Judge’s answer"

    class State(models.TextChoices):
        PREPARING = "preparing"  # its items are still being added
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="rounds")
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.REVIEW)
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    version = models.ForeignKey("rubrics.RubricVersion", models.PROTECT, related_name="rounds")
    questions = models.JSONField()
    overlap = models.PositiveSmallIntegerField()
    extra_reviewer = models.BooleanField(default=False)
    # How often a reviewer is given one of its gold items, if it has any.
    gold_share = models.FloatField(default=0.1)
    # With none named, every member who may review.
    reviewers = models.ManyToManyField("workspace.User", related_name="rounds")
    selection = models.CharField(max_length=16, choices=Selection, default=Selection.ALL)
    filters = models.JSONField(default=dict)
    # Whether it left out items that another round held, and the newest item that there was to choose from.
    only_new = models.BooleanField(default=True)
    last_item_id = models.BigIntegerField(null=True)
    seed = models.BigIntegerField(default=0)
    # Of each stratum. With none, it took every item that matched.
    sample_size = models.PositiveIntegerField(null=True)
    stratify_by = models.CharField(max_length=16, choices=Strata, blank=True)
    stratify_score = models.CharField(max_length=200, blank=True)
    stratify_judge = models.CharField(max_length=300, blank=True)  # as JUDGE:QUESTION
    # The share of its items that get `overlap` reviewers. The rest get one.
    overlap_share = models.FloatField(default=1)
    # What the learner picks its items for, up to `sample_size` of them, and whether it has more batches to pick.
    pick = models.CharField(max_length=16, choices=Pick, blank=True)
    is_picking = models.BooleanField(default=False)
    # The share of its items that get `overlap` reviewers because the learner doubts their first rating.
    second_share = models.FloatField(default=0)
    shows_precedents = models.BooleanField(default=False)
    # Set on a standing round: the share of matching items that it takes in as they arrive.
    standing_share = models.FloatField(null=True)
    # Set on the newest round of a weekly series.
    repeats_at = models.DateTimeField(null=True)
    due_on = models.DateField(null=True)
    keeps_places = models.BooleanField(default=False)  # spares the queue a look at `KeptPlaces`
    job = models.ForeignKey("workspace.Job", models.SET_NULL, null=True, related_name="+")
    source_import = models.ForeignKey("labeling.Import", models.PROTECT, null=True, related_name="rounds")
    created_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    @property
    def settles_labels(self) -> bool:
        return self.kind not in {self.Kind.TRIAL, self.Kind.PRACTICE}


def visible_rounds(project: Project) -> "models.QuerySet[Round]":
    """Without the round that holds the ratings of an import that has not committed."""
    return project.rounds.exclude(source_import__in=hidden_imports(project))


class Stratum(models.Model):
    """A part of the population that a round sampled. A simple random sample has one."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="strata")
    name = models.CharField(max_length=200)
    population = models.PositiveIntegerField()
    sample_size = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.name


class Frame(models.Model):
    """The items that a round could have drawn from one stratum. A standing round adds more as items arrive."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="frames")
    stratum = models.CharField(max_length=200)  # its name
    # Item ids, packed by `labeling.items.frames`: those that it chose among, and those that matched but were taken.
    offered = models.TextField()
    kept_out = models.TextField()

    def __str__(self) -> str:
        return f"Frame of {self.stratum} in round {self.round_id}"


class RoundItem(models.Model):
    """An item's places in a round."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="round_items", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="round_items", db_index=False)
    stratum = models.ForeignKey(Stratum, models.PROTECT, null=True, related_name="round_items", db_index=False)
    # Where it differs from the round's.
    questions = models.JSONField(null=True)
    overlap = models.PositiveSmallIntegerField()
    # `overlap`, and one more once a disagreement has asked for it.
    places = models.PositiveSmallIntegerField()
    # Places that hold a rating, and those that hold a rating or a live claim.
    rated = models.PositiveSmallIntegerField(default=0)
    taken = models.PositiveSmallIntegerField(default=0)
    priority = models.PositiveSmallIntegerField(default=0)
    # Its place in line: a random number under 1 until someone starts it, and from then on `back_of_the_line()`.
    position = models.FloatField()
    is_gold = models.BooleanField(default=False)
    # The number of the item on which the round asks about this one's request.
    request_from = models.BigIntegerField(null=True)
    # The number of an earlier round, whose places for groups came with the item.
    places_from = models.BigIntegerField(null=True)
    # Set once the learner has weighed a lone rating: whether it asked for more.
    is_doubted = models.BooleanField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "round"], name="item_once_per_round")]
        indexes = [
            models.Index(fields=["round", "rated", "places"], name="round_progress"),
            models.Index(fields=["round", "rated", "places"], condition=Q(is_gold=True), name="round_gold_progress"),
            models.Index(fields=["request_from"], condition=Q(request_from__isnull=False), name="round_shared_request"),
            models.Index(
                fields=["round", "is_gold", "priority", "position"],
                condition=Q(taken__lt=F("places")),
                name="round_queue",
            ),
        ]

    def __str__(self) -> str:
        return f"Item {self.item_id} in round {self.round_id}"

    @property
    def asked(self) -> list[str]:
        return list(self.questions or self.round.questions)


class Claim(models.Model):
    """One reviewer's expiring hold on one of an item's places."""

    class State(models.TextChoices):
        LIVE = "live"
        RATED = "rated"
        SKIPPED = "skipped"
        REVISITING = "revisiting"  # skipped, and its reviewer has asked to be given the item again
        BROKEN = "broken"  # the reviewer reported the item
        EXPIRED = "expired"
        RELEASED = "released"

    project = models.ForeignKey("workspace.Project", models.PROTECT, related_name="+", db_index=False)
    round = models.ForeignKey(Round, models.CASCADE, related_name="+", db_index=False)
    round_item = models.ForeignKey(RoundItem, models.CASCADE, related_name="claims")
    reviewer = models.ForeignKey("workspace.User", models.PROTECT, related_name="claims", db_index=False)
    # What the reviewer saw, whatever is published meanwhile.
    version = models.ForeignKey("rubrics.RubricVersion", models.PROTECT, related_name="+", db_index=False)
    place = models.PositiveSmallIntegerField()
    state = models.CharField(max_length=16, choices=State, default=State.LIVE)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    # The positions at which this reviewer's next search of the round's started and unstarted items begins.
    started_from = models.FloatField(default=1)
    fresh_from = models.FloatField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["round_item", "place"], condition=Q(state__in=["live", "rated"]), name="one_holder_per_place"
            ),
            models.UniqueConstraint(
                fields=["round_item", "reviewer"],
                condition=Q(state__in=["live", "rated"]),
                name="one_place_per_reviewer",
            ),
            models.UniqueConstraint(fields=["project", "reviewer"], condition=Q(state="live"), name="one_live_claim"),
        ]
        indexes = [
            models.Index(fields=["project", "state", "reviewer"], name="claim_state"),
            models.Index(fields=["project", "id"], name="claim_recent"),
            models.Index(fields=["round", "reviewer", "id"], name="claim_latest"),
        ]

    def __str__(self) -> str:
        return f"Claim {self.pk}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.round_id = self.round_item.round_id
        super().save(*args, **kwargs)
