"""Starting from a file, with no project yet: picks or drafts a rubric that fits it."""

from pathlib import Path
from typing import IO

from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet

from labeling.formats.records import Fields
from labeling.intake.actions import start_import
from labeling.intake.files import display_name
from labeling.intake.preparing import Preparation
from labeling.intake.uploads import delete_uploads, store_file
from labeling.models import Import, Upload
from labeling.projects.actions import create_project
from rubrics.schema import Rubric
from workspace.access import Permission, can_create_projects, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import Project, Role, User
from workspace.projects.queries import free_slug


def keep_upload(actor: User, content: "File[bytes] | IO[bytes]", name: str) -> Upload:
    """Keeps the file to be previewed. No project is made yet."""
    require_creator(actor)
    file = store_file(None, content)
    with transaction.atomic():
        upload = Upload.objects.create(name=display_name(name), file=file, created_by=actor)
        audit(actor, "import.uploaded", None, upload)
    return upload


@transaction.atomic
def discard_upload(actor: User, upload: Upload) -> None:
    upload = _still_waiting(actor, upload)
    audit(actor, "import.discarded", None, upload)
    delete_uploads(Upload.objects.filter(pk=upload.pk))


@transaction.atomic
def start_project(actor: User, upload: Upload, rubric: Rubric, mapping: Fields, *, skip_bad: bool) -> Import:
    draft = hand_to_project(actor, upload, create_project_for(actor, upload.name, rubric))
    return start_import(actor, draft, mapping, skip_bad=skip_bad)


@transaction.atomic
def hand_to_project(actor: User, upload: Upload, project: Project) -> Import:
    """Makes it a draft of that project, as if it had been uploaded there."""
    require(actor, Permission.MANAGE, project)
    upload = _still_waiting(actor, upload)
    draft = project.imports.create(name=upload.name, state=Import.State.DRAFT, upload=upload.file, created_by=actor)
    Upload.objects.filter(pk=upload.pk).update(became=draft, file="")
    audit(actor, "import.uploaded", project, draft)
    return draft


def require_creator(actor: User) -> None:
    if not can_create_projects(actor):
        raise PermissionDenied("Only an administrator, or the lead of a project, can create one.")


def imports_led_by(user: User) -> QuerySet[Import]:
    led = Project.objects.filter(archived_at=None, memberships__user=user, memberships__role=Role.LEAD)
    return Import.objects.filter(project__in=led)


def _still_waiting(actor: User, upload: Upload) -> Upload:
    if waiting := Upload.objects.select_for_update().filter(pk=upload.pk, created_by=actor, became=None).first():
        return waiting
    raise ConflictError("This import has already been started.")


def create_project_for(actor: User, file_name: str, rubric: Rubric) -> Project:
    name = project_name(file_name)
    return create_project(actor, free_slug(name), rubric, name=name)


def project_name(file_name: str) -> str:
    return Path(file_name.removesuffix(".gz")).stem.strip()[:150] or "Project"


@transaction.atomic
def import_into_new_project(actor: User, draft: Import, rubric: Rubric, mapping: Fields, *, skip_bad: bool) -> Import:
    """Moves an upload to a project of its own, since the rubric of the first does not fit its ratings."""
    require(actor, Permission.MANAGE, draft.project)
    project = create_project_for(actor, draft.name, rubric)
    if not Import.objects.filter(pk=draft.pk, state__in=[Import.State.DRAFT, Import.State.FAILED]).update(
        project=project, job=None
    ):
        raise ConflictError("This import has already been started.")
    return start_import(actor, Import.objects.get(pk=draft.pk), mapping, skip_bad=skip_bad)


def rubric_for_file(path: Path, name: str) -> Rubric:
    """For a table of ratings, a built-in rubric that has its options, else a draft. For others, a built-in one."""
    preparation = Preparation(path, name, None, {}, {})
    if preparation.reading is None:
        raise InputError(preparation.error)
    return preparation.rubric
