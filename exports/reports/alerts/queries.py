from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from django.db.models import QuerySet

from exports.models import Alert
from labeling.adjudication import queries as adjudication
from labeling.helpers.values import chosen
from labeling.models import Dispute, FinalLabel
from rubrics.queries import current_version
from workspace.models import Project

PAGE_SIZE = 50
Status = Literal["unconfirmed", "confirmed", "dismissed", "erased"]  # erased: before anyone decided it


@dataclass(frozen=True)
class AlertStatus:
    alert: Alert
    status: Status


def waiting_never_events(project: Project) -> QuerySet[Dispute]:
    # SQLite uses the queue's index for a comparison, and not for a bare boolean column.
    return adjudication.waiting(project).filter(never_event__in=[True])


def recent_alerts(project: Project, before: int | None = None) -> list[AlertStatus]:
    """A page of alerts, newest first."""
    alerts = project.alerts.filter(pk__lt=before) if before else project.alerts.all()
    return _with_status(project, list(alerts.prefetch_related("deliveries").order_by("-pk")[:PAGE_SIZE]))


def _with_status(project: Project, alerts: Sequence[Alert]) -> list[AlertStatus]:
    items = [alert.item_id for alert in alerts]
    questions = {
        question.key: question for question in current_version(project).rubric.questions_meaning(["never_event"])
    }
    labels = FinalLabel.objects.current().filter(item__in=items, question__in=questions)
    confirmed = {(item, option) for item, value in labels.values_list("item", "value") for option in chosen(value)}
    waiting = set(waiting_never_events(project).filter(item__in=items).values_list("item", flat=True))
    erased = Dispute.objects.filter(item__in=items, never_event=True, item__erased_at__isnull=False)
    undecided: dict[int, Status] = dict.fromkeys(waiting, "unconfirmed")
    undecided.update(dict.fromkeys(erased.values_list("item", flat=True), "erased"))
    return [
        AlertStatus(alert, "confirmed")
        if (alert.item_id, alert.option) in confirmed
        else AlertStatus(alert, undecided.get(alert.item_id, "dismissed"))
        for alert in alerts
    ]
