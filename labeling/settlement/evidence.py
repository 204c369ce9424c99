"""Reads all that settlement weighs in one statement, because every item's last rating waits for it."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

import orjson
from django.db import connection

from labeling.models import Round
from labeling.settlement.plan import Evidence, Label, Seat, Vote
from workspace.db.planned import by_its_plan

_ITEM, _VOTE, _SEAT, _LABEL, _SHARED, _FOLLOWER = range(6)

# Each row carries its own fields as a JSON array, since the kinds have different columns.
_STATEMENT = f"""
    SELECT {_ITEM}, item.id, item.id, {{array}}(
        item.has_reply, item.is_pair, item.erased_at, item.state, CAST(dispute.reasons AS text), dispute.spread
    )
    FROM labeling_item item LEFT JOIN labeling_dispute dispute ON dispute.item_id = item.id
    WHERE item.id IN ({{ids}})
    UNION ALL
    SELECT {_VOTE}, answer.id, answer.item_id, {{array}}(
        answer.question, answer.mapped_value, answer.reviewer_id, answer.round_id,
        answer.votes, rating.unsure, rating.created_at, (
            SELECT count(member.id) FROM labeling_decidinggroup deciding
                LEFT JOIN labeling_reviewergroup_members member
                ON member.reviewergroup_id = deciding.group_id AND member.user_id = answer.reviewer_id
            WHERE deciding.project_id = answer.project_id AND deciding.question = answer.question GROUP BY deciding.id
        )
    )
    FROM labeling_answer answer
        JOIN labeling_rating rating ON rating.id = answer.rating_id
        JOIN labeling_round round ON round.id = answer.round_id
    WHERE answer.item_id IN ({{ids}})
        AND (
            answer.votes OR answer.standing = 'surplus' OR (round.kind = 'trial' AND answer.standing = 'counted')
            OR EXISTS (
                SELECT 1 FROM labeling_rating later JOIN labeling_rounditem seat ON seat.id = later.round_item_id
                WHERE later.supersedes_id = rating.id AND NOT seat.is_gold
            )
        )
    UNION ALL
    SELECT {_SEAT}, seat.id, seat.item_id, {{array}}(
        round.id, CAST(seat.questions AS text), CAST(round.questions AS text), seat.overlap, seat.places, seat.rated,
        round.state, round.extra_reviewer, round.kind
    )
    FROM labeling_rounditem seat JOIN labeling_round round ON round.id = seat.round_id
    WHERE seat.item_id IN ({{ids}}) AND NOT seat.is_gold AND round.kind NOT IN ('trial', 'practice')
    UNION ALL
    SELECT {_LABEL}, label.id, label.item_id, {{array}}(label.question, label.value, label.basis, label.created_at)
    FROM labeling_finallabel label
    WHERE label.item_id IN ({{ids}}) AND label.retired_at IS NULL
    UNION ALL
    SELECT {_SHARED}, label.id, seat.item_id, {{array}}(label.question, label.value)
    FROM labeling_rounditem seat JOIN labeling_finallabel label ON label.item_id = seat.request_from
    WHERE seat.item_id IN ({{ids}}) AND label.retired_at IS NULL AND label.basis <> 'shared'
    UNION ALL
    SELECT {_FOLLOWER}, seat.id, seat.request_from, {{array}}(seat.item_id)
    FROM labeling_rounditem seat WHERE seat.request_from IN ({{ids}})
"""


class Before(NamedTuple):
    state: str
    reasons: dict[str, str] | None
    spread: float | None


def load_evidence(item_ids: Collection[int]) -> tuple[dict[int, Evidence], dict[int, Before]]:
    evidence: dict[int, Evidence] = {}
    before: dict[int, Before] = {}
    erased: set[int] = set()
    for kind, row_id, item_id, fields in _rows(item_ids):
        if kind == _ITEM:
            has_reply, is_pair, erased_at, state, stored_reasons, spread = fields
            reasons = orjson.loads(stored_reasons or "null")
            evidence[item_id] = Evidence(bool(has_reply), reasons or {}, is_pair=bool(is_pair))
            before[item_id] = Before(state, reasons, spread)
            erased |= {item_id} if erased_at else set()
        elif kind == _VOTE:
            question, value, reviewer_id, round_id, counts, unsure, at, decides = fields
            vote = Vote(question, value, reviewer_id, round_id, bool(counts), bool(unsure), datetime.fromisoformat(at))
            evidence[item_id].votes.append(vote if decides is None else vote._replace(decides=bool(decides)))
        elif kind == _SEAT:
            evidence[item_id].seats.append(_seat(row_id, fields, is_erased=item_id in erased))
        elif kind == _SHARED:
            evidence[item_id].shared[fields[0]] = fields[1]
        elif kind == _FOLLOWER:
            evidence[item_id].followers += fields
        else:
            question, value, basis, at = fields
            evidence[item_id].labels[question] = Label(row_id, value, basis, datetime.fromisoformat(at))
    return evidence, before


def _rows(item_ids: Collection[int]) -> list[tuple[int, int, int, list[Any]]]:
    """Items first, and votes oldest first."""
    ids = list(item_ids)
    if not ids:
        return []
    array = "json_build_array" if connection.vendor == "postgresql" else "json_array"
    statement = _STATEMENT.format(array=array, ids=", ".join(["%s"] * len(ids)))
    with connection.cursor() as cursor:
        cursor.execute(by_its_plan(statement, 6) if len(ids) == 1 else statement, ids * 6)
        rows = cursor.fetchall()
    # psycopg has already parsed the JSON.
    return sorted((*keys, orjson.loads(data) if isinstance(data, str) else data) for *keys, data in rows)


def _seat(seat_id: int, fields: list[Any], *, is_erased: bool) -> Seat:
    round_id, own_questions, round_questions, overlap, places, rated, state, extra_reviewer, kind = fields
    return Seat(
        id=seat_id,
        round_id=round_id,
        asked=orjson.loads(own_questions or "null") or orjson.loads(round_questions),
        overlap=overlap,
        places=places,
        rated=rated,
        closed=is_erased or state == Round.State.CLOSED,
        extra_reviewer=bool(extra_reviewer),
        relabels=kind in (Round.Kind.RELABEL, Round.Kind.SENT_BACK),
        imported=kind == Round.Kind.IMPORTED,
    )
