"""Features register their jobs and chores here, from their tasks.py."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from workspace.access import Permission
from workspace.jobs.progress import Progress
from workspace.models import Job

Handler = Callable[[Job, Progress], dict[str, Any]]


@dataclass(frozen=True)
class JobKind:
    handler: Handler
    permission: Permission
    clean_up: Callable[[Job], None] | None
    can_be_cancelled: bool = True


JOB_KINDS: dict[str, JobKind] = {}
CHORES: list[tuple[float, Callable[[], object]]] = []


def job_handler(
    kind: str,
    permission: Permission = Permission.MANAGE,
    *,
    clean_up: Callable[[Job], None] | None = None,
    can_be_cancelled: bool = True,
) -> Callable[[Handler], Handler]:
    """A handler may be killed anywhere and run again, so it must be idempotent. It returns the job's result.

    `clean_up` runs once the job has failed or been cancelled for good. A job that completes a change which is
    already stored cannot be cancelled, because stopping would leave it half made.
    """

    def register(handler: Handler) -> Handler:
        JOB_KINDS[kind] = JobKind(handler, permission, clean_up, can_be_cancelled)
        return handler

    return register


def chore(every_seconds: float) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Short, repeated work. Every worker runs it, so it must be safe to run twice at once."""

    def register(function: Callable[[], None]) -> Callable[[], None]:
        CHORES.append((every_seconds, function))
        return function

    return register
