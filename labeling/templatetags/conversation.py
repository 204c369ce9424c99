from typing import Any

from django import template
from django.template import Context

from labeling.conversation.direction import direction, paragraphs
from labeling.conversation.layout import lay_out_sources, lay_out_turns
from labeling.conversation.privacy import screen_marks
from labeling.helpers.shuffling import reply_order
from labeling.messages import is_pair
from labeling.models import Item
from labeling.personal_data import KINDS
from labeling.review.questions import desk_questions

register = template.Library()
register.filter(desk_questions)
register.filter(direction)
register.filter(paragraphs)


@register.simple_tag(takes_context=True)
def laid_out_conversation(context: Context) -> dict[str, Any]:
    """Reads what `_conversation.html` was given, and masks it if the project says so."""
    item = item if isinstance(item := context.get("item"), Item) and item.pk else None
    project = context.get("project") or getattr(context.get("request"), "project", None)
    messages = context.get("turns") or []
    masking = None
    if project and not context.get("revealed"):
        masking = screen_marks(project, messages, item.pk if item else None)
    turns = lay_out_turns(
        messages,
        context.get("judged_turn"),
        context.get("highlights") or (),
        masking=masking,
        markdown=bool(context.get("markdown")),
    )
    viewer = getattr(context.get("request"), "user", None)
    if is_pair(messages) and item and viewer and reply_order(viewer.pk, item.pk)[0] != turns[-2].compared:
        turns[-2:] = turns[-1], turns[-2]
    return {
        "turns": turns,
        "is_pair": is_pair(messages),
        "sources": lay_out_sources(context.get("sources") or [], masking),
        "is_masked": masking is not None,
        "item": item,
        "project": project,
        "has_warning": bool(item and project and item.category in project.blurred_categories),
    }


@register.simple_tag
def personal_data_kinds() -> list[tuple[str, str]]:
    return list(KINDS.items())
