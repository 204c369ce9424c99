from contextlib import suppress

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from exports.datasets.earlier import bind_earlier_exports
from exports.erasure import files, quotations
from exports.erasure.item_text import erase_text
from exports.erasure.targets import Reach, Target, items_of, planned_erasure, reach_of
from exports.models import Erasure
from labeling.helpers.clock import changing_labels
from labeling.intake.tasks import IMPORT_JOB
from labeling.models import CachedFigures, ItemText
from rubrics.models import RubricVersion
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.db import among, batched, let_others_write
from workspace.errors import ConflictError
from workspace.jobs.actions import finish_job, reserve_job, start_job
from workspace.jobs.progress import JobStoppedError, Progress
from workspace.models import Job, Project, User
from workspace.web.once import drop_pages

JOB_KIND = "erasure"
BATCH = 200


def preview_erasure(actor: User, project: Project, target: Target) -> tuple[Erasure, Reach]:
    require(actor, Permission.MANAGE, project)
    planned = planned_erasure(project, target)
    return planned, reach_of(planned)


def start_erasure(actor: User, project: Project, target: Target) -> Erasure:
    planned = _plan(actor, project, target)
    with transaction.atomic():
        _save(actor, planned)
        planned.job = start_job(actor, project, JOB_KIND, "Erase text", {"erasure": planned.pk})
        planned.save(update_fields=["job"])
    return Erasure.objects.get(pk=planned.pk)


def erase_now(actor: User, project: Project, target: Target) -> Erasure:
    planned = _plan(actor, project, target)
    with transaction.atomic():
        _save(actor, planned)
        planned.job = reserve_job(actor, project, JOB_KIND, "Erase text", {"erasure": planned.pk})
        planned.save(update_fields=["job"])
    finish_job(planned.job)
    return Erasure.objects.get(pk=planned.pk)


def carry_out(job: Job, progress: Progress) -> Erasure:
    """The job. Every step can be repeated, also by a later erasure of the same items."""
    Erasure.objects.filter(pk=job.params["erasure"]).update(job=job)
    erasure, project = Erasure.objects.get(pk=job.params["erasure"]), job.project
    if erasure.finished_at:
        return erasure
    item_ids = list(items_of(erasure).order_by("pk").values_list("pk", flat=True))
    progress(0, len(item_ids), "Erasing text")
    bind_earlier_exports(project)
    _withdraw_carriers(erasure, item_ids)
    for number, batch in enumerate(batched(item_ids, BATCH)):
        _report(progress, number * BATCH, len(item_ids), "Erasing text")
        with changing_labels(project):
            _erase_batch(erasure, batch)
        let_others_write()
    _report(progress, len(item_ids), len(item_ids), "Removing stored files")
    _withdraw_carriers(erasure, item_ids)  # one may have finished in the meantime
    files.delete_export_files(project)
    import_files = files.delete_import_files(project)
    quotations.forget_searches(project, items_of(erasure))
    CachedFigures.objects.filter(project=project).delete()
    drop_pages()
    left_scraps = not files.compact_database()
    with changing_labels(project):
        done = {"items": len(item_ids), "import_files": F("import_files") + import_files, "left_scraps": left_scraps}
        Erasure.objects.filter(pk=erasure.pk).update(**done, finished_at=timezone.now())
        Erasure.objects.filter(left_scraps=True).update(left_scraps=left_scraps)  # the file is every project's
        carried = sorted(erasure.exports.values_list("pk", flat=True))
        audit(job.actor, "erasure.finished", project, erasure, items=len(item_ids), exports=carried)
    return Erasure.objects.get(pk=erasure.pk)


def clear_scraps() -> None:
    """Finishes what erasures could not do while SQLite's files were in use."""
    waiting = list(Erasure.objects.filter(left_scraps=True).values_list("pk", flat=True))
    if waiting and files.compact_database(patience=0):
        Erasure.objects.filter(pk__in=waiting).update(left_scraps=False)


def _withdraw_carriers(erasure: Erasure, item_ids: list[int]) -> None:
    finished = erasure.project.exports.exclude(finished_at=None).exclude(erasures=erasure)
    erased = set(item_ids)
    files.withdraw_exports(erasure, [export for export in finished if files.carried_any(export, erased)])


def _report(progress: Progress, done: int, total: int, step: str) -> None:
    # It goes on even if its lease is lost: stopping could leave copies of text that already looks erased.
    with suppress(JobStoppedError):
        progress(done, total, step)


def _erase_batch(erasure: Erasure, item_ids: list[int]) -> None:
    project = erasure.project
    texts = list(ItemText.objects.filter(pk__in=among(item_ids)).only("messages"))
    versions = list(RubricVersion.objects.filter(project=project).order_by("pk"))
    if examples := quotations.quoted_examples(project, texts, versions):
        numbers = quotations.remove_examples(project, versions, examples)
        # A dataset card holds the whole rubric.
        finished = project.exports.exclude(finished_at=None)
        files.withdraw_exports(erasure, [each for each in finished if each.manifest["rubric_version"] in numbers])
        Erasure.objects.filter(pk=erasure.pk).update(rubric_examples=F("rubric_examples") + len(examples))
    erase_text(project, texts, versions)


def _plan(actor: User, project: Project, target: Target) -> Erasure:
    require(actor, Permission.MANAGE, project)
    if project.jobs.filter(kind=IMPORT_JOB, finished_at=None, lease_until__gt=timezone.now()).exists():
        raise ConflictError("An import is under way, and its file may hold the same text. Wait for it, or cancel it.")
    return planned_erasure(project, target)


@transaction.atomic
def _save(actor: User, erasure: Erasure) -> None:
    erasure.created_by = actor
    erasure.save()
    before = erasure.before and erasure.before.isoformat()
    audit(actor, "erasure.requested", erasure.project, erasure, items=erasure.items, before=before)
