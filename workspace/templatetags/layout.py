"""Tags and filters that every template has without loading them."""

from typing import Any

from django import template
from django.urls import reverse

from workspace.access import permissions_of
from workspace.accounts.provider import provider_name
from workspace.accounts.queries import people
from workspace.jobs.registry import JOB_KINDS
from workspace.models import Job
from workspace.projects.queries import demo_warning
from workspace.text import numbers
from workspace.web.navigation import SECTIONS
from workspace.web.pages import PageRequest

register = template.Library()


@register.simple_tag
def allowed(request: PageRequest) -> dict[str, bool]:
    """`{% allowed request as can %}`, then `{% if can.manage %}`."""
    return {permission.name.lower(): True for permission in permissions_of(request.user, request.project)}


@register.inclusion_tag("_navigation.html")
def project_navigation(request: PageRequest) -> dict[str, Any]:
    granted = permissions_of(request.user, request.project)
    urls = {
        link: reverse(link.route, args=[request.project.slug])
        for links in SECTIONS.values()
        for link in links
        if link.permission in granted
    }
    sections = {
        title: [(link.label, urls[link]) for link in links if link in urls] for title, links in SECTIONS.items()
    }
    above = {url: link.help for link, url in urls.items() if request.path.startswith(url)}
    current = max(above, key=len, default="")
    return {"sections": sections.items(), "current": current, "help": above.get(current)}


@register.filter
def can_be_cancelled(job: Job) -> bool:
    return JOB_KINDS[job.kind].can_be_cancelled


register.simple_tag(provider_name)
register.simple_tag(demo_warning)


@register.simple_tag
def is_new_install() -> bool:
    return not people().exists()


@register.filter
def percent(share: float | None, digits: int = 1) -> str:
    return "–" if share is None else numbers.percent(share, digits)


@register.filter
def lookup(mapping: dict[Any, Any], key: object) -> object:
    return mapping.get(key)
