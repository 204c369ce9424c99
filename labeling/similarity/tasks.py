from typing import Any

from labeling.similarity.actions import keep_up_with_new_items
from labeling.similarity.queries import EMBED_JOB
from workspace.jobs.progress import Progress
from workspace.jobs.registry import chore, job_handler
from workspace.models import Job


@job_handler(EMBED_JOB, lane="embedding")
def embed_items(job: Job, progress: Progress) -> dict[str, Any]:
    from labeling.similarity.embedding import embed_missing  # numpy is slow to import

    return {"embedded": embed_missing(job, progress, takes_all=job.params.get("takes_all", False))}


chore(every_seconds=10)(keep_up_with_new_items)
