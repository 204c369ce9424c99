"""For someone trying Doubleread alone: from a file to a project, a round with one reviewer, and an account."""

from collections import deque
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from labeling.formats.mapping.guess import guess_plan
from labeling.formats.mapping.spec import laid_over
from labeling.formats.mapping.uses import detected_uses, mapping_of
from labeling.formats.reading import Reading
from labeling.formats.records import Fields
from labeling.intake.actions import import_files
from labeling.intake.files import check_readable, display_name, errors_in
from labeling.intake.fitting import fitting_rubric_name
from labeling.intake.rows import new_item
from labeling.intake.staging import Staging
from labeling.intake.starting import create_project_for
from labeling.models import Import, Item
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from rubrics.queries import built_in_rubric, current_version
from rubrics.schema import Rubric
from workspace.accounts.actions import create_account
from workspace.errors import InputError
from workspace.jobs.progress import Watcher
from workspace.members.actions import set_member
from workspace.models import Project, Role, User

USERNAME = "solo"
_GUESSED = {"user": "the message", "assistant": "the reply", "score": "a score", "blocked": "the guardrail's verdict"}


@dataclass
class Solo:
    user: User
    source_import: Import
    rubric_name: str


def guess_mapping(path: Path, given: Fields) -> tuple[Fields, list[str]]:
    """The mapping with guessed columns under what is `given`, and the guesses in words."""
    check_readable(path)
    with errors_in(display_name(path.name)):
        reading = Reading(path, given)
        plan, detected = guess_plan(reading, labels=False), detected_uses(reading)
        guesses = [
            f"Took the column {name!r} for {_GUESSED.get(use.kind, f'the {use.kind}')}."
            for name, use in plan.uses.items()
            if use.kind != detected[name].kind
        ]
        return laid_over(mapping_of(plan, reading), given), guesses


def set_up_solo_project(
    actor: User, path: Path, mapping: Fields, rubric: Rubric | None, *, skip_bad: bool, watcher: Watcher | None
) -> Solo:
    """The same file name again goes back to the same project, and adds what is new."""
    check_readable(path)
    name = display_name(path.name)
    user = User.objects.filter(username=USERNAME).first()
    own = Project.objects.filter(memberships__user__username=USERNAME, archived_at=None, imports__name=name)
    project = None if rubric else own.order_by("pk").last()
    if project is None:
        rubric = rubric or built_in_rubric(fitting_rubric_name(path, name, mapping))
        _refuse_bad_file(path, name, mapping, rubric, skip_bad=skip_bad)
        project = create_project_for(actor, name, rubric)
    is_first = not User.objects.filter(kind=User.Kind.PERSON).exists()
    user = user or create_account(actor, USERNAME, administrator=is_first)
    set_member(actor, project, user, Role.LEAD)
    [source_import] = import_files(actor, project, [path], mapping, skip_bad=skip_bad, watcher=watcher)
    if Item.objects.of(project).ratable().filter(round_items=None).exclude(state=Item.State.SETTLED).exists():
        open_round(actor, project, RoundPlan(overlap=1), wait=True)
    return Solo(user, source_import, current_version(project).rubric.name)


def _refuse_bad_file(path: Path, name: str, mapping: Fields, rubric: Rubric, *, skip_bad: bool) -> None:
    """Before there is a project, so that a bad file leaves no empty one behind."""
    with errors_in(name):
        reading = Reading(path, mapping, rubric)
    with Staging(Project(), name, reading) as staging, errors_in(name, reading.container.unit):
        deque(staging.batches(partial(new_item, project=staging.project)), maxlen=0)
        if staging.counts.rejected and not skip_bad:
            raise InputError(staging.problems.refusal(staging.counts.rejected))
        if not staging.item_count:
            raise InputError(f"{name} holds no messages to label.")
