from functools import partial
from typing import TYPE_CHECKING, Any

from django import template
from django.utils.safestring import SafeString, mark_safe

from exports.reports.alerts.queries import waiting_never_events
from labeling.items.filters import items_url
from workspace.access import Permission, can
from workspace.web.pages import PageRequest

if TYPE_CHECKING:
    from exports.reports.document.model import RateChart, TradeOffChart

register = template.Library()


@register.inclusion_tag("exports/reports/_banner.html")
def never_event_banner(request: PageRequest) -> dict[str, Any]:
    is_lead = can(request.user, Permission.MANAGE, request.project)
    return {"project": request.project, "waiting": waiting_never_events(request.project).count() if is_lead else 0}


@register.simple_tag(takes_context=True)
def items_link(context: template.Context, filters: dict[str, object] | None) -> str:
    """Empty in a file, and for a reader who cannot open the item browser."""
    return items_url(context["project"], filters) if context.get("linked") and filters is not None else ""


@register.simple_tag(takes_context=True)
def report_chart(context: template.Context, chart: "RateChart | TradeOffChart") -> SafeString:
    from exports.reports.document.charts import draw

    return mark_safe(draw(chart, partial(items_url, context["project"]) if context.get("linked") else None))
