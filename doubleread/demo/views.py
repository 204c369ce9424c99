from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from doubleread.demo.actions import simulate_ratings
from doubleread.demo.learning import show_learning
from doubleread.demo.removal import plan_removal, remove_demo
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


@require_POST
@project_page(Permission.MANAGE)
def learn(request: PageRequest, project: Project) -> HttpResponse:
    show_learning(request.user, project)
    return redirect("find", project.slug)


@login_required
@require_http_methods(["GET", "POST"])
def remove(request: PageRequest) -> HttpResponse:
    removal = plan_removal(request.user)
    if request.method == "GET":
        return render(request, "demo/remove.html", {"removal": removal})
    remove_demo(request.user, with_added_imports="with_added_imports" in request.POST)
    if request.user.username in removal.accounts:
        request.session.flush()
    messages.success(request, "The demo is removed.")
    return redirect("projects")
