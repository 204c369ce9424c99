"""Samples that are drawn again every week."""

from collections.abc import Mapping
from contextlib import suppress

from django.utils import timezone

from labeling.helpers.clock import changing_labels
from labeling.models import Round
from labeling.rounds.actions import open_round
from labeling.rounds.places import category_groups_of, mix_of
from labeling.rounds.plan import MAX_SEED, WEEK, RoundPlan, build_round, possible_reviewers
from labeling.rounds.sampling import candidates
from rubrics.queries import current_version
from workspace.accounts.actions import command_line_actor
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError


def repeat_weekly_rounds() -> None:
    due = Round.objects.filter(repeats_at__lte=timezone.now(), project__archived_at=None)
    for round in due.filter(state=Round.State.OPEN).select_related("project"):
        # The next try comes soon if another round was being prepared.
        with suppress(ConflictError), changing_labels(round.project):
            if due.filter(pk=round.pk).update(repeats_at=None):
                _repeat(round)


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
        second_share=last.second_share if last.overlap > 1 else 0,
        pick=last.pick,
        extra_reviewer=last.extra_reviewer,
        sample_size=last.sample_size,
        stratify_by=last.stratify_by,
        stratify_score=last.stratify_score,
        stratify_judge=last.stratify_judge,
        seed=(last.seed + 1) % MAX_SEED,
        reviewers=named,
        mix=mix_of(last),
        category_groups=category_groups_of(last),
        due_on=last.due_on and timezone.localdate() + (last.due_on - timezone.localdate(last.created_at)),
        questions=() if asked_all else still_there,
    )
