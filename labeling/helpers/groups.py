"""What rounds and agreement need to know of reviewer groups."""

from labeling.models import DecidingGroup, ReviewerGroup
from rubrics.queries import current_version
from workspace.errors import InputError
from workspace.models import Project
from workspace.text import storable


def group_named(project: Project, name: str) -> ReviewerGroup:
    if group := project.reviewer_groups.filter(name__iexact=storable(name).strip()).first():
        return group
    known = ", ".join(project.reviewer_groups.order_by("name").values_list("name", flat=True)) or "none yet"
    raise InputError(f"There is no group {name!r}. Groups: {known}.")


def deciding_groups(project: Project) -> dict[str, ReviewerGroup]:
    """By question, without those that a later version of the rubric has removed."""
    stored = list(DecidingGroup.objects.filter(project=project).select_related("group"))
    asked = current_version(project).rubric.question_keys if stored else ()
    return {each.question: each.group for each in stored if each.question in asked}


def who_decides(project: Project) -> dict[str, str]:
    """For each question that a group decides, what that means for its agreement."""
    return {
        question: f"The group “{group}” decides {question}, and is one person. "
        "No agreement can be measured, so nothing is held back."
        if group.members.count() == 1
        else f"The group “{group}” decides {question}, so its figures and verdicts are that group's alone."
        for question, group in deciding_groups(project).items()
    }
