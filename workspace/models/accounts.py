from typing import Self

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from workspace.models.projects import Role


class User(AbstractUser):
    """An account. `is_superuser` marks an administrator, who leads every project."""

    class Kind(models.TextChoices):
        PERSON = "person"
        IMPORTED = "imported"  # named in an imported file; cannot sign in
        SIMULATED = "simulated"  # its ratings come from a program; cannot sign in
        SYSTEM = "system"  # the command line

    kind = models.CharField(max_length=16, choices=Kind, default=Kind.PERSON)
    display_name = models.CharField(max_length=150, blank=True)

    def __str__(self) -> str:
        return self.display_name or self.username


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def usable(self) -> Self:
        return self.filter(accepted_by=None, expires_at__gt=timezone.now())


class Invitation(models.Model):
    project = models.ForeignKey("workspace.Project", models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=16, choices=Role)
    label = models.CharField(max_length=150, blank=True)
    secret_hash = models.CharField(max_length=64, unique=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    accepted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    objects = InvitationQuerySet.as_manager()

    def __str__(self) -> str:
        return self.label or f"Invitation {self.pk}"


class SignInLink(models.Model):
    """Signs one account in, once, after a new password if it is for a reset."""

    user = models.ForeignKey(User, models.CASCADE, related_name="sign_in_links")
    secret_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    resets_password = models.BooleanField(default=False)
    used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Sign-in link {self.pk}"


class ApiTokenQuerySet(models.QuerySet["ApiToken"]):
    def usable(self) -> Self:
        return self.filter(revoked_at=None, user__is_active=True).exclude(expires_at__lte=timezone.now())


class ApiToken(models.Model):
    class Scope(models.TextChoices):
        FULL = "full", "Everything that its owner can do"
        READ = "read", "Read only"
        ADD_ITEMS = "add_items", "Add items, and follow their appeals"

    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    project = models.ForeignKey("workspace.Project", models.CASCADE, null=True, related_name="api_tokens")
    name = models.CharField(max_length=150)
    scope = models.CharField(max_length=16, choices=Scope, default=Scope.FULL)
    secret_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    # When it was made or last used, to the hour, so that most requests write nothing.
    active_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    # Ids of the projects that it never reaches again: a lead there revoked it, or removed its owner.
    closed_projects = models.JSONField(default=list)
    # For the rate limit: a minute since 1970, and the requests that processes have reported in it.
    counted_minute = models.PositiveIntegerField(default=0)
    counted_requests = models.PositiveIntegerField(default=0)

    objects = ApiTokenQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def is_open_to(self, project_id: int) -> bool:
        """Its owner needs a role there too."""
        return self.project_id in (None, project_id) and project_id not in self.closed_projects
