from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_http_methods

from exports.cases.actions import write_case
from exports.cases.forms import CaseForm
from exports.cases.queries import COVERAGE
from exports.datasets.queries import filter_values
from labeling.figures.renewal import waits_for_figures
from rubrics.queries import current_version
from workspace.access import Permission
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.MANAGE)
@require_GET
@waits_for_figures
def coverage_page(request: PageRequest, project: Project) -> HttpResponse:
    rubric = current_version(project).rubric
    context: dict[str, Any] = {"has_frames": rubric.question_with_role("frame") is not None}
    if rubric.verdict_question():
        context["coverage"] = COVERAGE.for_page(project, request.user)
    return render_page(request, "exports/cases/coverage.html", context)


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
def new_case(request: PageRequest, project: Project) -> HttpResponse:
    rubric = current_version(project).rubric
    if rubric.verdict_question() is None:
        return redirect("cases", project.slug)
    turn_count = sum(name.startswith("turn_") for name in request.POST)
    if request.method == "GET":
        form = CaseForm(rubric, 1, initial=request.GET.dict())
    elif "add_turns" in request.POST:
        form = CaseForm(rubric, turn_count + 2, initial=request.POST.dict())
    else:
        form = CaseForm(rubric, turn_count, request.POST)
    if form.is_valid():
        chosen = {name: form.cleaned_data.get(name, "") for name in ("category", "frame", "label")}
        with errors_on(form):
            write_case(request.user, project, form.messages(), **chosen)
            messages.success(request, "The case is saved, and will be in the next red-team suite.")
            return redirect("cases", project.slug)
    context = {"form": form, "categories": filter_values(project)["categories"]}
    return render_page(request, "exports/cases/new.html", context)
