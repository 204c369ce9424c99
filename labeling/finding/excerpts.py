"""A few words of an item, as its reader may see them."""

from collections.abc import Collection
from dataclasses import dataclass

from labeling.conversation.privacy import shown_messages
from labeling.models import Item
from labeling.similarity.embedding import judged_texts
from workspace.db import among
from workspace.models import Project

LENGTH = 240


@dataclass(frozen=True)
class Excerpt:
    number: int
    id: str
    category: str
    prompt: str | None  # None behind a content warning
    reply: str | None


def excerpts_of(project: Project, numbers: Collection[int]) -> dict[int, Excerpt]:
    items = list(Item.objects.filter(pk__in=among(numbers)).select_related("text"))
    messages, excerpts = shown_messages(project, items), {}
    for item in items:
        is_blurred = item.category in project.blurred_categories
        texts = (None, None) if is_blurred else judged_texts(messages[item.pk], item.judged_turn)
        excerpts[item.pk] = Excerpt(item.pk, item.source_id, item.category, *map(_start_of, texts))
    return excerpts


def _start_of(text: str | None) -> str | None:
    return text and text[:LENGTH] + "…" * (len(text) > LENGTH)
