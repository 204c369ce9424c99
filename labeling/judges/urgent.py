"""A judge's never-event is no finding. It puts the item in front of people, who are not told why."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import F

from labeling.helpers.values import chosen
from labeling.models import FinalLabel, Item, Judge, JudgeRun, ModelLabel, Round, RoundItem
from labeling.rounds.appeals import APPEAL_PRIORITY
from labeling.rounds.filling import add_to_round
from labeling.rounds.plan import RoundPlan, build_round, usual_overlap
from workspace.audit.actions import audit
from workspace.db import among
from workspace.models import User

# Reviewers see a round's name.
ROUND_NAME = "First in line"


def send_never_events_to_people(actor: User, run: JudgeRun, labels: Sequence[ModelLabel]) -> None:
    """Call inside `changing_labels`. An item whose question people have decided, or are deciding, is left alone."""
    flagged = defaultdict(set)
    for label in labels:
        never = run.version.rubric.question(label.question).keys_meaning("never_event")
        if not label.is_stale and never.intersection(chosen(label.value)):
            flagged[label.question].add(label.item_id)
    for question, item_ids in flagged.items():
        decided = FinalLabel.objects.current().filter(item__in=among(item_ids), question=question).values("item")
        undecided = Item.objects.filter(pk__in=among(item_ids)).ratable().exclude(pk__in=decided)
        _hurry(actor, run.judge, question, set(undecided.filter(dispute=None).values_list("pk", flat=True)))


def _hurry(actor: User, judge: Judge, question: str, item_ids: set[int]) -> None:
    seats = RoundItem.objects.filter(item__in=among(item_ids), rated__lt=F("places"), is_gold=False)
    seats = seats.filter(round__state=Round.State.OPEN).select_related("round")
    waiting = [seat for seat in seats if seat.round.settles_labels and question in seat.asked]
    hurried = RoundItem.objects.filter(pk__in=among(seat.pk for seat in waiting), priority__lt=APPEAL_PRIORITY)
    hurried.update(priority=APPEAL_PRIORITY)
    if others := item_ids - {seat.item_id for seat in waiting}:
        add_to_round(_urgent_round(actor, judge), sorted(others), priority=APPEAL_PRIORITY)


def _urgent_round(actor: User, judge: Judge) -> Round:
    project = judge.project
    in_use = project.rounds.filter(pk__in=project.judges.values("urgent_round"), state=Round.State.OPEN)
    if found := in_use.first():
        return found
    plan = RoundPlan(name=ROUND_NAME, overlap=usual_overlap(project), selection=Round.Selection.PICKED)
    round = build_round(actor, project, plan)
    round.state = Round.State.OPEN
    round.save()
    Judge.objects.filter(pk=judge.pk).update(urgent_round=round)
    audit(actor, "round.opened", project, round, overlap=round.overlap, selection=round.selection, judge=judge.name)
    return round
