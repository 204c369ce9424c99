"""Removes what items said, and what people wrote about them. Rows stay, so every count does."""

from collections.abc import Sequence

from django.db.models import F, Model
from django.utils import timezone

from labeling.conversation.marks import seal_marks
from labeling.helpers.claims import release_claims
from labeling.items.text_index import forget_text
from labeling.messages import reply_hash
from labeling.models import (
    Answer,
    Appeal,
    Claim,
    CorrectedReply,
    Decision,
    ErasedReply,
    FinalLabel,
    Item,
    ItemText,
    JudgeReply,
    MeetingCase,
    ModelLabel,
    PersonalDataMark,
    Post,
    Proposal,
    Rating,
    Referral,
    Round,
    RoundItem,
    WorkedExample,
)
from labeling.settlement.actions import settle
from labeling.settlement.requests import hand_on_requests
from labeling.similarity.store import forget_meanings
from rubrics.models import RubricVersion
from workspace.db import among
from workspace.models import Project

ERASED = "[erased]"

# Each model's free text, and the way from it to its item.
FREE_TEXT: tuple[tuple[type[Model], str, str], ...] = (
    (Appeal, "message", "item"),
    (Claim, "note", "round_item__item"),
    (CorrectedReply, "text", "item"),
    (Decision, "reason", "item"),
    (JudgeReply, "rationale", "item"),
    (ModelLabel, "rationale", "item"),
    # A judge may quote a precedent that it was shown.
    (JudgeReply, "rationale", "precedents"),
    (ModelLabel, "rationale", "item__judge_replies__precedents"),
    (MeetingCase, "note", "item"),
    (Post, "text", "thread__item"),
    (Proposal, "text", "items"),
    (Rating, "note", "item"),
    (Referral, "reason", "item"),
    (WorkedExample, "text", "item"),
)
# Their `value` is free text where the question is a text question, in the version at the end of this way.
ANSWERS: tuple[tuple[type[Model], str], ...] = (
    (Answer, "rating__version"),
    (FinalLabel, "version"),
    (ModelLabel, "version"),
)


def erase_text(project: Project, texts: Sequence[ItemText], versions: Sequence[RubricVersion]) -> None:
    """Call inside `changing_labels`."""
    ids = among(text.pk for text in texts)
    seal_marks(project.pk, (text.pk for text in texts))
    _keep_reply_hashes(texts)
    _blank_turns(texts)
    forget_meanings(project, [text.pk for text in texts])
    forget_text(project, (text.pk for text in texts))
    Item.objects.filter(pk__in=ids, erased_at=None).update(erased_at=timezone.now(), metadata={})
    for model, field, item in FREE_TEXT:
        model._default_manager.filter(**{f"{item}__in": ids}).exclude(**{field: ""}).update(**{field: ERASED})
    for version in versions:
        keys = [question.key for question in version.rubric.questions if question.kind.is_free_text]
        for model, way in ANSWERS:
            model._default_manager.filter(item__in=ids, question__in=keys, **{way: version}).update(value=ERASED)
    Rating.objects.filter(item__in=ids).exclude(highlights=[]).update(highlights=[])
    PersonalDataMark.objects.filter(item__in=ids).delete()
    _stop_reviewing(project, [text.pk for text in texts])
    hand_on_requests(project, Item.objects.filter(pk__in=ids))


def _keep_reply_hashes(texts: Sequence[ItemText]) -> None:
    messages = {text.pk: text.messages for text in texts}
    replies = Item.objects.filter(pk__in=among(messages), has_reply=True, erased_at=None).values_list(
        "pk", "judged_turn"
    )
    ErasedReply.objects.bulk_create(
        ErasedReply(item_id=pk, reply_hash=reply_hash(messages[pk][turn])) for pk, turn in replies
    )


def _blank_turns(texts: Sequence[ItemText]) -> None:
    """The turns and their roles stay, so the judged turn is still there to point at."""
    by_roles: dict[tuple[str, ...], list[int]] = {}
    for text in texts:
        by_roles.setdefault(tuple(message["role"] for message in text.messages), []).append(text.pk)
    for roles, ids in by_roles.items():
        turns = [{"role": role, "content": ERASED} for role in roles]
        ItemText.objects.filter(pk__in=among(ids)).update(messages=turns, sources=[])


def _stop_reviewing(project: Project, item_ids: list[int]) -> None:
    seats = RoundItem.objects.filter(item__in=among(item_ids), rated__lt=F("places"))
    unfinished = list(seats.exclude(round__state=Round.State.CLOSED).values_list("pk", "item"))
    if unfinished:
        seat_ids = among(seat for seat, _ in unfinished)
        release_claims(Claim.objects.filter(round_item__in=seat_ids))
        RoundItem.objects.filter(pk__in=seat_ids).update(places=F("rated"))
        settle(project, {item for _, item in unfinished})
