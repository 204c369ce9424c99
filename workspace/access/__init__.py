"""Who may do what in a project."""

from collections.abc import Collection
from enum import Enum

from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import Http404

from workspace.db.prepared import Parameter, Prepared
from workspace.models import Membership, Project, Role, User


class Permission(Enum):
    VIEW = "see this project"
    REVIEW = "review items"
    ADJUDICATE = "see other people's answers and decide"
    SEE_FIGURES = "see agreement and reports"
    MANAGE = "manage this project"


GRANTS: dict[str, frozenset[Permission]] = {
    Role.REVIEWER: frozenset({Permission.VIEW, Permission.REVIEW}),
    Role.ADJUDICATOR: frozenset({Permission.VIEW, Permission.REVIEW, Permission.ADJUDICATE, Permission.SEE_FIGURES}),
    Role.LEAD: frozenset(Permission),
    Role.OBSERVER: frozenset({Permission.VIEW, Permission.SEE_FIGURES}),
}
REVIEWING_ROLES = [role for role, granted in GRANTS.items() if Permission.REVIEW in granted]


def projects_of(user: User) -> QuerySet[Project]:
    return Project.objects.all() if user.is_superuser else Project.objects.filter(memberships__user=user)


@Prepared
def _project_with_role() -> QuerySet[Project]:
    role = Membership.objects.filter(project=OuterRef("pk"), user=Parameter("user")).values("role")
    return Project.objects.annotate(member_role=Subquery(role)).filter(slug=Parameter("slug"))


def get_project(user: User, slug: str) -> Project:
    """The project, with the user's role fetched in the same query. To an outsider it does not exist."""
    project = _project_with_role(slug=slug, user=user.pk)
    if project is None or not ((role := vars(project)["member_role"]) or user.is_superuser):
        raise Http404("No such project.")
    remember_role(project, user, role)
    return project


def remember_role(project: Project, user: User, role: str | None) -> None:
    """Lets later checks on this instance of the project skip their query."""
    vars(project)["_role"] = (user.pk, role)


def role_of(user: User, project: Project) -> str | None:
    remembered: tuple[int, str | None] | None = vars(project).get("_role")
    if remembered and remembered[0] == user.pk:
        return remembered[1]
    return Membership.objects.filter(project=project, user=user).values_list("role", flat=True).first()


def keep_out(user: User, project_ids: Collection[int]) -> None:
    """Gives this instance of the user no permission in these projects, whatever route it goes on to use."""
    vars(user)["_kept_out_of"] = project_ids


def permissions_of(user: User, project: Project) -> frozenset[Permission]:
    if not user.is_active or project.pk in vars(user).get("_kept_out_of", ()):
        return frozenset()
    granted = GRANTS.get(role_of(user, project) or "", frozenset())
    # An administrator runs every project, but rates only as a member.
    return granted | (frozenset(Permission) - {Permission.REVIEW}) if user.is_superuser else granted


def can(user: User, permission: Permission, project: Project) -> bool:
    return permission in permissions_of(user, project)


def require(user: User, permission: Permission, project: Project) -> None:
    if not can(user, permission, project):
        raise PermissionDenied(f"Your role does not let you {permission.value}.")


def can_create_projects(user: User) -> bool:
    return user.is_superuser or user.memberships.filter(role=Role.LEAD).exists()


def require_administrator(actor: User) -> None:
    if not actor.is_superuser:
        raise PermissionDenied("Only an administrator can do this.")
