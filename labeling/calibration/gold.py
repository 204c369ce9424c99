"""How much of a round's gold can still be given to each of its reviewers."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.helpers.categories import opted_out
from labeling.models import Disclosure, Item, Rating, Round, RoundItem
from labeling.rounds.queries import reviewers_of
from workspace.models import Project, User

RUNNING = (Round.State.OPEN, Round.State.PAUSED)


@dataclass(frozen=True)
class GoldLeft:
    round: int
    name: str
    share: float
    items: int
    left: dict[str, int]  # by username

    @property
    def is_used_up(self) -> bool:
        return not any(self.left.values())

    @property
    def warning(self) -> str:
        without = [reviewer for reviewer, count in self.left.items() if not count]
        if not (self.share and without):
            return ""
        who = "anyone" if self.is_used_up else ", ".join(without)
        return f"{self.name} has no gold item left for {who}: each is one that they have seen, or cannot be given."


def gold_left(round: Round) -> GoldLeft:
    gold = Item.objects.filter(pk__in=list(round.round_items.filter(is_gold=True).values_list("item", flat=True)))
    usable = gold.ratable()
    left = {user.username: usable.filter(unknown_to(user, round.project)).count() for user in reviewers_of(round)}
    return GoldLeft(round.pk, round.name, round.gold_share, gold.count(), left)


def unknown_to(user: User, project: Project) -> Q:
    """Matches the items that could be gold to this person. Practice comes first, so what awaits them there is spent."""
    theirs = project.rounds.filter(Q(reviewers=user) | Q(reviewers=None), state__in=RUNNING)
    known = (
        Rating.objects.filter(item=OuterRef("pk"), reviewer=user),
        Disclosure.objects.filter(item=OuterRef("pk"), user=user),
        practice_seats().filter(round__in=theirs.values("pk")),
    )
    return Q(*(~Exists(rows) for rows in known)) & ~Q(category__in=opted_out(user, project))


def practice_seats() -> QuerySet[RoundItem]:
    return RoundItem.objects.filter(item=OuterRef("pk"), round__kind=Round.Kind.PRACTICE)


def is_running_gold() -> Exists:
    seats = RoundItem.objects.filter(item=OuterRef("pk"), is_gold=True)
    return Exists(seats.filter(round__state__in=RUNNING, round__gold_share__gt=0))
