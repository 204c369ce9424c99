from collections.abc import Callable
from urllib.parse import urlsplit

from allauth.account.internal.stagekit import clear_login
from allauth.mfa.base import views as two_step
from allauth.socialaccount.providers import registry
from allauth.socialaccount.providers.openid_connect import views as oidc
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from requests import RequestException

from workspace.accounts.actions import find_sign_in_link, use_sign_in_link
from workspace.accounts.first_run import check_set_up_secret, create_first_administrator
from workspace.accounts.forms import NewAccountForm, NewPasswordForm
from workspace.accounts.provider import provider_name
from workspace.accounts.sessions import sign_in
from workspace.web.forms import errors_on
from workspace.web.links import own_path

# Not in INSTALLED_APPS, where every command would load it and its HTTP client.
registry.register(OpenIDConnectProvider)


@never_cache
def set_up(request: HttpRequest, secret: str) -> HttpResponse:
    check_set_up_secret(secret)
    form = NewAccountForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form):
            return sign_in(request, create_first_administrator(secret, **form.cleaned_data), reverse("projects"))
    return render(request, "workspace/accounts/set_up.html", {"form": form}, status=422 if form.errors else 200)


@never_cache
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link does not use it up: chat and mail programs fetch links to preview them."""
    link, is_post = find_sign_in_link(secret), request.method == "POST"
    form = NewPasswordForm(request.POST if is_post else None) if link.resets_password else None
    if not is_post or (form and not form.is_valid()):
        context = {"account": link.user, "form": form}
        return render(request, "workspace/accounts/sign_in_link.html", context, status=422 if is_post else 200)
    user = use_sign_in_link(secret, form.cleaned_data["password"] if form else "")
    destination = own_path(request.GET.get("next", ""))
    if not (destination or user.has_usable_password()):
        messages.info(request, "Set a password under your name, at the top right, so that you can sign in again.")
    return sign_in(request, user, destination or reverse("projects"))


def enter_code(request: HttpRequest) -> HttpResponse:
    response: HttpResponse = two_step.authenticate(request)
    # If two-step sign-in was turned off meanwhile, this page and the sign-in page would each lead to the other.
    if response.get("Location") == reverse("account_login"):
        clear_login(request)
    return response


@require_POST
def go_to_provider(request: HttpRequest, provider_id: str) -> HttpResponse:
    response = _asking_provider(oidc.login, request, provider_id)
    if response.status_code != 302:
        return response
    # The content security policy keeps forms, and the redirects that answer them, on this site.
    onward = render(request, "socialaccount/leaving.html", {"url": response["Location"]})
    onward["Refresh"] = f"0; url={response['Location']}"
    return onward


def back_from_provider(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _asking_provider(oidc.callback, request, provider_id)


def _asking_provider(view: Callable[[HttpRequest, str], HttpResponse], request: HttpRequest, name: str) -> HttpResponse:
    if settings.PUBLIC_URL:
        # The address that the provider sends people back to must be the public one, whatever a proxy passed on.
        request.META["HTTP_HOST"] = urlsplit(settings.PUBLIC_URL).netloc
    try:
        return view(request, name)
    except RequestException:
        message = f"The service for {provider_name()} cannot be reached. Try again, or sign in with a password."
        return render(request, "refused.html", {"message": message}, status=502)
