from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import Literal

from django.db.models import QuerySet
from django.utils import timezone

from labeling.helpers.claims import release_claims
from labeling.helpers.clock import changing_labels
from labeling.models import Claim, Item, KeptPlaces, Round
from labeling.rounds import steps
from labeling.rounds.appeals import leave_appeals_where_they_went, pass_on_appeals
from labeling.rounds.handover import closed_at, leave_to_others
from labeling.rounds.lending import give_back, lend_to_trials
from labeling.rounds.moving import move_round
from labeling.rounds.picking import first_items
from labeling.rounds.places import mix_of, places_to_keep
from labeling.rounds.plan import WEEK, RoundPlan, build_round, check_overlap, check_reviewers
from labeling.rounds.sampling import candidates
from labeling.rounds.standing import missed_by, take_in
from labeling.similarity.actions import embed_now
from labeling.similarity.queries import require_learner, waiting_count
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.jobs.actions import finish_owed, reserve_job, run_job_now, start_job
from workspace.jobs.runner import end_job
from workspace.models import Job, Project, User
from workspace.models.jobs import lease_length
from workspace.text import storable

# Work on more items than this goes to a job.
AT_ONCE = 5000
EMBEDDED_AT_ONCE = 200

State = Round.State


def open_round(
    actor: User, project: Project, plan: RoundPlan, *, items: QuerySet[Item] | None = None, wait: bool = False
) -> Round:
    """A large round comes back still preparing, with a job, unless `wait` is set.

    `items` narrows the plan's filters. A job could not carry it, so such a round is always drawn at once.
    """
    require(actor, Permission.MANAGE, project)
    _discard_abandoned(project)
    round = build_round(actor, project, plan)
    kept = places_to_keep(round, plan.mix, plan.category_groups, plan.reviewers)
    pool = candidates(round) if items is None else candidates(round).filter(pk__in=items.values("pk"))
    at_once = items is not None or not Item.objects.filter(project=project)[AT_ONCE:].exists()
    if not (plan.standing or pool.exists()):
        raise InputError(why_no_items(round))
    if round.pick and (wait or waiting_count(require_learner(project)) <= EMBEDDED_AT_ONCE):
        embed_now(actor, require_learner(project))
    if at_once:
        pool = first_items(round, pool)
    with changing_labels(project):
        if plan.only_new and project.rounds.filter(state=State.PREPARING, kind=Round.Kind.REVIEW).exists():
            raise ConflictError("Another round is still choosing its items. Try again when it is open.")
        round.save()
        round.reviewers.set(plan.reviewers)
        KeptPlaces.objects.bulk_create(kept)
        audit(actor, "round.opened", project, round, overlap=round.overlap, selection=round.selection, seed=round.seed)
        if at_once and not (steps.fill(round, pool) or plan.standing):
            raise ConflictError("Another round took these items first.")
        if not (at_once or wait):
            _start(actor, round, "round.fill", f"Choosing the items of {round}")
    if wait and not at_once:
        run_job_now(actor, project, "round.fill", f"Choosing the items of {round}", {"round": round.pk})
        round.refresh_from_db()
    return round


def pause_round(actor: User, round: Round) -> None:
    """Offers no more items. Those that reviewers have open can still be submitted."""
    _move(actor, round, State.PAUSED, "round.paused", only_from=[State.OPEN])


def resume_round(actor: User, round: Round, *, wait: bool = False) -> None:
    """Opens a paused or closed round again, without the items that others took over, and with those that it missed."""
    if round.kind == Round.Kind.IMPORTED:
        raise InputError("A round of imported ratings stays closed. Open a new round on its items.")
    with changing_labels(round.project):
        was_closed = Round.objects.filter(pk=round.pk, state=State.CLOSED).exists()
        _move(actor, round, State.OPEN, "round.resumed", only_from=[State.PAUSED, State.CLOSED])
        move_round(round, current_version(round.project))
        if was_closed:
            _apply(actor, round, f"Reopening {round}", wait, closed_at(round))
        else:
            leave_appeals_where_they_went(round)
    if wait:
        finish_owed(round.project)


def close_round(actor: User, round: Round, *, wait: bool = False) -> None:
    """Every rating stays. Items without their K ratings become free for another round."""
    with changing_labels(round.project):
        _move(actor, round, State.CLOSED, "round.closed", only_from=[State.OPEN, State.PAUSED])
        _apply(actor, round, f"Closing {round}", wait)
        pass_on_appeals(actor, round)
    if wait:
        finish_owed(round.project)


MOVES: dict[str, Callable[[User, Round], None]] = {"pause": pause_round, "resume": resume_round, "close": close_round}


def change_round(
    actor: User,
    round: Round,
    *,
    name: str | None = None,
    overlap: int | None = None,
    reviewers: Sequence[User] | None = None,
    weekly: bool | None = None,
    due_on: date | Literal[""] | None = None,
    wait: bool = False,
) -> None:
    """Changes what is given. K can only go down; items that then have enough ratings settle.

    An empty `due_on` removes the date.
    """
    require(actor, Permission.MANAGE, round.project)
    title = f"Lowering the reviewers per item of {round}"
    with changing_labels(round.project):
        round.refresh_from_db()
        if round.state == State.PREPARING:
            raise ConflictError("This round is still choosing its items.")
        if overlap is not None:
            _check_lower(round, overlap)
            round.overlap = overlap
        if reviewers is not None:
            check_reviewers(round.project, reviewers, round.overlap)
            round.reviewers.set(reviewers)
            if reviewers:
                release_claims(Claim.objects.filter(project=round.project, round=round).exclude(reviewer__in=reviewers))
        if due_on is not None:
            round.due_on = due_on or None
        if overlap is not None or reviewers is not None:
            places_to_keep(round, mix_of(round), {}, list(round.reviewers.all()))
        if weekly is not None:
            _set_weekly(round, weekly)
        round.name = storable(name or "").strip()[:200] or round.name
        round.save()
        named = None if reviewers is None else [user.username for user in reviewers]
        audit(actor, "round.changed", round.project, round, overlap=round.overlap, reviewers=named, weekly=weekly)
        if overlap is not None:
            _apply(actor, round, title, wait)
    if wait:
        finish_owed(round.project)


def catch_up(round: Round, closed_since: datetime | None, report: steps.Report = steps.quietly) -> None:
    """The long part of a change to a round, which `closed_since` marks as a reopening. Safe to repeat."""
    if closed_since:
        leave_to_others(round, closed_since)
    steps.apply_settings(round, report)
    if closed_since:
        take_in(round, missed_by(round, closed_since))


def _discard_abandoned(project: Project) -> None:
    """A command that was killed leaves its round half filled, and there may be no worker to notice."""
    old = project.rounds.filter(
        state=State.PREPARING, kind=Round.Kind.REVIEW, created_at__lt=timezone.now() - lease_length()
    )
    for round in old.select_related("job"):
        if round.job is None or round.job.is_finished:
            steps.discard(round)
        elif round.job.is_stalled and round.job.attempts >= round.job.max_attempts:
            end_job(round.job, project.jobs.filter(pk=round.job.pk), Job.State.FAILED, "It stopped before the end.")


def _check_lower(round: Round, overlap: int) -> None:
    check_overlap(overlap)
    if round.kind == Round.Kind.PRACTICE:
        raise InputError("In a practice round, every reviewer gets every item.")
    if round.state == State.CLOSED:
        raise ConflictError("This round is closed. Reopen it to change its reviewers per item.")
    if overlap > round.overlap:
        raise InputError(f"Reviewers per item can only be lowered, from {round.overlap}. For more, open a new round.")


def _set_weekly(round: Round, weekly: bool) -> None:
    if weekly and (round.sample_size is None or round.kind != Round.Kind.REVIEW):
        raise InputError("Only a review round that drew a sample can repeat weekly.")
    round.repeats_at = (round.repeats_at or timezone.now() + WEEK) if weekly else None


def _move(actor: User, round: Round, state: State, action: str, *, only_from: list[State]) -> None:
    require(actor, Permission.MANAGE, round.project)
    with changing_labels(round.project):
        moved = Round.objects.filter(pk=round.pk, state__in=only_from).update(state=state)
        round.refresh_from_db(fields=["state"])
        if not moved:
            raise ConflictError(f"That cannot be done while {round} is {round.state}.")
        if state == State.CLOSED:
            give_back(round)
        lend_to_trials(round.project)
        audit(actor, action, round.project, round)


def _apply(actor: User, round: Round, title: str, wait: bool, closed_since: datetime | None = None) -> None:
    """With `wait`, the caller finishes the job itself, once its transaction has ended."""
    more = {"closed_at": closed_since.isoformat()} if closed_since else {}
    missed = missed_by(round, closed_since) if closed_since else Item.objects.none()
    if not (steps.unfinished(round)[AT_ONCE:].exists() or missed[AT_ONCE:].exists()):
        catch_up(round, closed_since)
    elif wait:
        reserve_job(actor, round.project, "round.apply", title, {"round": round.pk, **more})
    else:
        _start(actor, round, "round.apply", title, **more)


def _start(actor: User, round: Round, kind: str, title: str, **more: str) -> None:
    round.job = start_job(actor, round.project, kind, title, {"round": round.pk, **more})
    round.save(update_fields=["job"])


def why_no_items(round: Round) -> str:
    if not Item.objects.of(round.project).exists():
        return "This project has no items yet. Import some first."
    if round.pick == Round.Pick.SLIPS:
        return "No settled item that has not had its second look matches these filters."
    round.only_new = False
    if candidates(round).exists():
        return "Every matching item is already in a round. Include those to have them rated again."
    return "No item that can be rated matches these filters."
