"""Rounds that go on: standing rounds and weekly repeats. Steps of actions that check permission."""

from collections.abc import Mapping
from contextlib import suppress

from django.db.models import Q, QuerySet
from django.utils import timezone

from labeling.helpers.clock import changing_labels
from labeling.items.frames import WHOLE
from labeling.models import Item, Round, Stratum
from labeling.rounds.actions import open_round
from labeling.rounds.filling import add_to_round
from labeling.rounds.plan import MAX_SEED, WEEK, RoundPlan, build_round, possible_reviewers
from labeling.rounds.sampling import candidates, draw, record_reach
from rubrics.queries import current_version
from workspace.accounts.actions import command_line_actor
from workspace.audit.actions import audit
from workspace.db import id_batches, let_others_write
from workspace.errors import ConflictError, InputError
from workspace.models import Project


def standing_rounds(project: Project) -> QuerySet[Round]:
    """Oldest first, which is the order in which they get their pick. A paused round still takes items in."""
    running = project.rounds.filter(state__in=[Round.State.OPEN, Round.State.PAUSED], standing_share__isnull=False)
    return running.select_related("version").order_by("pk")


def take_in_new_items(project: Project, items: QuerySet[Item]) -> int:
    """Offers newly committed items to the standing rounds, and returns how many they took. Safe to repeat."""
    return sum(take_in(round, items) for round in standing_rounds(project))


def take_in(round: Round, items: QuerySet[Item]) -> int:
    taken = 0
    for batch in id_batches(items, 2000):
        with changing_labels(round.project):
            taken += _take_batch(round, batch)
        let_others_write()
    return taken


def repeat_weekly_rounds() -> None:
    due = Round.objects.filter(repeats_at__lte=timezone.now(), project__archived_at=None)
    for round in due.filter(state=Round.State.OPEN).select_related("project"):
        # The next try comes soon if another round was being prepared.
        with suppress(ConflictError), changing_labels(round.project):
            if due.filter(pk=round.pk).update(repeats_at=None):
                _repeat(round)


def _take_batch(round: Round, item_ids: list[int]) -> int:
    offered = candidates(round).filter(pk__in=item_ids)
    drawn = draw(round, offered).get(WHOLE)
    if round.frames.exists():  # or else its frame is rebuilt from its filters, whole
        record_reach(round, offered, Q(pk__in=item_ids))
    if drawn is None:
        return 0
    stratum = None
    if round.standing_share != 1:
        if round.round_items.filter(item__in=item_ids).exists():
            return 0  # a repeat: these are in the population already
        stratum = round.strata.first() or Stratum(round=round, name=WHOLE, population=0, sample_size=0)
        stratum.population += drawn.population
        stratum.sample_size += drawn.size
        stratum.save()
    return sum(add_to_round(round, ids, overlap=overlap, stratum=stratum) for overlap, ids in drawn.chosen.items())


def _repeat(last: Round) -> None:
    """Samples what arrived since the last draw, so that the weeks do not overlap; failing that, what is left."""
    now, actor = timezone.now(), command_line_actor()
    due = last.repeats_at or now
    next_time = due + WEEK * ((now - due) // WEEK + 1)
    filters = {name: values for name, values in last.filters.items() if name != "after"}
    try:
        plan = _next_plan(last, filters | {"after": last.last_item_id})
        if not candidates(build_round(actor, last.project, plan))[(last.sample_size or 1) - 1 :].exists():
            plan = _next_plan(last, filters)
        heir = open_round(actor, last.project, plan)
    except ConflictError:
        raise
    except InputError as error:
        heir = last
        audit(actor, "round.repeat_skipped", last.project, last, reason=str(error))
    Round.objects.filter(pk=heir.pk).update(repeats_at=next_time)


def _next_plan(last: Round, filters: Mapping[str, object]) -> RoundPlan:
    named = list(possible_reviewers(last.project).filter(rounds=last))
    if not named and last.reviewers.exists():
        raise InputError("None of the round's reviewers is still in the project.")
    asked_all = last.questions == list(last.version.rubric.question_keys)
    still_there = [key for key in last.questions if key in current_version(last.project).rubric.question_keys]
    return RoundPlan(
        name=f"{last.name.split(', week of ')[0][:170]}, week of {timezone.localdate():%Y-%m-%d}",
        filters=filters,
        overlap=last.overlap,
        overlap_share=last.overlap_share,
        extra_reviewer=last.extra_reviewer,
        sample_size=last.sample_size,
        stratify_by=last.stratify_by,
        stratify_score=last.stratify_score,
        seed=(last.seed + 1) % MAX_SEED,
        reviewers=named,
        questions=() if asked_all else still_there,
    )
