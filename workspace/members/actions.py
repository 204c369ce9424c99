from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from workspace.access import Permission, require
from workspace.access.secrets import hash_secret, new_secret
from workspace.accounts.actions import new_account
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import Invitation, Membership, Project, Role, User

INVITATION_LIFETIME = timedelta(days=14)


@transaction.atomic
def set_member(actor: User, project: Project, user: User, role: str) -> Membership:
    """Adds a member, or changes their role."""
    require(actor, Permission.MANAGE, project)
    _check_role(role)
    if role != Role.LEAD:
        _step_down(project, user)
    membership = Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})[0]
    audit(actor, "member.set", project, user, role=role)
    return membership


@transaction.atomic
def remove_member(actor: User, project: Project, user: User) -> None:
    require(actor, Permission.MANAGE, project)
    _step_down(project, user)
    project.memberships.filter(user=user).delete()
    audit(actor, "member.removed", project, user)


@transaction.atomic
def invite(actor: User, project: Project, role: str, label: str = "") -> tuple[Invitation, str]:
    """Returns the invitation and the secret of its one-time link."""
    require(actor, Permission.MANAGE, project)
    _check_role(role)
    secret, secret_hash = new_secret()
    invitation = project.invitations.create(
        role=role,
        label=label,
        secret_hash=secret_hash,
        created_by=actor,
        expires_at=timezone.now() + INVITATION_LIFETIME,
    )
    audit(actor, "invitation.created", project, invitation, role=role)
    return invitation, secret


@transaction.atomic
def revoke_invitation(actor: User, invitation: Invitation) -> None:
    require(actor, Permission.MANAGE, invitation.project)
    Invitation.objects.filter(pk=invitation.pk).update(expires_at=timezone.now())
    audit(actor, "invitation.revoked", invitation.project, invitation)


def find_invitation(secret: str) -> Invitation:
    invitation = Invitation.objects.usable().select_related("project").filter(secret_hash=hash_secret(secret)).first()
    if invitation is None:
        raise InputError("This invitation has been used or has expired. Ask the project's lead for a new one.")
    return invitation


@transaction.atomic
def accept_invitation(user: User, invitation: Invitation) -> None:
    if invitation.project.memberships.filter(user=user).exists():
        raise ConflictError("You are already in this project, so the invitation is left for someone else to use.")
    if not Invitation.objects.usable().filter(pk=invitation.pk).update(accepted_by=user):
        raise ConflictError("This invitation has been used.")
    Membership.objects.create(project=invitation.project, user=user, role=invitation.role)
    audit(user, "invitation.accepted", invitation.project, invitation, role=invitation.role)


@transaction.atomic
def join_with_new_account(invitation: Invitation, username: str, password: str | None, display_name: str = "") -> User:
    user = new_account(username, password, display_name)
    user.save()
    accept_invitation(user, invitation)
    return user


def _check_role(role: str) -> None:
    if role not in Role.values:
        raise InputError(f"{role!r} is not a role. Use one of: {', '.join(Role.values)}.")


def _step_down(project: Project, user: User) -> None:
    leads = project.memberships.select_for_update().filter(role=Role.LEAD)
    if list(leads.values_list("user_id", flat=True)) == [user.pk]:
        raise ConflictError(f"{user} is this project's only lead. Make someone else a lead first.")
    # Otherwise a former lead could come back in through a link of their own.
    project.invitations.usable().filter(created_by=user).update(expires_at=timezone.now())
