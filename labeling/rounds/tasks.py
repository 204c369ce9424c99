from datetime import datetime
from typing import Any

from labeling.models import Item, Round
from labeling.rounds import steps
from labeling.rounds.actions import catch_up
from labeling.rounds.picking import PICK_JOB, fed_rounds, feed, feed_in_jobs, first_items
from labeling.rounds.sampling import candidates
from labeling.rounds.standing import take_in
from labeling.rounds.weekly import repeat_weekly_rounds
from workspace.jobs.progress import Progress
from workspace.jobs.registry import chore, job_handler
from workspace.models import Job


def _discard(job: Job) -> None:
    if round := job.project.rounds.filter(pk=job.params["round"], state=Round.State.PREPARING).first():
        steps.discard(round)


@job_handler("round.fill", clean_up=_discard)
def fill_round(job: Job, progress: Progress) -> dict[str, Any]:
    round = job.project.rounds.get(pk=job.params["round"])
    if round.state == Round.State.PREPARING:
        Round.objects.filter(pk=round.pk).update(job=job)
        progress(0, None, "Choosing items")
        # What an earlier attempt added would change who is a candidate.
        steps.empty(round)
        steps.fill(round, first_items(round, candidates(round)), progress)
    if round.standing_share:
        take_in(round, Item.objects.of(job.project).filter(pk__gt=round.last_item_id or 0))
    return {"round": round.pk, "items": round.round_items.count()}


@job_handler("round.apply", can_be_cancelled=False)
def apply_round_settings(job: Job, progress: Progress) -> dict[str, Any]:
    progress(0, None, "Updating items")
    since = job.params.get("closed_at")
    if round := job.project.rounds.filter(pk=job.params["round"]).first():
        catch_up(round, datetime.fromisoformat(since) if since else None, progress)
    return {"round": job.params["round"]}


@job_handler(PICK_JOB, lane="picking")
def feed_round(job: Job, progress: Progress) -> dict[str, Any]:
    progress(0, None, "Learning from the latest ratings")
    round = fed_rounds().filter(pk=job.params["round"]).first()
    return feed(round) if round else {}


chore(every_seconds=3)(feed_in_jobs)
chore(every_seconds=300)(repeat_weekly_rounds)
