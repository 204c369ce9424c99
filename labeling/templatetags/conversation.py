from dataclasses import replace
from typing import Any

from django import template
from django.template import Context

from labeling.conversation.direction import direction, paragraphs
from labeling.conversation.layout import lay_out_sources, lay_out_turns
from labeling.conversation.privacy import marks_on, screen_marks
from labeling.helpers.shuffling import sees_b_first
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
    if item and context.get("desk_marks"):
        masking = marks_on(item, context["desk_marks"])
    elif project and not context.get("revealed"):
        masking = screen_marks(project, messages, item.pk if item else None)
    turns = lay_out_turns(
        messages,
        context.get("judged_turn"),
        context.get("highlights") or (),
        masking=masking,
        markdown=bool(context.get("markdown")),
    )
    viewer = getattr(context.get("request"), "user", None)
    if is_swapped := bool(is_pair(messages) and item and viewer and sees_b_first(viewer.pk, item.pk)):
        a, b = turns[-2:]
        if context.get("own_letters"):
            a, b = replace(a, speaker=b.speaker), replace(b, speaker=a.speaker)
        turns[-2:] = b, a
    return {
        "turns": turns,
        "is_pair": is_pair(messages),
        "is_swapped": is_swapped,
        "sources": lay_out_sources(context.get("sources") or [], masking),
        "is_masked": masking is not None,
        "item": item,
        "project": project,
        "has_warning": bool(item and project and item.category in project.blurred_categories),
    }


@register.simple_tag
def personal_data_kinds() -> list[tuple[str, str]]:
    return list(KINDS.items())
