from collections.abc import Collection

from labeling.groups.queries import name_of, possible_members
from labeling.helpers.clock import changing_labels
from labeling.helpers.groups import deciding_groups
from labeling.models import DecidingGroup, ReviewerGroup, Round
from labeling.rounds.places import places_in
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.jobs.actions import start_job
from workspace.models import Project, User
from workspace.text import storable

SETTLE_JOB = "groups.settle"
LONGEST_NAME = 60


def set_group(actor: User, project: Project, name: str, members: Collection[User]) -> ReviewerGroup:
    """Creates the group, or replaces its members."""
    require(actor, Permission.MANAGE, project)
    name = storable(name).strip()
    if not 0 < len(name) <= LONGEST_NAME or set(name) & set("/:=") or name in {".", ".."}:
        raise InputError(f"A group's name has 1 to {LONGEST_NAME} characters, and no /, : or =.")
    if not members:
        raise InputError("A group needs at least one reviewer.")
    if strangers := set(members) - set(possible_members(project)):
        raise InputError(f"{strangers.pop()} is not a reviewer in this project.")
    with changing_labels(project):
        group = project.reviewer_groups.filter(name__iexact=name).first() or project.reviewer_groups.create(name=name)
        if set(group.members.all()) != set(members):
            group.members.set(members)
            audit(actor, "group.set", project, group, name=group.name, members=sorted(map(name_of, members)))
            if group.decides.exists():
                _settle_again(actor, project)
    return group


def remove_group(actor: User, group: ReviewerGroup) -> None:
    require(actor, Permission.MANAGE, group.project)
    with changing_labels(group.project):
        group.decides.exclude(question__in=deciding_groups(group.project)).delete()
        if decided := group.decides.first():
            raise ConflictError(f"{group} decides {decided.question}. Change that first.")
        for round in group.project.rounds.filter(keeps_places=True).exclude(state=Round.State.CLOSED):
            if places_in(round).filter(group=group).exists():
                raise ConflictError(f"{round} keeps places for {group}. Close it first.")
        audit(actor, "group.removed", group.project, group, name=group.name)
        group.delete()


def set_deciding_group(actor: User, project: Project, question: str, group: ReviewerGroup | None) -> None:
    """With no group, everyone's answers count alike. A job then settles the items again."""
    require(actor, Permission.MANAGE, project)
    keys = [each.key for each in current_version(project).rubric.questions_with_options]
    if group and question not in keys:
        raise InputError(f"There is no question {question!r} with options. Use one of: {', '.join(keys)}.")
    with changing_labels(project):
        stored = DecidingGroup.objects.filter(project=project, question=storable(question))
        if stored.values_list("group", flat=True).first() == (group and group.pk):
            return
        stored.delete()
        if group:
            DecidingGroup.objects.create(project=project, question=question, group=group)
        audit(actor, "group.decides", project, group, question=question, group=group and group.name)
        _settle_again(actor, project)


def _settle_again(actor: User, project: Project) -> None:
    start_job(actor, project, SETTLE_JOB, "Applying whose answer decides", {})
