from typing import Any

from exports.reports.alerts.delivery import deliver_due
from labeling.figures.renewal import FIGURES_LANE, REPORT_JOB, filling_the_cache
from workspace.access import Permission
from workspace.jobs.progress import Progress
from workspace.jobs.registry import chore, job_handler
from workspace.models import Job

# A chore, because a job could wait behind a long import.
chore(every_seconds=1)(deliver_due)


@chore(every_seconds=30)
def renew_figures_ahead() -> None:
    from exports.reports.ahead import renew_ahead

    renew_ahead()


@job_handler(REPORT_JOB, Permission.SEE_FIGURES, lane=FIGURES_LANE)
def refresh_report(job: Job, progress: Progress) -> dict[str, Any]:
    # Most jobs never need NumPy.
    from exports.reports.options import parse_options
    from exports.reports.queries import get_report

    with filling_the_cache():
        get_report(job.actor, job.project, job.params["kind"], parse_options(job.params["options"]))
    return {}
