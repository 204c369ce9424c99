"""Takes the demo out of an install, and nothing else."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Min, ProtectedError, QuerySet

from doubleread.demo.setup import ACCOUNTS, forget_passwords
from exports.datasets import storage
from exports.erasure.files import compact_database
from labeling.intake.uploads import delete_files
from labeling.items.text_index import forget_text
from labeling.models import Import, Item
from workspace.access import Permission, require
from workspace.accounts.actions import cancel_sign_in_links, command_line_actor
from workspace.accounts.sessions import end_sessions
from workspace.audit.actions import audit
from workspace.db.deleting import delete_with_dependants
from workspace.errors import ConflictError
from workspace.models import AuditEvent, Project, Role, User


@dataclass(frozen=True)
class Removal:
    projects: list[str]
    accounts: list[str]
    added_imports: list[str]  # what people brought into the demo's projects
    left_without_lead: list[str]


def plan_removal(actor: User) -> Removal:
    projects, accounts = _projects(), _accounts()
    if not projects:
        raise ConflictError("This install holds no demo.")
    for project in projects:
        require(actor, Permission.MANAGE, project)
    # The demo makes its accounts last.
    added = Import.objects.filter(project__in=projects, state=Import.State.COMMITTED)
    added = added.filter(created_at__gt=accounts.aggregate(at=Min("date_joined"))["at"]) if accounts else added
    led = Project.objects.filter(is_demo=False, memberships__role=Role.LEAD, memberships__user__in=accounts).distinct()
    return Removal(
        projects=[project.name for project in projects],
        accounts=[account.username for account in accounts],
        added_imports=list(added.order_by("pk").values_list("name", flat=True)),
        left_without_lead=[
            project.name for project in led if not project.memberships.filter(role=Role.LEAD).exclude(user__in=accounts)
        ],
    )


def remove_demo(actor: User, *, with_added_imports: bool = False) -> Removal:
    removal = plan_removal(actor)
    if removal.added_imports and not with_added_imports:
        raise ConflictError(
            f"The demo's projects also hold what was imported from {', '.join(removal.added_imports)}. "
            "Export that first, then confirm that it is to be deleted too."
        )
    with transaction.atomic():
        accounts = list(_accounts())
        for project in _projects():
            accounts += User.objects.filter(username__startswith=f"imported:{project.pk}:")
            _remove_project(project)
        audit(command_line_actor() if actor in accounts else actor, "demo.removed", None, by=actor.username)
        for account in accounts:
            _remove_account(account)
    forget_passwords()
    compact_database()
    return removal


def _projects() -> QuerySet[Project]:
    return Project.objects.filter(is_demo=True).order_by("pk")


def _accounts() -> QuerySet[User]:
    return User.objects.filter(username__in=ACCOUNTS).order_by("pk")


def _remove_project(project: Project) -> None:
    for export in project.exports.all():
        storage.discard(export)
    for source_import in project.imports.all():
        delete_files(source_import)
    forget_text(project, Item.objects.filter(project=project).values_list("pk", flat=True))
    delete_with_dependants(Project.objects.filter(pk=project.pk))


def _remove_account(account: User) -> None:
    end_sessions(account)
    try:
        with transaction.atomic():
            AuditEvent.objects.filter(project=None, actor=account).delete()
            User.objects.filter(pk=account.pk).delete()
    except ProtectedError:  # its work in a real project stays under its name, and it can never sign in
        cancel_sign_in_links(account)
        account.memberships.all().delete()
        account.api_tokens.all().delete()
        account.is_active = False
        account.set_unusable_password()
        account.save()
