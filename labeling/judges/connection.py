"""Asks an endpoint through the `openai` client. No database.

The requests run on an event loop of their own, so that a stalled one can be timed out or dropped at any moment.
"""

import asyncio
import re
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Self

import httpx2
import openai

from labeling.judges.answers import Reply, answer_schema, read_completion, swapped_back
from labeling.judges.prompts import Request
from labeling.models import Endpoint, Judge
from workspace.errors import InputError

TRIES = 3  # after a stall, a dropped connection or a fault of the server
RATE_LIMITED_TRIES = 10
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 900
# The client adds headers from OPENAI_* variables, which were not set for this server.
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}


class Connection:
    """A context manager. A future's result is None if it was never sent, and it raises what must stop the run."""

    def __init__(self, judge: Judge, key: str) -> None:
        self._endpoint: Endpoint = judge.endpoint
        self._model, self._key = judge.model, key
        # Each is dropped once the server has refused it.
        self._options: dict[str, Any] = {"temperature": 0, "max_completion_tokens": judge.answer_tokens}
        self.takes_a_schema = True
        self.has_replied = False
        self._resume_at = 0.0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="judge", daemon=True)
        self._closing = asyncio.Event()

    def __enter__(self) -> Self:
        http = openai.DefaultAsyncHttpxClient(follow_redirects=False, event_hooks={"request": [self._sign]})
        self._client = openai.AsyncOpenAI(
            base_url=self._endpoint.url, api_key="unused", max_retries=0, timeout=None, http_client=http
        )
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def pause(self) -> float:
        """Seconds until the server will hear from us again."""
        return max(0.0, self._resume_at - time.monotonic())

    def ask(self, request: Request) -> "Future[Reply | None]":
        return asyncio.run_coroutine_threadsafe(self._ask(request), self._loop)

    def send_no_more(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)

    async def _ask(self, request: Request) -> Reply | None:
        failures, limited, with_schema = 0, 0, self.takes_a_schema
        while await self._may_send():
            try:
                return await self._send(request, with_schema and self.takes_a_schema)
            except (TimeoutError, openai.APIConnectionError, openai.InternalServerError) as error:
                if (failures := failures + 1) == TRIES:
                    return Reply("failed", trouble=self._in_words(error))
                if isinstance(error, openai.InternalServerError):
                    self._hold_all(_retry_after(error.response) or 0)
                await self._rest(FIRST_PAUSE * 2 ** (failures - 1))
            except openai.APIStatusError as error:
                self._stop_if_hopeless(error)
                if isinstance(error, openai.RateLimitError):
                    if (limited := limited + 1) == RATE_LIMITED_TRIES:
                        return Reply("failed", trouble=self._in_words(error))
                    self._hold_all(_retry_after(error.response) or min(60, FIRST_PAUSE * 2**limited))
                elif error.code == "content_filter":
                    return Reply("refused", tokens=0)
                elif not self._drop_option(error):
                    if self.has_replied or not with_schema:
                        return Reply("failed", trouble=self._in_words(error))
                    with_schema = False  # servers word this refusal in too many ways to know it
        return None

    async def _send(self, request: Request, with_schema: bool) -> Reply:
        schema = {"name": "labels", "strict": True, "schema": answer_schema(request.questions)}
        shape: dict[str, Any] = {"response_format": {"type": "json_schema", "json_schema": schema}}
        async with asyncio.timeout(self._endpoint.timeout):
            response = await self._client.chat.completions.with_raw_response.create(
                model=self._model,
                messages=[
                    {"role": "system", "content": request.instructions},
                    {"role": "user", "content": request.transcript},
                ],
                # The client would walk every value against its type, which costs more than the request.
                extra_body=self._options | (shape if with_schema else {}),
            )
        self.has_replied, self.takes_a_schema = True, with_schema
        reply = read_completion(response.http_response.content, request.questions)
        return swapped_back(reply, request.questions) if request.is_swapped else reply

    async def _sign(self, request: httpx2.Request) -> None:
        for name in {*request.headers} - _HEADERS:
            if not name.startswith("x-stainless-"):  # the client's own, which it reads back
                del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    async def _may_send(self) -> bool:
        while self.pause and not self._closing.is_set():
            await self._rest(self.pause)
        return not self._closing.is_set()

    async def _rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._closing.wait(), seconds)

    def _hold_all(self, seconds: float) -> None:
        if seconds > LONGEST_PAUSE:
            raise InputError(f"{self._endpoint} asks for a pause of {seconds / 60:,.0f} minutes. Run again after that.")
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def _drop_option(self, error: openai.APIStatusError) -> bool:
        """Reasoning models take no temperature, and older servers know the limit by another name."""
        refused = None if self.has_replied else next((name for name in self._options if name in error.message), None)
        if refused:
            value = self._options.pop(refused)
            self._options |= {"max_tokens": value} if refused == "max_completion_tokens" else {}
        return bool(refused)

    def _stop_if_hopeless(self, error: openai.APIStatusError) -> None:
        name, status = self._endpoint, error.status_code
        if status in {401, 403}:
            cause = f"{name} refused the key (status {status}). An administrator can replace it."
        elif status == 404 or error.code == "model_not_found":
            cause = f"{name} has no model {self._model!r}, or its address is wrong (status {status})."
        elif status == 402 or error.code == "insufficient_quota":
            cause = f"The account at {name} has no credit left (status {status})."
        elif 300 <= status < 400:
            cause = f"{name} redirects to another address, which is not followed. Add that as an endpoint instead."
        else:
            return
        self._closing.set()
        raise InputError(cause)

    def _in_words(self, error: Exception) -> str:
        """Never the server's own words, which may repeat the key or the transcript."""
        if isinstance(error, TimeoutError):
            return f"gave no answer within {self._endpoint.timeout:g} seconds"
        if not isinstance(error, openai.APIStatusError):
            return "could not be reached, or dropped the connection"
        code = f", {error.code}" if re.fullmatch(r"[a-z]+(_[a-z]+){1,5}", str(error.code)) else ""
        is_ours = error.status_code < 500 and error.status_code != 429
        hint = ": the model's name may be wrong, or the items too long for it" * is_ours
        return f"answered with status {error.status_code}{code}{hint}"

    async def _close(self) -> None:
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await self._client.close()
        await self._loop.shutdown_asyncgens()


def _retry_after(response: httpx2.Response) -> float | None:
    """The header holds seconds or a date (RFC 9110, section 10.2.3)."""
    given = response.headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", given):
        return float(given)
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(given).timestamp() - time.time())
    return None
