from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from workspace.access import GRANTS, Permission, projects_of, require
from workspace.access.secrets import hash_secret, new_secret
from workspace.access.signals import rights_ending
from workspace.accounts.actions import new_account
from workspace.accounts.tokens import close_to_project, tokens_reaching
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError, UsedLinkError
from workspace.models import Invitation, Membership, Project, Role, User

INVITATION_LIFETIME = timedelta(days=14)
USED = "An invitation works once. If you joined with it, sign in. Otherwise ask the project's lead for a new one."


@transaction.atomic
def set_member(actor: User, project: Project, user: User, role: str) -> Membership:
    """Adds a member, or changes their role."""
    require(actor, Permission.MANAGE, project)
    _check_role(role)
    if not project.memberships.filter(user=user).exists():
        _check_admits(project)
    rights_ending.send(User, user=user, project=project, kept=GRANTS[role])
    if role != Role.LEAD:
        _step_down(project, user)
    membership = Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})[0]
    audit(actor, "member.set", project, user, role=role)
    return membership


@transaction.atomic
def remove_member(actor: User, project: Project, user: User) -> None:
    """Their tokens never reach the project again, and the item that they hold goes to a colleague."""
    require(actor, Permission.MANAGE, project)
    rights_ending.send(User, user=user, project=project, kept=())
    _step_down(project, user)
    for token in tokens_reaching(project, user):
        close_to_project(actor, token, project)
    project.memberships.filter(user=user).delete()
    audit(actor, "member.removed", project, user)


@transaction.atomic
def invite(actor: User, project: Project, role: str, label: str = "") -> tuple[Invitation, str]:
    """Returns the invitation and the secret of its one-time link."""
    require(actor, Permission.MANAGE, project)
    _check_role(role)
    _check_admits(project)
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
    invitation = Invitation.objects.select_related("project").filter(secret_hash=hash_secret(secret)).first()
    if invitation and invitation.accepted_by_id:
        raise UsedLinkError(USED)
    if invitation is None or invitation.expires_at <= timezone.now():
        raise InputError("This invitation has been used or has expired. Ask the project's lead for a new one.")
    _check_admits(invitation.project)
    return invitation


def joined_with(user: User, secret: str) -> Project | None:
    """The project that this person entered by the invitation, if they are still in it."""
    own = Invitation.objects.filter(secret_hash=hash_secret(secret), accepted_by=user)
    return projects_of(user).filter(invitations__in=own).first()


@transaction.atomic
def accept_invitation(user: User, invitation: Invitation) -> None:
    if invitation.project.memberships.filter(user=user).exists():
        raise ConflictError("You are already in this project, so the invitation is left for someone else to use.")
    _check_admits(invitation.project)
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


def _check_admits(project: Project) -> None:
    if Project.objects.filter(pk=project.pk, archived_at__isnull=False).exists():
        raise ConflictError("This project is archived, so nobody can join. A lead can bring it back in its settings.")


def _check_role(role: str) -> None:
    if role not in Role.values:
        raise InputError(f"{role!r} is not a role. Use one of: {', '.join(Role.values)}.")


def _step_down(project: Project, user: User) -> None:
    leads = project.memberships.select_for_update().filter(role=Role.LEAD)
    if list(leads.values_list("user_id", flat=True)) == [user.pk]:
        raise ConflictError(f"{user} is this project's only lead. Make someone else a lead first.")
    # Otherwise a former lead could come back in through a link of their own.
    project.invitations.usable().filter(created_by=user).update(expires_at=timezone.now())
