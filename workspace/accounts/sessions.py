from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from workspace.models import User

ACTIVE_AT = "active_at"


def sign_in(request: HttpRequest, user: User, destination: str) -> HttpResponse:
    """For someone who proved who they are by a link. An account with two-step sign-in is still asked for its code."""
    from allauth.account.utils import perform_login

    response: HttpResponse = perform_login(request, user, redirect_url=destination)
    return response


def end_sessions(user: User) -> None:
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()
