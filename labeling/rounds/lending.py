"""A trial borrows its items from the ordinary rounds, so that nobody is served one twice.

A lent item stays in its round, with no places. Steps of other actions: call them inside `changing_labels`.
"""

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Least

from labeling.models import Item, Round, RoundItem
from labeling.rounds.filling import search_afresh
from labeling.settlement.actions import settle
from workspace.db import among, batched
from workspace.models import Project

# Of seats: in an ordinary round, where nothing says that the item is wanted there in particular.
CAN_BE_LENT = Q(round__kind=Round.Kind.REVIEW, is_gold=False, priority=0, taken=0)


def lend_to_trials(project: Project) -> None:
    """The items that a trial waits for, or has rated under a draft that may yet be published."""
    running = _trial_rounds(project).exclude(state=Round.State.CLOSED)
    wanted = Q(round__kind=Round.Kind.TRIAL) | Q(rated__lt=F("places"))
    lend(project, RoundItem.objects.filter(wanted, round__in=list(running), is_gold=False))


def lend(project: Project, borrowing: QuerySet[RoundItem]) -> None:
    item_ids = list(borrowing.values_list("item", flat=True))
    seats = RoundItem.objects.filter(CAN_BE_LENT, item__in=among(item_ids), places__gt=0)
    seats = seats.exclude(round__state=Round.State.CLOSED).exclude(round__in=_trial_rounds(project))
    if lent := list(seats.values_list("item", flat=True)):
        seats.update(places=0)
        _settle(project, lent)


def give_back(round: Round) -> None:
    """Once a trial's round is closed, the items that it gave no label return to the rounds that lent them."""
    if not _trial_rounds(round.project).filter(pk=round.pk).exists():
        return
    borrowed = round.round_items.filter(rated__lt=F("overlap")) if round.settles_labels else round.round_items.all()
    items = Item.objects.of(round.project).ratable().filter(pk__in=borrowed.values("item"))
    lent = RoundItem.objects.filter(CAN_BE_LENT, item__in=items, places=0).select_related("round")
    # A seat also loses its places when the last of its questions is removed.
    seats = [seat for seat in lent if set(seat.asked) & set(seat.round.version.rubric.question_keys)]
    for lender in {seat.round for seat in seats}:
        overlap = Least(F("overlap"), lender.overlap)
        lender.round_items.filter(pk__in=among([seat.pk for seat in seats])).update(places=overlap, overlap=overlap)
        search_afresh(lender)
    _settle(round.project, [seat.item_id for seat in seats])


def items_on_loan(round: Round) -> int:
    """How many of this trial round's items another round is waiting to have back."""
    lent = RoundItem.objects.filter(CAN_BE_LENT, item__in=round.round_items.values("item"), places=0)
    return lent.exclude(round__state=Round.State.CLOSED).values("item").distinct().count()


def _trial_rounds(project: Project) -> QuerySet[Round]:
    return project.rounds.filter(Q(trial__isnull=False) | Q(trial_before__isnull=False))


def _settle(project: Project, item_ids: list[int]) -> None:
    for batch in batched(set(item_ids), 500):
        settle(project, batch)
