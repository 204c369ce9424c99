from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from django.core.files import File
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from labeling.formats.mapping.spec import check_mapping
from labeling.formats.records import Fields
from labeling.formats.values import listing
from labeling.helpers.clock import changing_labels
from labeling.intake.files import check_readable, display_name, errors_in
from labeling.intake.importing import FileImport
from labeling.intake.tasks import IMPORT_JOB, UNDO_JOB
from labeling.intake.uploads import delete_files, store_file
from labeling.models import (
    Appeal,
    Claim,
    CorrectedReply,
    Decision,
    Holding,
    Import,
    Item,
    MeetingCase,
    Rating,
    Referral,
    Round,
    RoundItem,
    SavedMapping,
    SuiteCase,
    Thread,
    WorkedExample,
)
from labeling.settlement.actions import drop_disputes
from labeling.settlement.requests import hand_on_requests
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.jobs.actions import finish_job, reserve_job, run_job_now, start_job
from workspace.jobs.progress import Progress, Watcher
from workspace.models import Project, User
from workspace.text import storable

ADDED_TO_EARLIER_ITEMS = (
    "On items of earlier imports, its ratings and final labels are taken back. Scores, model labels and metadata stay."
)


def import_files(
    actor: User,
    project: Project,
    paths: Sequence[Path],
    mapping: Fields | None = None,
    *,
    skip_bad: bool = False,
    dry_run: bool = False,
    watcher: Watcher | None = None,
) -> list[Import]:
    """Imports files of this machine, in this process. If one is bad, none is stored. A dry run saves nothing."""
    _require_open(actor, project)
    for path in paths:
        check_readable(path)
    given = {"project": project, "created_by": actor, "mapping": mapping or {}, "skip_bad": skip_bad}
    imports = [Import(name=display_name(path.name), **given) for path in paths]
    if dry_run or len(paths) > 1:
        _count(imports, paths, Progress(watcher))
    if dry_run:
        return imports
    for each, path in zip(imports, paths, strict=True):
        each.counts, each.notes, each.problems = {}, [], []
        each.save()
        params = {"import": each.pk, "path": str(path.resolve())}
        run_job_now(actor, project, IMPORT_JOB, f"Import {each.name}", params, watcher)
        each.refresh_from_db()
    return imports


def upload_file(actor: User, project: Project, content: "File[bytes] | IO[bytes]", name: str) -> Import:
    """Keeps the file as a draft, to be previewed and then started."""
    _require_open(actor, project)
    upload = store_file(project, content)
    with transaction.atomic():
        draft = Import.objects.create(
            project=project, name=display_name(name), state=Import.State.DRAFT, upload=upload, created_by=actor
        )
        audit(actor, "import.uploaded", project, draft)
    return draft


@transaction.atomic
def start_import(actor: User, draft: Import, mapping: Fields, *, skip_bad: bool = False) -> Import:
    """Hands an upload to a worker. One that failed or was cancelled can be started again."""
    _require_open(actor, draft.project)
    with errors_in(draft.name):
        check_mapping(mapping)
    startable = Import.objects.filter(pk=draft.pk, state__in=[Import.State.DRAFT, Import.State.FAILED]).exclude(
        upload=""
    )
    fresh = {"counts": {}, "problems": [], "notes": [], "created_by": actor}
    if not startable.update(state=Import.State.PENDING, mapping=mapping, skip_bad=skip_bad, **fresh):
        raise ConflictError("This import has already been started.")
    draft.refresh_from_db()
    delete_files(draft, "rejects")
    draft.job = start_job(actor, draft.project, IMPORT_JOB, f"Import {draft.name}", {"import": draft.pk})
    draft.save(update_fields=["job"])
    audit(actor, "import.started", draft.project, draft)
    return draft


@transaction.atomic
def discard_draft(actor: User, draft: Import) -> None:
    require(actor, Permission.MANAGE, draft.project)
    if not Import.objects.select_for_update().filter(pk=draft.pk, state=Import.State.DRAFT).exists():
        raise ConflictError("This import has already been started.")
    audit(actor, "import.discarded", draft.project, draft)
    delete_files(draft)
    draft.delete()


def undo_import(actor: User, source_import: Import, *, in_place: bool = False) -> None:
    """Hides its items at once. A job then deletes them, in this process if `in_place`."""
    from labeling.intake.undoing import pass_on_items, shrink_strata

    project = source_import.project
    _require_open(actor, project)
    with changing_labels(project):
        source_import.refresh_from_db()
        if reason := why_not_undoable(source_import):
            raise ConflictError(reason)
        kept = pass_on_items(source_import)
        shrink_strata(source_import)
        source_import.notes = [kept_message(kept)] if kept else []
        if erased := source_import.items.exclude(erased_at=None).count():
            source_import.notes.append(
                f"Erased items that went with it: {erased:,}. If their file is imported again, erase them again."
            )
        source_import.state, source_import.problems = Import.State.UNDONE, []
        source_import.save(update_fields=["state", "problems", "notes"])
        Claim.objects.filter(project=project, round_item__item__source_import=source_import).delete()
        RoundItem.objects.filter(item__source_import=source_import).update(places=0, taken=0)
        drop_disputes(project, Item.objects.filter(source_import=source_import))
        hand_on_requests(project, Item.objects.filter(source_import=source_import), with_their_labels=True)
        audit(actor, "import.undone", project, source_import, kept=kept)
        queue = reserve_job if in_place else start_job
        job = queue(actor, project, UNDO_JOB, f"Undo {source_import.name}", {"import": source_import.pk})
    delete_files(source_import)
    if in_place:
        finish_job(job)


def why_not_undoable(source_import: Import) -> str:
    if source_import.state == Import.State.UNDONE:
        return "This import has already been undone."
    if source_import.state != Import.State.COMMITTED or (source_import.job and not source_import.job.is_finished):
        return "Only an import that has finished can be undone."
    own = Q(item__source_import=source_import)
    if Rating.objects.filter(own).exclude(round_item__round__kind=Round.Kind.IMPORTED).exists():
        return "This import has ratings that reviewers gave here, so it cannot be undone."
    if any(
        model.objects.filter(own).exists()
        for model in (Decision, CorrectedReply, Referral, WorkedExample, Thread, MeetingCase)
    ):
        return "People have worked on this import's items, so it cannot be undone."
    if Appeal.objects.filter(own).exists():
        return "Users have appealed against some of this import's items, so it cannot be undone."
    if SuiteCase.objects.filter(own).exists():
        return "Some of this import's items are cases of an exported suite, so it cannot be undone."
    project = source_import.project
    others = project.imports.filter(state=Import.State.COMMITTED).exclude(added_to=[]).only("name", "added_to")
    others = others.exclude(holdings__kind=Holding.Kind.ITEM)  # those keep the items that they added to
    if later := [f"{each.name} (import {each.pk})" for each in others if source_import.pk in each.added_to]:
        return (
            f"Labels or scores were added to these items by {listing(later, 5)}, and would be deleted with them. "
            f"If that is what you want, undo {'that import' if len(later) == 1 else 'those imports'} first."
        )
    if project.jobs.filter(kind=IMPORT_JOB, finished_at=None, lease_until__gt=timezone.now()).exists():
        return "Another import is running, and may be adding to these items. Try again when it has ended."
    return ""


def undone_message(source_import: Import) -> str:
    stay = [ADDED_TO_EARLIER_ITEMS] if source_import.added_to else []
    return " ".join([f"The import of {source_import.name} is undone.", *source_import.notes, *stay])


def kept_message(count: int) -> str:
    return f"Items that stay, because another import also held them: {count:,}."


def set_population(actor: User, source_import: Import, population: str) -> None:
    _require_open(actor, source_import.project)
    if population not in Import.Population.values:
        raise InputError(f"{population!r} is not a population. Use one of: {', '.join(Import.Population.values)}.")
    if source_import.state != Import.State.COMMITTED:
        raise ConflictError("Only an import that has finished has a population.")
    with changing_labels(source_import.project):
        source_import.population = population
        source_import.save(update_fields=["population"])
        audit(actor, "import.population_set", source_import.project, source_import, population=population)


@transaction.atomic
def save_mapping(actor: User, project: Project, name: str, mapping: Fields) -> SavedMapping:
    """Replaces any mapping of the same name."""
    _require_open(actor, project)
    if not 0 < len(name := storable(name).strip()) <= 100:
        raise InputError("A mapping's name has 1 to 100 characters.")
    with errors_in(name):
        check_mapping(mapping)
    saved, _ = SavedMapping.objects.update_or_create(project=project, name=name, defaults={"content": mapping})
    audit(actor, "mapping.saved", project, saved, name=name)
    return saved


@transaction.atomic
def delete_mapping(actor: User, saved: SavedMapping) -> None:
    _require_open(actor, saved.project)
    audit(actor, "mapping.deleted", saved.project, saved, name=saved.name)
    saved.delete()


def _require_open(actor: User, project: Project) -> None:
    require(actor, Permission.MANAGE, project)
    if project.archived_at:
        raise ConflictError("This project is archived. A lead can bring it back in its settings.")


def _count(imports: Sequence[Import], paths: Sequence[Path], progress: Progress) -> None:
    with ExitStack() as cleanup:
        files: list[FileImport] = []
        for each, path in zip(imports, paths, strict=True):
            file = FileImport(each, path, progress, cleanup)
            file.count(files)
            files.append(file)
