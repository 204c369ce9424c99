from typing import Any

from labeling.items.actions import apply_change
from workspace.jobs.progress import Progress
from workspace.jobs.registry import job_handler
from workspace.models import Job


@job_handler("items.change")
def change_items(job: Job, progress: Progress) -> dict[str, Any]:
    progress(0, None, "Changing items")
    return apply_change(job, progress)
