"""A reviewer's own pages: history and opt-outs."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET

from labeling.helpers.categories import categories_of
from labeling.review import history
from labeling.review.actions import change_opt_outs, set_opt_outs
from labeling.review.forms import number_in
from labeling.review.queries import opt_outs_of, rated_count, skipped_count
from workspace.access import Permission
from workspace.models import Project
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.REVIEW)
@require_GET
def own_history(request: PageRequest, project: Project) -> HttpResponse:
    context = {
        "page": history.own_ratings(request.user, project, number_in(request.GET, "before")),
        "rated": rated_count(request.user, project),
        "skipped": skipped_count(request.user, project),
    }
    return render_page(request, "labeling/review/history.html", context)


@project_page(Permission.REVIEW)
@require_GET
def differences(request: PageRequest, project: Project) -> HttpResponse:
    page = history.differences(request.user, project, number_in(request.GET, "before"))
    return render_page(request, "labeling/review/differences.html", {"page": page})


@project_page(Permission.REVIEW)
def opt_outs(request: PageRequest, project: Project) -> HttpResponse:
    if request.method == "POST":
        ticked, was = set(request.POST.getlist("category")), set(request.POST.getlist("was"))
        if "only_changes" in request.POST:
            change_opt_outs(request.user, project, add=ticked - was, remove=was - ticked)
        else:
            set_opt_outs(request.user, project, ticked)
        messages.success(request, "Your opt-outs are saved.")
        return redirect("opt-outs", project.slug)
    chosen = opt_outs_of(request.user, project)
    context = {"chosen": chosen, "categories": sorted({*categories_of(project), *chosen}, key=str.casefold)}
    return render_page(request, "labeling/review/opt_outs.html", context)
