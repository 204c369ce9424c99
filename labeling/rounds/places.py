"""Places that a round keeps for groups: a mix on every item, or some categories for one group alone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

from labeling.helpers.categories import categories_of
from labeling.helpers.groups import group_named
from labeling.models import KeptPlaces, ReviewerGroup, Round
from workspace.access import REVIEWING_ROLES
from workspace.errors import InputError
from workspace.models import User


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


def shortfalls(round: Round) -> list[str]:
    """Where a running round keeps more places for a group than it has people, as after someone has left."""
    if not round.keeps_places or round.state == Round.State.CLOSED:
        return []
    named, found = list(round.reviewers.all()), []
    for each in round.kept_places.select_related("group__project"):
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


def _people(group: ReviewerGroup, named: Sequence[User]) -> int:
    members = group.members.filter(
        is_active=True, memberships__project=group.project, memberships__role__in=REVIEWING_ROLES
    )
    return (members.filter(pk__in=[user.pk for user in named]) if named else members).count()
