"""Hands slow figures to a job, so that a page need not wait for them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from functools import wraps
from typing import Any

from django.http import HttpResponseBase
from django.utils import timezone

from workspace.access import Permission, can
from workspace.errors import InputError
from workspace.jobs.actions import start_job
from workspace.jobs.housekeeping import worker_is_alive
from workspace.models import Project, User
from workspace.web.pages import PageRequest, render_page

FIGURE_JOBS = AGREEMENT_JOB, REPORT_JOB, COUNT_JOB = "agreement", "report", "count"
FIGURES_LANE = "figures"
RECENTLY = timedelta(seconds=20)

_page_can_wait: ContextVar[bool] = ContextVar("page_can_wait", default=False)


class FiguresPendingError(Exception):
    """There are no figures yet, and a job is working them out."""


@dataclass(frozen=True)
class Renewal:
    """The job that works out one set of figures, in the name of someone who is looking at them."""

    viewer: User
    project: Project
    kind: str
    title: str
    params: dict[str, Any]

    def start(self) -> None:
        waiting = self.project.jobs.filter(kind=self.kind, finished_at=None).values_list("params", flat=True)
        if can(self.viewer, Permission.SEE_FIGURES, self.project) and self.params not in waiting:
            start_job(self.viewer, self.project, self.kind, self.title, self.params)

    def take_over(self) -> None:
        """Raises FiguresPendingError if the page can wait and a worker runs. Otherwise the caller does the work."""
        if not (_page_can_wait.get() and worker_is_alive()):
            return
        # A job that has ended and left no figures met an error, which the page should now show.
        ended = self.project.jobs.filter(kind=self.kind, finished_at__gt=timezone.now() - RECENTLY)
        if self.params in ended.values_list("params", flat=True):
            return
        self.start()
        raise FiguresPendingError


@contextmanager
def filling_the_cache() -> Iterator[None]:
    """For a caller who has no use for the figures itself. If they are refused, their page will say why."""
    with suppress(InputError):
        yield


@contextmanager
def leaving_to_jobs() -> Iterator[None]:
    """For a caller who wants the figures to exist, and does not want to work them out."""
    token = _page_can_wait.set(True)
    try:
        with filling_the_cache(), suppress(FiguresPendingError):
            yield
    finally:
        _page_can_wait.reset(token)


def waits_for_figures(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Under `project_page`. While a job works out the view's first figures, a page that reloads itself says so."""

    @wraps(view)
    def patient(request: PageRequest, project: Project, **route: Any) -> HttpResponseBase:
        token = _page_can_wait.set(request.method == "GET" and not request.htmx)
        try:
            return view(request, project, **route)
        except FiguresPendingError:
            response = render_page(request, "labeling/agreement/pending.html", {}, status=202)
            response["Refresh"] = "2"
            return response
        finally:
            _page_can_wait.reset(token)

    return patient
