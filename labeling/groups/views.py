from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_GET, require_http_methods

from labeling.groups import actions
from labeling.groups.figures import Fields, GroupFigures, group_figures
from labeling.groups.forms import DecidingForm, GroupForm
from labeling.groups.queries import groups_of
from labeling.items.filters import items_url
from rubrics.queries import current_version
from rubrics.schema import Question
from workspace.access import Permission
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
def group_list(request: PageRequest, project: Project) -> HttpResponse:
    form = DecidingForm(project, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            for name in form.changed_data:
                actions.set_deciding_group(request.user, project, name.partition(".")[2], form.cleaned_data[name])
            messages.success(request, "Saved. The final labels follow in a moment.")
            return redirect("groups", project.slug)
    return render_page(request, "labeling/groups/list.html", {"groups": groups_of(project), "form": form})


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
def edit_group(request: PageRequest, project: Project, group_id: int | None = None) -> HttpResponse:
    group = None if group_id is None else get_object_or_404(project.reviewer_groups, pk=group_id)
    if group and "remove" in request.POST:
        actions.remove_group(request.user, group)
        return redirect("groups", project.slug)
    form = GroupForm(project, group, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            name = group.name if group else form.cleaned_data["name"]
            actions.set_group(request.user, project, name, list(form.cleaned_data["members"]))
            return redirect("groups", project.slug)
    return render_page(request, "labeling/groups/edit.html", {"group": group, "form": form})


@project_page(Permission.SEE_FIGURES)
@require_GET
def compare(request: PageRequest, project: Project) -> HttpResponse:
    names = list(project.reviewer_groups.order_by("name").values_list("name", flat=True))
    context: dict[str, Any] = {"names": names}
    if len(names) > 1:
        first = request.GET.get("first", names[0])
        second = request.GET.get("second", first)
        figures = group_figures(project, first, second if second != first else next(n for n in names if n != first))
        rubric, category = current_version(project).rubric, request.GET.get("category")
        sections = [_section(project, figures, rubric.question(key), category) for key in figures.questions]
        context |= {"figures": figures, "sections": sections, "category": category}
    return render_page(request, "labeling/groups/compare.html", context)


def _section(project: Project, figures: GroupFigures, question: Question, category: str | None) -> Fields:
    whole = figures.questions[question.key]
    shown = whole if category is None else whole["by"].get(category)
    section = {"question": question, "rows": [(None, whole), *whole["by"].items()]}
    if not shown or not shown["between"]["pairs"]:
        return section
    between, labels = shown["between"], {option.key: option.label for option in question.options}
    said = {key: key for key in labels}
    if option := between.get("option"):
        labels, said = {"no": f"Not “{labels[option]}”", "yes": labels[option]}, {"no": f"!{option}", "yes": option}

    def link(first: str, second: str) -> str:
        pair = [f"{figures.first}:{question.key}:{said[first]}", f"{figures.second}:{question.key}:{said[second]}"]
        return items_url(project, {"group_said": pair} | ({} if category is None else {"category": [category]}))

    table = [
        (labels[first], [(between["confusion"][first][second], link(first, second)) for second in labels])
        for first in labels
    ]
    return section | {"words": between["words"], "labels": labels.values(), "table": table}
