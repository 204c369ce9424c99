"""django-axes counts failed sign-ins in the database, by username, whether or not such an account exists."""

from collections.abc import Mapping
from datetime import timedelta

from allauth.account.adapter import get_adapter
from axes.models import AccessAttempt
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db.models import Sum
from django.http import HttpRequest
from django.utils import timezone

from workspace.models import User
from workspace.text import storable

# Stops one password from being tried on every username. It is far above what a clinic behind one address mistypes.
MOST_USERNAMES_A_MINUTE = 60


def client_address(request: HttpRequest) -> str | None:
    try:
        return str(get_adapter().get_client_ip(request))
    except PermissionDenied:  # there is none, as on a Unix socket
        return None


def address_failed_too_often(request: HttpRequest) -> bool:
    recent = AccessAttempt.objects.filter(attempt_time__gte=timezone.now() - timedelta(minutes=1))
    return bool(recent.filter(ip_address=client_address(request)).count() >= MOST_USERNAMES_A_MINUTE)


def attempted_username(request: HttpRequest, credentials: Mapping[str, str] | None) -> str:
    # Signing in ignores case, so the count must too.
    return _counted_as((credentials or {}).get("username") or request.POST.get("login", ""))


def locked_usernames() -> set[str]:
    recent = AccessAttempt.objects.filter(attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME)
    failures = recent.order_by().values("username").annotate(failures=Sum("failures_since_start"))
    return {str(row["username"]) for row in failures.filter(failures__gte=settings.AXES_FAILURE_LIMIT)}


def end_lockout(user: User) -> None:
    AccessAttempt.objects.filter(username=_counted_as(user.username)).delete()


def _counted_as(username: str) -> str:
    return storable(username).strip().upper().lower()
