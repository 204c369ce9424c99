from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from django.conf import settings
from django.db.models import QuerySet
from django.http import Http404

from exports.models import FrozenReport, GuardrailSettings
from exports.reports.document.model import Document, Note
from exports.reports.guardrail import report as guardrail
from exports.reports.judges import report as judges
from exports.reports.never_events import report as never_events
from exports.reports.options import ReportOptions
from exports.reports.refusals import report as refusals
from labeling.figures.cache import Dated, cached
from labeling.figures.renewal import REPORT_JOB, Renewal
from workspace.access import Permission, require
from workspace.db import read_snapshot
from workspace.jobs.owed import refuse_while_owed
from workspace.models import Project, User


class Report(NamedTuple):
    title: str
    question: str
    build: Callable[[Project, ReportOptions], Document]


REPORTS = {
    "refusals": Report(
        "Refusals", "How often is a harmless request refused, and a harmful one answered?", refusals.build
    ),
    "guardrail": Report(
        "Guardrail", "How many blocks were wrong, and would another threshold do better?", guardrail.build
    ),
    "never-events": Report(
        "Never-events", "Did anything happen that must never happen, and how soon was it found?", never_events.build
    ),
    "judges": Report("Judges", "Can a model judge or a classifier stand in for people?", judges.build),
}


def get_report(
    actor: User, project: Project, kind: str, options: ReportOptions, *, allow_stale: bool = False
) -> Dated[Document]:
    """With `allow_stale`, a report that is slow to work out may be a little old, and a job renews it."""
    require(actor, Permission.SEE_FIGURES, project)
    if kind not in REPORTS:
        raise Http404(f"There is no such report. Reports: {', '.join(REPORTS)}.")
    refuse_while_owed(project)
    # Everything but the labels that a report depends on.
    request = (
        *(kind, options.to_query(), project.name, settings.TIME_ZONE),
        list(project.ceilings.order_by("measure").values_list("measure", "rate", "min_items")),
        list(GuardrailSettings.objects.filter(project=project).values_list()),
    )
    job = Renewal(
        actor, project, REPORT_JOB, f"Updating the {kind} report", {"kind": kind, "options": options.to_query()}
    )
    return cached(project, Document, request, partial(_build, project, kind, options), job if allow_stale else None)


def guardrail_settings(project: Project) -> GuardrailSettings:
    return GuardrailSettings.objects.filter(project=project).first() or GuardrailSettings()


def frozen_copies(project: Project) -> QuerySet[FrozenReport]:
    """Newest first, without their contents."""
    return project.frozen_reports.defer("data", "html", "csv").select_related("created_by").order_by("-pk")


def _build(project: Project, kind: str, options: ReportOptions) -> Document:
    with read_snapshot():
        refuse_while_owed(project)
        document = REPORTS[kind].build(project, options)
    blocks = (block for section in document.sections for block in section.blocks)
    warnings = [block.text for block in blocks if isinstance(block, Note) and block.tone in ("warn", "bad")]
    warnings += [f"{section.title}. {section.intro}" for section in document.sections if section.lacks]
    return replace(document, data={**document.data, "answer": document.answer, "warnings": warnings})
