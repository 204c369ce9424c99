"""Writes to the audit log what django-allauth and django-axes do."""

import time
from collections.abc import Mapping

from allauth.account.signals import password_changed, password_set
from allauth.mfa.base.internal.flows import post_authentication
from allauth.mfa.models import Authenticator
from allauth.mfa.signals import authentication_failed, authenticator_added, authenticator_removed
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.signals import social_account_added
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.contrib.sessions.backends.db import SessionStore
from django.dispatch import receiver
from django.http import HttpRequest

from workspace.accounts.actions import cancel_sign_in_links
from workspace.accounts.queries import find_person
from workspace.accounts.sessions import ACTIVE_AT
from workspace.audit.actions import audit
from workspace.models import User


@receiver(user_logged_in)
def _signed_in(request: HttpRequest, user: User, **_: object) -> None:
    request.session[ACTIVE_AT] = time.time()
    SessionStore.clear_expired()
    audit(user, "account.signed_in", None, user)


@receiver(user_logged_out)
def _signed_out(user: User | None, **_: object) -> None:
    if user:
        audit(user, "account.signed_out", None, user)


@receiver(user_login_failed)
def _wrong_password(credentials: Mapping[str, str], **_: object) -> None:
    # An unknown name is not recorded: it may be a password typed into the wrong box.
    if user := find_person(credentials.get("username", "")):
        audit(user, "account.sign_in_failed", None, user)


@receiver(authentication_failed)
def _wrong_code(user: User, **_: object) -> None:
    audit(user, "account.code_failed", None, user)


@receiver([password_changed, password_set])
def _password_changed(user: User, **_: object) -> None:
    cancel_sign_in_links(user)
    audit(user, "account.password_changed", None, user)


@receiver([authenticator_added, authenticator_removed])
def _two_step_changed(signal: object, user: User, authenticator: Authenticator, **_: object) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        audit(user, f"account.two_step_{'added' if signal is authenticator_added else 'removed'}", None, user)


@receiver(authenticator_added)
def _first_code_confirms(request: HttpRequest, authenticator: Authenticator, **_: object) -> None:
    # Otherwise someone without a password would be asked for a second code before seeing their recovery codes.
    if authenticator.type == Authenticator.Type.TOTP:
        post_authentication(request, authenticator, reauthenticated=True)


@receiver(social_account_added)
def _connected(sociallogin: SocialLogin, **_: object) -> None:
    audit(sociallogin.user, "account.provider_connected", None, sociallogin.user)
