from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

SHARE = [MinValueValidator(0.0), MaxValueValidator(1.0)]


class Role(models.TextChoices):
    REVIEWER = "reviewer"
    ADJUDICATOR = "adjudicator"
    LEAD = "lead"
    OBSERVER = "observer"


class Project(models.Model):
    class Purpose(models.TextChoices):
        BOTH = "both", "Training and evaluation: 20% of prompts are held out for tests"
        EVALUATION = "evaluation", "Evaluation only: every prompt is held out"
        TRAINING = "training", "Training only: no prompt is held out"

    slug = models.SlugField(max_length=50, unique=True)
    name = models.CharField(max_length=150)
    purpose = models.CharField(max_length=16, choices=Purpose, default=Purpose.BOTH)
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    archived_at = models.DateTimeField(null=True, blank=True)

    accept_majority = models.BooleanField(default=False)
    show_machine_signals = models.BooleanField(default=False)
    show_reviewer_names = models.BooleanField(default=False)
    allow_own_adjudication = models.BooleanField(default=False)
    require_second_approval = models.BooleanField(default=False)
    request_once = models.BooleanField(default=False)
    mask_personal_data = models.BooleanField(default=False)
    blurred_categories = models.JSONField(default=list, blank=True)
    claim_minutes = models.PositiveIntegerField(default=30, validators=[MinValueValidator(1), MaxValueValidator(1440)])

    verdict_min_items = models.PositiveIntegerField(
        default=20, validators=[MinValueValidator(2), MaxValueValidator(100_000)]
    )
    reliable_alpha = models.FloatField(default=0.8, validators=SHARE)
    tentative_alpha = models.FloatField(default=0.667, validators=SHARE)
    skewed_raw = models.FloatField(default=0.95, validators=SHARE)
    skewed_raw_when_rare = models.FloatField(default=0.9, validators=SHARE)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("project-home", args=[self.slug])

    @property
    def heldout_share(self) -> float:
        return {"both": 0.2, "evaluation": 1.0, "training": 0.0}[self.purpose]


class Membership(models.Model):
    """Removing a member deletes this row alone. Their ratings stay."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey("workspace.User", models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)
    opted_out_categories = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_member")]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"
