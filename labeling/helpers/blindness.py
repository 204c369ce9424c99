"""Whoever opens other people's answers to an item gives up rating it.

Where a project asks about a request once, they also give up the items on which a round asks about the same request.
"""

from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast, Coalesce
from django.utils import timezone

from labeling.models import Claim, Disclosure, FinalLabel, Item, Rating, Round, RoundItem
from labeling.models.rounds import back_of_the_line
from rubrics.queries import current_version
from workspace.access import Permission, can
from workspace.audit.actions import audit
from workspace.models import Project, User


def still_to_rate(user: User, project: Project) -> Q:
    """Matches the items that a round could yet offer to this person, and that `disclose` would take from them."""
    return on_offer(user, project) & answered_by_others(user)


def on_offer(user: User, project: Project) -> Q:
    """Matches the items that a round could yet offer to this person, or whose request it could."""
    if user.kind != User.Kind.PERSON or not can(user, Permission.REVIEW, project):
        return Q(pk__in=[])
    rounds = project.rounds.exclude(state=Round.State.CLOSED).exclude(kind=Round.Kind.PRACTICE)
    theirs = rounds.filter(Q(reviewers=user) | Q(reviewers=None)).values("pk")
    seats = RoundItem.objects.filter(round__in=theirs, rated__lt=F("places"))
    own = Rating.objects.filter(item=OuterRef("item"), reviewer=user)
    # As in the queue, an item is never gold to someone who has rated it in any round.
    rated = Exists(own.filter(round_item=OuterRef("pk"))) | (Q(is_gold=True) & Exists(own))
    seats = seats.filter(~rated, ~gave_up_rating(user))
    offered = Q(Exists(seats.filter(item=OuterRef("pk"))))
    if not project.request_once:
        return offered
    return offered | Q(Exists(_asking_the_request(project, seats).filter(item__prompt_hash=OuterRef("prompt_hash"))))


def gave_up_rating(user: User | OuterRef, item: str = "item") -> Q:
    """Matches the round items, or claims, whose answers this person has seen too late to rate them blind.

    The queue has this in SQL, as `review.survey.SEEN_BY_ME`, and a test holds the two equal.
    """
    seen = Disclosure.objects.filter(Q(user=user), item=OuterRef(item))
    # What was seen before a change of meaning does not bar anyone from rating under the new one.
    seen_since = seen.filter(seen_at__gte=OuterRef("round__created_at"))
    in_time = ~Q(round__kind=Round.Kind.RELABEL) | Exists(seen_since)
    return ~Q(round__kind=Round.Kind.PRACTICE) & Exists(seen) & in_time


def answered_by_others(user: User) -> Q:
    by_others = Rating.objects.filter(item=OuterRef("pk")).exclude(reviewer=user)
    given = FinalLabel.objects.filter(item=OuterRef("pk"), basis__in=["imported", "adjudicated", "shared"])
    return Q(Exists(by_others)) | Q(Exists(given))


@transaction.atomic
def disclose(actor: User, project: Project, items: QuerySet[Item]) -> None:
    """Call before showing `actor` the ratings, notes or final labels of these items, on any page or route."""
    if actor.kind != User.Kind.PERSON:
        return
    revealing = Item.objects.filter(answered_by_others(actor), pk__in=items.values("pk"))
    if count := _mark_as_seen(actor, revealing):
        _mark_as_seen(actor, _sharing_a_request(project, revealing))
        _release_claim(actor, project)
        audit(actor, "answers.viewed", project, items.first() if count == 1 else None, items=count)


def disclose_words(actor: User, item: Item) -> None:
    """Call after `disclose`, before showing what people say of an item that may have no rating. Words sway too."""
    itself = Item.objects.filter(pk=item.pk)
    _mark_as_seen(actor, itself)
    _mark_as_seen(actor, _sharing_a_request(item.project, itself))
    _release_claim(actor, item.project)


def bar_readers_of_the_request(project: Project, item: Item) -> None:
    """Call when a round comes to ask about this item's request, whose answers some have seen on another item."""
    if project.request_once:
        seen = Disclosure.objects.filter(item__project=project, item__prompt_hash=item.prompt_hash)
        rows = [
            Disclosure(item=item, user_id=pk, seen_at=at)
            for pk, at in seen.values_list("user").annotate(Max("seen_at"))
        ]
        Disclosure.objects.bulk_create(rows, ignore_conflicts=True)


def _sharing_a_request(project: Project, items: QuerySet[Item]) -> QuerySet[Item]:
    """The items on which a running round asks about the request of one of these."""
    if not project.request_once:
        return Item.objects.none()
    rounds = project.rounds.exclude(state=Round.State.CLOSED).exclude(kind=Round.Kind.PRACTICE)
    seats = RoundItem.objects.filter(item=OuterRef("pk"), round__in=rounds.values("pk"))
    alike = Item.objects.filter(project=project, prompt_hash__in=items.values("prompt_hash"))
    return alike.filter(Exists(_asking_the_request(project, seats)))


def _asking_the_request(project: Project, seats: QuerySet[RoundItem]) -> QuerySet[RoundItem]:
    keys = [each.key for each in current_version(project).rubric.questions_with_options if not each.needs_reply]
    # As text, because SQLite cannot look into a JSON list.
    asked = Coalesce(Cast("questions", TextField()), Cast("round__questions", TextField()))
    asks_one = Q(Q(pk__in=[]), *(Q(keys_asked__contains=f'"{key}"') for key in keys), _connector=Q.OR)
    return seats.alias(keys_asked=asked).filter(asks_one)


def _mark_as_seen(actor: User, items: QuerySet[Item]) -> int:
    try:
        select, params = items.values("pk").query.sql_with_params()
    except EmptyResultSet:
        return 0
    with connection.cursor() as cursor:
        # One statement, however many items. SQLite needs the WHERE to tell ON CONFLICT from a join.
        cursor.execute(
            f"INSERT INTO {Disclosure._meta.db_table} (user_id, seen_at, item_id) "
            f"SELECT %s, %s, shown.* FROM ({select}) shown WHERE true "
            "ON CONFLICT (item_id, user_id) DO UPDATE SET seen_at = excluded.seen_at",
            [actor.pk, connection.ops.adapt_datetimefield_value(timezone.now()), *params],
        )
        return int(cursor.rowcount)


def _release_claim(actor: User, project: Project) -> None:
    live = Claim.objects.filter(project=project, reviewer=actor, state=Claim.State.LIVE)
    seen = Disclosure.objects.filter(user=actor, item=OuterRef("round_item__item"), seen_at__gte=OuterRef("created_at"))
    claim = live.filter(Exists(seen)).first()
    if claim and live.filter(pk=claim.pk).update(state=Claim.State.RELEASED):
        RoundItem.objects.filter(pk=claim.round_item_id).update(taken=F("taken") - 1, position=back_of_the_line())
