import re
from itertools import count

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import render
from django.urls import reverse

from workspace.accounts.lockout import address_failed_too_often
from workspace.accounts.provider import INVITATION_KEY
from workspace.accounts.queries import find_person
from workspace.members.actions import join_with_new_account
from workspace.models import Invitation
from workspace.signin import two_step
from workspace.text import storable


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "That username and password do not match.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def pre_authenticate(self, request: HttpRequest, **credentials: object) -> None:
        # In place of django-allauth's count by username, which would outlast an administrator's unlock.
        if address_failed_too_often(request):
            raise self.validation_error("too_many_login_attempts")

    def add_message(
        self, request: HttpRequest, level: int, message_template: str | None = None, *args: object, **kwargs: object
    ) -> None:
        # Signing in and out shows in the page that follows, and needs no notice.
        if message_template not in {"account/messages/logged_in.txt", "account/messages/logged_out.txt"}:
            super().add_message(request, level, message_template, *args, **kwargs)

    def is_reauthentication_required(self, *args: object, **kwargs: object) -> bool:
        # Someone who came by a link or by single sign-on has nothing to be asked for, and must be able to set it up.
        can_be_asked = bool(self.get_reauthentication_methods(self.request.user))
        return can_be_asked and super().is_reauthentication_required(*args, **kwargs)

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("own-account")


class TwoStepAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return two_step.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return two_step.decrypt(encrypted_text)


class ProviderAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    """The provider says who someone is. Only an invitation lets them in, and no account is matched by name or email."""

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.is_existing or (sociallogin.state.get("process") == "connect" and request.user.is_authenticated):
            return
        invitation = Invitation.objects.usable().filter(pk=request.session.pop(INVITATION_KEY, None)).first()
        if invitation is None:
            raise ImmediateHttpResponse(render(request, "account/signup_closed.html", status=403))
        claims = sociallogin.account.get_provider_account().get_user_data()
        username = _free_username(str(claims.get("preferred_username") or claims.get("email") or ""))
        with transaction.atomic():
            user = join_with_new_account(invitation, username, None, storable(str(claims.get("name") or ""))[:150])
            sociallogin.connect(request, user)
        sociallogin.state |= {"process": "login", "next": invitation.project.get_absolute_url()}

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: SocialAccount) -> str:
        return reverse("own-account")


def _free_username(wanted: str) -> str:
    stem = re.sub(r"[^\w.@+-]", "", wanted)[:140] or "member"
    candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in candidates if not find_person(name))
