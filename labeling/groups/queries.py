from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.models import Rating, ReviewerGroup
from workspace.access import REVIEWING_ROLES
from workspace.errors import InputError
from workspace.models import Project, User


def possible_members(project: Project) -> QuerySet[User]:
    """Members who may review, and everyone who has rated here, whether named in a file or since departed."""
    members = project.memberships.filter(role__in=REVIEWING_ROLES).values("user")
    has_rated = Q(Exists(Rating.objects.filter(project=project, reviewer=OuterRef("pk"))))
    return User.objects.filter(
        Q(pk__in=members) | has_rated | Q(pk__in=project.reviewer_groups.values("members"))
    ).order_by("kind", "display_name", "username")


def name_of(user: User) -> str:
    """As commands and the API spell it."""
    return user.username if user.kind == User.Kind.PERSON else user.display_name


def members_named(project: Project, names: Sequence[str]) -> list[User]:
    """A person's username wins over the same name in a file, which is then written `imported:NAME`."""
    users = list(possible_members(project))
    known = {name_of(user): user for user in sorted(users, key=lambda user: user.kind == User.Kind.PERSON)}
    in_files = {f"imported:{name_of(user)}": user for user in users if user.kind != User.Kind.PERSON}
    if unknown := [name for name in names if name not in known | in_files]:
        listed = ", ".join(list(known)[:30]) or "none yet"
        raise InputError(f"{unknown[0]!r} is not a reviewer here. Reviewers: {listed}.")
    return list(dict.fromkeys((known | in_files)[name] for name in names))


def groups_of(project: Project) -> QuerySet[ReviewerGroup]:
    return project.reviewer_groups.prefetch_related("members", "decides").order_by("name")


def group_document(group: ReviewerGroup) -> dict[str, Any]:
    return {
        "name": group.name,
        "members": sorted(map(name_of, group.members.all())),
        "decides": sorted(each.question for each in group.decides.all()),
    }
