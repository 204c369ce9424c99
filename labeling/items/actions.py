from collections.abc import Callable
from typing import Any

from django.db.models import Count, QuerySet

from labeling.helpers.blindness import disclose, still_to_rate
from labeling.helpers.categories import categories_of
from labeling.helpers.clock import changing_labels
from labeling.items.filters import Filters, matching_items
from labeling.items.queries import found_for
from labeling.ledger.actions import Moved, move_prompts
from labeling.models import Claim, Item, Side
from labeling.settlement.requests import hand_on_requests
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.db import id_batches, let_others_write
from workspace.errors import InputError
from workspace.jobs.actions import run_job_now, start_job
from workspace.models import Job, Project, User
from workspace.text import storable

AT_ONCE = 5000


def change_items(
    actor: User,
    project: Project,
    filters: Filters,
    *,
    category: str = "",
    side: str = "",
    up_to: int | None = None,
    wait: bool = False,
) -> Job:
    """Sets the category or the side of everything that the filters find. A small change is done on return.

    `up_to` is the newest item that there was when the search was shown.
    """
    require(actor, Permission.MANAGE, project)
    category = storable(category).strip()
    if bool(category) == bool(side):
        raise InputError("Give either a category or a side.")
    if len(category) > 200:
        raise InputError("A category has at most 200 characters.")
    if side not in {"", *Side.values}:
        raise InputError(f"The side is {' or '.join(Side.values)}.")
    matching_items(project, filters)
    everything = Item.objects.filter(project=project)
    # Items that arrive while the job waits were not what the search found.
    last = newest_item(project) if up_to is None else up_to
    category = category and _as_in_use(project, category, filters)
    params = {"filters": filters, "last": last, "category": category, "side": side}
    title = f"Setting the category to {category}" if category else f"Moving prompts to the {side} side"
    run = run_job_now if wait or not everything[AT_ONCE:].exists() else start_job
    return run(actor, project, "items.change", title, params)


def categorise(actor: User, project: Project, items: QuerySet[Item], category: str) -> int:
    """Sets the category of a few thousand items at most, at once. Returns how many changed."""
    require(actor, Permission.MANAGE, project)
    category = storable(category).strip()
    if not 0 < len(category) <= 200:
        raise InputError("A category has from 1 to 200 characters.")
    category = _as_in_use(project, category, {})
    with changing_labels(project):
        if not Item.objects.of(project).filter(category=category).exists():
            _extend_protections(project, set(items.values_list("category", flat=True)), category)
        return _set_category(actor, project, items, category)


def newest_item(project: Project) -> int:
    return Item.objects.filter(project=project).order_by("-pk").values_list("pk", flat=True).first() or 0


def apply_change(job: Job, report: Callable[[int, int], None]) -> dict[str, Any]:
    actor, project, category, side = job.actor, job.project, job.params["category"], job.params["side"]
    found = found_for(actor, project, job.params["filters"])
    everything = Item.objects.filter(project=project, pk__lte=job.params["last"])
    result, looked_at, total = {"changed": 0, "refused": 0}, 0, everything.count()
    for batch in id_batches(everything, 2000):
        report(looked_at, total)
        looked_at += len(batch)
        items = Item.objects.filter(pk__in=list(found.filter(pk__in=batch).values_list("pk", flat=True)))
        if side:
            moved = move_prompts(actor, project, items, side)
            result = {"changed": result["changed"] + moved.moved, "refused": result["refused"] + moved.refused}
        else:
            result["changed"] += _set_category(actor, project, items, category)
    return result


def outcome_in_words(job: Job) -> str:
    changed, refused = job.result["changed"], job.result["refused"]
    if job.params["side"]:
        return Moved(changed, refused).in_words()
    return f"{changed:,} item{'' if changed == 1 else 's'} moved to the category “{job.params['category']}”."


def give_up_rating(actor: User, project: Project, items: QuerySet[Item]) -> int:
    """Lets the actor see the answers to those of the items that they could still rate. Returns how many."""
    require(actor, Permission.ADJUDICATE, project)
    count = 0
    for batch in id_batches(items.filter(still_to_rate(actor, project))):
        disclose(actor, project, Item.objects.filter(pk__in=batch))
        count += len(batch)
    return count


def set_broken(actor: User, item: Item, broken: bool) -> None:
    """Sets the item aside, or else dismisses its reports, which then count as skips, and has it offered again."""
    require(actor, Permission.MANAGE, item.project)
    with changing_labels(item.project):
        Item.objects.filter(pk=item.pk).update(is_broken=broken)
        if broken:
            hand_on_requests(item.project, Item.objects.filter(pk=item.pk))
        else:
            Claim.objects.filter(round_item__item=item, state=Claim.State.BROKEN).update(state=Claim.State.SKIPPED)
        audit(actor, "item.set_aside" if broken else "item.reports_dismissed", item.project, item)


def _as_in_use(project: Project, category: str, filters: Filters) -> str:
    """A category that differs only in case is the same one, unless the search is for it alone, to respell it."""
    alike = [name for name in categories_of(project) if name.casefold() == category.casefold()]
    is_respelling = filters.keys() == {"category"} and set(alike) <= set(filters["category"])
    return category if category in alike or is_respelling or not alike else alike[0]


def _extend_protections(project: Project, sources: set[str], category: str) -> None:
    """Nobody could yet have opted out of a new category, so it starts as protected as those that its items leave."""
    holders = (
        (Project.objects.filter(pk=project.pk), "blurred_categories"),
        (project.memberships.all(), "opted_out_categories"),
    )
    for rows, field in holders:
        for pk, names in rows.values_list("pk", field):
            if sources.intersection(names):
                rows.filter(pk=pk).update(**{field: sorted({*names, category})})


def _set_category(actor: User, project: Project, items: QuerySet[Item], category: str) -> int:
    changing = items.exclude(category=category)
    if not changing.exists():
        return 0
    with changing_labels(project):
        before = dict(changing.values_list("category").annotate(Count("pk")))
        changed = changing.update(category=category)
        audit(actor, "items.categorised", project, category=category, items=changed, before=before)
    let_others_write()
    return changed
