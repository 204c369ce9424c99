from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from doubleread.demo.actions import simulate_ratings
from workspace.access import Permission
from workspace.models import Project
from workspace.web.links import own_path
from workspace.web.pages import PageRequest, project_page


@require_POST
@project_page(Permission.MANAGE)
def simulate(request: PageRequest, project: Project, round_id: int) -> HttpResponse:
    if stored := simulate_ratings(request.user, get_object_or_404(project.rounds, pk=round_id)):
        messages.success(request, f"Simulated reviewers gave {stored} rating{'s' * (stored != 1)}.")
    else:
        messages.info(request, "Nothing is left to simulate. Simulated reviewers know only the demo’s own items.")
    return redirect(own_path(request.POST.get("next", "")) or project)
