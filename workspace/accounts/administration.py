"""What an administrator can do to someone's account."""

from collections.abc import Callable
from typing import NamedTuple

from allauth.mfa.models import Authenticator
from django.db import transaction
from django.utils import timezone

from workspace.access import projects_of, require_administrator
from workspace.access.signals import rights_ending
from workspace.accounts.actions import cancel_sign_in_links, revoke_token
from workspace.accounts.lockout import end_lockout
from workspace.accounts.queries import people
from workspace.accounts.sessions import end_sessions
from workspace.accounts.tokens import feed_warning
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import ApiToken, Invitation, User


class Change(NamedTuple):
    summary: str
    action: str
    outcome: str
    apply: Callable[[User], None]


@transaction.atomic
def change_account(actor: User, user: User, name: str) -> str:
    """Makes one of `CHANGES`, and says what came of it."""
    require_administrator(actor)
    if name not in CHANGES:
        raise InputError(f"{name!r} is not a change to an account. Use one of: {', '.join(CHANGES)}.")
    warnings = _leave_projects(actor, user) if name == "deactivate" else []
    CHANGES[name].apply(user)
    audit(actor, CHANGES[name].action, None, user)
    return " ".join([f"{user} {CHANGES[name].outcome}.", *warnings])


def feed_warnings(user: User) -> list[str]:
    """What deactivating the account would cut off."""
    if not user.api_tokens.usable().exclude(scope=ApiToken.Scope.READ).exists():
        return []
    return [warning for project in projects_of(user).order_by("name") if (warning := feed_warning(project, user))]


def _leave_projects(actor: User, user: User) -> list[str]:
    warnings = feed_warnings(user)
    for project in projects_of(user).order_by("pk"):
        rights_ending.send(User, user=user, project=project, kept=())
    for token in user.api_tokens.filter(revoked_at=None):
        revoke_token(actor, token)
    return warnings


def _deactivate(user: User) -> None:
    _step_down(user)
    _update(user, is_active=False)
    # Like its tokens, these must not come back to life with the account.
    cancel_sign_in_links(user)
    end_sessions(user)


def _demote(user: User) -> None:
    _step_down(user)
    _update(user, is_superuser=False)


def _step_down(user: User) -> None:
    administrators = people().select_for_update().filter(is_superuser=True, is_active=True)
    if list(administrators) == [user]:
        raise ConflictError(f"{user} is the only administrator. Make someone else one first.")
    Invitation.objects.usable().filter(created_by=user).update(expires_at=timezone.now())


def _remove_two_step(user: User) -> None:
    Authenticator.objects.filter(user=user).delete()


def _update(user: User, **fields: bool) -> None:
    vars(user).update(fields)
    user.save(update_fields=fields)


CHANGES = {
    "admin": Change(
        "Make an account an administrator.",
        "account.promoted",
        "is an administrator",
        lambda user: _update(user, is_superuser=True),
    ),
    "demote": Change("Make an administrator an ordinary account.", "account.demoted", "is no administrator", _demote),
    "deactivate": Change(
        "End an account's sessions, tokens and links, and stop it signing in. Its ratings stay.",
        "account.deactivated",
        "can no longer sign in. Their ratings stay",
        _deactivate,
    ),
    "activate": Change(
        "Let a deactivated account sign in again.",
        "account.activated",
        "can sign in again",
        lambda user: _update(user, is_active=True),
    ),
    "unlock": Change("End a lockout after failed sign-ins.", "account.unlocked", "is not locked out", end_lockout),
    "remove-two-step": Change(
        "Turn off two-step sign-in for someone who lost their device and codes.",
        "account.two_step_removed",
        "no longer needs a code to sign in",
        _remove_two_step,
    ),
}
