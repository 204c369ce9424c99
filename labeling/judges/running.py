"""Carries out a run. A restart goes on where this stopped.

A request keeps its place until its reply is stored. So a kill loses at most the judge's `concurrency` of them.
"""

from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import groupby

from labeling.judges.answers import Reply
from labeling.judges.connection import Connection
from labeling.judges.drafts import draft_tried_by, replies_under_the_version
from labeling.judges.endpoints import key_of
from labeling.judges.prompts import Prompter, Request, sendable
from labeling.judges.queries import tokens_of
from labeling.judges.storing import Exchange, store
from labeling.models import JudgeReply, JudgeRun
from labeling.similarity.actions import embed_now
from labeling.similarity.queries import require_learner
from rubrics.queries import current_version
from workspace.db import among
from workspace.errors import ConflictError, InputError
from workspace.jobs.progress import Progress
from workspace.models import User

IDLE_SECONDS = 0.2  # the longest between two looks at the job
# How long a run that is stopping waits for answers that it has already paid for.
GRACE_SECONDS = 10
# Failures in a row that end a run: before the server has ever replied, and after.
FAILURES_AT_FIRST, FAILURES_LATER = 3, 20
READ_AHEAD = 2  # times the concurrency


class Runner:
    def __init__(self, actor: User, run: JudgeRun, progress: Progress) -> None:
        self._actor, self._run, self._judge, self._progress = actor, run, run.judge, progress
        if run.judge.precedents:
            embed_now(actor, require_learner(run.judge.project), progress)
        self._prompters = {False: Prompter(run.judge, run.version.rubric)}
        if run.kind == JudgeRun.Kind.DRAFT:
            self._prompters[True] = Prompter(run.judge, draft_tried_by(run))
        wanted = [(pk, under_draft) for under_draft in self._prompters for pk in run.item_ids]
        done = set(run.replies.values_list("item", "under_draft"))
        if run.kind == JudgeRun.Kind.DRAFT:
            done |= {(pk, False) for pk in replies_under_the_version(run.judge, run.version, run.item_ids)}
        self._total, self._waiting = len(wanted), deque(each for each in wanted if each not in done)
        self._ready: deque[tuple[Request, bool]] = deque()
        self._sent: dict[Future[Reply | None], tuple[Request, bool]] = {}
        self.spent, self._failures = tokens_of(run.replies.all()), 0
        # What the server counted, and what was estimated for the same requests.
        self._counted = self._estimated = 0

    def finish(self) -> bool:
        """Returns whether the cap on tokens stopped it."""
        if not self._waiting:
            return False
        with Connection(self._judge, key_of(self._judge.endpoint)) as self._connection:
            try:
                while self._waiting or self._ready or self._sent:
                    self._check_in()
                    if not self._send_ready() and not self._sent:
                        return True
                    self._read_ahead()
                    self._collect()
            except BaseException:
                self._connection.send_no_more()
                wait(self._sent, GRACE_SECONDS)
                self._store_finished()
                raise
        return False

    def _check_in(self) -> None:
        pause = self._connection.pause
        step = f"Waiting {pause:.0f} s, as the server asked" if pause >= 1 else f"Asking {self._judge.model}"
        self._progress(self._total - len(self._waiting) - len(self._ready) - len(self._sent), self._total, step)
        if (version := current_version(self._judge.project)) != self._run.version:
            raise ConflictError(f"{version} was published meanwhile. Run the judge again to go on under it.")
        # A request may wait long for its turn, or for another try.
        shown = {pk for request, _ in (*self._ready, *self._sent.values()) for pk in request.shown}
        gone = shown - set(sendable(self._judge.project).filter(pk__in=among(shown)).values_list("pk", flat=True))
        self._ready = deque(each for each in self._ready if not each[0].shown & gone)
        for future, (request, _) in self._sent.items():
            if request.shown & gone:
                future.cancel()

    def _send_ready(self) -> bool:
        """One request alone finds out whether the key, the model and the options are right. False at the cap."""
        places = self._judge.concurrency if self._connection.has_replied else 1
        while self._ready and len(self._sent) < places:
            if not self._can_afford(self._ready[0][0]):
                return False
            request, under_draft = self._ready.popleft()
            self._sent[self._connection.ask(request)] = request, under_draft
        return True

    def _read_ahead(self) -> None:
        """While the server works, so that a free place never waits for its request to be written."""
        if len(self._ready) < self._judge.concurrency:
            size = min(READ_AHEAD * self._judge.concurrency, len(self._waiting))
            for under_draft, group in groupby([self._waiting.popleft() for _ in range(size)], lambda each: each[1]):
                requests = self._prompters[under_draft].requests([pk for pk, _ in group])
                self._ready.extend((request, under_draft) for request in requests)

    def _can_afford(self, request: Request) -> bool:
        if self._run.max_tokens is None:
            return True
        promised = request.tokens + sum(each.tokens for each, _ in self._sent.values())
        scale = self._counted / self._estimated if self._estimated else 1
        return self.spent + promised * scale <= self._run.max_tokens

    def _collect(self) -> None:
        wait(self._sent, IDLE_SECONDS, FIRST_COMPLETED)
        if hopeless := self._store_finished():
            raise hopeless
        if self._failures >= (FAILURES_LATER if self._connection.has_replied else FAILURES_AT_FIRST):
            raise InputError(f"{self._judge.endpoint} {self._trouble}. The run stopped after {self._failures} items.")

    def _store_finished(self) -> BaseException | None:
        finished = [future for future in self._sent if future.done()]
        ended = [future for future in finished if not future.cancelled()]
        exchanges = [
            Exchange(*self._sent[future], reply)
            for future in ended
            if not future.exception() and (reply := future.result())
        ]
        if exchanges:
            store(self._actor, self._run, exchanges)
        for each in exchanges:
            self.spent += each.tokens
            if each.reply.outcome == JudgeReply.Outcome.FAILED:
                self._failures, self._trouble = self._failures + 1, each.reply.trouble
            else:
                self._failures = 0
                self._counted, self._estimated = self._counted + each.tokens, self._estimated + each.request.tokens
        for future in finished:
            del self._sent[future]
        return next(filter(None, (future.exception() for future in ended)), None)
