import hashlib
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone

from workspace.access import Permission, can, require
from workspace.access.secrets import hash_secret, new_secret
from workspace.accounts.lockout import end_lockout
from workspace.accounts.tokens import audit_token, close_to_project
from workspace.audit.actions import audit
from workspace.errors import InputError, UsedLinkError
from workspace.models import ApiToken, Project, SignInLink, User
from workspace.text import storable

SIGN_IN_LINK_LIFETIME = timedelta(days=2)
MOST_TOKEN_DAYS = 3650


def command_line_actor() -> User:
    """Whoever can run commands can read the database, so they act as an administrator."""
    return _account_without_sign_in("system:command-line", "Command line", User.Kind.SYSTEM, is_superuser=True)


def imported_reviewer(project: Project, name: str, *, simulated: bool = False) -> User:
    """The account behind a name in an imported file. It is never a person's account, even of the same name."""
    # People's usernames cannot hold a colon.
    username = f"imported:{project.pk}:{hashlib.sha256(name.encode()).hexdigest()[:24]}"
    return _account_without_sign_in(username, name[:150], User.Kind.SIMULATED if simulated else User.Kind.IMPORTED)


def _account_without_sign_in(username: str, name: str, kind: User.Kind, *, is_superuser: bool = False) -> User:
    defaults = {"display_name": name, "kind": kind, "is_superuser": is_superuser, "password": make_password(None)}
    return User.objects.get_or_create(username=username, defaults=defaults)[0]


@transaction.atomic
def create_account(actor: User, username: str, *, password: str | None = None, administrator: bool = False) -> User:
    if not actor.is_superuser:
        raise PermissionDenied("Only an administrator can create an account. Leads send invitations.")
    user = new_account(username, password)
    user.is_superuser = administrator
    user.save()
    audit(actor, "account.created", None, user, administrator=administrator)
    return user


def new_account(username: str, password: str | None, display_name: str = "") -> User:
    """A checked, unsaved account."""
    user = User(username=username, display_name=display_name, password=make_password(password))
    try:
        user.clean_fields()
    except ValidationError as error:
        raise InputError(f"{username!r} cannot be a username. Use up to 150 letters, digits and @.+-_") from error
    if User.objects.filter(username__iexact=username).exists():
        raise InputError(f"The username {username!r} is taken.")
    return user


@transaction.atomic
def change_profile(actor: User, user: User, display_name: str, email: str) -> None:
    if actor != user and not actor.is_superuser:
        raise PermissionDenied("You can change only your own name and address.")
    user.display_name, user.email = storable(display_name), email
    user.save(update_fields=["display_name", "email"])
    audit(actor, "account.changed", None, user, name=user.display_name)


@transaction.atomic
def create_sign_in_link(actor: User, user: User, *, resets_password: bool = False) -> str:
    """Returns the secret of a link that signs `user` in once."""
    if not actor.is_superuser:
        raise PermissionDenied("Only an administrator can make a sign-in link.")
    if user.kind != User.Kind.PERSON or not user.is_active:
        raise InputError(f"{user} cannot sign in.")
    secret, secret_hash = new_secret()
    expires_at = timezone.now() + SIGN_IN_LINK_LIFETIME
    if resets_password:
        cancel_sign_in_links(user)
    user.sign_in_links.create(secret_hash=secret_hash, expires_at=expires_at, resets_password=resets_password)
    audit(actor, "account.link_created", None, user, resets_password=resets_password)
    return secret


def find_sign_in_link(secret: str) -> SignInLink:
    usable = SignInLink.objects.filter(used_at=None, expires_at__gt=timezone.now(), user__is_active=True)
    link = usable.select_related("user").filter(secret_hash=hash_secret(secret)).first()
    if link is None and SignInLink.objects.filter(secret_hash=hash_secret(secret), used_at__isnull=False).exists():
        raise UsedLinkError(
            "This link has been used. If that was you, sign in. Otherwise ask your administrator for a new one."
        )
    if link is None:
        raise InputError("This link has been used or has expired. Ask your administrator for a new one.")
    return link


@transaction.atomic
def use_sign_in_link(secret: str, password: str = "") -> User:
    """A new password ends the account's other sessions, its other links and any lockout."""
    link = find_sign_in_link(secret)
    if link.resets_password != bool(password):
        raise InputError("Choose a new password." if link.resets_password else "This link cannot set a password.")
    if not SignInLink.objects.filter(pk=link.pk, used_at=None).update(used_at=timezone.now()):
        raise InputError("This link has been used.")
    if password:
        link.user.set_password(password)
        link.user.save(update_fields=["password"])
        cancel_sign_in_links(link.user)
        end_lockout(link.user)
    audit(link.user, "account.password_reset" if password else "account.link_used", None, link.user)
    return link.user


def cancel_sign_in_links(user: User) -> None:
    user.sign_in_links.filter(used_at=None).delete()


@transaction.atomic
def create_token(
    actor: User,
    owner: User,
    project: Project | None,
    name: str,
    scope: str = ApiToken.Scope.FULL,
    days: int | None = None,
) -> tuple[ApiToken, str]:
    """Returns the token and its secret. It never allows more than its owner's role does."""
    if actor != owner and not actor.is_superuser:
        raise PermissionDenied("You can make tokens only for yourself.")
    if project and not can(owner, Permission.VIEW, project):
        raise InputError(f"{owner} is not in {project}.")
    if scope == ApiToken.Scope.ADD_ITEMS and not (project and can(owner, Permission.MANAGE, project)):
        raise InputError("A token that adds items is for one project, which its owner leads.")
    if days is not None and not 1 <= days <= MOST_TOKEN_DAYS:
        raise InputError(f"A token lasts from 1 to {MOST_TOKEN_DAYS:,} days, or until it is revoked.")
    secret, secret_hash = new_secret("dr_")
    token = owner.api_tokens.create(
        project=project,
        name=storable(name)[:150],
        scope=scope,
        secret_hash=secret_hash,
        expires_at=timezone.now() + timedelta(days=days) if days else None,
    )
    audit_token(actor, "token.created", token, scope=scope)
    return token, secret


@transaction.atomic
def revoke_token(actor: User, token: ApiToken, project: Project | None = None) -> None:
    """With a project, as its lead: a token for all of its owner's projects then goes on working in the others."""
    if project:
        require(actor, Permission.MANAGE, project)
        if token.project_id != project.pk:
            close_to_project(actor, token, project)
            return
    elif actor != token.user and not actor.is_superuser:
        raise PermissionDenied("You can revoke only your own tokens.")
    if ApiToken.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit_token(actor, "token.revoked", token)
