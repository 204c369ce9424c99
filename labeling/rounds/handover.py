"""A round that stood still lets go of the items that others have taken over. Steps of actions that check permission.

The item stays in the round, with its ratings and its stratum, and has no place left to fill.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from django.db.models import Exists, F, OuterRef, QuerySet

from labeling.helpers.claims import release_claims
from labeling.helpers.clock import changing_labels
from labeling.models import Answer, Claim, Dispute, FinalLabel, Rating, Round, RoundItem
from labeling.rounds.steps import unfinished
from labeling.settlement.actions import settle
from labeling.settlement.queries import final_answers
from rubrics.schema import AnswerValue, Rubric
from workspace.db import id_batches, let_others_write


def let_go(seats: QuerySet[RoundItem]) -> None:
    """Call inside `changing_labels`, and `settle` afterwards."""
    ids = list(seats.values_list("pk", flat=True))
    release_claims(Claim.objects.filter(round_item__in=ids))
    RoundItem.objects.filter(pk__in=ids).update(places=F("rated"))


def closed_at(round: Round) -> datetime:
    """One that a trial or a new rubric closed has no entry, and is taken to have been closed from its start."""
    closings = round.project.audit_events.filter(target=f"round:{round.pk}", action="round.closed")
    return closings.order_by("created_at").values_list("created_at", flat=True).last() or round.created_at


def leave_to_others(round: Round, since: datetime) -> None:
    """Stops asking what has been answered elsewhere since then, or is being asked by a later round. Safe to repeat."""
    if not round.settles_labels:
        return
    for batch in id_batches(unfinished(round)):
        with changing_labels(round.project):
            seats = list(unfinished(round).filter(pk__in=batch).select_related("item"))
            taken = _taken_over(round, seats, since)
            labels = final_answers(round.version.rubric, taken)
            narrowed: dict[tuple[str, ...], list[int]] = defaultdict(list)
            for seat in seats:
                if taken.get(seat.item_id, set()) & {*seat.asked}:
                    left = _still_to_ask(round.version.rubric, seat, taken[seat.item_id], labels[seat.item_id])
                    narrowed[left].append(seat.pk)
            let_go(RoundItem.objects.filter(pk__in=narrowed.pop((), [])))
            for left, ids in narrowed.items():
                RoundItem.objects.filter(pk__in=ids).update(questions=list(left))
            settle(round.project, taken)
        let_others_write()


def _taken_over(round: Round, seats: Sequence[RoundItem], since: datetime) -> dict[int, set[str]]:
    """The questions, by item."""
    own = {seat.item_id: seat.pk for seat in seats}
    taken: dict[int, set[str]] = defaultdict(set)
    waiting = RoundItem.objects.filter(item__in=own, rated__lt=F("places"), is_gold=False).select_related("round")
    for other in waiting.exclude(round__state=Round.State.CLOSED):
        if other.pk > own[other.item_id] and other.round.settles_labels:
            taken[other.item_id] |= {*other.asked}
    labels, disputes = FinalLabel.objects.current(), Dispute.objects.all()
    moved_on = _moved_on(round, own, since)
    for item_id, question in labels.filter(item__in=moved_on).values_list("item", "question"):
        taken[item_id].add(question)
    for item_id, reasons in disputes.filter(item__in=moved_on).values_list("item", "reasons"):
        taken[item_id] |= {*reasons}
    return dict(taken)


def _moved_on(round: Round, item_ids: Collection[int], since: datetime) -> set[int]:
    """A later round that confirms a label leaves it as it was, so ratings count too."""
    voting = Rating.objects.filter(Exists(Answer.objects.filter(rating=OuterRef("pk"), votes=True)))
    news = (FinalLabel.objects.current(), Dispute.objects.all(), voting.exclude(round_item__round=round))
    return {
        item_id
        for rows in news
        for item_id in rows.filter(item__in=item_ids, created_at__gte=since).values_list("item", flat=True)
    }


def _still_to_ask(rubric: Rubric, seat: RoundItem, taken: set[str], labels: dict[str, AnswerValue]) -> tuple[str, ...]:
    """A follow-up goes with its question, unless a final label already leads to it. Free text alone is not asked."""
    gone, left = set(taken), []
    shape = {"has_reply": seat.item.has_reply, "is_pair": seat.item.is_pair}
    for question in rubric.questions:
        if question.key not in seat.asked or question.key in gone:
            continue
        is_cut_off = question.when.keys() & gone and not question.applies(labels, **shape)
        if is_cut_off or not question.fits(**shape):
            gone.add(question.key)
        else:
            left.append(question)
    return tuple(each.key for each in left) if any(each in rubric.questions_with_options for each in left) else ()
