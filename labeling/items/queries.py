"""Lists items for a person, without showing them answers to an item that they could still rate."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.http import QueryDict
from django.shortcuts import get_object_or_404

from labeling.helpers.blindness import still_to_rate
from labeling.items.fields import MAX_NUMBER
from labeling.items.filters import REVEALING, Filters, clean_filters, matching_items
from labeling.items.text_index import narrowed
from labeling.models import Claim, Item
from workspace.errors import InputError
from workspace.models import Project, User

SORTS = {"oldest": "pk", "newest": "-pk"}
PAGE = 50
COUNT_LIMIT = 1000
# One request looks at this many items at most, however few of them match. The next one goes on from there.
WINDOW = 20_000


@dataclass(frozen=True)
class Page:
    numbers: list[int]
    next: int | None  # the `cursor` of the following page
    total: int | None  # where this request happened to learn it
    leaves_out_ratable: bool


def filters_besides(params: QueryDict, others: Collection[str]) -> Filters:
    return clean_filters({name: values for name, values in params.lists() if name not in others})


def item_or_404(project: Project, number: int) -> Item:
    item = get_object_or_404(Item.objects.of(project).select_related("text", "dispute", "appeal"), pk=number)
    item.project = project
    return item


def names_answers(filters: Filters) -> bool:
    return bool(filters.keys() & REVEALING)


def reveals_answers(filters: Filters) -> bool:
    """A state can tell of a reported never-event, or that an item is gold."""
    states = set(filters.get("state", ())) - {Item.State.NEW}
    return names_answers(filters) or (bool(states) and Item.State.IN_REVIEW not in states)


def found_for(viewer: User, project: Project, filters: Filters) -> QuerySet[Item]:
    """What the filters match, less the items whose presence would give away an answer that the viewer must not know."""
    items = matching_items(project, filters)
    if reveals_answers(filters):
        return items.exclude(still_to_rate(viewer, project))
    if Item.State.IN_REVIEW in filters.get("state", ()):
        # The list calls all of them "in review". One that was missing here would stand out.
        in_any_state = matching_items(project, filters | {"state": []})
        return in_any_state.filter(Q(state__in=filters["state"]) | still_to_rate(viewer, project))
    return items


def page_of(
    viewer: User, project: Project, filters: Filters, sort: str = "oldest", cursor: int | None = None, size: int = PAGE
) -> Page:
    """A page may be short, or empty, and still have a `next`."""
    if sort not in SORTS:
        raise InputError(f"Items are sorted by {' or '.join(SORTS)}, not by {sort!r}.")
    beyond, up_to = ("pk__gt", "pk__lte") if sort == "oldest" else ("pk__lt", "pk__gte")
    span = {} if cursor is None else {beyond: cursor}
    looked_at = narrowed(Item.objects.filter(project=project, **span), project, filters.get("q", [""])[0].strip())
    in_order = looked_at.order_by(SORTS[sort]).values_list("pk", flat=True)
    around_edge = list(in_order[WINDOW - 1 : WINDOW + 1])
    edge = around_edge[0] if around_edge[1:] else None
    span |= {up_to: edge} if edge else {}
    found = found_for(viewer, project, filters).filter(**span).order_by(SORTS[sort])
    is_whole = cursor is None and edge is None
    numbers = list(found.values_list("pk", flat=True)[: (max(size, COUNT_LIMIT) if is_whole else size) + 1])
    return Page(
        numbers=numbers[:size],
        next=numbers[size - 1] if numbers[size:] else edge,
        total=len(numbers) if is_whole and len(numbers) <= COUNT_LIMIT else None,
        leaves_out_ratable=reveals_answers(filters) and _has_ratable(viewer, project, filters, span),
    )


def reported_count(project: Project) -> int:
    """Items that reviewers have reported as broken, and that no lead has dealt with."""
    reports = Claim.objects.filter(project=project, state=Claim.State.BROKEN, round_item__item__is_broken=False)
    return reports.values("round_item__item").distinct().count()


def number_in(params: Mapping[str, object], name: str) -> int | None:
    text = str(params.get(name) or "")
    if text and not (text.isascii() and text.isdigit() and len(text) < 20 and int(text) <= MAX_NUMBER):
        raise InputError(f"{name!r} must be a whole number.")
    return int(text) if text else None


def _has_ratable(viewer: User, project: Project, filters: Filters, span: Mapping[str, int]) -> bool:
    """Whatever their answers are: to say how many of them match would give those away."""
    neutral = {name: values for name, values in filters.items() if name not in {*REVEALING, "state", "q"}}
    return matching_items(project, neutral).filter(still_to_rate(viewer, project), **span).exists()
