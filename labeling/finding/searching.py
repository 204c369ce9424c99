"""More like this: items by their likeness to an item or a phrase."""

from labeling.items.filters import Filters
from labeling.items.queries import found_for
from labeling.models import Item
from labeling.similarity.nearest import Match, meaning_of_text, nearest
from labeling.similarity.queries import require_learner
from labeling.similarity.store import meanings_of
from labeling.similarity.vectors import Part
from workspace.access import Permission, require
from workspace.errors import InputError
from workspace.models import Project, User
from workspace.text import storable

USUAL_LIMIT, MOST = 20, 500


def similar_items(
    viewer: User,
    project: Project,
    filters: Filters,
    *,
    like: Item | None = None,
    text: str = "",
    limit: int = USUAL_LIMIT,
) -> list[Match]:
    """Most similar first. A phrase is compared with each item's prompt and with its reply, and the closer counts."""
    require(viewer, Permission.MANAGE, project)
    require_learner(project)
    text = storable(text).strip()
    if bool(like) == bool(text):
        raise InputError("Give either an item's number or a phrase.")
    if not 1 <= limit <= MOST:
        raise InputError(f"The limit is from 1 to {MOST}.")
    items = found_for(viewer, project, filters)
    if like is None:
        return nearest(project, meaning_of_text(project, text), items, limit, part=Part.EITHER)
    query = meanings_of([like.pk])
    if not len(query):
        why = "its text has been erased" if like.erased_at else "it has no embedding yet. Try again in a moment"
        raise InputError(f"Nothing can be compared with item {like.pk}, since {why}.")
    return nearest(project, query, items, limit)
