"""`{% load agreement %}`: verdict badges, figures and the interval plot."""

from collections.abc import Sequence
from typing import Any

from django import template
from django.utils.html import format_html

from labeling.agreement.words import VERDICTS
from labeling.stats.cells import Cell
from labeling.stats.verdicts import Thresholds, Verdict
from workspace.models import Project
from workspace.text.numbers import percent

register = template.Library()

PLOT_WIDTH = 260
PLOT_MARGIN = 8
LOWEST_PLOTTED = -0.25


@register.simple_tag
def verdict_badge(verdict: Verdict) -> str:
    words = VERDICTS[verdict]
    return format_html('<span class="badge {}" title="{}">{}</span>', words.tone, words.meaning, words.name)


@register.filter
def verdict_name(verdict: Verdict) -> str:
    return VERDICTS[verdict].name


@register.simple_tag
def shortfall(project: Project, cell: Cell) -> str:
    """What a `too_few` cell lacks."""
    if cell.verdict != "too_few":
        return ""
    if cell.items < project.verdict_min_items:
        return f"{cell.items} of {project.verdict_min_items} items"
    return f"{cell.minority} of {Thresholds.min_minority} rarer answers"


@register.filter
def figure(value: float | None, digits: int = 2) -> str:
    """Beside a verdict, give alpha three digits: 0.796 is not reliable, and would read 0.80."""
    return "–" if value is None else f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


@register.filter
def figure_range(interval: Sequence[float] | None) -> str:
    return f"{figure(interval[0])} to {figure(interval[1])}" if interval else ""


@register.filter
def percent_range(interval: Sequence[float] | None) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}" if interval else ""


@register.inclusion_tag("labeling/agreement/_plot.html")
def alpha_plot(project: Project, cell: Cell | None = None) -> dict[str, Any]:
    """One row of the interval plot, or with no cell its axis. Anything lower than the axis sits at its left end."""
    ticks = {"0": 0.0, figure(project.tentative_alpha): project.tentative_alpha}
    ticks |= {figure(project.reliable_alpha): project.reliable_alpha, "1": 1.0}
    context: dict[str, Any] = {"width": PLOT_WIDTH, "ticks": {label: _x(value) for label, value in ticks.items()}}
    if cell is not None:
        context["tone"] = VERDICTS[cell.verdict].tone or "plain"
        context["point"] = None if cell.alpha is None else _x(cell.alpha)
        context["is_one_label"] = cell.items and cell.alpha is None
        context["interval"] = cell.alpha_ci and [_x(end) for end in cell.alpha_ci]
    return context


def _x(alpha: float) -> str:
    share = (max(alpha, LOWEST_PLOTTED) - LOWEST_PLOTTED) / (1 - LOWEST_PLOTTED)
    return f"{PLOT_MARGIN + share * (PLOT_WIDTH - 2 * PLOT_MARGIN):.1f}"
