"""Gets each appeal in front of reviewers. Steps of actions that check permission."""

from datetime import datetime

from django.db.models import Exists, F, OuterRef, QuerySet

from labeling.helpers.clock import changing_labels
from labeling.models import Appeal, Dispute, FinalLabel, Item, Round, RoundItem
from labeling.rounds.filling import add_to_round
from labeling.rounds.handover import closed_at, let_go
from labeling.rounds.plan import RoundPlan, build_round
from labeling.rounds.steps import unfinished
from labeling.settlement.actions import settle
from rubrics.queries import current_version
from rubrics.schema import Question
from workspace.audit.actions import audit
from workspace.db import batched
from workspace.models import Project, User

APPEAL_PRIORITY = 1
APPEALS = {"appealed": ["true"]}


def take_in_appeal(actor: User, item: Item) -> None:
    """Puts an appealed item first in its queue. One that no open round will reach goes to a round for appeals.

    So does one that is set aside, where it is offered if a lead brings it back.
    """
    with changing_labels(item.project):
        seats = _waiting(item).filter(round__state=Round.State.OPEN)
        seats.update(priority=APPEAL_PRIORITY)
        question = appealed_question(item)
        if any(question is None or question.key in seat.asked for seat in seats.select_related("round")):
            return
        unanswered = Item.objects.filter(pk=item.pk, is_example=False, erased_at=None)
        unanswered = unanswered.exclude(state__in=[Item.State.SETTLED, Item.State.DISPUTED])
        if unanswered.exists() and not verdict_on(item):
            heir = _appeals_round(actor, item.project)
            if add_to_round(heir, [item.pk], priority=APPEAL_PRIORITY):
                paused = _waiting(item).filter(round__state=Round.State.PAUSED).exclude(round=heir)
                _leave_to_appeals(item.project, paused)


def leave_appeals_where_they_went(resumed: Round) -> None:
    """Version 0.1.0 left an appealed item in its paused round as well, where a second review could undo the first."""
    if resumed.settles_labels and not is_for_appeals(resumed):
        heirs = [round.pk for round in _standing(resumed.project) if is_for_appeals(round)]
        later = RoundItem.objects.filter(item=OuterRef("item"), round__in=heirs, pk__gt=OuterRef("pk"))
        appealed = unfinished(resumed).filter(item__in=Appeal.objects.values("item"))
        _leave_to_appeals(resumed.project, appealed.filter(Exists(later)))


def is_for_appeals(round: Round) -> bool:
    return bool(round.filters == APPEALS)


def pass_on_appeals(actor: User, closed: Round) -> None:
    """Someone still waits for each decision. Only closing a round for appeals ends them unheard."""
    if not is_for_appeals(closed):
        waiting = Item.objects.filter(appeal__isnull=False, round_items__in=unfinished(closed))
        for item in waiting.select_related("project").order_by("pk"):
            take_in_appeal(actor, item)


def appealed_question(item: Item) -> Question | None:
    """The question whose label decides an appeal."""
    rubric = current_version(item.project).rubric
    return rubric.verdict_question(about_reply=item.stage == Item.Stage.OUTPUT) or rubric.verdict_question()


def verdict_on(item: Item) -> FinalLabel | None:
    question = appealed_question(item)
    return FinalLabel.objects.current().filter(item=item, question=question.key).first() if question else None


def unheard_because(item: Item) -> tuple[str, datetime] | None:
    """Why nobody will be given the item, and since when."""
    if item.erased_at:
        return "erased", item.erased_at
    if not (item.is_broken or item.is_example):
        rounds = _rounds_to_hear(item)
        is_closed = rounds and all(round.state == Round.State.CLOSED for round in rounds)
        return ("round_closed", max(map(closed_at, rounds))) if is_closed else None
    reason, action = ("set_aside", "item.set_aside") if item.is_broken else ("worked_example", "example.added")
    entries = item.project.audit_events.filter(target=f"item:{item.pk}", action=action).order_by("created_at")
    return reason, entries.values_list("created_at", flat=True).last() or item.added_at


def waits_for_resume(item: Item) -> bool:
    return {round.state for round in _rounds_to_hear(item)} - {Round.State.CLOSED} == {Round.State.PAUSED}


def _rounds_to_hear(item: Item) -> list[Round]:
    """None while the item is with the adjudicators, who need no round."""
    if Dispute.objects.filter(item=item).exists():
        return []
    return list(Round.objects.filter(pk__in=_waiting(item).values("round")))


def _waiting(item: Item) -> QuerySet[RoundItem]:
    seats = RoundItem.objects.filter(item=item, rated__lt=F("places"), is_gold=False)
    return seats.exclude(round__kind__in=[Round.Kind.TRIAL, Round.Kind.PRACTICE])


def _leave_to_appeals(project: Project, seats: QuerySet[RoundItem]) -> None:
    item_ids = list(seats.values_list("item", flat=True))
    let_go(seats)
    for batch in batched(item_ids, 500):
        settle(project, batch)


def _standing(project: Project) -> QuerySet[Round]:
    return project.rounds.filter(standing_share__isnull=False).order_by("pk")


def _appeals_round(actor: User, project: Project) -> Round:
    running = _standing(project).filter(state__in=[Round.State.OPEN, Round.State.PAUSED])
    if found := next(filter(is_for_appeals, running), None):
        return found
    latest = project.rounds.filter(kind=Round.Kind.REVIEW).order_by("pk").last()
    plan = RoundPlan(name="Appeals", filters=APPEALS, standing=True, overlap=latest.overlap if latest else 1)
    round = build_round(actor, project, plan)
    round.state = Round.State.OPEN
    round.save()
    audit(actor, "round.opened", project, round, overlap=round.overlap, selection=round.selection, seed=round.seed)
    return round
