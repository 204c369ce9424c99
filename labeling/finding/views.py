from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from labeling.finding import themes
from labeling.finding.conflicts import MOST_COMPARED, conflicting_copies
from labeling.finding.excerpts import excerpts_of
from labeling.finding.forms import LearnerForm
from labeling.finding.searching import USUAL_LIMIT, similar_items
from labeling.finding.status import status_of
from labeling.items.controls import FilterForm, chips
from labeling.items.fields import MAX_VALUES
from labeling.items.filters import query_string
from labeling.items.queries import filters_besides, item_or_404, number_in
from labeling.similarity import actions
from labeling.similarity.queries import comparable_questions, embedding_jobs, learner_of, waiting_count
from rubrics.queries import current_version
from workspace.access import Permission
from workspace.audit.actions import audit
from workspace.errors import InputError
from workspace.models import Job, Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page

LIMITS = (USUAL_LIMIT, 50, 100, 200)


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
def overview(request: PageRequest, project: Project) -> HttpResponseBase:
    status = status_of(project)
    form = LearnerForm(project, status, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            actions.change_learner(
                request.user, project, **{name: form.cleaned_data[name] for name in form.changed_data}
            )
            messages.success(request, "Saved.")
            return redirect("find", project.slug)
    jobs = embedding_jobs(project)
    job = jobs.filter(state=Job.State.RUNNING).first() or jobs.last()
    context = {
        "status": status,
        "form": form,
        "job": job if job and job.state != Job.State.DONE and status.waiting else None,
        "other_model": settings.EMBEDDING_MODEL if status.model != settings.EMBEDDING_MODEL else "",
    }
    return render_page(request, "labeling/finding/overview.html", context)


@project_page(Permission.MANAGE)
@require_POST
def turn_on(request: PageRequest, project: Project) -> HttpResponseBase:
    actions.turn_on(request.user, project)
    return redirect("find", project.slug)


@project_page(Permission.MANAGE)
@require_POST
def turn_off(request: PageRequest, project: Project) -> HttpResponseBase:
    actions.turn_off(request.user, project)
    messages.success(request, "It is turned off, and the embeddings are deleted.")
    return redirect("find", project.slug)


@project_page(Permission.MANAGE)
@require_GET
def similar(request: PageRequest, project: Project) -> HttpResponseBase:
    filters = filters_besides(request.GET, ("like", "text", "limit"))
    number, text = number_in(request.GET, "like"), request.GET.get("text", "")
    like, limit = item_or_404(project, number) if number else None, number_in(request.GET, "limit") or USUAL_LIMIT
    filter_form = FilterForm(project, filters)
    context: dict[str, Any] = {
        "filter_form": filter_form,
        "carried": chips(project, filter_form.carried),
        "like": like and excerpts_of(project, [like.pk])[like.pk],
        "text": text,
        "limit": limit,
        "limits": sorted({*LIMITS, limit}),
    }
    if not (like or text.strip()):
        return _render(request, "similar", context)
    try:
        matches = similar_items(request.user, project, filters, like=like, text=text, limit=limit)
    except InputError as error:
        return _render(request, "similar", context | {"problem": str(error)})
    excerpts = excerpts_of(project, [match.number for match in matches])
    audit(request.user, "items.listed", project, items=len(matches))
    found = [(match, excerpts[match.number]) for match in matches]
    return _render(request, "similar", context | {"searched": True, "found": found, "these": _these(excerpts)})


@project_page(Permission.MANAGE)
@require_GET
def theme_list(request: PageRequest, project: Project) -> HttpResponseBase:
    context: dict[str, Any] = {"kinds": themes.KINDS, "kind": request.GET.get("of") or "wrong-blocks"}
    try:
        context["found"] = found = themes.find_themes(request.user, project, context["kind"])
        context["themes"] = [
            (theme, _these(theme.numbers) if len(theme.numbers) <= MAX_VALUES else "") for theme in found.themes
        ]
    except InputError as error:
        context["problem"] = str(error)
    return _render(request, "themes", context)


@project_page(Permission.MANAGE)
@require_POST
def theme_to_category(request: PageRequest, project: Project) -> HttpResponseBase:
    kind, listed = request.POST.get("of", ""), request.POST.get("numbers", "").split()
    numbers = [number_in({"numbers": each}, "numbers") or 0 for each in listed]
    changed = themes.make_category(request.user, project, kind, numbers, request.POST.get("category", ""))
    messages.success(request, f"{changed:,} item{'s' * (changed != 1)} moved to that category.")
    return redirect(reverse("find-themes", args=[project.slug], query={"of": kind}))


@project_page(Permission.MANAGE)
@require_GET
def conflicts(request: PageRequest, project: Project) -> HttpResponseBase:
    context: dict[str, Any] = {"questions": comparable_questions(current_version(project).rubric)}
    try:
        found = conflicting_copies(request.user, project, request.GET.get("question", ""))
        context |= {"found": found, "these": _these(found.numbers), "is_cut": found.compared >= MOST_COMPARED}
    except InputError as error:
        context["problem"] = str(error)
    return _render(request, "conflicts", context)


def _these(numbers: Iterable[int]) -> str:
    return query_string({"number": ",".join(map(str, sorted(numbers)))})


def _render(request: PageRequest, page: str, context: dict[str, Any]) -> HttpResponseBase:
    learner = learner_of(request.project)
    if learner is None:
        return redirect("find", request.project.slug)
    context["waiting"] = waiting_count(learner)
    return render_page(request, f"labeling/finding/{page}.html", context, status=400 if "problem" in context else 200)
