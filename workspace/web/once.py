"""A form that is sent twice is carried out once.

Django masks the CSRF token anew each time that it renders a page, so the token names one showing of that page. The same
session, token, address and fields are therefore a repeat: a double click, a reload, or Back and the button again.
"""

import base64
import hashlib
import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from cryptography.fernet import Fernet
from django.contrib import messages
from django.core.cache import cache
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.crypto import salted_hmac

from workspace.db.planned import is_write
from workspace.models import CacheEntry
from workspace.web.links import own_path

# So long, a repeat gets the first one's answer. Later, that answer may be untrue, or hold a secret to be shown once.
SAME_ANSWER_SECONDS = 60
REMEMBERED_SECONDS = 7 * 24 * 3600
PATIENCE_SECONDS = 30
SENT_BEFORE = "This form had already been sent, so nothing was done again."
STILL_RUNNING = (
    "This form has already been sent, and is still being carried out. Look at the result before repeating it."
)

_RUNNING = "running"
_PAGE = "form-page:"
_FORM_TYPES = {"application/x-www-form-urlencoded", "multipart/form-data"}


class _Answer(NamedTuple):
    at: float
    status: int
    headers: dict[str, str]
    text: str = ""
    messages: Sequence[tuple[int, str]] = ()


class OnceMiddleware:
    """For signed-in people's forms. htmx sends previews, which must be fresh, and requests that are safe to repeat."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        is_form = request.method == "POST" and request.content_type in _FORM_TYPES and request.session.session_key
        if not is_form or "HX-Request" in request.headers:
            return self.get_response(request)
        if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return self.get_response(request)
        sending = _Sending(request)
        try:
            earlier = sending.take_turn() if request.user.is_authenticated else None
        except Error:
            earlier = None  # the view meets the same outage, and says so in plain words
        return earlier or self._carry_out(request, sending)

    def process_exception(self, request: HttpRequest, error: Exception) -> None:
        """A refusal is answered with a redirect, which would otherwise pass for success."""
        vars(request)["_was_refused"] = True

    def _carry_out(self, request: HttpRequest, sending: "_Sending") -> HttpResponseBase:
        if not sending.has_turn:
            return self.get_response(request)
        writes = _Writes()
        with connection.execute_wrapper(writes):
            response = self.get_response(request)
        is_done = response.status_code < 400 and "_was_refused" not in vars(request)
        with suppress(Error):
            if is_done and isinstance(response, HttpResponse) and (writes.seen or "Location" in response.headers):
                sending.remember(response)
            else:
                sending.forget()
        return response


def drop_pages(*, only_expired: bool = False) -> None:
    """Deletes the answers kept for repeats, which can quote an item. Their forms stay known as sent."""
    pages = CacheEntry.objects.filter(cache_key__startswith=cache.make_key(_PAGE))
    (pages.filter(expires__lt=timezone.now()) if only_expired else pages).delete()


class _Writes:
    """Tells a page that reports a change from one that only shows the form's next step."""

    seen = False

    def __call__(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        self.seen = self.seen or (is_write(sql) and CacheEntry._meta.db_table not in sql)
        return execute(sql, *rest)


class _Sending:
    """Its answer is encrypted with a key that only the same request gives, since it can hold a new token."""

    def __init__(self, request: HttpRequest) -> None:
        self.request, self.has_turn = request, False
        showing = json.dumps([request.session.session_key, request.POST["csrfmiddlewaretoken"]])
        content = json.dumps([showing, request.get_full_path(), [*request.POST.lists()], _digests_of_files(request)])
        self._latest_key = f"form-shown:{_digest('shown', showing).hex()}"
        self._key = f"form-sent:{_digest('sent', content).hex()}"
        self._page_key = f"{_PAGE}{_digest('page', content).hex()}"
        self._cipher = Fernet(base64.urlsafe_b64encode(_digest("key", content)))

    def take_turn(self) -> HttpResponse | None:
        """The answer to a repeat, for which it waits while the first is running. None if the form is to be run."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (stored := cache.get(self._key)) == _RUNNING and time.monotonic() < deadline:
            time.sleep(0.05)
        if stored is None:
            self.has_turn = cache.add(self._key, _RUNNING, REMEMBERED_SECONDS)
            return self.take_turn() if not self.has_turn and cache.has_key(self._key) else None
        if stored == _RUNNING:
            return render(self.request, "refused.html", {"message": STILL_RUNNING}, status=409)
        fullest = cache.get(self._page_key, stored)
        return _answer_again(self.request, _Answer(*json.loads(self._cipher.decrypt(fullest))))

    def remember(self, response: HttpResponse) -> None:
        text = response.content.decode("latin-1")
        answer = _Answer(time.time(), response.status_code, dict(response.headers), text, _pending(self.request))
        long_ago = _Answer(0, answer.status, {"Location": response.get("Location", "")})
        drop_pages(only_expired=True)
        cache.set(self._page_key, self._cipher.encrypt(json.dumps(answer).encode()), SAME_ANSWER_SECONDS)
        cache.set(self._key, self._cipher.encrypt(json.dumps(long_ago).encode()), REMEMBERED_SECONDS)
        # Pause, resume and pause again, all from one page that Back returns to, are three wishes.
        if (before := cache.get(self._latest_key)) not in (None, self._key):
            cache.delete(before)
        cache.set(self._latest_key, self._key, REMEMBERED_SECONDS)

    def forget(self) -> None:
        cache.delete(self._key)


def _answer_again(request: HttpRequest, answer: _Answer) -> HttpResponse:
    if time.time() - answer.at > SAME_ANSWER_SECONDS:
        messages.warning(request, SENT_BEFORE)
        came_from = urlsplit(request.headers.get("Referer", "")).path
        return redirect(answer.headers.get("Location") or own_path(came_from) or "projects")
    # After a double click, the browser may have dropped the first answer with the messages in its cookie.
    waiting = _pending(request)
    for level, text in answer.messages:
        if (level, text) not in waiting:
            messages.add_message(request, level, text)
    if "Location" in answer.headers:
        return HttpResponseRedirect(answer.headers["Location"])
    return HttpResponse(answer.text.encode("latin-1"), status=answer.status, headers=answer.headers)


def _pending(request: HttpRequest) -> list[tuple[int, str]]:
    """The messages that the next page will show. They stay for it."""
    storage: Any = messages.get_messages(request)
    if storage.used:
        return []
    found = [(message.level, str(message)) for message in storage]
    storage.used = False
    return found


def _digests_of_files(request: HttpRequest) -> list[tuple[str | None, str]]:
    digests = []
    for _, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            digests.append((upload.name, digest.hexdigest()))
    return digests


def _digest(purpose: str, content: str) -> bytes:
    return salted_hmac(f"doubleread.once.{purpose}", content, algorithm="sha256").digest()
