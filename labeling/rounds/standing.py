"""Rounds that take in items as they arrive. Steps of actions that check permission."""

from datetime import datetime

from django.db.models import Q, QuerySet

from labeling.helpers.clock import changing_labels
from labeling.models import Item, Round, Stratum
from labeling.rounds.filling import add_to_round
from workspace.db import id_batches, let_others_write
from workspace.models import Project


def standing_rounds(project: Project) -> QuerySet[Round]:
    """Oldest first, which is the order in which they get their pick. A paused round still takes items in."""
    running = project.rounds.filter(state__in=[Round.State.OPEN, Round.State.PAUSED], standing_share__isnull=False)
    return running.select_related("version").order_by("pk")


def take_in_new_items(project: Project, items: QuerySet[Item]) -> int:
    """Offers newly committed items to the standing rounds, and returns how many they took. Safe to repeat."""
    return sum(take_in(round, items) for round in standing_rounds(project))


def missed_by(round: Round, since: datetime) -> QuerySet[Item]:
    """What arrived while the round was closed. An import that has not finished will offer its items itself."""
    from labeling.rounds.appeals import is_for_appeals

    if round.standing_share is None or is_for_appeals(round):
        return Item.objects.none()
    arrived = Q(added_at__gte=since) | Q(source_import__finished_at__gte=since)
    return Item.objects.of(round.project).filter(arrived, source_import__finished_at__isnull=False)


def take_in(round: Round, items: QuerySet[Item]) -> int:
    taken = 0
    for batch in id_batches(items, 2000):
        with changing_labels(round.project):
            taken += _take_batch(round, batch)
        let_others_write()
    return taken


def _take_batch(round: Round, item_ids: list[int]) -> int:
    # These load NumPy, which an import needs only if there is a standing round.
    from labeling.items.frames import WHOLE
    from labeling.rounds.sampling import candidates, draw, record_reach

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
