from django.contrib.auth.decorators import login_required
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import render

from workspace.access import Permission, can, can_create_projects, projects_of
from workspace.web.pages import PageRequest


@login_required
def project_list(request: PageRequest) -> HttpResponse:
    roles = dict(request.user.memberships.values_list("project_id", "role"))
    projects = projects_of(request.user).order_by(F("archived_at").asc(nulls_first=True), "name")
    rows = [(project, roles.get(project.pk, "administrator")) for project in projects]
    context = {
        "rows": rows,
        "can_create": can_create_projects(request.user),
        "can_remove_demo": any(each.is_demo and can(request.user, Permission.MANAGE, each) for each in projects),
    }
    return render(request, "workspace/projects.html", context)
