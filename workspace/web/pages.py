"""What every page view shares."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django_htmx.middleware import HtmxDetails

from workspace.access import Permission, get_project, require
from workspace.errors import ConflictError
from workspace.models import Project, User


class PageRequest(HttpRequest):
    """The request as a signed-in view receives it. `project` is set by `project_page`."""

    user: User
    htmx: HtmxDetails
    project: Project


ProjectView = Callable[Concatenate[PageRequest, Project, ...], HttpResponseBase]
View = Callable[..., HttpResponseBase]


def project_page(permission: Permission, *, when_archived: bool = False) -> Callable[[ProjectView], View]:
    """Turns the route's `slug` into a project, for a signed-in member who holds the permission."""

    def decorate(view: ProjectView) -> View:
        @wraps(view)
        def guarded(request: PageRequest, slug: str, **route: Any) -> HttpResponseBase:
            request.project = get_project(request.user, slug)
            require(request.user, permission, request.project)
            if not when_archived:
                refuse_change_if_archived(request.method, request.project)
            return view(request, request.project, **route)

        return never_cache(login_required(guarded))

    return decorate


def refuse_change_if_archived(method: str | None, project: Project) -> None:
    if project.archived_at and method not in {"GET", "HEAD", "OPTIONS"}:
        raise ConflictError("This project is archived. A lead can bring it back in its settings.")


def render_page(request: PageRequest, template: str, context: dict[str, Any], *, status: int = 200) -> HttpResponse:
    """Renders with `project` in the context. A context whose `form` has errors answers 422."""
    if status == 200 and getattr(context.get("form"), "errors", None):
        status = 422
    return render(request, template, {"project": request.project, **context}, status=status)
