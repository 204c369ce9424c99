from django.db import models
from django.utils import timezone

from labeling.models.items import Item


class Endpoint(models.Model):
    """A server that speaks OpenAI's chat API. Transcripts are sent there, so only an administrator adds one."""

    name = models.CharField(max_length=100, unique=True)
    url = models.CharField(max_length=500)
    # The key, encrypted, or the environment variable that holds it. A local server may need neither.
    sealed_key = models.TextField(blank=True)
    key_variable = models.CharField(max_length=200, blank=True)
    timeout = models.FloatField(default=120)  # seconds, for one whole answer
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class Judge(models.Model):
    """A model that answers some questions of the published rubric. Its `ModelLabel`s carry its name."""

    project = models.ForeignKey("workspace.Project", models.CASCADE, related_name="judges", db_index=False)
    name = models.CharField(max_length=100)
    endpoint = models.ForeignKey(Endpoint, models.PROTECT, related_name="judges")
    model = models.CharField(max_length=200)
    questions = models.JSONField()
    masks = models.BooleanField(default=True)
    precedents = models.PositiveSmallIntegerField(default=0)
    concurrency = models.PositiveSmallIntegerField(default=8)
    answer_tokens = models.PositiveIntegerField(default=2000)
    # Set while it judges items as they arrive, and the most that it may spend on that in 24 hours.
    keeps_up_since = models.DateTimeField(null=True)
    daily_tokens = models.PositiveBigIntegerField(null=True)
    # Where its never-events go, if no open round holds them.
    urgent_round = models.ForeignKey("labeling.Round", models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_judge_per_name")]

    def __str__(self) -> str:
        return self.name


class JudgeRun(models.Model):
    class Kind(models.TextChoices):
        ASKED = "asked", "Run"
        KEEPING_UP = "keeping_up", "New items"
        DRAFT = "draft", "Draft rubric"  # its answers become no labels

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="runs")
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.ASKED)
    version = models.ForeignKey("rubrics.RubricVersion", models.CASCADE, related_name="+", db_index=False)
    # Chosen when it was asked for, so that a restart goes on with the same ones.
    item_ids = models.JSONField()
    max_tokens = models.PositiveBigIntegerField(null=True)
    # Of the draft that it tries. The text is not kept, since it may quote an item that is erased later.
    draft_digest = models.CharField(max_length=64, blank=True)
    job = models.ForeignKey("workspace.Job", models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Run {self.pk}"


class JudgeReply(models.Model):
    """What came of asking about one item. It is why nothing is paid for twice."""

    class Outcome(models.TextChoices):
        ANSWERED = "answered"
        INVALID = "invalid"
        REFUSED = "refused"
        CUT_OFF = "cut_off"
        FAILED = "failed"  # the server gave no reply, so the next run asks again

    run = models.ForeignKey(JudgeRun, models.CASCADE, related_name="replies", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="judge_replies")
    under_draft = models.BooleanField(default=False)
    outcome = models.CharField(max_length=16, choices=Outcome)
    # Question key -> the answer as a label stores it.
    answers = models.JSONField(default=dict)
    rationale = models.TextField(blank=True)
    # The items that it was shown beside this one. Its rationale may quote them, so it is erased with any of them.
    precedents = models.ManyToManyField(Item, related_name="+")
    tokens = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "item", "under_draft"], name="one_reply_per_run")]

    def __str__(self) -> str:
        return f"Reply on item {self.item_id}"
