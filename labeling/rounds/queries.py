import math
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Case, Count, Exists, F, Max, OuterRef, Q, QuerySet, Sum, Value, When

from labeling.helpers.blindness import still_to_rate
from labeling.models import Answer, Dispute, FinalLabel, Item, Rating, Round, RoundItem
from labeling.models.rounds import visible_rounds
from labeling.rounds.plan import possible_reviewers
from labeling.settlement.plan import GIVEN_BASES
from labeling.settlement.queries import COUNT_LIMIT
from workspace.db.caches import local_cache
from workspace.models import Project, User

PAGE = 30
MOST_CONTESTED = 200
# Counting more ratings than this is slow enough to be worth a minute's delay in the figures.
CACHE_FROM_RATINGS = 20_000
# A few items that nobody can rate show only near the end, when looking at each one left is cheap.
FEW_ITEMS_LEFT = 5000


@dataclass
class Progress:
    """Gold items are left out. Near the end, so are the ratings that a broken or erased item will never get."""

    items: int = 0
    complete: int = 0
    ratings: int = 0
    ratings_wanted: int = 0
    most_places_open: int = 0

    @property
    def ratings_left(self) -> int:
        return self.ratings_wanted - self.ratings


@dataclass(frozen=True)
class Contribution:
    reviewer: User
    ratings: int
    last_rated: datetime | None


def rounds_of(project: Project) -> QuerySet[Round]:
    """Newest first."""
    return (
        visible_rounds(project).select_related("version", "job").prefetch_related("reviewers", "strata").order_by("-pk")
    )


def page_of_rounds(project: Project, before: int | None) -> tuple[list[Round], int | None]:
    """The rounds, and the `before` of the next page."""
    rounds = rounds_of(project)
    found = list((rounds.filter(pk__lt=before) if before else rounds)[: PAGE + 1])
    return found[:PAGE], found[PAGE - 1].pk if found[PAGE:] else None


def progress_of(rounds: Collection[Round]) -> dict[int, Progress]:
    """The first two queries each read an index alone."""
    progress: dict[int, Progress] = defaultdict(Progress)
    seats = RoundItem.objects.filter(round__in=[round.pk for round in rounds])
    shape = ("round", "rated", "places")
    counts = {row[:3]: row[3] for row in seats.values_list(*shape).annotate(Count("pk")).order_by(*shape)}
    for *key, count in seats.filter(is_gold=True).values_list(*shape).annotate(Count("pk")):
        counts[tuple(key)] = counts.get(tuple(key), count) - count
    left: Counter[int] = Counter()
    for (round_id, rated, places), count in counts.items():
        left[round_id] += count * (rated < places)
    ending = [round_id for round_id, count in left.items() if 0 < count <= FEW_ITEMS_LEFT]
    stuck = seats.filter(
        ~Exists(Item.objects.ratable().filter(pk=OuterRef("item"))),
        round__in=ending,
        rated__lt=F("places"),
        is_gold=False,
    )
    for round_id, rated, places, count in stuck.values_list(*shape).annotate(Count("pk")):
        counts[round_id, rated, places] = counts.get((round_id, rated, places), count) - count
        progress[round_id].items += count
        progress[round_id].ratings += count * rated
        progress[round_id].ratings_wanted += count * rated
    # A practice item has places for any number of people, and wants one rating from each who is asked.
    learners = {round.pk: len(reviewers_of(round)) for round in rounds if round.kind == Round.Kind.PRACTICE}
    for (round_id, rated, stored_places), count in counts.items():
        places = max(1, rated, learners[round_id]) if round_id in learners else stored_places
        tally = progress[round_id]
        tally.items += count
        tally.complete += count * (rated >= places)
        tally.ratings += count * min(rated, places)
        tally.ratings_wanted += count * places
        tally.most_places_open = max(tally.most_places_open, places if count and rated < places else 0)
    return progress


def progress_with_gold(round: Round) -> tuple[int, int]:
    """Done and total, for reviewers. Every rating moves it alike, or standing still would mark an item as gold.

    The total allows for the gold to be expected, and is reached only with the last real rating.
    """
    tally = progress_of([round])[round.pk]
    gold = round.round_items.filter(is_gold=True).aggregate(items=Count("pk"), rated=Sum("rated"))
    if not gold["items"]:
        return tally.ratings, tally.ratings_wanted
    share = min(round.gold_share, 0.5)
    expected = min(gold["items"] * len(reviewers_of(round)), math.ceil(tally.ratings_wanted * share / (1 - share)))
    total = tally.ratings_wanted + expected
    return min(tally.ratings + gold["rated"], total - 1) if tally.ratings_left else total, total


def reviewers_of(round: Round) -> list[User]:
    """Those who can take its items now."""
    able = possible_reviewers(round.project)
    return list(able.filter(rounds=round) if round.reviewers.all() else able)


def contributions(round: Round) -> list[Contribution]:
    """Everyone who has rated in the round or is asked to, busiest first."""
    key = f"round-contributions:{round.pk}"
    rows = local_cache.get(key)
    if rows is None:
        ratings = Rating.objects.filter(round_item__round=round, supersedes=None)
        rows = list(ratings.values_list("reviewer").annotate(Count("pk"), Max("created_at")))
        if sum(row[1] for row in rows) >= CACHE_FROM_RATINGS:
            local_cache.set(key, rows, 60)
    done = {reviewer_id: (count, last) for reviewer_id, count, last in rows}
    people = {*User.objects.filter(pk__in=done), *(reviewers_of(round) if round.state != Round.State.CLOSED else ())}
    found = (Contribution(user, *done.get(user.pk, (0, None))) for user in people)
    return sorted(found, key=lambda row: (-row.ratings, row.reviewer.username))


def disputes_in(round: Round) -> int:
    """Counted up to `COUNT_LIMIT`."""
    return Dispute.objects.filter(_holds(round), project=round.project)[:COUNT_LIMIT].count()


def broken_in(round: Round) -> int:
    return Item.objects.filter(_holds(round), project=round.project, is_broken=True).count()


def contested_in(viewer: User, round: Round) -> list[int]:
    """Items whose label outranks votes, being imported or decided, and to which this round gave another answer."""
    label = FinalLabel.objects.current().filter(item=OuterRef("item"), question=OuterRef("question"))
    other = label.filter(basis__in=GIVEN_BASES).exclude(value=OuterRef("mapped_value"))
    answers = Answer.objects.filter(Exists(other), project=round.project, round=round, votes=True)
    items = Item.objects.filter(pk__in=answers.values("item")).exclude(still_to_rate(viewer, round.project))
    return list(items.order_by("pk").values_list("pk", flat=True)[:MOST_CONTESTED])


def no_longer_asked(round: Round) -> dict[str, int]:
    """Counts the items whose places it gave up, by cause."""
    trials = Q(round__trial__isnull=False) | Q(round__trial_before__isnull=False)
    in_a_trial = RoundItem.objects.filter(trials, item=OuterRef("item")).exclude(round=round)
    cause = Case(
        When(item__erased_at__isnull=False, then=Value("erased")),
        When(item__is_example=True, then=Value("example")),
        When(Exists(in_a_trial.exclude(round__state=Round.State.CLOSED)), then=Value("lent")),
        default=Value("elsewhere"),
    )
    seats = round.round_items.filter(places__lt=F("overlap"), rated=F("places"), is_gold=False)
    return dict(Counter(seats.order_by("item").values_list(cause, flat=True)))


def _holds(round: Round) -> Exists:
    return Exists(RoundItem.objects.filter(round=round, item=OuterRef("pk"), is_gold=False))
