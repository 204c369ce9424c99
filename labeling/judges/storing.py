"""Turns a judge's replies into labels."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from labeling.helpers.clock import changing_labels
from labeling.judges.answers import Reply
from labeling.judges.prompts import Request, sendable
from labeling.judges.urgent import send_never_events_to_people
from labeling.models import JudgeReply, JudgeRun, ModelLabel
from rubrics.queries import current_version
from workspace.db import among
from workspace.models import User


class Exchange(NamedTuple):
    request: Request
    under_draft: bool
    reply: Reply

    @property
    def tokens(self) -> int:
        if self.reply.outcome == JudgeReply.Outcome.FAILED:
            return 0
        return self.request.tokens if self.reply.tokens is None else self.reply.tokens


def store(actor: User, run: JudgeRun, exchanges: Sequence[Exchange]) -> None:
    """What was said of an item, or beside a precedent, that may no longer be sent is dropped."""
    with changing_labels(run.judge.project):
        shown = {pk for each in exchanges for pk in each.request.shown}
        present = set(sendable(run.judge.project).filter(pk__in=among(shown)).values_list("pk", flat=True))
        # A worker that lost its lease may have stored some.
        held = set(run.replies.filter(item__in=among(shown)).values_list("item", "under_draft"))
        kept = [
            each
            for each in exchanges
            if present >= each.request.shown and (each.request.item, each.under_draft) not in held
        ]
        _store_replies(run, kept)
        if run.kind != JudgeRun.Kind.DRAFT:
            replied = [each for each in kept if each.reply.outcome != JudgeReply.Outcome.FAILED]
            send_never_events_to_people(actor, run, _store_labels(run, replied))


def _store_replies(run: JudgeRun, exchanges: Sequence[Exchange]) -> None:
    replies = JudgeReply.objects.bulk_create(
        JudgeReply(
            run=run,
            item_id=each.request.item,
            under_draft=each.under_draft,
            outcome=each.reply.outcome,
            answers=each.reply.answers,
            rationale=each.reply.rationale,
            tokens=each.tokens,
        )
        for each in exchanges
    )
    link = JudgeReply.precedents.through
    link.objects.bulk_create(
        link(judgereply_id=reply.pk, item_id=pk)
        for reply, each in zip(replies, exchanges, strict=True)
        for pk in each.request.precedents
    )


def _store_labels(run: JudgeRun, exchanges: Sequence[Exchange]) -> list[ModelLabel]:
    judge, now = run.judge, timezone.now()
    # A version may have been published while these were on their way.
    asked, in_force = run.version.rubric, current_version(judge.project).rubric
    earlier = ModelLabel.objects.filter(item__in=among(each.request.item for each in exchanges), judge=judge.name)
    answered = among(each.request.item for each in exchanges if each.reply.answers)
    earlier.filter(Q(item__in=answered) | Q(is_stale=True)).delete()
    return ModelLabel.objects.bulk_create(
        ModelLabel(
            item_id=each.request.item,
            judge=judge.name,
            version=run.version,
            question=key,
            value=value,
            rationale=each.reply.rationale,
            model=judge.model,
            created_at=now,
            is_stale=asked.question(key) not in in_force.questions,
        )
        for each in exchanges
        for key, value in each.reply.answers.items()
    )
