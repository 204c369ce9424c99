"""One's own account and tokens, and the administrator's list of accounts."""

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from workspace.access import require_administrator
from workspace.accounts.actions import change_profile, create_sign_in_link, create_token, revoke_token
from workspace.accounts.administration import change_account, feed_warnings
from workspace.accounts.forms import ProfileForm, TokenForm
from workspace.accounts.lockout import locked_usernames
from workspace.accounts.queries import people, people_in_detail
from workspace.models import ApiToken, Project
from workspace.web.forms import errors_on
from workspace.web.links import absolute_url
from workspace.web.pages import PageRequest


@never_cache
@login_required
def own_account(request: PageRequest) -> HttpResponse:
    form = ProfileForm(
        request.POST if request.method == "POST" else None, initial=model_to_dict(request.user, ProfileForm.base_fields)
    )
    if form.is_valid():
        change_profile(request.user, request.user, **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("own-account")
    context = {
        "form": form,
        "has_two_step": Authenticator.objects.filter(user=request.user).exists(),
        "is_connected": SocialAccount.objects.filter(user=request.user).exists(),
        "idle_minutes": settings.SESSION_COOKIE_AGE // 60,
    }
    return render(request, "workspace/accounts/own.html", context, status=422 if form.errors else 200)


@never_cache
@login_required
def tokens(request: PageRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST if request.method == "POST" else None), ""
    form.offer_projects_of(request.user)
    if form.is_valid():
        with errors_on(form):
            secret = create_token(request.user, request.user, **form.cleaned_data)[1]
            form = TokenForm()
            form.offer_projects_of(request.user)
    own = request.user.api_tokens.usable().select_related("project").order_by("-pk")
    context = {
        "form": form,
        "secret": secret,
        "tokens": own,
        "closed": {token.pk: Project.objects.filter(pk__in=token.closed_projects).order_by("name") for token in own},
        "projects_url": absolute_url("api-projects", request=request),
    }
    return render(request, "workspace/accounts/tokens.html", context, status=422 if form.errors else 200)


@login_required
@require_POST
def revoke(request: PageRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(request.user.api_tokens, pk=token_id)
    revoke_token(request.user, token)
    messages.success(request, f"The token “{token}” no longer works.")
    return redirect("tokens")


@never_cache
@login_required
def all_accounts(request: PageRequest) -> HttpResponse:
    require_administrator(request.user)
    context: dict[str, object] = {}
    if request.method == "POST":
        user = get_object_or_404(people(), username=request.POST.get("username", "").replace("\0", ""))
        if (change := request.POST.get("change", "")) != "reset":
            messages.success(request, change_account(request.user, user, change))
            return redirect("accounts" if user != request.user else "projects")
        secret = create_sign_in_link(request.user, user, resets_password=True)
        context = {"reset_for": user, "link": absolute_url("sign-in-link", secret, request=request)}
    with_tokens = people().filter(pk__in=ApiToken.objects.usable().values("user"))
    context |= {
        "accounts": people_in_detail(),
        "locked": locked_usernames(),
        "feed_warnings": {user.pk: " ".join(feed_warnings(user)) for user in with_tokens},
    }
    return render(request, "workspace/accounts/all.html", context)
