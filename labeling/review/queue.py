"""Hands out and takes back claims. `ordering` says which item comes next."""

import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from django.db import IntegrityError, connection, transaction
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.utils import timezone

from labeling.helpers.claims import release_claims
from labeling.helpers.clock import changing_labels
from labeling.models import Claim, Import, Rating, Round, RoundItem
from labeling.models.rounds import back_of_the_line
from labeling.review.ordering import Lane, Offer, rank
from labeling.review.survey import is_kept_for_others, still_on_offer, survey, survey_by_ids
from labeling.rounds.picking import feed_for_a_reviewer
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.db.planned import Given, Planned
from workspace.db.prepared import Parameter, Prepared
from workspace.db.writes import save_new
from workspace.errors import ConflictError
from workspace.models import Project, User

_ATTEMPTS = 50
# An item that someone else was starting during the survey has a position just before this moment.
_LOOK_BACK_SECONDS = 1.0


class Outlook(NamedTuple):
    ranked: Sequence[Offer]
    surveyed_at: float


def claim_next(actor: User, project: Project, round_id: int | None = None) -> Claim | None:
    """The reviewer's live claim, or a new one, or None when nothing is on offer. `round_id` keeps to one round."""
    require(actor, Permission.REVIEW, project)
    resume = True
    for attempt in range(_ATTEMPTS):
        surveyed_at = back_of_the_line()
        found = survey(actor, project, round_id, resume=resume)
        if found.own_claim_id:
            claim = _keep(project, found.own_claim_id, round_id)
        elif found.has_overdue_claims:
            expire_claims(project)
            continue
        elif ranked := rank(found.offers, found.recent, actor.pk):
            try:
                with transaction.atomic():
                    seat = _lock_first_free(actor, ranked)
                    claim = _take(actor, project, seat, Outlook(ranked, surveyed_at)) if seat else None
            except IntegrityError:
                continue  # this reviewer's other request, or someone else's, got there first
        elif resume:
            # With nothing to feed, look once more from the start, for whatever others have added or freed meanwhile.
            resume = feed_for_a_reviewer(project)
            continue
        else:
            return None
        if claim:
            return claim
        time.sleep(0.002 * attempt)  # whoever has the last items locked needs a moment to commit
    raise ConflictError("Many people are asking for items at once. Please try again.")


def look_ahead(actor: User, project_id: int, claim_id: int, round_id: int | None) -> Outlook:
    """What `claim_next` will offer once this claim is rated. Nothing, where it would have more to do first.

    Call it before the rating's transaction: a search that starts afresh can be long, and must hold nobody up.
    """
    surveyed_at = back_of_the_line()
    found = survey_by_ids(actor.pk, project_id, round_id, resume=True)
    is_plain = found.own_claim_id == claim_id and not found.has_overdue_claims
    return Outlook(rank(found.offers, found.recent, actor.pk) if is_plain else [], surveyed_at)


def claim_following(actor: User, rated: Claim, outlook: Outlook) -> Claim | None:
    """A step of rating a claim, in its transaction. It tries once, and never waits."""
    seat = _lock_first_free(actor, outlook.ranked)
    return _take(actor, rated.project, seat, outlook) if seat else None


def expire_claims(project: Project) -> None:
    with changing_labels(project):
        release_claims(Claim.objects.filter(project=project, expires_at__lte=timezone.now()), Claim.State.EXPIRED)


def with_item(claims: QuerySet[Claim]) -> QuerySet[Claim]:
    """Fetches all that showing a claim needs."""
    return claims.select_related("version", "round_item__round", "round_item__item__text", "round_item__item__appeal")


def _keep(project: Project, claim_id: int, round_id: int | None) -> Claim | None:
    """Renews the claim, unless its round or its item has been withdrawn since."""
    own = Claim.objects.filter(pk=claim_id, state=Claim.State.LIVE)
    still_wanted = own.filter(
        round__state=Round.State.OPEN,
        round_item__rated__lt=F("round_item__places"),
        round_item__item__source_import__state=Import.State.COMMITTED,
        round_item__item__is_broken=False,
        round_item__item__is_example=False,
        round_item__item__erased_at=None,
    )
    claim = with_item(still_wanted).first()
    if claim is None or round_id not in (None, claim.round_id):
        with changing_labels(project):
            release_claims(own)
        return None
    claim.project, claim.expires_at = project, _deadline(project)
    return claim if own.update(expires_at=claim.expires_at) else None


def _lock_first_free(actor: User, ranked: Sequence[Offer]) -> RoundItem | None:
    locked = (_lock_free_seat(seat=offer.seat_id, reviewer=actor.pk) for offer in ranked)
    free = (each for each in locked if each and not (each.round.keeps_places and is_kept_for_others(actor, each.pk)))
    return next(free, None)


def _take(actor: User, project: Project, seat: RoundItem, outlook: Outlook) -> Claim | None:
    """None if the item was barred since the survey: by the rating just given, or a change that we waited behind."""
    ranked, surveyed_at = outlook
    seat.taken += 1
    if seat.position < 1 and not seat.is_gold:
        seat.position = back_of_the_line()
    asked = {"project": project.pk, "me": actor.pk, "round": seat.round_id, "seat": seat.pk}
    with connection.cursor() as cursor:
        _take_place(connection.vendor).execute(cursor, asked | {"taken": seat.taken, "position": seat.position})
        if not cursor.rowcount:
            return None
    if any(offer.lane == Lane.REVISITED and offer.seat_id == seat.pk for offer in ranked):
        seat.claims.filter(reviewer=actor, state=Claim.State.REVISITING).update(state=Claim.State.RELEASED)
    last_place = vars(seat)["last_place"]
    in_round = [offer for offer in ranked if offer.round_id == seat.round_id]
    audit(actor, "item.viewed", project, seat.item)
    claim = Claim(
        project=project,
        round=seat.round,
        round_item=seat,
        reviewer=actor,
        version=seat.round.version,
        place=0 if last_place is None else last_place + 1,
        expires_at=_deadline(project),
        started_from=min([*_positions(in_round, Lane.STARTED), surveyed_at - _LOOK_BACK_SECONDS]),
        fresh_from=min(_positions(in_round, Lane.FRESH), default=0),
    )
    save_new(claim)
    return claim


@cache
def _take_place(vendor: str) -> Planned:
    update = f"""
        UPDATE labeling_rounditem AS s SET taken = %(taken)s, position = %(position)s
        WHERE s.id = %(seat)s AND {still_on_offer(vendor)}"""
    return Planned(update, {name: Given(name) for name in ("project", "me", "round", "seat", "taken", "position")})


@Prepared
def _lock_free_seat() -> QuerySet[RoundItem]:
    """On PostgreSQL, a seat that someone else is taking this instant is passed over, not waited for."""
    holders = Claim.objects.filter(round_item=OuterRef("pk"), state__in=[Claim.State.LIVE, Claim.State.RATED])
    own = Rating.objects.filter(project=OuterRef("round__project"), reviewer=Parameter("reviewer"))
    return (
        RoundItem.objects.filter(pk=Parameter("seat"), taken__lt=F("places"), round__state=Round.State.OPEN)
        .select_related("round__version", "item__text", "item__appeal")
        .select_for_update(skip_locked=True, of=["self"], no_key=True)
        .annotate(
            last_place=Subquery(holders.order_by("-place").values("place")[:1]),
            last_rated_version_id=Subquery(own.filter(supersedes=None).order_by("-pk").values("version")[:1]),
        )
    )


def _positions(offers: Sequence[Offer], lane: Lane) -> list[float]:
    return [offer.position for offer in offers if offer.lane == lane]


def _deadline(project: Project) -> datetime:
    return timezone.now() + timedelta(minutes=project.claim_minutes)
