from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_GET, require_http_methods

from exports.erasure.actions import preview_erasure, start_erasure
from exports.erasure.forms import ErasureForm
from exports.erasure.queries import BEYOND_REACH, LEFT_SCRAPS, UNDECIDED, carriers
from exports.erasure.targets import items_of
from workspace.access import Permission
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page

LISTED_ITEMS = 10


@project_page(Permission.MANAGE, when_archived=True)
@require_http_methods(["GET", "POST"])
def erasure_page(request: PageRequest, project: Project) -> HttpResponse:
    """Asks what to erase, shows what that would take, and only then offers to do it."""
    linked = {name: request.GET[name] for name in ("item", "conversation") if name in request.GET}
    form = ErasureForm(request.POST if request.method == "POST" else linked or None)
    context: dict[str, Any] = {"form": form, "undecided": UNDECIDED}
    if form.is_valid():
        with errors_on(form):
            if "confirm" in request.POST:
                return redirect(start_erasure(request.user, project, form.target()))
            planned, reach = preview_erasure(request.user, project, form.target())
            context |= {"reach": reach, "items": items_of(planned).order_by("pk")[:LISTED_ITEMS]}
            return render_page(request, "exports/erasure/confirm.html", context | {"beyond_reach": BEYOND_REACH})
    context["earlier"] = project.erasures.select_related("job", "created_by").order_by("-pk")[:50]
    return render_page(request, "exports/erasure/choose.html", context)


@project_page(Permission.MANAGE)
@require_GET
def result_page(request: PageRequest, project: Project, erasure_id: int) -> HttpResponse:
    erasure = get_object_or_404(project.erasures, pk=erasure_id)
    context = {"erasure": erasure, "carriers": carriers(erasure), "beyond_reach": BEYOND_REACH, "scraps": LEFT_SCRAPS}
    return render_page(request, "exports/erasure/result.html", context)
