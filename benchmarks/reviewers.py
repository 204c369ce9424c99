"""Scripted reviewers for the benchmarks. Each keeps one HTTP connection to the server."""

import json
import random
import re
import time
from functools import cache
from http.client import HTTPConnection
from typing import TYPE_CHECKING
from urllib.parse import urlencode, urlsplit

from benchmarks.seed import OPTIONS

if TYPE_CHECKING:
    from workspace.models import Project, User


class Reviewer:
    """Rates through the REST API, and disagrees with the others about one time in ten."""

    def __init__(self, address: str, project: "Project", user: "User") -> None:
        self.connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
        self.slug, self.random = project.slug, random.Random(user.pk)
        self.headers = self._sign_in(project, user)
        self.claim = 0

    def label(self) -> float:
        """Submits one rating, gets the next item, and returns the milliseconds that both took."""
        self.claim = self.claim or self._first_claim()
        answers = {
            key: self.random.choice(keys) if self.random.random() < 0.1 else keys[0] for key, keys in OPTIONS.items()
        }
        started = time.perf_counter()
        self.claim = self._submit_and_get_next(answers)
        return 1000 * (time.perf_counter() - started)

    def _sign_in(self, project: "Project", user: "User") -> dict[str, str]:
        from workspace.accounts.actions import create_token

        secret = create_token(user, user, project, "benchmark", "full")[1]
        return {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}

    def _first_claim(self) -> int:
        return int(json.loads(self._send("POST", f"/api/v1/projects/{self.slug}/next/"))["claim"])

    def _submit_and_get_next(self, answers: dict[str, str]) -> int:
        path = f"/api/v1/claims/{self.claim}/rating/{asking_for_next()}"
        following = json.loads(self._send("POST", path, json.dumps({"answers": answers}), expect=201)).get("next")
        return int(following["claim"]) if following else self._first_claim()

    def _send(self, method: str, path: str, body: str = "", expect: int = 200) -> str:
        self.connection.request(method, path, body.encode(), self.headers)
        response = self.connection.getresponse()
        text = response.read().decode()
        if response.status != expect:
            raise RuntimeError(f"{method} {path} answered {response.status}: {text[:200]}")
        return text


class PageReviewer(Reviewer):
    """Sends what the desk sends."""

    def _sign_in(self, project: "Project", user: "User") -> dict[str, str]:
        from django.conf import settings

        csrf = "b" * 32
        return {
            "Cookie": f"{settings.SESSION_COOKIE_NAME}={session_of(user)}; {settings.CSRF_COOKIE_NAME}={csrf}",
            "X-CSRFToken": csrf,
            "HX-Request": "true",
            "Content-Type": "application/x-www-form-urlencoded",
        }

    def _first_claim(self) -> int:
        return _claim_in(self._send("GET", f"/p/{self.slug}/review/"))

    def _submit_and_get_next(self, answers: dict[str, str]) -> int:
        form = urlencode({f"answer.{key}": value for key, value in answers.items()})
        return _claim_in(self._send("POST", f"/p/{self.slug}/review/{self.claim}/rate/", form))


@cache
def asking_for_next() -> str:
    """The query that brings the next claim with a rating's answer. The first release needs a second request."""
    from labeling.review import serializers

    return "?next=true" * hasattr(serializers, "RatingRequestSerializer")


def session_of(user: "User") -> str:
    from django.conf import settings
    from django.test import Client

    client = Client()
    client.force_login(user, backend="allauth.account.auth_backends.AuthenticationBackend")
    return client.cookies[settings.SESSION_COOKIE_NAME].value


def _claim_in(html: str) -> int:
    if found := re.search(r"/review/(\d+)/rate/", html):
        return int(found[1])
    raise RuntimeError("The queue ran out. Use more items.")
