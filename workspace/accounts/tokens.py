"""Which tokens reach a project, and ending that."""

from django.db import transaction
from django.db.models import Q
from django.http import Http404

from workspace.access import Permission, can, projects_of
from workspace.audit.actions import audit
from workspace.models import ApiToken, Project, Role, User


def tokens_reaching(project: Project, owner: User | None = None) -> list[ApiToken]:
    """Those made for the project, and those for all the projects of a member or an administrator."""
    let_in = Q(user__in=project.memberships.values("user")) | Q(user__is_superuser=True)
    tokens = ApiToken.objects.usable().filter(let_in, Q(project=project) | Q(project=None))
    tokens = tokens.filter(user=owner) if owner else tokens
    ordered = tokens.select_related("user", "project").order_by("user__username", "pk")
    return [token for token in ordered if token.is_open_to(project.pk)]


def token_reaching(project: Project, token_id: int) -> ApiToken:
    if token := next((token for token in tokens_reaching(project) if token.pk == token_id), None):
        return token
    raise Http404("No such token reaches this project.")


def feeds_into(project: Project, owner: User) -> list[ApiToken]:
    """The owner's tokens on which a live feed may depend: those for adding items, and full ones once any came."""
    if not can(owner, Permission.MANAGE, project):
        return []
    has_sent = project.audit_events.filter(actor=owner, action__in=["flags.added", "appeal.filed"]).exists()
    scopes = {ApiToken.Scope.ADD_ITEMS, *([ApiToken.Scope.FULL] if has_sent else [])}
    return [token for token in tokens_reaching(project, owner) if token.scope in scopes]


def feed_warning(project: Project, owner: User, new_role: str = "") -> str:
    """What to tell whoever takes the owner's rights away. Empty if no feed depends on them, or it would go on."""
    goes_on = new_role and (new_role == Role.LEAD or owner.is_superuser)
    if goes_on or not (feeds := feeds_into(project, owner)):
        return ""
    names = ", ".join(f"“{token}”" for token in feeds)
    return (
        f"Live flags and appeals reach {project} on a token of {owner}’s: {names}. "
        "They are refused from then on, until their sender has a token of another lead’s."
    )


@transaction.atomic
def close_to_project(actor: User, token: ApiToken, project: Project) -> None:
    """For good, whatever role its owner has later. A step of actions that check permission."""
    stored = ApiToken.objects.select_for_update().get(pk=token.pk)
    if stored.is_open_to(project.pk):
        stored.closed_projects = token.closed_projects = [*stored.closed_projects, project.pk]
        stored.save(update_fields=["closed_projects"])
        audit(actor, "token.revoked", project, token, owner=token.user.username, this_project_only=not token.project_id)


def audit_token(actor: User, action: str, token: ApiToken, **details: object) -> None:
    """A token for all projects goes into the install's log, and into that of each project that it reaches."""
    details = {"owner": token.user.username, **details}
    audit(actor, action, token.project, token, **details)
    if token.project is None:
        for project in projects_of(token.user).exclude(pk__in=token.closed_projects):
            audit(actor, action, project, token, **details, all_projects=True)
