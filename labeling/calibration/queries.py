"""How often each reviewer matches the final label of gold and practice items, and how long they take."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from django.db.models import Count, F, OuterRef, QuerySet, Subquery

from labeling.calibration.gold import GoldLeft, gold_left
from labeling.models import Answer, FinalLabel, Rating, Round, RoundItem
from labeling.rounds.plan import possible_reviewers
from labeling.stats.intervals import Interval, wilson
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.db import batched
from workspace.models import Project, User

TIMED_RATINGS = 200


@dataclass(frozen=True)
class Accuracy:
    count: int
    n: int
    rate: float | None
    ci: Interval | None

    @classmethod
    def of(cls, matches: Iterable[bool]) -> "Accuracy":
        outcomes = list(matches)
        count, n = sum(outcomes), len(outcomes)
        return cls(count, n, count / n if n else None, wilson(count, n))


@dataclass(frozen=True)
class Marks:
    """An item is right when every answer is. Counting items keeps the interval's observations independent."""

    items: Accuracy
    questions: dict[str, Accuracy]


@dataclass(frozen=True)
class ReviewerCalibration:
    reviewer: str
    name: str
    gold: Marks
    practice: Marks
    median_seconds: float | None
    timed_ratings: int


def calibration(actor: User, project: Project) -> list[ReviewerCalibration]:
    require(actor, Permission.MANAGE, project)
    reviewers = list(possible_reviewers(project))
    matches, seconds = _matches(project), _latest_seconds(project, reviewers)
    return [
        ReviewerCalibration(
            reviewer=user.username,
            name=str(user),
            gold=_marks(matches[user.pk, Answer.Standing.GOLD]),
            practice=_marks(matches[user.pk, Answer.Standing.PRACTICE]),
            median_seconds=median(seconds[user.pk]) if seconds[user.pk] else None,
            timed_ratings=len(seconds[user.pk]),
        )
        for user in reviewers
    ]


def practice_rounds(project: Project) -> QuerySet[Round]:
    rounds = project.rounds.filter(kind=Round.Kind.PRACTICE).annotate(size=Count("round_items"))
    return rounds.prefetch_related("reviewers").order_by("-pk")


def rounds_for_gold(project: Project) -> QuerySet[Round]:
    """Each with `gold_items`, the number that it holds."""
    # Stated so that the count can use the queue's index.
    gold = RoundItem.objects.filter(round=OuterRef("pk"), is_gold__in=[True], taken__lt=F("places"))
    count = gold.values("round").annotate(count=Count("pk")).values("count")
    rounds = project.rounds.filter(kind=Round.Kind.REVIEW, state__in=[Round.State.OPEN, Round.State.PAUSED])
    return rounds.annotate(gold_items=Subquery(count)).order_by("-pk")


def gold_supplies(project: Project) -> list[GoldLeft]:
    return [gold_left(round) for round in rounds_for_gold(project) if vars(round)["gold_items"]]


def _matches(project: Project) -> dict[tuple[int, str], dict[int, dict[str, bool]]]:
    """By reviewer and standing, then item, then question. Only first answers under today's meanings are marked."""
    version = current_version(project)
    final = FinalLabel.objects.current().filter(item=OuterRef("item"), question=OuterRef("question"))
    answers = Answer.objects.filter(
        project=project,
        question__in=version.rubric.question_keys,
        standing__in=[Answer.Standing.GOLD, Answer.Standing.PRACTICE],
    ).annotate(final=Subquery(final.values("value")))
    found: dict[tuple[int, str], dict[int, dict[str, bool]]] = defaultdict(lambda: defaultdict(dict))
    rows = answers.values_list("pk", "reviewer", "standing", "item", "question", "meaning", "mapped_value", "final")
    for _, reviewer_id, standing, item_id, question, meaning, value, label in sorted(rows):
        if label is not None and meaning == version.meanings[question]:
            found[reviewer_id, standing][item_id].setdefault(question, value == label)
    return found


def _marks(by_item: dict[int, dict[str, bool]]) -> Marks:
    questions = dict.fromkeys(question for answers in by_item.values() for question in answers)
    return Marks(
        Accuracy.of(all(answers.values()) for answers in by_item.values()),
        {key: Accuracy.of(answers[key] for answers in by_item.values() if key in answers) for key in questions},
    )


def _latest_seconds(project: Project, reviewers: Sequence[User]) -> dict[int, list[float]]:
    seconds: dict[int, list[float]] = defaultdict(list)
    for batch in batched(reviewers, 200):
        latest = (Rating.objects.filter(project=project, reviewer=user).order_by("-pk") for user in batch)
        first, *others = (
            Rating.objects.filter(pk__in=ratings.values("pk")[:TIMED_RATINGS]).values_list(
                "reviewer", "seconds", "supersedes"
            )
            for ratings in latest
        )
        for reviewer_id, spent, corrects in first.union(*others, all=True):
            if spent is not None and corrects is None:
                seconds[reviewer_id].append(spent)
    return seconds
