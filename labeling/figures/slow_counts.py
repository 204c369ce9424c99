"""Counts over all of a project's items that a page shows in passing, and that may be a little old on a large one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic

from labeling.figures.cache import LARGE_PROJECT, Value, cached, has_more_items
from labeling.figures.renewal import COUNT_JOB, Renewal
from workspace.errors import InputError
from workspace.models import Project, User

Counter = Callable[[Project], object]

_COUNTERS: dict[str, Counter] = {}


@dataclass(frozen=True)
class SlowCount(Generic[Value]):
    """`path` names the count in job rows, so it never changes. The feature's tasks.py registers it with `recounts`."""

    path: str
    kind: type[Value]
    count: Callable[[Project], Value]

    def for_page(self, project: Project, viewer: User) -> Value:
        if not has_more_items(project.pk, LARGE_PROJECT):
            return self.count(project)
        return self.stored(project, Renewal(viewer, project, COUNT_JOB, "Updating the counts", {"count": self.path}))

    def stored(self, project: Project, renewal: Renewal | None = None) -> Value:
        return cached(project, self.kind, self.path, partial(self.count, project), renewal).value


def recounts(path: str) -> Callable[[Counter], Counter]:
    return lambda counter: _COUNTERS.setdefault(path, counter)


def recount(project: Project, path: str) -> None:
    if path not in _COUNTERS:
        raise InputError(f"There is no count named {path!r}.")
    _COUNTERS[path](project)
