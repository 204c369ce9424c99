from typing import Self

from django.db import models
from django.utils import timezone

from workspace.db import OrderedJSONField, UnicodeJSONEncoder
from workspace.models import Project

UNCATEGORISED = "uncategorised"
LIVE_FORMAT = "Sent through the API"  # of the import that holds live flags


class Side(models.TextChoices):
    TRAIN = "train", "Training"
    HELDOUT = "heldout", "Held out"


class Import(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft"  # uploaded, and its columns not yet confirmed
        PENDING = "pending"
        COMMITTED = "committed"
        FAILED = "failed"
        UNDONE = "undone"

    class Population(models.TextChoices):
        ALL = "all", "All traffic"
        FLAGGED = "flagged", "Flagged traffic only"
        TEST = "test", "A test run"

    project = models.ForeignKey(Project, models.PROTECT, related_name="imports")
    name = models.CharField(max_length=255)
    format = models.CharField(max_length=64, blank=True)
    state = models.CharField(max_length=16, choices=State, default=State.PENDING)
    population = models.CharField(max_length=16, choices=Population, default=Population.ALL)
    counts = models.JSONField(default=dict)
    # Ordered, because the first `*` pattern that matches wins.
    mapping = OrderedJSONField(default=dict, encoder=UnicodeJSONEncoder)
    skip_bad = models.BooleanField(default=False)
    notes = models.JSONField(default=list, encoder=UnicodeJSONEncoder)
    # {"fields": [{"field", "became"}], "left_over": [...], "warnings": [...]}. The warnings are among the notes too.
    account = models.JSONField(default=dict, encoder=UnicodeJSONEncoder)
    # The first rejected and conflicting records, as [{"place", "cause"}]. `rejects` holds them all.
    problems = models.JSONField(default=list, encoder=UnicodeJSONEncoder)
    # Names in file storage. The upload is deleted once its records are stored.
    upload = models.CharField(max_length=255, blank=True)
    rejects = models.CharField(max_length=255, blank=True)
    # Set while a process writes the items. Every batch checks the token and moves the time.
    writer = models.CharField(max_length=32, blank=True)
    written_at = models.DateTimeField(null=True)
    # The ids of the earlier imports to whose items it added ratings, labels or scores.
    added_to = models.JSONField(default=list)
    # Set once standing rounds have taken in the items, after the commit.
    finished_at = models.DateTimeField(null=True)
    job = models.ForeignKey("workspace.Job", models.SET_NULL, null=True, related_name="+")
    created_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class SavedMapping(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="saved_mappings", db_index=False)
    name = models.CharField(max_length=100)
    content = OrderedJSONField(encoder=UnicodeJSONEncoder)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_mapping_per_name")]

    def __str__(self) -> str:
        return self.name


def hidden_imports(project: Project) -> "models.QuerySet[Import]":
    """Imports whose items nobody may see. For other tables: `.exclude(item__source_import__in=...)`."""
    return Import.objects.filter(project=project).exclude(state=Import.State.COMMITTED)


class ItemQuerySet(models.QuerySet["Item"]):
    def of(self, project: Project) -> Self:
        """The project's items, without those of an import that has not committed."""
        return self.filter(project=project).exclude(source_import__in=hidden_imports(project))

    def ratable(self) -> Self:
        return self.filter(is_broken=False, is_example=False, erased_at=None)


class Item(models.Model):
    """A flagged message or a transcript. Its text is in `ItemText`, so that counting never reads it."""

    class State(models.TextChoices):
        NEW = "new", "Not reviewed"
        IN_REVIEW = "in_review", "In review"
        DISPUTED = "disputed", "To adjudicate"
        PARTIAL = "partial", "Partly labelled"
        SETTLED = "settled", "Settled"

    class Stage(models.TextChoices):
        INPUT = "input"
        OUTPUT = "output"

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    source_import = models.ForeignKey(Import, models.PROTECT, related_name="items")
    # A hash of run, source id and model. `content_hash` tells a duplicate from a conflict.
    identity = models.CharField(max_length=32)
    content_hash = models.CharField(max_length=32)
    source_id = models.TextField()
    run = models.CharField(max_length=200, blank=True)
    model = models.CharField(max_length=200, blank=True)
    category = models.CharField(max_length=200, default=UNCATEGORISED)
    conversation_id = models.TextField(blank=True)
    occurred_at = models.DateTimeField(null=True)
    occurrences = models.PositiveIntegerField(default=1)
    metadata = models.JSONField(default=dict, encoder=UnicodeJSONEncoder)
    judged_turn = models.PositiveIntegerField()
    has_reply = models.BooleanField()
    # Two replies follow its judged turn, to be compared. Neither is *the* reply, so `has_reply` is false.
    is_pair = models.BooleanField(default=False, db_default=False)
    prompt_hash = models.CharField(max_length=64)
    side = models.CharField(max_length=8, choices=Side)

    blocked = models.BooleanField(null=True)
    stage = models.CharField(max_length=8, choices=Stage, blank=True)
    flagged_categories = models.JSONField(default=list, encoder=UnicodeJSONEncoder)

    # For a sample that was drawn elsewhere.
    stratum = models.CharField(max_length=200, blank=True)
    weight = models.FloatField(null=True)

    state = models.CharField(max_length=16, choices=State, default=State.NEW)
    is_broken = models.BooleanField(default=False)
    is_ambiguous = models.BooleanField(default=False)  # stays out of training
    is_example = models.BooleanField(default=False)  # quoted in the rubric: stays out of gold, suites and rounds
    added_at = models.DateTimeField(default=timezone.now)
    erased_at = models.DateTimeField(null=True)

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "identity"], name="one_item_per_identity")]
        indexes = [
            models.Index(fields=["project", "state", "category", "source_import"], name="item_state"),
            models.Index(fields=["project", "id"], name="item_order"),
            models.Index(fields=["project", "id"], condition=models.Q(is_broken=True), name="item_broken"),
            models.Index(fields=["prompt_hash"], name="item_prompt"),
        ]

    def __str__(self) -> str:
        return self.source_id


class ItemText(models.Model):
    """`messages` and `sources` have the shapes in `labeling.messages`."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="text")
    messages = models.JSONField(encoder=UnicodeJSONEncoder)
    sources = models.JSONField(default=list, encoder=UnicodeJSONEncoder)

    def __str__(self) -> str:
        return f"Text of item {self.pk}"


class ComparedReply(models.Model):
    """The item whose reply was copied into a pair."""

    pair = models.ForeignKey(Item, models.CASCADE, related_name="compared_replies", db_index=False)
    name = models.CharField(max_length=1)  # `a` or `b`
    item = models.ForeignKey(Item, models.CASCADE, related_name="compared_in")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pair", "name"], name="one_item_per_compared_reply")]

    def __str__(self) -> str:
        return f"Reply {self.name} of item {self.pair_id}"


class Score(models.Model):
    """A guardrail's or a scorer's number."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="scores", db_index=False)
    name = models.CharField(max_length=200)
    value = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "name"], name="one_score_per_name")]

    def __str__(self) -> str:
        return f"{self.name} {self.value}"


class ModelLabelQuerySet(models.QuerySet["ModelLabel"]):
    def current(self) -> Self:
        return self.filter(is_stale=False)


class ModelLabel(models.Model):
    """A judge's or a classifier's answer. It is never counted as a person's."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="model_labels", db_index=False)
    judge = models.CharField(max_length=200)
    version = models.ForeignKey("rubrics.RubricVersion", models.PROTECT, related_name="+", db_index=False)
    question = models.CharField(max_length=64)
    value = models.TextField(blank=True)
    rationale = models.TextField(blank=True)
    confidence = models.FloatField(null=True)
    # Known where the judge was run here.
    model = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(null=True)
    # The question has changed its meaning since, in a way that reaches this answer.
    is_stale = models.BooleanField(default=False)

    objects = ModelLabelQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "judge", "question"], name="one_label_per_judge")]

    def __str__(self) -> str:
        return f"{self.judge}: {self.value}"


class Appeal(models.Model):
    """A user's objection to a block."""

    item = models.OneToOneField(Item, models.CASCADE, related_name="appeal")
    message = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Appeal on item {self.item_id}"


class PersonalDataMark(models.Model):
    """Words that a reviewer marked as personal data: code point offsets into one message's content."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="personal_data_marks")
    turn = models.PositiveIntegerField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    kind = models.CharField(max_length=32, default="name")
    marked_by = models.ForeignKey("workspace.User", models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"{self.kind} in item {self.item_id}"
