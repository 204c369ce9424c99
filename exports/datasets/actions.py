from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from exports.datasets import storage
from exports.datasets.accounts import Comparison, compare, exported_lines
from exports.datasets.build import Order, build, manifest_text
from exports.datasets.catalogue import Format, get_format
from exports.datasets.options import Options
from exports.datasets.reliability import Reliabilities
from exports.datasets.scratch import scratch_database
from exports.models import Export
from labeling.helpers.blindness import disclose
from labeling.models import Item, LabelClock
from rubrics.queries import current_version
from workspace.access import Permission, can, require
from workspace.audit.actions import audit
from workspace.db import among, batched, let_others_write
from workspace.errors import ConflictError, InputError
from workspace.jobs.actions import finish_owed, run_job_now, start_job
from workspace.jobs.owed import refuse_while_owed
from workspace.jobs.progress import JobStoppedError, Progress, Watcher
from workspace.models import AuditEvent, Job, Project, User

JOB_KIND = "export"


def checked_request(actor: User, project: Project, format_key: str, options: Options) -> tuple[Format, Options]:
    require(actor, Permission.MANAGE, project)
    format = get_format(format_key)
    format.selection.questions(current_version(project).rubric)
    if options.since and options.until and options.since > options.until:
        raise InputError("The first day is after the last day.")
    return format, options.with_default_mask(format.family != "record")


def start_export(actor: User, project: Project, format_key: str, options: Options) -> Export:
    with transaction.atomic():
        export = _create(actor, project, format_key, options)
        export.job = start_job(actor, project, JOB_KIND, _title(export), {"export": export.pk})
        export.save(update_fields=["job"])
    return Export.objects.get(pk=export.pk)


def export_now(
    actor: User, project: Project, format_key: str, options: Options, watcher: Watcher | None = None
) -> Export:
    export = _create(actor, project, format_key, options)
    run_job_now(actor, project, JOB_KIND, _title(export), {"export": export.pk}, watcher)
    return Export.objects.get(pk=export.pk)


def write_export(job: Job, progress: Progress) -> Export:
    """The job. Nothing can be downloaded until the ledger and the storage both have everything."""
    Export.objects.filter(pk=job.params["export"]).update(job=job)
    export = Export.objects.get(pk=job.params["export"])
    if export.finished_at:
        return export
    if job.attempts > 1:
        storage.discard(export)
    progress(0, None, "Finishing earlier changes")
    finish_owed(job.project)
    started = timezone.now()
    progress(0, None, "Measuring agreement")
    project, options = job.project, Options.model_validate(export.options)
    order = Order(project, get_format(export.format), options, Reliabilities(project), export.pk)
    with storage.work_folder(export) as root, scratch_database() as scratch:
        manifest, guard = build(order, root, scratch, progress)
        export.folder = storage.store(export, job.attempts, root)
        progress(progress.done, progress.total, "Recording which prompts have left")
        guard.bind()
    with transaction.atomic():
        still_held = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts)
        if not still_held.update(step="Done"):
            raise JobStoppedError
        _refuse_after_erasure(project, started)
        export.manifest_text, export.finished_at = manifest_text(manifest), timezone.now()
        export.turns_bound = True
        export.save(update_fields=["folder", "manifest_text", "finished_at", "turns_bound"])
        details = {"format": export.format, "rows": manifest["rows"], "masked": bool(options.mask)}
        audit(job.actor, "export.finished", project, export, **details, overridden=manifest["included_unreliable"])
    return export


def release_export(actor: User, export: Export) -> None:
    """Call before handing over any of its files."""
    project = export.project
    require(actor, Permission.MANAGE, project)
    refuse_while_owed(project)
    if export.state == "erased":
        raise ConflictError("This export's files were removed, because they held text that has been erased.")
    if export.state != "ready":
        raise ConflictError("This export has not finished, so it has no files.")
    earlier = AuditEvent.objects.filter(project=project, actor=actor, action="export.downloaded")
    if can(actor, Permission.REVIEW, project) and not earlier.filter(target=f"export:{export.pk}").exists():
        is_revealing = (line for line in exported_lines(export) if line["labels"] or export.format == "ratings")
        disclose_items(actor, project, (line["item"] for line in is_revealing))
    audit(actor, "export.downloaded", project, export, format=export.format)


def compare_exports(actor: User, before: Export, after: Export, limit: int) -> Comparison:
    require(actor, Permission.MANAGE, before.project)
    comparison = compare(before, after, limit)
    disclose_items(actor, before.project, (change["item"] for change in comparison.changes))
    return comparison


def disclose_items(actor: User, project: Project, item_ids: Iterable[int]) -> None:
    for batch in batched(item_ids, 10_000):
        disclose(actor, project, Item.objects.filter(pk__in=among(batch)))
        let_others_write()


def _refuse_after_erasure(project: Project, started: datetime) -> None:
    """The snapshot may hold text that has been erased since, and the erasure has not seen these files."""
    # Every batch of an erasure holds this row, so one that starts now will find the export finished.
    list(LabelClock.objects.select_for_update().filter(project=project))
    overlapping = Q(job__state=Job.State.RUNNING) | Q(job__finished_at__gte=started)
    if project.erasures.filter(overlapping).exists():
        raise ConflictError("Text was erased while this export was being made. Run it again.")


@transaction.atomic
def _create(actor: User, project: Project, format_key: str, options: Options) -> Export:
    format, options = checked_request(actor, project, format_key, options)
    stored = options.model_dump(mode="json")
    export = Export.objects.create(project=project, format=format.key, options=stored, created_by=actor)
    audit(actor, "export.requested", project, export, format=format.key, **stored)
    return export


def _title(export: Export) -> str:
    return f"Export: {get_format(export.format).title}"
