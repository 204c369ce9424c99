from typing import Any

from labeling.figures.renewal import COUNT_JOB, FIGURES_LANE
from labeling.figures.slow_counts import recount
from workspace.access import Permission
from workspace.jobs.progress import Progress
from workspace.jobs.registry import job_handler
from workspace.models import Job


@job_handler(COUNT_JOB, Permission.SEE_FIGURES, lane=FIGURES_LANE)
def refresh_count(job: Job, progress: Progress) -> dict[str, Any]:
    recount(job.project, job.params["count"])
    return {}
