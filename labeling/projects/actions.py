from collections.abc import Mapping

from django.db import transaction

from labeling.helpers.clock import changing_labels
from labeling.models import LabelClock
from labeling.projects.tasks import SETTLE_AGAIN
from rubrics.models import RubricVersion
from rubrics.schema import Changes, Rubric, rubric_to_data
from workspace.audit.actions import audit
from workspace.jobs.actions import finish_owed, reserve_job, start_job
from workspace.models import Project, User
from workspace.projects.actions import change_settings, create_empty_project

SETTLE_AGAIN_TITLE = "Applying the rule on majorities"


@transaction.atomic
def create_project(
    actor: User,
    slug: str,
    rubric: Rubric,
    *,
    name: str = "",
    purpose: str = Project.Purpose.BOTH,
    is_demo: bool = False,
) -> Project:
    """Creates the project and publishes the rubric as its version 1."""
    project = create_empty_project(actor, slug, name or rubric.name[:150], purpose, is_demo=is_demo)
    LabelClock.objects.create(project=project)
    version = RubricVersion.objects.create(
        project=project,
        number=1,
        content=rubric_to_data(rubric.model_copy(update={"changes": Changes()})),
        meanings=dict.fromkeys(rubric.question_keys, 1),
        created_by=actor,
    )
    audit(actor, "rubric.published", project, version, number=1)
    return project


def update_settings(actor: User, project: Project, changes: Mapping[str, object], *, wait: bool = False) -> None:
    """Changes settings, and has the labels that depend on them worked out again: by a job, or at once with `wait`."""
    with changing_labels(project):
        changed = change_settings(actor, project, changes)
        if "accept_majority" in changed:
            (reserve_job if wait else start_job)(actor, project, SETTLE_AGAIN, SETTLE_AGAIN_TITLE, {})
    if wait:
        finish_owed(project)
