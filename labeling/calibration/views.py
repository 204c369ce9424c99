from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_GET

from labeling.calibration import actions, queries
from labeling.calibration.forms import GoldForm, PracticeForm
from rubrics.queries import current_version
from workspace.access import Permission
from workspace.models import Project
from workspace.text.numbers import percent
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.MANAGE)
@require_GET
def calibration(request: PageRequest, project: Project) -> HttpResponse:
    rows = queries.calibration(request.user, project)
    marked = {key for row in rows for key in row.gold.questions}
    context = {
        "rows": rows,
        "questions": [question for question in current_version(project).rubric.questions if question.key in marked],
        "timed_ratings": queries.TIMED_RATINGS,
        "practice_rounds": queries.practice_rounds(project),
        "gold_rounds": queries.gold_supplies(project),
    }
    return render_page(request, "labeling/calibration/calibration.html", context)


@project_page(Permission.MANAGE)
def new_practice(request: PageRequest, project: Project) -> HttpResponse:
    form = PracticeForm(project, request.POST if request.method == "POST" else None)
    if form.is_valid():
        given = form.cleaned_data
        with errors_on(form):
            round = actions.open_practice(
                request.user, project, given["size"], reviewers=list(given["reviewers"]), categories=_chosen(given)
            )
            size = round.round_items.count()
            messages.success(request, f"{round} is open, with {size} item{pluralize(size)}.")
            return redirect("calibration", project.slug)
    context = {"form": form, "can_start": actions.settled_items(project).exists()}
    return render_page(request, "labeling/calibration/practice.html", context)


@project_page(Permission.MANAGE)
def add_gold(request: PageRequest, project: Project) -> HttpResponse:
    form = GoldForm(project, request.POST if request.method == "POST" else None)
    if form.is_valid():
        given = form.cleaned_data
        with errors_on(form):
            round, share = given["round"], None if given["percent"] is None else given["percent"] / 100
            added = actions.mix_in_gold(request.user, round, given["size"], share=share, categories=_chosen(given))
            at = percent(round.gold_share, 0)
            messages.success(request, f"Added {added} gold item{pluralize(added)} to {round}, at a share of {at}.")
            return redirect("calibration", project.slug)
    context = {"form": form, "can_start": queries.rounds_for_gold(project).exists()}
    return render_page(request, "labeling/calibration/gold.html", context)


def _chosen(given: dict[str, str]) -> list[str]:
    return [given["category"]] if given["category"] else []
