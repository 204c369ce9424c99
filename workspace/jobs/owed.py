"""Changes that are stored, but not yet carried through to their end."""

from django.db.models import QuerySet

from workspace.errors import ConflictError
from workspace.jobs.registry import owed_kinds
from workspace.models import Job, Project

_NOT_DONE = [state for state in Job.State.values if state != Job.State.DONE]


def owed_jobs(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(state__in=_NOT_DONE, kind__in=owed_kinds()).order_by("pk")


def owed_in_words(job: Job) -> str:
    cause = f" {job.error}" if job.error else ""
    return (
        f"A change is saved, but its work (“{job.title}”) is not finished.{cause} "
        "A worker or the next command finishes it, and exports and reports wait until then."
    )


def refuse_while_owed(project: Project) -> None:
    if job := owed_jobs(project).first():
        raise ConflictError(owed_in_words(job))
