"""Renews a large project's figures before anyone asks, by asking for them as its pages do."""

from datetime import timedelta

from django.db.models import Max, Sum
from django.utils import timezone

from exports.reports.options import parse_options
from exports.reports.queries import REPORTS, get_report
from labeling.agreement.queries import agreement_figures, category_verdicts
from labeling.agreement.scope import Scope
from labeling.figures import cache
from labeling.figures.renewal import FIGURE_JOBS, leaving_to_jobs
from labeling.models import CachedFigures
from workspace.accounts.actions import command_line_actor
from workspace.jobs.registry import main_kinds
from workspace.models import Project

LEAST_REST = timedelta(minutes=5)
# It rests this many times as long as the figures took, so steady reviewing does not keep a core counting.
REST_FACTOR = 9
FIGURES_RENEWED = 3 + len(REPORTS)


def renew_ahead() -> None:
    for project in Project.objects.filter(archived_at=None):
        if cache.has_more_items(project.pk, cache.TOO_LARGE_TO_WAIT_FOR) and _is_due(project):
            _ask(project)


def _is_due(project: Project) -> bool:
    # Figures that were counted during an import, say, would be stale by its end.
    if project.jobs.filter(finished_at=None, kind__in=[*FIGURE_JOBS, *main_kinds()]).exists():
        return False
    last = project.jobs.filter(kind__in=FIGURE_JOBS).aggregate(at=Max("finished_at"))["at"]
    newest = CachedFigures.objects.filter(project=project).order_by("-computed_at")[:FIGURES_RENEWED]
    took = timedelta(seconds=newest.aggregate(all=Sum("seconds"))["all"] or 0)
    return last is None or abs(timezone.now() - last) > max(LEAST_REST, REST_FACTOR * took)


def _ask(project: Project) -> None:
    actor = command_line_actor()
    with leaving_to_jobs():
        category_verdicts(project, viewer=actor)
    # The agreement page needs both, which differ where the rubric names its own breakdown.
    for scope in (Scope(), Scope(by="category")):
        with leaving_to_jobs():
            agreement_figures(project, scope, viewer=actor)
    for kind in REPORTS:
        with leaving_to_jobs():
            get_report(actor, project, kind, parse_options({}), allow_stale=True)
