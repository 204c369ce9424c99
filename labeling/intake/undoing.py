"""The steps of an undo. What only this file held goes, and what another import also held passes to that one."""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager

import numpy as np
from django.db.models import Q

from labeling.intake.counts import NOTHING_ADDED
from labeling.intake.holdings import heirs, held, hold
from labeling.intake.rating_rows import imported_round, widen
from labeling.items.frames import ids_of, read_frames
from labeling.models import Answer, FinalLabel, Holding, Import, Item, Rating, Referral, Round, RoundItem, Stratum
from labeling.settlement.actions import settle, take_back_imported_labels
from workspace.db import among, batched, id_batches
from workspace.db.deleting import delete_rows

Transaction = Callable[[], AbstractContextManager[object]]
_ANSWERS_AT_A_TIME = 4000


def items_held_by_others(source_import: Import) -> dict[int, list[int]]:
    """Its items, by the import that would keep them."""
    by_heir = defaultdict(list)
    if heir_of := heirs(source_import, Holding.Kind.ITEM):
        for pk in source_import.items.values_list("pk", flat=True):
            if pk in heir_of:
                by_heir[heir_of[pk]].append(pk)
    return by_heir


def pass_on_items(source_import: Import) -> int:
    """Call inside `changing_labels`. Returns how many items stay."""
    by_heir = items_held_by_others(source_import)
    for heir in Import.objects.filter(pk__in=by_heir):
        ids = by_heir[heir.pk]
        labels = FinalLabel.objects.filter(item__in=among(ids), basis=FinalLabel.Basis.IMPORTED, item__case_result=None)
        hold(source_import, Holding.Kind.GIVEN_LABEL, labels.values_list("pk", flat=True))
        Item.objects.filter(pk__in=among(ids)).update(source_import=heir)
        _recount(heir, added=len(ids), duplicates=-len(ids))
    return sum(map(len, by_heir.values()))


def shrink_strata(source_import: Import) -> None:
    """Call inside `changing_labels`, while the items still show. Samples then count only what stays."""
    leaving = ids_of(source_import.items.all())
    for round in source_import.project.rounds.filter(pk__in=Stratum.objects.values("round")):
        strata = list(round.strata.all())
        seats = {each.name: ids_of(round.round_items.filter(stratum=each), "item") for each in strata}
        frames = read_frames(round, seats)
        for each in (each for each in strata if each.name in frames):
            each.sample_size = max(0, each.sample_size - int(np.isin(seats[each.name], leaving).sum()))
            gone = int(np.isin(frames[each.name].offered, leaving).sum())
            each.population = max(each.sample_size, each.population - gone)
            each.save(update_fields=["sample_size", "population"])


def withdraw_from_other_items(undone: Import, transaction: Transaction) -> None:
    """Takes its ratings and final labels off the items that stay, and settles those again. Safe to repeat."""
    project = undone.project
    for round in undone.rounds.select_related("version"):
        heir_of = heirs(undone, Holding.Kind.RATING)
        seats = round.round_items.filter(item__source_import__state=Import.State.COMMITTED)
        size = min(200, max(1, _ANSWERS_AT_A_TIME // (round.overlap * max(1, len(round.questions)))))
        for batch in id_batches(seats, size):
            with transaction():
                item_ids = list(RoundItem.objects.filter(pk__in=batch).values_list("item", flat=True))
                _pass_on_ratings(round, batch, heir_of)
                _delete_ratings(batch)
                settle(project, item_ids)
    given = [pk for pk, _ in held(undone.holdings.filter(kind=Holding.Kind.GIVEN_LABEL))]
    heir_of = heirs(undone, Holding.Kind.LABEL) if given else {}
    for batch in batched(given, 500):
        with transaction():
            for heir in Import.objects.filter(pk__in={heir_of[pk] for pk in batch if pk in heir_of}):
                hold(heir, Holding.Kind.GIVEN_LABEL, (pk for pk in batch if heir_of.get(pk) == heir.pk))
            take_back_imported_labels(project, [pk for pk in batch if pk not in heir_of])


def _pass_on_ratings(old: Round, seat_ids: Collection[int], heir_of: dict[int, int]) -> None:
    moving: dict[tuple[int, int], list[int]] = defaultdict(list)
    for pk, item_id in Rating.objects.filter(round_item__in=seat_ids).values_list("pk", "item"):
        if pk in heir_of:
            moving[heir_of[pk], item_id].append(pk)
    seats = {seat.item_id: seat for seat in old.round_items.filter(pk__in=seat_ids)}
    for heir in Import.objects.filter(pk__in={heir_id for heir_id, _ in moving}, state=Import.State.COMMITTED):
        round = imported_round(heir, old.version)
        own = {item_id: ids for (heir_id, item_id), ids in moving.items() if heir_id == heir.pk}
        for item_id, ids in own.items():
            empty = {"overlap": 0, "places": 0, "questions": [], "position": seats[item_id].position}
            seat, _ = round.round_items.get_or_create(item_id=item_id, defaults=empty)
            Rating.objects.filter(pk__in=ids).update(round_item=seat)
            answers = Answer.objects.filter(rating__in=ids)
            answers.update(round=round)
            seat.questions = list(dict.fromkeys([*seat.questions, *answers.values_list("question", flat=True)]))
            seat.overlap = seat.places = seat.rated = seat.taken = seat.rated + len(ids)
            seat.save()
            widen(round, seat.questions, seat.overlap)
        owners = Item.objects.filter(pk__in=own).exclude(source_import=heir).values_list("source_import", flat=True)
        heir.added_to = sorted({*heir.added_to, *owners})
        _recount(heir, ratings=sum(map(len, own.values())))


def _delete_ratings(seat_ids: Collection[int]) -> None:
    """An answer that one of them replaced counts again, and votes unless its question was reopened since."""
    ratings = Rating.objects.filter(round_item__in=seat_ids)
    superseded = Q(standing=Answer.Standing.SUPERSEDED)
    leaving = {
        (each.item_id, each.reviewer_id, each.question): each
        for each in Answer.objects.filter(~superseded, rating__in=ratings)
    }
    items = {item_id for item_id, _, _ in leaving}
    sent_back = Referral.objects.filter(item__in=items, kind=Referral.Kind.SENT_BACK).values_list("item", "questions")
    withdrawn = {(item_id, question) for item_id, questions in sent_back for question in questions}
    earlier = Answer.objects.filter(superseded, item__in=items).exclude(rating__in=ratings)
    for old in earlier.order_by("-pk"):
        if new := leaving.pop((old.item_id, old.reviewer_id, old.question), None):
            old.standing = new.standing
            old.votes = new.votes and old.meaning == new.meaning and (old.item_id, old.question) not in withdrawn
            old.save(update_fields=["standing", "votes"])
    corrections = list(Rating.objects.filter(supersedes__in=ratings).values_list("pk", "supersedes__supersedes"))
    ratings.exclude(supersedes=None).update(supersedes=None)
    for pk, before in corrections:
        Rating.objects.filter(pk=pk).update(supersedes=before)
    delete_rows(ratings)
    delete_rows(RoundItem.objects.filter(pk__in=seat_ids))


def _recount(heir: Import, **changes: int) -> None:
    heir.counts = heir.counts | {name: max(0, heir.counts.get(name, 0) + more) for name, more in changes.items()}
    heir.notes = [note for note in heir.notes if note != NOTHING_ADDED]
    heir.save(update_fields=["counts", "notes", "added_to"])
