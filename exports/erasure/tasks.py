from typing import Any

from exports.erasure.actions import JOB_KIND, carry_out, clear_scraps
from workspace.jobs.progress import Progress
from workspace.jobs.registry import chore, job_handler
from workspace.models import Job


@job_handler(JOB_KIND, can_be_cancelled=False)
def run_erasure(job: Job, progress: Progress) -> dict[str, Any]:
    erasure = carry_out(job, progress)
    return {"erasure": erasure.pk, "items": erasure.items}


@chore(60)
def clear_scraps_of_erasures() -> None:
    clear_scraps()
