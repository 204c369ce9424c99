"""Places that a round keeps for groups: a mix on every item, or some categories for one group alone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

from django.db.models import BigIntegerField, F, Q, QuerySet
from django.db.models.functions import Coalesce

from labeling.helpers.categories import categories_of
from labeling.helpers.groups import group_named
from labeling.models import Item, KeptPlaces, ReviewerGroup, Round, RoundItem
from workspace.access import REVIEWING_ROLES
from workspace.db import among
from workspace.errors import InputError
from workspace.models import Project, User


def places_to_keep(
    round: Round, mix: Sequence[str], category_groups: Mapping[str, str], named: Sequence[User]
) -> list[KeptPlaces]:
    """Unsaved. `mix` names a group once for each place. Refuses what the round's reviewers could never finish."""
    if not (mix or category_groups):
        return []
    wanted = Counter(group_named(round.project, name) for name in mix)
    if len(mix) > round.overlap:
        raise InputError(f"This mix takes {len(mix)} reviewers per item, and the round has {round.overlap}.")
    if len(mix) > 1 and round.overlap_share < 1:
        raise InputError("A mix needs all its reviewers on every item, so leave the share at 100%.")
    for one, other in combinations(wanted, 2):
        if shared := one.members.filter(pk__in=other.members.all()).first():
            raise InputError(f"{shared} is in both {one} and {other}. The groups of a mix must not overlap.")
    kept = [KeptPlaces(round=round, group=group, places=count) for group, count in wanted.items()]
    known = categories_of(round.project) if category_groups else []
    for category, name in category_groups.items():
        if category not in known and not (category and round.standing_share):
            raise InputError(f"No item has the category {category!r}.")
        kept.append(
            KeptPlaces(round=round, group=group_named(round.project, name), category=category, places=KeptPlaces.ALL)
        )
    for each in kept:
        needed = min(each.places, round.overlap)
        if (people := _people(each.group, named)) < needed:
            raise InputError(f"This needs {needed} of {each.group} on an item, and {people} of them can review here.")
    return kept


def inherit_places(round: Round, item_ids: Collection[int]) -> None:
    """For items that a round takes up from another. Each keeps the places for groups that it had there."""
    inherited = defaultdict(list)
    for item_id, keeper in _keepers(round.project, item_ids, besides=round).items():
        inherited[keeper].append(item_id)
    for keeper, ids in inherited.items():
        round.round_items.filter(item__in=among(ids)).update(places_from=keeper)
    if inherited:
        round.keeps_places = True
        round.save(update_fields=["keeps_places"])


def places_on(item: Item) -> list[KeptPlaces]:
    """Those that it would take along to another round."""
    keeper = _keepers(item.project, [item.pk]).values()
    kept = list(KeptPlaces.objects.filter(round__in=keeper, category__in=["", item.category]).select_related("group"))
    return [each for each in kept if each.category] or kept


def places_in(round: Round) -> QuerySet[KeptPlaces]:
    """Its own, and those that came with its unfinished items."""
    if not round.keeps_places:
        return KeptPlaces.objects.none()
    if (own := round.kept_places.all()).exists():
        return own
    seats = round.round_items.filter(places_from__isnull=False, rated__lt=F("places"))
    came = Q(pk__in=[])
    for keeper, category in seats.values_list("places_from", "item__category").distinct():
        routed = KeptPlaces.objects.filter(round=keeper, category=category).exists()
        came |= Q(round=keeper, category=category if routed else "")
    return KeptPlaces.objects.filter(came)


def places_in_words(round: Round) -> list[str]:
    return list(dict.fromkeys(map(str, places_in(round).select_related("group").order_by("pk"))))


def shortfalls(round: Round) -> list[str]:
    """Where a running round keeps more places for a group than it has people, as after someone has left."""
    if not round.keeps_places or round.state == Round.State.CLOSED:
        return []
    named, found = list(round.reviewers.all()), []
    for each in places_in(round).select_related("group__project"):
        if (people := _people(each.group, named)) < (needed := min(each.places, round.overlap)):
            found.append(
                f"This round needs {needed} of {each.group} on an item, and {people} of them can review in it. "
                "Add someone to the group, or close the round and open another."
            )
    return list(dict.fromkeys(found))


def mix_of(round: Round) -> list[str]:
    return [each.group.name for each in round.kept_places.filter(category="") for _ in range(each.places)]


def category_groups_of(round: Round) -> dict[str, str]:
    return dict(round.kept_places.exclude(category="").values_list("category", "group__name"))


def _keepers(project: Project, item_ids: Collection[int], besides: Round | None = None) -> dict[int, int]:
    """By item, the round whose places for groups applied when it was last put up for a label, if any did."""
    keepers = set(KeptPlaces.objects.filter(group__project=project).values_list("round", flat=True))
    if not keepers:
        return {}
    aside = [Round.Kind.IMPORTED, Round.Kind.PRACTICE, Round.Kind.TRIAL]
    seats = RoundItem.objects.filter(item__in=among(item_ids), is_gold=False).exclude(round__kind__in=aside)
    latest = dict(
        seats.exclude(round=besides)
        .order_by("pk")
        .values_list("item", Coalesce("places_from", "round_id", output_field=BigIntegerField()))
    )
    return {item_id: keeper for item_id, keeper in latest.items() if keeper in keepers}


def _people(group: ReviewerGroup, named: Sequence[User]) -> int:
    members = group.members.filter(
        is_active=True, memberships__project=group.project, memberships__role__in=REVIEWING_ROLES
    )
    return (members.filter(pk__in=[user.pk for user in named]) if named else members).count()
