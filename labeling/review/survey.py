"""What the queue holds for one reviewer, read at a cost that does not grow with the round.

Each lane is a few steps along the `round_queue` index. A reviewer far ahead of the others would walk past all of
their own items each time, so the walk resumes where their last claim in the round left it.

One statement reads the ordinary lanes, and says which of the rarer parts have anything. Those are asked for apart,
because PostgreSQL sets up all of a plan each time, and that takes longer than the walks.
"""

from dataclasses import dataclass, field
from functools import cache

import orjson
from django.db import connection
from django.utils import timezone

from labeling.review.ordering import Holding, Lane, Offer
from workspace.db.planned import Given, Planned
from workspace.models import Project, User

_OFFERS_PER_LANE = 6
_CLAIMS_LOOKED_BACK_ON = 96
_OWN_CLAIM, _OVERDUE_CLAIM, _RECENT_CLAIMS, _ASK_APART = 10, 11, 12, 13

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
_ORDINARY_LANES = (Lane.STARTED, Lane.FRESH)

_OPEN_ROUNDS = "SELECT 1 FROM labeling_round r WHERE r.project_id = %(project)s AND r.state = 'open'"
# The order keeps PostgreSQL on `round_queue`.
_FIRST_FREE = """(
    SELECT 1 FROM labeling_rounditem s WHERE s.round_id = r.id AND s.taken < s.places AND {}
    ORDER BY s.priority, s.position LIMIT 1
) = 1"""
# Each finds a row whenever its part could hold an offer.
_SIGNS = {
    "urgent": f"{_OPEN_ROUNDS} AND {_FIRST_FREE.format(_LANES[Lane.URGENT][0])}",
    "kept": f"{_OPEN_ROUNDS} AND r.keeps_places",
    "gold": f"{_OPEN_ROUNDS} AND {_FIRST_FREE.format(_LANES[Lane.GOLD][0])}",
    "revisited": """SELECT 1 FROM labeling_claim
        WHERE project_id = %(project)s AND state = 'revisiting' AND reviewer_id = %(me)s""",
}


@dataclass
class Survey:
    own_claim_id: int | None = None
    has_overdue_claims: bool = False
    offers: list[Offer] = field(default_factory=list)
    recent: list[Holding] = field(default_factory=list)


def survey(reviewer: User, project: Project, round_id: int | None, *, resume: bool) -> Survey:
    return survey_by_ids(reviewer.pk, project.pk, round_id, resume=resume)


def survey_by_ids(reviewer_id: int, project_id: int, round_id: int | None, *, resume: bool) -> Survey:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    parameters = {"project": project_id, "me": reviewer_id, "round": round_id or 0, "resume": resume, "now": now}
    found, vendor = Survey(), connection.vendor
    with connection.cursor() as cursor:
        _usual_statement(vendor).execute(cursor, parameters)
        for row in cursor.fetchall():
            kind, number, _, text, *_ = row
            if kind == _OWN_CLAIM:
                found.own_claim_id = number
            elif kind == _OVERDUE_CLAIM:
                found.has_overdue_claims = True
            elif kind == _RECENT_CLAIMS:
                found.recent = [Holding(*each) for each in orjson.loads(f"[{text or ''}]")]
            elif kind == _ASK_APART:
                _statement_apart(vendor, text).execute(cursor, parameters)
                found.offers += [Offer(*each) for each in cursor.fetchall()]
            else:
                found.offers.append(Offer(*row))
    return found


def is_kept_for_others(reviewer: User, seat_id: int) -> bool:
    """Asked again under the lock, since a colleague of the same group may have taken its place meanwhile."""
    rows = "labeling_rounditem s JOIN labeling_round r ON r.id = s.round_id"
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {KEPT_FOR_OTHERS} FROM {rows} WHERE s.id = %(seat)s", {"me": reviewer.pk, "seat": seat_id}
        )
        return bool(cursor.fetchone()[0])


def still_on_offer(vendor: str) -> str:
    """Whether the reviewer may have the item `s`, apart from the places for groups."""
    barred = _barred(vendor, Lane.STARTED, places_are_kept=False)
    return f"(SELECT count(*) FROM labeling_round r WHERE r.id = s.round_id AND {MY_ROUNDS} AND NOT ({barred})) > 0"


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


def _barred(vendor: str, lane: Lane, *, places_are_kept: bool = True) -> str:
    # An item leaves the fresh lane for good with its first claim or rating.
    met = [] if lane == Lane.FRESH else [RATED_BY_ME, passed_by_me("'live', 'skipped', 'broken'")]
    kept = [KEPT_FOR_OTHERS] if places_are_kept else []
    return " OR ".join([*met, SEEN_BY_ME, *kept, opted_out(vendor), f"NOT {RATABLE}"])


def _offers(vendor: str, lane: Lane, rounds: str = "true", *, places_are_kept: bool = True) -> str:
    condition, order = _LANES[lane]
    first_few = f"""
        SELECT s.id FROM labeling_rounditem s
        WHERE s.round_id = r.id AND s.taken < s.places AND {condition}
            AND NOT ({_barred(vendor, lane, places_are_kept=places_are_kept)})
        ORDER BY {order} LIMIT {1 if lane == Lane.GOLD else _OFFERS_PER_LANE}"""
    among = f"= ANY(ARRAY({first_few}))" if vendor == "postgresql" else f"IN ({first_few})"
    appeal = "0" if lane in _ORDINARY_LANES else _APPEAL.format("offer")
    return f"""
        SELECT {lane.value}, offer.id, r.id, r.kind, r.gold_share, offer.priority, offer.position, {appeal}
        FROM labeling_round r CROSS JOIN labeling_rounditem offer
        WHERE r.state = 'open' AND {rounds} AND {MY_ROUNDS} AND offer.id {among}"""


def _revisited(vendor: str) -> str:
    """The skipped claim's id stands in for a position."""
    return f"""
        SELECT {Lane.REVISITED.value}, s.id, r.id, r.kind, r.gold_share, s.priority, asked.id, 0
        FROM labeling_claim asked CROSS JOIN labeling_rounditem s CROSS JOIN labeling_round r
        WHERE asked.project_id = %(project)s AND asked.state = 'revisiting' AND asked.reviewer_id = %(me)s
            AND s.id = asked.round_item_id AND r.id = s.round_id AND r.state = 'open' AND {MY_ROUNDS}
            AND s.taken < s.places AND NOT ({_barred(vendor, Lane.REVISITED)})
        ORDER BY asked.id + 0 LIMIT {_OFFERS_PER_LANE}"""


@cache
def _usual_statement(vendor: str) -> Planned:
    """Rows that are no offer have its shape, with a number in the second column or a text in the fourth."""
    joined = "string_agg" if vendor == "postgresql" else "group_concat"
    holding = "'[' || id || ',' || round_item_id || ',' || round_id || ',' || reviewer_id || ']'"
    return _planned(
        *(_offers(vendor, lane, "NOT r.keeps_places", places_are_kept=False) for lane in _ORDINARY_LANES),
        *(
            f"SELECT {_ASK_APART}, 0, 0, '{part}', 0, 0, 0, 0 WHERE ({sign} LIMIT 1) IS NOT NULL"
            for part, sign in _SIGNS.items()
        ),
        f"""SELECT CASE WHEN reviewer_id = %(me)s THEN {_OWN_CLAIM} ELSE {_OVERDUE_CLAIM} END, id, 0, '', 0, 0, 0, 0
            FROM labeling_claim
            WHERE project_id = %(project)s AND state = 'live' AND (reviewer_id = %(me)s OR expires_at <= %(now)s)""",
        # In one row, since a thread gives way to the others at each row that it takes from SQLite.
        # With "=", PostgreSQL would walk back through every project's claims instead of using `claim_recent`.
        f"""SELECT {_RECENT_CLAIMS}, 0, 0, {joined}({holding}, ','), 0, 0, 0, 0 FROM (
                SELECT * FROM labeling_claim WHERE project_id BETWEEN %(project)s AND %(project)s
                ORDER BY project_id DESC, id DESC LIMIT {_CLAIMS_LOOKED_BACK_ON}
            ) latest WHERE state IN ('live', 'rated')""",
    )


@cache
def _statement_apart(vendor: str, part: str) -> Planned:
    selects = {
        "urgent": [_offers(vendor, Lane.URGENT)],
        "kept": [_offers(vendor, lane, "r.keeps_places") for lane in _ORDINARY_LANES],
        "gold": [_offers(vendor, Lane.GOLD)],
        "revisited": [_revisited(vendor)],
    }
    return _planned(*selects[part])


def _planned(*selects: str) -> Planned:
    names = ("project", "me", "round", "resume", "now")
    return Planned(" UNION ALL ".join(selects), {name: Given(name) for name in names})
