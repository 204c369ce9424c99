from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver

from exports.models import GuardrailSettings
from exports.reports.alerts.actions import raise_alerts
from exports.reports.alerts.delivery import deliver_due
from labeling.figures.renewal import FIGURES_LANE, REPORT_JOB
from labeling.helpers.saved_rules import saved_rules
from labeling.models import Rating
from labeling.ratings.actions import never_event_reported
from workspace.access import Permission
from workspace.jobs.progress import Progress
from workspace.jobs.registry import chore, job_handler
from workspace.models import Job

# A chore, because a job could wait behind a long import.
chore(every_seconds=1)(deliver_due)

# So that the item browser counts as blocked what the guardrail report does.
saved_rules.append(
    lambda project: GuardrailSettings.objects.filter(project=project).values_list("score", "threshold").first()
)


@receiver(never_event_reported)
def alert_the_leads(rating: Rating, options: Sequence[str], **signal: object) -> None:
    raise_alerts(rating, options)


@job_handler(REPORT_JOB, Permission.SEE_FIGURES, lane=FIGURES_LANE)
def refresh_report(job: Job, progress: Progress) -> dict[str, Any]:
    # Every process imports this module, and most never need NumPy.
    from exports.reports.options import parse_options
    from exports.reports.queries import get_report

    get_report(job.actor, job.project, job.params["kind"], parse_options(job.params["options"]))
    return {}
