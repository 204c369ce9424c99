from typing import Any

from labeling.groups.actions import SETTLE_JOB
from labeling.models import Item
from labeling.settlement.actions import settle_in_batches
from workspace.jobs.progress import Progress
from workspace.jobs.registry import job_handler
from workspace.models import Job


@job_handler(SETTLE_JOB, can_be_cancelled=False)
def settle_by_groups(job: Job, progress: Progress) -> dict[str, Any]:
    progress(0, step="Settling labels")
    settle_in_batches(job.project, Item.objects.of(job.project).exclude(state=Item.State.NEW))
    return {}
