from collections.abc import Mapping

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone

from workspace.access import Permission, can_create_projects, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import Membership, Project, Role, User
from workspace.text import storable

SETTINGS = (
    "name",
    "claim_minutes",
    "show_machine_signals",
    "request_once",
    "mask_personal_data",
    "blurred_categories",
    "accept_majority",
    "show_reviewer_names",
    "allow_own_adjudication",
    "require_second_approval",
    "verdict_min_items",
    "reliable_alpha",
    "tentative_alpha",
    "skewed_raw",
    "skewed_raw_when_rare",
)


@transaction.atomic
def create_empty_project(actor: User, slug: str, name: str, purpose: str, *, is_demo: bool = False) -> Project:
    if not can_create_projects(actor):
        raise PermissionDenied("Only an administrator, or the lead of a project, can create one.")
    project = Project(slug=slug, name=name, purpose=purpose, is_demo=is_demo)
    _check(project)
    if Project.objects.filter(slug__iexact=slug).exists():
        raise ConflictError(f"There is already a project {slug!r}.")
    project.save()
    if actor.kind == User.Kind.PERSON:
        Membership.objects.create(project=project, user=actor, role=Role.LEAD)
    audit(actor, "project.created", project, project)
    return project


@transaction.atomic
def change_settings(actor: User, project: Project, changes: Mapping[str, object]) -> list[str]:
    """Returns the names of the settings that changed."""
    require(actor, Permission.MANAGE, project)
    if unknown := changes.keys() - set(SETTINGS):
        raise InputError(f"{min(unknown)!r} is not a setting. Settings: {', '.join(SETTINGS)}.")
    before = {name: getattr(project, name) for name in changes}
    for name, value in changes.items():
        setattr(project, name, value)
    _check(project)
    changed = {name: getattr(project, name) for name in changes if getattr(project, name) != before[name]}
    if changed:
        project.save(update_fields=list(changed))
        audit(actor, "project.changed", project, project, **changed)
    return list(changed)


@transaction.atomic
def set_archived(actor: User, project: Project, archived: bool) -> None:
    """A project that holds items is archived, and never deleted."""
    require(actor, Permission.MANAGE, project)
    if archived == bool(project.archived_at):
        return
    project.archived_at = timezone.now() if archived else None
    project.save(update_fields=["archived_at"])
    audit(actor, "project.archived" if archived else "project.restored", project, project)


def _check(project: Project) -> None:
    try:
        project.clean_fields()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise InputError(f"{field}: {messages[0]}") from error
    categories = project.blurred_categories
    if not isinstance(categories, list) or any(
        not isinstance(name, str) or name != storable(name) for name in categories
    ):
        raise InputError("blurred_categories: give a list of category names.")
    if project.tentative_alpha > project.reliable_alpha:
        raise InputError("The alpha for “tentative” cannot be above the alpha for “reliable”.")
