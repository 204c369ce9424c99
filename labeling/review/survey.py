"""What the queue holds for one reviewer, read in one statement whose cost does not grow with the round.

Each lane is a few steps along the `round_queue` index. A reviewer far ahead of the others would walk past all of
their own items each time, so the walk resumes where their last claim in the round left it.
"""

from dataclasses import dataclass, field
from functools import cache

from django.db import connection
from django.utils import timezone

from labeling.review.ordering import Holding, Lane, Offer
from workspace.db.planned import Given, Planned
from workspace.models import Project, User

_OFFERS_PER_LANE = 6
_RECENT_CLAIMS = 96
_OWN_CLAIM, _OVERDUE_CLAIM, _RECENT_CLAIM, _REVISITING_CLAIM = 10, 11, 12, 13

# In these fragments `r` is a round and `s` one of its items.
MY_ROUNDS = """
    r.project_id = %(project)s AND (%(round)s = 0 OR r.id = %(round)s)
    AND (NOT EXISTS (SELECT 1 FROM labeling_round_reviewers named WHERE named.round_id = r.id)
        OR EXISTS (SELECT 1 FROM labeling_round_reviewers named WHERE named.round_id = r.id AND named.user_id = %(me)s))
"""
# Scalar subqueries, because PostgreSQL may turn an EXISTS into a scan of the whole table.
RATED_BY_ME = """(
    SELECT count(*) FROM labeling_rating mine
    WHERE mine.item_id = s.item_id AND mine.reviewer_id = %(me)s AND (mine.round_item_id = s.id OR s.is_gold)
) > 0"""
# The same rule as `blindness.gave_up_rating`.
SEEN_BY_ME = """(
    SELECT count(*) FROM labeling_disclosure seen
    WHERE seen.item_id = s.item_id AND seen.user_id = %(me)s
        AND r.kind <> 'practice' AND (r.kind <> 'relabel' OR seen.seen_at >= r.created_at)
) > 0"""
RATABLE = """(
    SELECT count(*) FROM labeling_item item JOIN labeling_import source ON source.id = item.source_import_id
    WHERE item.id = s.item_id AND source.state = 'committed'
        AND NOT item.is_broken AND NOT item.is_example AND item.erased_at IS NULL
) > 0"""
_CATEGORY = "(SELECT category FROM labeling_item WHERE id = s.item_id)"
_MEMBERS = "SELECT user_id FROM labeling_reviewergroup_members WHERE reviewergroup_id = kept.group_id"
_KEEPER = "coalesce(s.places_from, r.id)"
# Every free place is kept for a group, and none for this reviewer's. Where places are too few, the first come first.
KEPT_FOR_OTHERS = f"""(r.keeps_places AND s.places - s.taken <= (
    SELECT CASE WHEN max(is_mine) = 0 THEN sum(lacking) ELSE 0 END FROM (
        SELECT CASE WHEN %(me)s IN ({_MEMBERS}) THEN 1 ELSE 0 END AS is_mine, kept.places - (
            SELECT count(*) FROM labeling_claim held
            WHERE held.round_item_id = s.id AND held.state IN ('live', 'rated') AND held.reviewer_id IN ({_MEMBERS})
        ) AS lacking
        FROM labeling_keptplaces kept
        WHERE kept.round_id = {_KEEPER} AND kept.category = coalesce((
            SELECT max(category) FROM labeling_keptplaces WHERE round_id = {_KEEPER} AND category = {_CATEGORY}
        ), '')
    ) wanted WHERE lacking > 0
))"""

_RESUME = """coalesce((
    SELECT latest.{column} FROM labeling_claim latest
    WHERE %(resume)s AND latest.round_id = r.id AND latest.reviewer_id = %(me)s ORDER BY latest.id DESC LIMIT 1
), {start})"""
_APPEAL = "coalesce((SELECT id FROM labeling_appeal WHERE item_id = {0}.item_id AND {0}.priority > 0), 0)"
_ORDINARY = "s.is_gold = false AND s.priority = 0 AND s.position >= "
_LANES = {
    Lane.URGENT: (
        "s.is_gold = false AND s.priority > 0",
        f"s.priority DESC, {_APPEAL.format('s')}, s.position < 1, s.position",
    ),
    Lane.STARTED: (_ORDINARY + _RESUME.format(column="started_from", start=1), "s.position"),
    Lane.FRESH: (_ORDINARY + _RESUME.format(column="fresh_from", start=0) + " AND s.position < 1", "s.position"),
    Lane.GOLD: ("s.is_gold = true AND s.priority = 0", "s.position"),
}


@dataclass
class Survey:
    own_claim_id: int | None = None
    has_overdue_claims: bool = False
    offers: list[Offer] = field(default_factory=list)
    recent: list[Holding] = field(default_factory=list)


def survey(reviewer: User, project: Project, round_id: int | None, *, resume: bool) -> Survey:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    parameters = {"project": project.pk, "me": reviewer.pk, "round": round_id or 0, "resume": resume, "now": now}
    found = Survey()
    with connection.cursor() as cursor:
        _statement(connection.vendor).execute(cursor, parameters)
        for kind, seat_id, in_round, *rest, claim_id, holder_id in cursor.fetchall():
            if kind == _OWN_CLAIM:
                found.own_claim_id = claim_id
            elif kind == _OVERDUE_CLAIM:
                found.has_overdue_claims = True
            elif kind == _RECENT_CLAIM:
                found.recent.append(Holding(claim_id, seat_id, in_round, holder_id))
            elif kind == _REVISITING_CLAIM:
                cursor.execute(_revisited_statement(connection.vendor), parameters)
                found.offers += [Offer(*row) for row in cursor.fetchall()]
            else:
                found.offers.append(Offer(kind, seat_id, in_round, *rest))
    return found


def is_kept_for_others(reviewer: User, seat_id: int) -> bool:
    """Asked again under the lock, since a colleague of the same group may have taken its place meanwhile."""
    rows = "labeling_rounditem s JOIN labeling_round r ON r.id = s.round_id"
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {KEPT_FOR_OTHERS} FROM {rows} WHERE s.id = %(seat)s", {"me": reviewer.pk, "seat": seat_id}
        )
        return bool(cursor.fetchone()[0])


def passed_by_me(states: str) -> str:
    # "+ 0" keeps the planner on the item's few claims, and off the reviewer's many.
    return f"""(
        SELECT count(*) FROM labeling_claim passed
        WHERE passed.round_item_id = s.id AND passed.reviewer_id + 0 = %(me)s AND passed.state IN ({states})
    ) > 0"""


def opted_out(vendor: str) -> str:
    categories = "jsonb_array_elements_text" if vendor == "postgresql" else "json_each"
    return f"""(
        SELECT count(*) FROM workspace_membership member, {categories}(member.opted_out_categories) unwanted
        WHERE member.project_id = %(project)s AND member.user_id = %(me)s
            AND unwanted.value = (SELECT category FROM labeling_item WHERE id = s.item_id)
    ) > 0"""


def _barred(vendor: str) -> str:
    passed = passed_by_me("'skipped', 'broken'")
    return " OR ".join([RATED_BY_ME, passed, SEEN_BY_ME, KEPT_FOR_OTHERS, opted_out(vendor), f"NOT {RATABLE}"])


def _revisited_statement(vendor: str) -> str:
    """Apart from the rest, because it is seldom needed. The skipped claim's id stands in for a position."""
    return f"""
        SELECT {Lane.REVISITED.value}, s.id, r.id, r.kind, r.gold_share, s.priority, asked.id, 0
        FROM labeling_claim asked CROSS JOIN labeling_rounditem s CROSS JOIN labeling_round r
        WHERE asked.project_id = %(project)s AND asked.state = 'revisiting' AND asked.reviewer_id = %(me)s
            AND s.id = asked.round_item_id AND r.id = s.round_id AND r.state = 'open' AND {MY_ROUNDS}
            AND s.taken < s.places AND NOT ({_barred(vendor)})
        ORDER BY asked.id + 0 LIMIT {_OFFERS_PER_LANE}"""


@cache
def _statement(vendor: str) -> Planned:
    barred = _barred(vendor)
    among = "= ANY(ARRAY({}))" if vendor == "postgresql" else "IN ({})"
    parts = []
    for lane, (condition, order) in _LANES.items():
        first_few = f"""
            SELECT s.id FROM labeling_rounditem s
            WHERE s.round_id = r.id AND s.taken < s.places AND {condition} AND NOT ({barred})
            ORDER BY {order} LIMIT {1 if lane == Lane.GOLD else _OFFERS_PER_LANE}"""
        parts.append(f"""
            SELECT {lane.value}, offer.id, r.id, r.kind, r.gold_share, offer.priority, offer.position,
                {_APPEAL.format("offer")}, 0, 0
            FROM labeling_round r CROSS JOIN labeling_rounditem offer
            WHERE r.state = 'open' AND {MY_ROUNDS} AND offer.id {among.format(first_few)}""")
    claim = "round_item_id, round_id, '', 0, 0, 0, 0, id, reviewer_id"
    live = "FROM labeling_claim WHERE project_id = %(project)s AND state = 'live'"
    parts += [
        f"SELECT {_OWN_CLAIM}, {claim} {live} AND reviewer_id = %(me)s",
        f"SELECT {_OVERDUE_CLAIM}, {claim} {live} AND expires_at <= %(now)s",
        f"""SELECT {_REVISITING_CLAIM}, 0, 0, '', 0, 0, 0, 0, 0, 0 WHERE EXISTS (
                SELECT 1 FROM labeling_claim
                WHERE project_id = %(project)s AND state = 'revisiting' AND reviewer_id = %(me)s
            )""",
        # With "=", PostgreSQL would walk back through every project's claims instead of using `claim_recent`.
        f"""SELECT {_RECENT_CLAIM}, {claim} FROM (
                SELECT * FROM labeling_claim WHERE project_id BETWEEN %(project)s AND %(project)s
                ORDER BY project_id DESC, id DESC LIMIT {_RECENT_CLAIMS}
            ) latest WHERE state IN ('live', 'rated')""",
    ]
    return Planned(
        " UNION ALL ".join(parts), {name: Given(name) for name in ("project", "me", "round", "resume", "now")}
    )
