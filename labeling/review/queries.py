"""Counts for a reviewer: why the queue is empty, and how far the work has come."""

from collections import Counter
from typing import NamedTuple

from django.db import connection
from django.db.models import QuerySet

from labeling.models import Claim, Item, Round
from labeling.review import survey
from labeling.review.ordering import Lane
from labeling.rounds.queries import progress_with_gold
from workspace.db.caches import local_cache
from workspace.models import Membership, Project, User

# Summing a larger round takes long enough that its total is reused for a minute.
_LARGE_ROUND = 5000
_MOST_COUNTED = 20_000
_WAITING_LABELS = {
    "held_by_others": "Held by others",
    "skipped": "Skipped by you",
    "reported": "Reported by you as broken",
    "opted_out": "In categories that you opted out of",
    "answers_seen": "Whose answers you have opened",
    "other_groups": "Kept for another group of reviewers",
    "paused": "In paused rounds",
    "rated_by_you": "Rated by you, waiting for others",
}


class Waiting(NamedTuple):
    """The unfinished items of a reviewer's rounds, by what stands between them and the reviewer."""

    available: int = 0
    held_by_others: int = 0
    skipped: int = 0
    reported: int = 0
    opted_out: int = 0
    answers_seen: int = 0
    paused: int = 0
    rated_by_you: int = 0
    is_partial: bool = False  # there were too many to count
    other_groups: int = 0

    @property
    def described(self) -> list[tuple[str, int]]:
        return [(label, count) for field, label in _WAITING_LABELS.items() if (count := getattr(self, field))]


class _Group(NamedTuple):
    round_id: int
    has_gold: bool
    is_gold: bool
    reason: str
    size: int


def waiting_items(reviewer: User, project: Project, round_id: int | None = None) -> Waiting:
    """Taking or rating a gold item moves these counts just as any other item does, or they would give it away.

    So while a round with gold has work for the reviewer, its gold counts too, and so does each of their ratings in it.
    After that, only gold that they passed on counts.
    """
    statement = f"""
        SELECT round_id, has_gold, is_gold, reason, count(*) FROM (
        SELECT r.id AS round_id, r.gold_share > 0 AS has_gold, s.is_gold, CASE
            WHEN NOT {survey.RATABLE} THEN ''
            WHEN {survey.RATED_BY_ME} THEN CASE WHEN r.kind = 'practice' THEN '' ELSE 'rated_by_you' END
            WHEN r.state = 'paused' THEN 'paused'
            WHEN {survey.SEEN_BY_ME} THEN 'answers_seen'
            WHEN {survey.opted_out(connection.vendor)} THEN 'opted_out'
            WHEN {survey.passed_by_me("'broken'")} THEN 'reported'
            WHEN {survey.passed_by_me("'skipped'")} THEN 'skipped'
            WHEN s.taken >= s.places AND NOT {survey.passed_by_me("'live'")} THEN 'held_by_others'
            WHEN {survey.KEPT_FOR_OTHERS} THEN 'other_groups'
            ELSE 'available' END AS reason
        FROM labeling_round r JOIN labeling_rounditem s ON s.round_id = r.id
        WHERE r.state IN ('open', 'paused') AND {survey.MY_ROUNDS} AND s.rated < s.places
        LIMIT {_MOST_COUNTED}) unfinished GROUP BY round_id, has_gold, is_gold, reason"""
    with connection.cursor() as cursor:
        cursor.execute(statement, {"project": project.pk, "me": reviewer.pk, "round": round_id or 0})
        groups = [_Group(*row) for row in cursor.fetchall()]
    mixed = {each.round_id for each in groups if each.has_gold and not each.is_gold and each.reason == "available"}
    counts = Counter(rated_by_you=_rated(reviewer, project).filter(round__in=mixed).count())
    for each in groups:
        if each.round_id in mixed:
            is_counted = each.reason != "rated_by_you"
        else:
            is_counted = not each.is_gold or each.reason in ("skipped", "reported")
        if each.reason and is_counted:
            counts[each.reason] += each.size
    waiting = Waiting(**counts, is_partial=False)
    if sum(each.size for each in groups) < _MOST_COUNTED:
        return waiting
    # Where the count is cut off, another item moves up behind a finished one, and none behind gold.
    available = (waiting.available // 1000 * 1000 if mixed else 0) or waiting.available
    return waiting._replace(available=available, skipped=skipped_count(reviewer, project), is_partial=True)


def has_work(reviewer: User, project: Project) -> bool:
    """Whether the desk is worth opening. It claims nothing."""
    if project.archived_at:
        return False
    found = survey.survey(reviewer, project, None, resume=True)
    if found.own_claim_id or found.has_overdue_claims or any(offer.lane != Lane.GOLD for offer in found.offers):
        return True
    waiting = waiting_items(reviewer, project)
    return bool(waiting.available or waiting.skipped)


def skipped_count(reviewer: User, project: Project) -> int:
    """The skipped items that still need ratings, and that this reviewer could give one."""
    barred = " OR ".join([survey.RATED_BY_ME, survey.SEEN_BY_ME, survey.opted_out(connection.vendor)])
    statement = f"""
        SELECT count(DISTINCT s.id)
        FROM labeling_claim skipped CROSS JOIN labeling_rounditem s CROSS JOIN labeling_round r
        WHERE skipped.project_id = %(project)s AND skipped.state = 'skipped' AND skipped.reviewer_id = %(me)s
            AND s.id = skipped.round_item_id AND r.id = s.round_id AND r.state <> 'closed' AND {survey.MY_ROUNDS}
            AND s.rated < s.places AND {survey.RATABLE} AND NOT ({barred})"""
    with connection.cursor() as cursor:
        cursor.execute(statement, {"project": project.pk, "me": reviewer.pk, "round": 0})
        return int(cursor.fetchone()[0])


class Progress(NamedTuple):
    done: int
    total: int

    @property
    def percent(self) -> int:
        return 100 * self.done // self.total


def rated_count(reviewer: User, project: Project) -> int:
    return _rated(reviewer, project).count()


def _rated(reviewer: User, project: Project) -> QuerySet[Claim]:
    return Claim.objects.filter(project=project, reviewer=reviewer, state=Claim.State.RATED)


def round_progress(reviewer: User, round: Round) -> Progress:
    """The ratings that the round has and needs. In a practice round, the reviewer's own."""
    if round.kind == Round.Kind.PRACTICE:
        return Progress(round.round_items.filter(ratings__reviewer=reviewer).count(), round.round_items.count())
    key = f"round-progress:{round.pk}"
    if (progress := local_cache.get(key)) is None:
        progress = progress_with_gold(round)
        if progress[1] > _LARGE_ROUND:
            local_cache.set(key, progress, 60)
    return Progress(*progress)


def opt_outs_of(reviewer: User, project: Project) -> list[str]:
    return list(Membership.objects.get(project=project, user=reviewer).opted_out_categories)


def suggested_reply(reviewer: User, item: Item) -> str:
    """Their own latest one, if any."""
    standing = item.corrected_replies.filter(written_by=reviewer, withdrawn_at=None)
    return standing.order_by("pk").values_list("text", flat=True).last() or ""
