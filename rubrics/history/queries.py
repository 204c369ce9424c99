from django.shortcuts import get_object_or_404

from rubrics.editor.queries import working_copy
from rubrics.masking import as_shown
from rubrics.models import RubricVersion
from rubrics.queries import current_version, published_versions
from rubrics.schema import Changes, Rubric, rubric_to_data
from rubrics.schema.redline import Section, redline
from workspace.access import Permission, require
from workspace.errors import InputError
from workspace.models import Project, User

DRAFT = "draft"


def version_or_404(project: Project, number: int) -> RubricVersion:
    return get_object_or_404(published_versions(project), number=number)


def numbered_version(project: Project, number: int | None) -> RubricVersion:
    """With None, the current one."""
    version = current_version(project) if number is None else published_versions(project).filter(number=number).first()
    if version is None:
        raise InputError(f"There is no version {number}. The newest is {current_version(project).number}.")
    return version


def named_rubric(viewer: User, project: Project, name: str) -> Rubric:
    """`name` is a version's number, or `draft`, which only leads may read."""
    if name == DRAFT:
        require(viewer, Permission.MANAGE, project)
        return working_copy(project).rubric
    if not (name.isascii() and name.isdigit() and len(name) < 10):
        raise InputError(f"{name!r} is neither a version's number nor {DRAFT!r}.")
    return numbered_version(project, int(name)).rubric


def differences(viewer: User, project: Project, before: str, after: str) -> list[Section]:
    """Between two rubrics, named as for `named_rubric`."""
    old, new = (as_shown(project.pk, named_rubric(viewer, project, name)) for name in (before, after))
    if before == DRAFT:
        return redline(old, new, [])
    steps = steps_between(project.pk, int(before), None if after == DRAFT else int(after))
    return redline(old, new, [*steps, new.changes] if after == DRAFT else steps)


def steps_between(project_id: int, first: int, last: int | None) -> list[Changes]:
    """What led from one version to a later one, or with None to the current one."""
    later = RubricVersion.objects.filter(project=project_id, number__gt=first).order_by("number")
    return [version.rubric.changes for version in (later if last is None else later.filter(number__lte=last))]


def version_document(version: RubricVersion) -> dict[str, object]:
    return {
        "number": version.number,
        "note": version.rubric.changes.note,
        "published_by": str(version.created_by),
        "approved_by": version.approved_by and str(version.approved_by),
        "published_at": version.created_at,
    }


def version_with_rubric(version: RubricVersion) -> dict[str, object]:
    return version_document(version) | {"rubric": rubric_to_data(as_shown(version.project_id, version.rubric))}
