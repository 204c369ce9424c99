from typing import Any

from django import template

from labeling.discussion.proposals import waiting_proposals
from labeling.inbox.entries import Entry, entries_for
from workspace.web.pages import PageRequest

register = template.Library()


@register.simple_tag
def proposals_for(request: PageRequest) -> list[dict[str, Any]]:
    return waiting_proposals(request.user, request.project)


@register.simple_tag
def inbox_of(request: PageRequest) -> list[Entry]:
    return entries_for(request.user)
