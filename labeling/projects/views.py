from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from labeling.projects.actions import create_project, update_settings
from labeling.projects.forms import NewProjectForm, SettingsForm
from labeling.projects.removal import is_empty, last_event, remove_project
from rubrics.queries import is_blank
from workspace.access import Permission, can_create_projects
from workspace.models import Project
from workspace.projects.actions import set_archived
from workspace.projects.queries import free_slug
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page


@login_required
def new_project(request: PageRequest) -> HttpResponse:
    if not can_create_projects(request.user):
        raise PermissionDenied("Only an administrator, or the lead of a project, can create one.")
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form = NewProjectForm(*sent, user=request.user)
    if form.is_valid():
        with errors_on(form):
            name, purpose, rubric = form.cleaned_data["name"], form.cleaned_data["purpose"], form.chosen_rubric()
            project = create_project(request.user, free_slug(name), rubric, name=name, purpose=purpose)
            return redirect("rubric-edit", project.slug) if is_blank(rubric) else redirect(project)
    return render(request, "labeling/projects/new.html", {"form": form}, status=422 if form.errors else 200)


@project_page(Permission.MANAGE)
def project_settings(request: PageRequest, project: Project) -> HttpResponse:
    form = SettingsForm(request.POST if request.method == "POST" else None, project)
    if form.is_valid():
        with errors_on(form):
            update_settings(request.user, project, form.changes())
            messages.success(request, "The settings are saved.")
            return redirect("project-settings", project.slug)
    context = {"form": form, "is_empty": is_empty(project), "last_event": last_event(project)}
    return render_page(request, "labeling/projects/settings.html", context)


@project_page(Permission.MANAGE, when_archived=True)
@require_POST
def archive(request: PageRequest, project: Project) -> HttpResponse:
    set_archived(request.user, project, "restore" not in request.POST)
    return redirect("project-settings", project.slug)


@project_page(Permission.MANAGE, when_archived=True)
@require_POST
def remove(request: PageRequest, project: Project) -> HttpResponse:
    remove_project(request.user, project, seen=request.POST.get("last_event"))
    messages.success(request, f"{project} has been removed.")
    return redirect("projects")
