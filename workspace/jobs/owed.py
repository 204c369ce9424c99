"""Changes that are stored, but not yet carried through to their end."""

from django.db.models import QuerySet

from workspace.errors import ConflictError
from workspace.jobs.registry import is_owed
from workspace.models import Job, Project

_NOT_DONE = [state for state in Job.State.values if state != Job.State.DONE]


def owed_jobs(project: Project) -> QuerySet[Job]:
    return only_owed(project.jobs.filter(state__in=_NOT_DONE)).order_by("pk")


def only_owed(jobs: QuerySet[Job]) -> QuerySet[Job]:
    # Kind by kind, since listing every owed kind would load the whole product for a command.
    return jobs.filter(kind__in=[kind for kind in set(jobs.values_list("kind", flat=True)) if is_owed(kind)])


def owed_in_words(job: Job) -> str:
    cause = f" {job.error}" if job.error else ""
    return (
        f"A change is saved, but its work (“{job.title}”) is not finished.{cause} "
        "A worker or the next command finishes it, and exports and reports wait until then."
    )


def refuse_while_owed(project: Project) -> None:
    if job := owed_jobs(project).first():
        raise ConflictError(owed_in_words(job))
