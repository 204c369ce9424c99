"""A project that was made by mistake can go. One that holds anyone's work is archived instead."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import ProtectedError

from labeling.helpers.clock import changing_labels
from labeling.models import Item, Publication
from rubrics.models import RubricDraft
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError
from workspace.models import Job, Project, User


def is_empty(project: Project) -> bool:
    return not Item.objects.filter(project=project).exists()


def last_event(project: Project) -> str:
    return str(project.audit_events.order_by("created_at", "pk").values_list("pk", flat=True).last())


def remove_project(actor: User, project: Project, *, seen: str | None = None) -> None:
    """Deletes a project without items, with its rubric, members and tokens. Its audit log joins the install's.

    `seen` is the `last_event` when the actor looked. Someone may have written a rubric since.
    """
    require(actor, Permission.MANAGE, project)
    with changing_labels(project):
        if not is_empty(project):
            raise ConflictError(f"{project} has items, so it cannot be removed. Archive it instead.")
        if seen not in (None, last_event(project)):
            raise ConflictError(f"{project} has changed since you opened the page. Look at its audit log first.")
        if job := project.jobs.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).first():
            raise ConflictError(f"Wait until “{job}” has finished, or cancel it.")
        for event in project.audit_events.all():
            event.project, event.details = None, event.details | {"removed_project": project.slug}
            event.save(update_fields=["project", "details"])
        audit(actor, "project.removed", None, removed_project=project.slug, name=project.name)
        try:
            _delete(project)
        except ProtectedError as error:
            held = min(str(each._meta.verbose_name_plural) for each in error.protected_objects)
            raise ConflictError(f"{project} has {held}, so it cannot be removed. Archive it instead.") from error


def _delete(project: Project) -> None:
    """Any table that is not named here and protects its project stops this."""
    for names in project.imports.values_list("upload", "rejects"):
        for name in filter(None, names):
            transaction.on_commit(partial(default_storage.delete, name))
    Publication.objects.filter(version__project=project).delete()
    RubricDraft.objects.filter(project=project).delete()
    for rows in (project.trials, project.rounds, project.imports, project.rubric_versions):
        rows.all().delete()
    Project.objects.filter(pk=project.pk).delete()
