"""The long parts of opening and changing a round. Each can be cut short and run again."""

from array import array
from collections.abc import Callable

from django.db.models import F, Max, Q, QuerySet, Value
from django.db.models.functions import Greatest

from labeling.helpers.clock import changing_labels
from labeling.models import Item, Round, RoundItem, Stratum
from labeling.rounds.filling import add_to_round
from labeling.rounds.lending import lend_to_trials
from labeling.rounds.sampling import draw, record_reach
from labeling.settlement.actions import settle
from workspace.db import batched, id_batches, let_others_write, stream

Report = Callable[[int, int | None], None]


def quietly(done: int, total: int | None) -> None:
    """Stands in for a job's progress when the work is too short to need one."""


def fill(round: Round, items: QuerySet[Item], report: Report = quietly) -> int:
    """Draws the items of an empty round, opens it, and returns how many it holds."""
    round.last_item_id = Item.objects.filter(project=round.project).aggregate(last=Max("pk"))["last"] or 0
    is_there = Q(pk__lte=round.last_item_id)
    draws = draw(round, items.filter(is_there))
    record_reach(round, items.filter(is_there), is_there)
    is_sample = not round.pick and (round.sample_size is not None or (round.standing_share or 1) < 1)
    done, total = 0, sum(drawn.size for drawn in draws.values())
    for name, drawn in draws.items():
        stratum = None
        if is_sample:
            stratum = Stratum.objects.create(
                round=round, name=name, population=drawn.population, sample_size=drawn.sample_size
            )
        for overlap, item_ids in drawn.chosen.items():
            for batch in batched(item_ids, 2000):
                report(done, total)
                done += add_to_round(round, batch, overlap=overlap, stratum=stratum)
    with changing_labels(round.project):
        round.state = Round.State.OPEN
        round.is_picking = round.is_picking and done < (round.sample_size or 0)
        round.save(update_fields=["state", "last_item_id", "is_picking"])
        lend_to_trials(round.project)
    return done


def empty(round: Round) -> None:
    """Undoes an unfinished `fill`. Nobody can have rated in a round that is still being prepared."""
    for batch in id_batches(round.round_items.all()):
        with changing_labels(round.project):
            seats = RoundItem.objects.filter(pk__in=batch)
            item_ids = list(seats.values_list("item", flat=True))
            seats.delete()
            settle(round.project, item_ids)
        let_others_write()
    round.strata.all().delete()
    round.frames.all().delete()


def discard(round: Round) -> None:
    empty(round)
    round.delete()


def unfinished(round: Round) -> QuerySet[RoundItem]:
    return round.round_items.filter(rated__lt=F("places"), is_gold=False)


def apply_settings(round: Round, report: Report = quietly) -> None:
    """Brings the unfinished items in line with the round's K and state. A rating that counts keeps counting."""
    done, total = 0, unfinished(round).count()
    for batch in batched(array("q", stream(unfinished(round).values_list("pk", flat=True), 5000)), 500):
        report(done, total)
        with changing_labels(round.project):
            seats = RoundItem.objects.filter(pk__in=batch)
            enough = Greatest(F("rated"), Value(round.overlap))
            if round.kind != Round.Kind.PRACTICE:
                seats.filter(overlap__gt=round.overlap, rated__lt=F("overlap")).update(overlap=enough, places=enough)
                seats.filter(is_doubted=True, places__gt=round.overlap).update(places=enough)
            if round.settles_labels:
                settle(round.project, list(seats.values_list("item", flat=True)))
        done += len(batch)
        let_others_write()
