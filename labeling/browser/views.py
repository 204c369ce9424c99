from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_GET, require_POST

from labeling.items import actions, queries
from labeling.items.controls import FilterForm, chips
from labeling.items.filters import Filters, clean_filters, items_url, matching_items, query_string
from labeling.items.rows import rows_of
from labeling.models import Item
from workspace.access import Permission
from workspace.errors import InputError
from workspace.models import Job, Project
from workspace.web.pages import PageRequest, project_page, render_page

_SHOWS_LABELS = "projects_showing_labels"


@project_page(Permission.MANAGE)
@require_GET
def item_list(request: PageRequest, project: Project) -> HttpResponseBase:
    filters = queries.filters_besides(request.GET, ("sort", "cursor"))
    if request.htmx:
        return render_page(request, "labeling/browser/_rows.html", _listing(request, project, filters))
    context: dict[str, Any]
    try:
        context = _listing(request, project, filters)
    except InputError as error:
        context = {"problem": str(error)}
    context |= {
        "filter_form": FilterForm(project, filters),
        "chips": chips(project, filters),
        "query": query_string(filters),
        "newest": actions.newest_item(project),
        "has_items": Item.objects.of(project).exists(),
        "reported": 0 if "reported" in filters else queries.reported_count(project),
    }
    return render_page(request, "labeling/browser/list.html", context, status=400 if "problem" in context else 200)


@project_page(Permission.MANAGE)
@require_GET
def item_count(request: PageRequest, project: Project) -> HttpResponse:
    """Asked for after the list is on screen, since it can take a look at every item."""
    count = queries.found_for(request.user, project, clean_filters(request.GET)).count()
    return HttpResponse(f"{count:,} item{'' if count == 1 else 's'}")


@project_page(Permission.MANAGE, when_archived=True)
@require_POST
def toggle_labels(request: PageRequest, project: Project) -> HttpResponse:
    request.session[_SHOWS_LABELS] = sorted({*request.session.get(_SHOWS_LABELS, ())} ^ {project.pk})
    return redirect(items_url(project, request.GET))


@project_page(Permission.MANAGE, when_archived=True)
@require_POST
def include_ratable(request: PageRequest, project: Project) -> HttpResponse:
    count = actions.give_up_rating(request.user, project, matching_items(project, request.GET))
    messages.info(request, f"{count:,} more item{' was' if count == 1 else 's were'} found, which you now cannot rate.")
    return redirect(items_url(project, request.GET))


@project_page(Permission.MANAGE)
@require_POST
def change_items(request: PageRequest, project: Project) -> HttpResponse:
    filters, changes = clean_filters(request.GET), {name: request.POST.get(name, "") for name in ("category", "side")}
    up_to = queries.number_in(request.POST, "up_to")
    job = actions.change_items(
        request.user, project, filters, category=changes["category"], side=changes["side"], up_to=up_to
    )
    return _show_changed(request, job) if job.is_finished else redirect("items-changing", project.slug, job.pk)


@project_page(Permission.MANAGE)
@require_GET
def change_progress(request: PageRequest, project: Project, job_id: int) -> HttpResponseBase:
    job = get_object_or_404(project.jobs, pk=job_id, kind="items.change")
    if job.state == Job.State.DONE:
        return _show_changed(request, job)
    back = items_url(project, job.params["filters"])
    return render_page(request, "labeling/browser/changing.html", {"job": job, "back": back})


def _show_changed(request: PageRequest, job: Job) -> HttpResponse:
    messages.success(request, actions.outcome_in_words(job))
    # Follow the items to where they went.
    filters = job.params["filters"]
    moved = {name: [job.params[name]] for name in ("category", "side") if job.params[name] and name in filters}
    return redirect(items_url(request.project, filters | moved))


def _listing(request: PageRequest, project: Project, filters: Filters) -> dict[str, Any]:
    sort, cursor = request.GET.get("sort") or "oldest", queries.number_in(request.GET, "cursor")
    page = queries.page_of(request.user, project, filters, sort, cursor)
    shows_labels = project.pk in request.session.get(_SHOWS_LABELS, ()) or queries.names_answers(filters)
    phrase = filters.get("q", [""])[0].strip()
    return {
        "page": page,
        "rows": rows_of(request.user, project, page.numbers, with_labels=shows_labels, phrase=phrase),
        "sort": sort,
        "is_first": cursor is None,
        "is_short": len(page.numbers) < queries.PAGE,
        "shows_labels": shows_labels,
        "labels_are_implied": queries.names_answers(filters),
        "next_query": urlencode({**filters, "sort": sort, "cursor": page.next}, doseq=True),
    }
