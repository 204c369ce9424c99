"""Whether a category that is held back has the items for a fresh sample."""

from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef

from labeling.models import Item, Rating, Round, RoundItem
from rubrics.queries import current_version
from workspace.models import Project


@dataclass(frozen=True)
class Supply:
    category: str
    # How many more items the sample needs; how many are on their way in a round; and how many a new round could take.
    needed: int
    in_rounds: int
    free: int

    @property
    def missing(self) -> int:
        return max(0, self.needed - self.in_rounds - self.free)


def supply_of(project: Project, category: str, fresh_items: int) -> Supply:
    items = Item.objects.of(project).ratable().filter(category=category)
    unrated = items.exclude(Exists(Rating.objects.filter(item=OuterRef("pk"))))
    seats = RoundItem.objects.filter(item=OuterRef("pk"), is_gold=False, rated__lt=F("places"))
    seats = seats.filter(round__kind=Round.Kind.REVIEW).exclude(round__state=Round.State.CLOSED)
    sampled = seats.filter(overlap__gt=1).exclude(
        round__selection__in=[Round.Selection.PICKED, Round.Selection.DISPUTED]
    )
    # An item that was begun under an earlier version may not count as fresh.
    begun_earlier = Rating.objects.filter(item=OuterRef("pk")).exclude(version=current_version(project))
    in_rounds = items.filter(Exists(sampled)).exclude(Exists(begun_earlier)).count()
    free = unrated.exclude(Exists(seats)).count()
    return Supply(category, max(0, project.verdict_min_items - fresh_items), in_rounds, free)
