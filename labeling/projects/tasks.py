from typing import Any

from django.db.models import Q

from labeling.models import FinalLabel, Item
from labeling.settlement.actions import settle_in_batches
from workspace.jobs.progress import Progress
from workspace.jobs.registry import job_handler
from workspace.models import Job

SETTLE_AGAIN = "settle_again"


@job_handler(SETTLE_AGAIN, can_be_cancelled=False)
def settle_again(job: Job, progress: Progress) -> dict[str, Any]:
    """Revisits the items whose labels turn on whether a majority is enough."""
    by_majority = FinalLabel.objects.current().filter(project=job.project, basis=FinalLabel.Basis.MAJORITY)
    progress(0, step="Settling labels")
    items = Item.objects.of(job.project).filter(Q(state=Item.State.DISPUTED) | Q(pk__in=by_majority.values("item")))
    settle_in_batches(job.project, items)
    return {}
