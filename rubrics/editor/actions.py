from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone

from rubrics.editor.merging import Clash, Data
from rubrics.editor.queries import WorkingCopy, combine, without_changes, working_copy
from rubrics.models import RubricDraft, RubricVersion
from rubrics.schema import Changes, Rubric, RubricError, rubric_from_data, rubric_to_data
from rubrics.signals import draft_saved
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import Project, User

EDITED_MEANWHILE = "Somebody changed the rubric meanwhile. Look at it again first."


class EditClashError(ConflictError):
    """Nothing was saved. `merged` holds both people's edits, with the caller's wherever they clash."""

    def __init__(self, merged: Data, clashes: list[Clash], theirs: WorkingCopy) -> None:
        editor = theirs.draft.edited_by if theirs.draft else theirs.current.created_by
        super().__init__(f"While you were editing, {editor} changed the same part of the rubric.")
        self.merged, self.clashes, self.theirs = merged, clashes, theirs


@transaction.atomic
def save_draft(actor: User, project: Project, rubric: Rubric, *, started_from: Rubric) -> RubricDraft:
    """Applies the edits that lead from `started_from` to `rubric`, keeping whatever others have saved since."""
    require(actor, Permission.MANAGE, project)
    theirs = working_copy(project)
    merged, clashes = combine(project, started_from, rubric, theirs.rubric)
    try:
        combined = rubric_from_data(merged, "Together")
    except RubricError as error:
        raise EditClashError(merged, clashes, theirs) from error
    if clashes:
        raise EditClashError(merged, clashes, theirs)
    return _store(actor, theirs, combined)


@transaction.atomic
def replace_draft(actor: User, project: Project, rubric: Rubric, *, fingerprint: str | None) -> RubricDraft:
    """Only in place of the text with that fingerprint. With None, only if there is no draft."""
    require(actor, Permission.MANAGE, project)
    seen = working_copy(project)
    if fingerprint is None and seen.draft:
        raise ConflictError(f"There is already a draft, last edited by {seen.draft.edited_by}. Discard it first.")
    if fingerprint not in (None, seen.fingerprint):
        raise ConflictError(EDITED_MEANWHILE)
    return _store(actor, seen, rubric)


def restore_version(actor: User, version: RubricVersion, *, fingerprint: str | None) -> RubricDraft:
    """History only moves forward: the old text becomes the draft, to be published as a new version."""
    rubric = version.rubric.model_copy(update={"changes": Changes(note=f"Goes back to version {version.number}.")})
    return replace_draft(actor, version.project, rubric, fingerprint=fingerprint)


@transaction.atomic
def approve_draft(actor: User, project: Project, *, fingerprint: str) -> None:
    """Covers every edit but the actor's own. If both leads edited the draft, it takes both their approvals."""
    require(actor, Permission.MANAGE, project)
    seen, draft = _draft_as_seen(project, fingerprint)
    if seen.editors == [actor]:
        raise InputError("You made the last edit, so another lead must approve it.")
    if seen.is_behind:
        raise ConflictError("A newer version was published. Save the draft again to bring it up to date first.")
    unchanged = RubricDraft.objects.filter(pk=draft.pk, edit=draft.edit)
    if not unchanged.select_for_update().first():
        raise ConflictError(EDITED_MEANWHILE)
    draft.approvers.add(actor)
    if not seen.unapproved:
        unchanged.update(approved_by=actor)
    audit(actor, "rubric.draft_approved", project, draft, edit=draft.edit)


@transaction.atomic
def discard_draft(actor: User, project: Project, *, fingerprint: str | None) -> None:
    require(actor, Permission.MANAGE, project)
    _, draft = _draft_as_seen(project, fingerprint)
    if not RubricDraft.objects.filter(pk=draft.pk, edit=draft.edit).delete()[0]:
        raise ConflictError(EDITED_MEANWHILE)
    audit(actor, "rubric.draft_discarded", project, draft)


def _draft_as_seen(project: Project, fingerprint: str | None) -> tuple[WorkingCopy, RubricDraft]:
    seen = working_copy(project)
    if seen.draft is None:
        raise ConflictError("There is no draft. It may have been published or discarded.")
    if fingerprint not in (None, seen.fingerprint):
        raise ConflictError(EDITED_MEANWHILE)
    return seen, seen.draft


def _store(actor: User, seen: WorkingCopy, rubric: Rubric) -> RubricDraft:
    """Any edit withdraws an approval."""
    if seen.draft and not seen.is_behind and seen.rubric == rubric:
        return seen.draft
    project = seen.current.project
    fields = {"base": seen.current, "content": rubric_to_data(rubric), "edited_by": actor, "edited_at": timezone.now()}
    if seen.draft is None:
        try:
            RubricDraft.objects.create(project=project, **fields)
        except IntegrityError as error:
            raise ConflictError(EDITED_MEANWHILE) from error
    else:
        unchanged = RubricDraft.objects.filter(pk=seen.draft.pk, edit=seen.draft.edit)
        if not unchanged.update(edit=F("edit") + 1, approved_by=None, **fields):
            raise ConflictError(EDITED_MEANWHILE)
    draft = RubricDraft.objects.get(project=project)
    draft.approvers.clear()
    # A draft that says what is published holds nobody's edits.
    earlier = [] if seen.rubric == without_changes(seen.current.rubric) else seen.editors
    draft.editors.set(earlier if earlier and seen.rubric == rubric else [*earlier, actor])
    draft_saved.send(RubricDraft, actor=actor, project=project, before=rubric_to_data(seen.rubric), after=draft.content)
    audit(actor, "rubric.draft_saved", project, draft, edit=draft.edit)
    return draft
