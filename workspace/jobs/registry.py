"""Features register their jobs and chores here, from their tasks.py."""

from collections import UserDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.utils.module_loading import autodiscover_modules

from workspace.access import Permission
from workspace.jobs.progress import Progress
from workspace.models import Job

Handler = Callable[[Job, Progress], dict[str, Any]]

MAIN_LANE = "main"


@dataclass(frozen=True)
class JobKind:
    handler: Handler
    permission: Permission
    clean_up: Callable[[Job], None] | None
    can_be_cancelled: bool = True
    lane: str = MAIN_LANE

    @property
    def is_owed(self) -> bool:
        """It completes a change that is already stored, so it is tried until it is done."""
        return not self.can_be_cancelled


@cache
def load_tasks() -> None:
    """Imports each app's tasks.py. They bring most of the product with them, which a command with no job is spared."""
    autodiscover_modules("tasks")


class _Kinds(UserDict[str, JobKind]):
    def __init__(self) -> None:
        self.registered: dict[str, JobKind] = {}

    @property
    def data(self) -> dict[str, JobKind]:  # type: ignore[override]
        load_tasks()
        return self.registered

    def __getitem__(self, kind: str) -> JobKind:
        return self.registered.get(kind) or self.data[kind]


JOB_KINDS = _Kinds()
CHORES: list[tuple[float, Callable[[], object]]] = []


def job_handler(
    kind: str,
    permission: Permission = Permission.MANAGE,
    *,
    clean_up: Callable[[Job], None] | None = None,
    can_be_cancelled: bool = True,
    lane: str = MAIN_LANE,
) -> Callable[[Handler], Handler]:
    """A handler may be killed anywhere and run again, so it must be idempotent. It returns the job's result.

    `clean_up` runs once the job has failed or been cancelled for good. A job that completes a change which is
    already stored cannot be cancelled, because stopping would leave it half made: it stays owed until it is done.
    A worker runs one job of each `lane` at a time, so a kind that can take an hour needs a lane of its own.
    """

    def register(handler: Handler) -> Handler:
        JOB_KINDS.registered[kind] = JobKind(handler, permission, clean_up, can_be_cancelled, lane)
        return handler

    return register


def is_owed(kind: str) -> bool:
    return (kind in JOB_KINDS.registered or kind in JOB_KINDS) and JOB_KINDS[kind].is_owed


def main_kinds() -> list[str]:
    """Those that someone is waiting for, such as imports and exports. Upkeep gives way to them."""
    return [name for name, kind in JOB_KINDS.items() if kind.lane == MAIN_LANE]


def chore(every_seconds: float) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Short, repeated work. Every worker runs it, so it must be safe to run twice at once."""

    def register(function: Callable[[], None]) -> Callable[[], None]:
        CHORES.append((every_seconds, function))
        return function

    return register
