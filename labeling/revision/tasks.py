from typing import Any

from labeling.figures.slow_counts import recounts
from labeling.helpers.clock import changing_labels
from labeling.models import Publication
from labeling.revision.publishing import SETTLE_JOB, left_to_settle
from labeling.settlement.actions import settle
from workspace.db import id_batches, let_others_write
from workspace.jobs.progress import Progress
from workspace.jobs.registry import job_handler
from workspace.models import Job, Project


@job_handler(SETTLE_JOB, can_be_cancelled=False)
def settle_after_publishing(job: Job, progress: Progress) -> dict[str, Any]:
    items = left_to_settle(Publication.objects.get(pk=job.params["publication"]))
    total, done = items.count(), 0
    for batch in id_batches(items):
        with changing_labels(job.project):
            settle(job.project, batch)
        done += len(batch)
        progress(done, total, "Settling items")
        let_others_write()
    return {"items": done}


@recounts("labeling.revision.queries.FRESH_ITEMS")
def count_fresh_items(project: Project) -> None:
    from labeling.revision.queries import FRESH_ITEMS

    FRESH_ITEMS.stored(project)
