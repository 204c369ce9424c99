import hashlib
import math

from django.db import transaction
from django.utils import timezone

from exports.models import Ceiling, FrozenReport, GuardrailSettings
from exports.reports.document.spreadsheet import to_csv
from exports.reports.masking import masked
from exports.reports.options import ReportOptions, parse_options
from exports.reports.queries import get_report
from exports.reports.rendering import to_printable
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import InputError
from workspace.models import Project, User

USUAL_MIN_ITEMS = 200
MOST_MIN_ITEMS = 10**9


def set_ceiling(actor: User, project: Project, measure: str, rate: float, min_items: int = USUAL_MIN_ITEMS) -> Ceiling:
    require(actor, Permission.MANAGE, project)
    _check_measure(measure)
    if not (math.isfinite(rate) and 0 < rate < 1):
        raise InputError("A ceiling is above 0% and under 100%: 5% is the share 0.05.")
    if not 1 <= min_items <= MOST_MIN_ITEMS:
        raise InputError(f"The minimum is from 1 to {MOST_MIN_ITEMS:,} items.")
    with transaction.atomic():
        ceiling, _ = project.ceilings.update_or_create(measure=measure, defaults={"rate": rate, "min_items": min_items})
        audit(actor, "ceiling.set", project, measure=measure, rate=rate, min_items=min_items)
    return ceiling


def remove_ceiling(actor: User, project: Project, measure: str) -> None:
    require(actor, Permission.MANAGE, project)
    _check_measure(measure)
    with transaction.atomic():
        if project.ceilings.filter(measure=measure).delete()[0]:
            audit(actor, "ceiling.removed", project, measure=measure)


def describe_guardrail(
    actor: User,
    project: Project,
    *,
    score: str = "",
    threshold: float | None = None,
    block_cost: float | None = None,
    allow_cost: float | None = None,
    monthly_volume: int | None = None,
) -> GuardrailSettings:
    """Replaces all of the guardrail report's settings."""
    require(actor, Permission.MANAGE, project)
    given = {"score": score, "block_cost": block_cost, "allow_cost": allow_cost, "monthly_volume": monthly_volume}
    checked = parse_options(given | {"threshold": None if threshold is None else [threshold]})
    values = checked.model_dump(include=set(given)) | {"threshold": threshold}
    with transaction.atomic():
        stored, _ = GuardrailSettings.objects.update_or_create(project=project, defaults=values)
        audit(actor, "guardrail.described", project, None, **values)
    return stored


def freeze_report(actor: User, project: Project, kind: str, options: ReportOptions) -> FrozenReport:
    require(actor, Permission.MANAGE, project)
    document, now = masked(project, get_report(actor, project, kind, options).value), timezone.now()
    html = to_printable(document, now, frozen_by=actor)
    with transaction.atomic():
        frozen = FrozenReport.objects.create(
            project=project,
            kind=kind,
            scope=document.scope,
            data=document.data,
            html=html,
            csv=to_csv(document),
            sha256=hashlib.sha256(html.encode()).hexdigest(),
            created_by=actor,
            created_at=now,
        )
        audit(actor, "report.frozen", project, frozen, kind=kind, sha256=frozen.sha256)
    return frozen


def _check_measure(measure: str) -> None:
    if measure not in Ceiling.Measure.values:
        raise InputError(f"There is no measure {measure!r}. Measures: {', '.join(Ceiling.Measure.values)}.")
