from typing import Any

from labeling.figures.renewal import AGREEMENT_JOB, FIGURES_LANE, filling_the_cache
from workspace.access import Permission
from workspace.jobs.progress import Progress
from workspace.jobs.registry import job_handler
from workspace.models import Job


@job_handler(AGREEMENT_JOB, Permission.SEE_FIGURES, lane=FIGURES_LANE)
def refresh_figures(job: Job, progress: Progress) -> dict[str, Any]:
    # Every process imports this module, and most never need NumPy.
    from labeling.agreement.queries import agreement_figures, category_verdicts, diagnose
    from labeling.agreement.scope import Scope

    with filling_the_cache():
        if "verdicts" in job.params:
            category_verdicts(job.project)
        elif "question" in job.params:
            diagnose(job.project, Scope(**job.params["scope"]), job.params["question"], job.params["group"])
        else:
            agreement_figures(job.project, Scope(**job.params["scope"]))
    return {}
