"""Publishes a version. One transaction holds the version, the merges, the withdrawn labels and the new rounds."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from labeling.helpers.clock import changing_labels
from labeling.intake.tasks import IMPORT_JOB
from labeling.judges.staleness import mark_stale
from labeling.models import FinalLabel, Item, Publication, Round
from labeling.revision import meanings
from labeling.revision.impact import Impact, as_input_error, work_out_impact
from labeling.revision.reach import UNRATABLE, reached_by
from labeling.revision.reopening import fill_new_question_round, fill_relabel_round
from labeling.rounds.lending import give_back
from labeling.rounds.moving import move_rounds
from labeling.settlement.actions import settle, withdraw_labels
from labeling.settlement.merging import merge_options
from rubrics.models import RubricDraft, RubricVersion
from rubrics.queries import current_version
from rubrics.schema import Rubric, rubric_to_data
from rubrics.schema.changes import Change, merges, require_decided, same_text
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.db import id_batches, read_snapshot
from workspace.errors import ConflictError
from workspace.jobs.actions import start_job
from workspace.models import Job, Project, User

SETTLE_JOB = "settle-after-publishing"
# Up to this many items are settled again within the publishing; more are left to a job.
SETTLED_AT_ONCE = 2000
NEEDS_APPROVAL = (
    "This project needs a second lead's approval. Make this the draft, with its note and scope, have another lead "
    "approve it, then publish it unchanged."
)


def preview(actor: User, project: Project, rubric: Rubric, *, overlap: int | None = None) -> Impact:
    """What publishing would do. Changes that still need a scope are listed, and reach nothing."""
    require(actor, Permission.MANAGE, project)
    with read_snapshot():
        return work_out_impact(project, current_version(project), rubric, overlap)


def dry_run(actor: User, project: Project, rubric: Rubric | None = None, *, overlap: int | None = None) -> Impact:
    """A preview of `rubric`, by default the draft, that refuses a missing scope as publishing would."""
    require(actor, Permission.MANAGE, project)
    impact = preview(actor, project, rubric or current_draft(project).rubric, overlap=overlap)
    with as_input_error():
        require_decided(impact.changes)
    if impact.changes and project.require_second_approval and not _approver(project, impact):
        impact.warnings.append(NEEDS_APPROVAL)
    return impact


def publish(
    actor: User, project: Project, rubric: Rubric | None = None, *, overlap: int | None = None, edit: int | None = None
) -> tuple[Impact, RubricVersion]:
    """Publishes `rubric`, by default the draft. Returns the impact and the version now in force.

    A rubric that differs in nothing makes no new version. With `edit`, the draft must be as the caller saw it.
    """
    require(actor, Permission.MANAGE, project)
    if project.archived_at:
        raise ConflictError("This project is archived. A lead can bring it back in its settings.")
    with changing_labels(project):
        # Locked, so that an edit cannot slip in between reading the draft and deleting it.
        RubricDraft.objects.select_for_update().filter(project=project).first()
        rubric = rubric or current_draft(project, edit).rubric
        impact = work_out_impact(project, current_version(project), rubric, overlap)
        if not impact.changes:
            return impact, impact.before
        with as_input_error():
            require_decided(impact.changes)
        _refuse_during_import(project)
        approver = _approver(project, impact)
        if project.require_second_approval and approver is None:
            raise ConflictError(NEEDS_APPROVAL)
        return impact, _apply(actor, project, impact, approver)


def current_draft(project: Project, edit: int | None = None) -> RubricDraft:
    draft, current = RubricDraft.objects.filter(project=project).first(), current_version(project)
    if draft is None:
        raise ConflictError("There is no draft. Edit the rubric first; an earlier draft may have been published.")
    if edit is not None and edit != draft.edit:
        raise ConflictError("The draft was edited meanwhile. Look at its changes again.")
    if draft.base_id != current.pk:
        raise ConflictError(
            f"Version {current.number} was published after this draft was begun, and the draft would undo it. "
            "Open the draft to bring it up to date."
        )
    return draft


def left_to_settle(publication: Publication) -> QuerySet[Item]:
    """The items whose dispute or state the publishing may have outdated."""
    items, changes = Item.objects.of(publication.version.project), publication.changes
    changes_what_is_asked = any(change.kind in {"condition", "removed_question"} for change in changes)
    if changes_what_is_asked or any(_touches_never_events(publication, change) for change in changes):
        return items.exclude(state=Item.State.NEW)
    if all(change.kind == "wording" for change in changes):
        return items.none()
    outdated = Q(state=Item.State.DISPUTED) | UNRATABLE
    if merged := {change.question for change in changes if change.kind == "merge"}:
        by_majority = FinalLabel.objects.current().filter(item=OuterRef("pk"), question__in=merged, basis="majority")
        outdated |= Q(Exists(by_majority))
    return items.filter(outdated)


def _apply(actor: User, project: Project, impact: Impact, approver: User | None) -> RubricVersion:
    before, rubric, changes = impact.before, impact.rubric, impact.changes
    trials = meanings.trials_to_adopt(before, rubric)
    version = RubricVersion.objects.create(
        project=project,
        number=(before.number or 0) + 1,
        content=rubric_to_data(rubric),
        meanings=meanings.next_meanings(before, rubric, changes, trials),
        narrowed=meanings.narrowed_categories(changes),
        created_by=actor,
        approved_by=approver,
    )
    publication = Publication.objects.create(
        version=version, previous=before, summary=impact.summary(), overlap=impact.overlap
    )
    _withdraw(project, impact)
    mark_stale(project, changes)
    for key in rubric.question_keys:
        merge_options(version, key, merges(changes, key))
    for trial in trials:
        meanings.adopt_trial(trial, version)
    # A trial of something else is overtaken. Its ratings wait, in case that meaning is published later.
    overtaken = list(project.rounds.filter(kind=Round.Kind.TRIAL).exclude(state=Round.State.CLOSED))
    project.rounds.filter(kind=Round.Kind.TRIAL).update(state=Round.State.CLOSED)
    move_rounds(version)
    for round in overtaken:
        give_back(round)
    fill_relabel_round(publication, impact.relabel_seats)
    fill_new_question_round(publication, impact.new_question_seats)
    _settle_or_queue(actor, publication)
    _finish_draft(project, version)
    counts = {"reopened_items": impact.reopened_items, "carried_items": impact.carried_items}
    audit(actor, "rubric.published", project, version, number=version.number, **counts)
    return version


def _withdraw(project: Project, impact: Impact) -> None:
    withdrawn = dict(impact.reopened)
    for change in impact.changes:
        if change.kind == "removed_question":
            withdrawn[change.question] = reached_by(project, change, impact.before.rubric.question(change.question))
    for question, item_ids in withdrawn.items():
        withdraw_labels(sorted(item_ids), question)


def _settle_or_queue(actor: User, publication: Publication) -> None:
    version, items = publication.version, left_to_settle(publication)
    if items[: SETTLED_AT_ONCE + 1].count() > SETTLED_AT_ONCE:
        title = f"Updating disputes for version {version.number}"
        start_job(actor, version.project, SETTLE_JOB, title, {"publication": publication.pk})
    else:
        for batch in id_batches(items):
            settle(version.project, batch, version)


def _touches_never_events(publication: Publication, change: Change) -> bool:
    """Whether answers that are carried now call for an adjudicator, or no longer do."""
    if change.kind != "merge" and "means" not in change.edits:
        return False
    rubrics = (publication.previous.rubric, publication.version.rubric)
    return any("never_event" in rubric.question(change.question).meanings for rubric in rubrics)


def _approver(project: Project, impact: Impact) -> User | None:
    """An approval covers the draft's exact text, note and scope."""
    draft = RubricDraft.objects.filter(project=project, base=impact.before).first()
    return draft.approved_by if draft and draft.rubric == impact.rubric else None


def _refuse_during_import(project: Project) -> None:
    running = project.jobs.filter(kind=IMPORT_JOB, state=Job.State.RUNNING, lease_until__gt=timezone.now())
    if running.exists():
        raise ConflictError(
            "An import is running, and its labels follow the current version. Publish once it has ended."
        )


def _finish_draft(project: Project, version: RubricVersion) -> None:
    """A draft that says something else is somebody's work, and stays."""
    draft = RubricDraft.objects.filter(project=project).first()
    if draft and (same_text(draft.rubric, version.rubric) or same_text(draft.rubric, draft.base.rubric)):
        draft.delete()
