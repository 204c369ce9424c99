"""Requests, retries, pages and jobs."""

import json
import time
from collections.abc import Iterator, Mapping
from typing import Any

import httpx
import pandas as pd
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

Json = dict[str, Any]

TRIES = 5
LONGEST_PAUSE = 60
POLL_SECONDS = 0.3
_UNAVAILABLE = {502, 503, 504}


class DoublereadError(Exception):
    """The server's own message. `status` is the HTTP status, or None where no request was refused."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Connection:
    def __init__(self, http: httpx.Client, *, progress: bool) -> None:
        self.http, self._shows_progress = http, progress

    def send(self, method: str, path: str, *, stream: bool = False, **options: Any) -> httpx.Response:
        """Repeats a read after any passing fault, and a write only where the server cannot have acted on it."""
        request, tries = self.http.build_request(method, path, **options), 0
        while True:
            tries += 1
            pause: float = 2**tries / 8
            try:
                response = self.http.send(request, stream=stream)
            except httpx.TransportError as error:
                never_sent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
                if tries == TRIES or not (never_sent or method == "GET"):
                    doubt = "" if never_sent or method == "GET" else " The server may have carried it out."
                    raise DoublereadError(f"No answer to {method} {request.url} ({error}).{doubt}") from error
            else:
                if response.is_success:
                    return response
                response.read()
                may_pass = response.status_code == 429 or (method == "GET" and response.status_code in _UNAVAILABLE)
                if tries == TRIES or not may_pass:
                    raise DoublereadError(_message(response), response.status_code)
                asked = response.headers.get("Retry-After", "")
                pause = int(asked) if asked.isdecimal() else pause
            time.sleep(min(pause, LONGEST_PAUSE))

    def get(self, path: str, **query: Any) -> Any:
        given = {name: value for name, value in query.items() if value is not None}
        return _content(self.send("GET", str(httpx.URL(path).copy_merge_params(as_json(given)))))

    def post(self, path: str, body: Mapping[str, Any]) -> Any:
        return _content(self.send("POST", path, json=as_json(body)))

    def pages(self, path: str, **query: Any) -> Iterator[Json]:
        cursor = None
        while True:
            page = self.get(path, **query, cursor=cursor)
            yield page
            if (cursor := page["next"]) is None:
                return

    def wait_for_job(self, path: str) -> Json:
        """Raises DoublereadError unless it ends well. Interrupting the wait leaves the job running."""
        with Progress(console=Console(stderr=True), transient=True, disable=not self._shows_progress) as bar:
            task = bar.add_task("", total=None)
            job: Json
            while (job := self.get(path))["state"] in {"queued", "running"}:
                is_idle = job["state"] == "queued" or job.get("stalled")
                step = "Waiting for a worker" if is_idle else job["step"] or job["title"]
                bar.update(task, completed=job["done"], total=job["total"], description=escape(step))
                time.sleep(POLL_SECONDS)
        if job["state"] != "done":
            raise DoublereadError(job["error"] or f"{job['title']} was cancelled.")
        return job


def as_json(value: Any) -> Any:
    """NumPy's and pandas' arrays and numbers become lists and numbers, and times and the rest become text."""
    return json.loads(json.dumps(value, default=_plain), parse_constant=lambda word: None if word == "NaN" else word)


def _plain(value: Any) -> Any:
    if value is pd.NA or value is pd.NaT:
        return None
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _content(response: httpx.Response) -> Any:
    try:
        return response.json() if response.content else None
    except ValueError:
        raise DoublereadError(f"{response.url} did not answer in JSON. Check the address.") from None


def _message(response: httpx.Response) -> str:
    if response.has_redirect_location:  # following it could turn a write into a read
        return f"{response.url} leads on to {response.headers['Location']}. Use that address."
    try:
        return str(response.json()["detail"])
    except (ValueError, LookupError, TypeError):  # a proxy's page, or another site
        return f"{response.url} answered {response.status_code}, and not as Doubleread does. Check the address."
