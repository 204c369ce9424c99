"""Which items an erasure takes."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from exports.models import Erasure
from labeling.models import CaseResult, ComparedReply, Item
from workspace.db import among
from workspace.errors import InputError
from workspace.models import Project


@dataclass(frozen=True)
class Target:
    """One of: an item's number; its id, narrowed by model and run if given; a conversation; a day."""

    item: int | None = None
    id: str | None = None
    model: str | None = None
    run: str | None = None
    conversation: str | None = None
    before: date | None = None


@dataclass(frozen=True)
class Reach:
    """`others` hold some of the same text, and are not erased."""

    items: int
    already_erased: int
    others_in_conversation: int
    others_with_prompt: int
    open_never_events: int = 0  # among `items`. Once erased, nobody can confirm or dismiss them


def planned_erasure(project: Project, target: Target) -> Erasure:
    """An unsaved erasure. Raises InputError unless it would take some item."""
    if sum(map(bool, (target.item, target.id, target.conversation, target.before))) != 1:
        raise InputError("Name one thing to erase: an item, a conversation, or a day to erase before.")
    if not target.id and (target.model or target.run):
        raise InputError("A model or a run only narrows an item's id.")
    if target.before and target.before > timezone.now().date():
        raise InputError("That day is in the future.")
    erasure = Erasure(project=project, before=target.before)
    if not target.before:
        given = {"pk": target.item, "source_id": target.id, "conversation_id": target.conversation}
        narrowing = {name: value for name, value in (("model", target.model), ("run", target.run)) if value is not None}
        named = Item.objects.of(project).filter(**{name: value for name, value in given.items() if value}, **narrowing)
        erasure.item_ids = list(named.order_by("pk").values_list("pk", flat=True))
    erasure.items = items_of(erasure).count()
    if not erasure.items:
        raise InputError("No item of this project matches, so there is nothing to erase.")
    return erasure


def items_of(erasure: Erasure) -> QuerySet[Item]:
    """Also the replies to any suite case made from them, which repeat the prompt, and pairs that copy any of these."""
    if erasure.before:
        moment = datetime.combine(erasure.before, time.min, UTC)
        is_old = Q(occurred_at__lt=moment) | Q(occurred_at=None, added_at__lt=moment)
        # What arrives after the lead has confirmed a count is not theirs to erase.
        named = Item.objects.filter(is_old, project=erasure.project, added_at__lte=erasure.created_at)
    else:
        named = Item.objects.filter(pk__in=among(erasure.item_ids))
    results = CaseResult.objects.filter(case__item__in=named.values("pk")).values("item")
    found = _with(named, results)
    return _with(found, ComparedReply.objects.filter(item__in=found.values("pk")).values("pair"))


def _with(items: QuerySet[Item], others: QuerySet[Any, Any]) -> QuerySet[Item]:
    return Item.objects.filter(pk__in=items.values("pk").union(others)) if others.exists() else items


def reach_of(erasure: Erasure) -> Reach:
    items = items_of(erasure)
    others = Item.objects.of(erasure.project).filter(erased_at=None).exclude(pk__in=items.values("pk"))
    conversations = items.exclude(conversation_id="").values("conversation_id")
    return Reach(
        items=erasure.items,
        already_erased=items.exclude(erased_at=None).count(),
        others_in_conversation=others.filter(conversation_id__in=conversations).count(),
        others_with_prompt=others.filter(prompt_hash__in=items.values("prompt_hash")).count(),
        open_never_events=items.filter(erased_at=None, dispute__never_event=True).count(),
    )
