"""Puts items into a round. A step of other actions, which check permission and write the audit row."""

import json
from collections.abc import Iterable, Sequence

from labeling.helpers.clock import changing_labels
from labeling.ledger.questions import ask_only_what_is_new
from labeling.messages import stable_fraction
from labeling.models import Round, RoundItem, Stratum
from labeling.rounds.places import inherit_places
from labeling.rounds.requests import ask_each_request_once
from labeling.settlement.actions import mark_in_review
from workspace.db import GrowingTables, among, batched, execute, insert_rows, let_others_write

_FIELDS = (
    *("item", "position"),
    *("round", "stratum", "questions", "overlap", "places", "rated", "taken", "priority", "is_gold"),
)


def add_to_round(
    round: Round,
    item_ids: Iterable[int],
    *,
    overlap: int | None = None,
    stratum: Stratum | None = None,
    questions: Sequence[str] | None = None,
    priority: int = 0,
    is_gold: bool = False,
) -> int:
    """Adds those that it does not hold yet, in short transactions, and returns how many."""
    added, tables = 0, GrowingTables(RoundItem)
    for batch in batched(item_ids, 2000):
        with changing_labels(round.project):
            new = _insert(round, batch, overlap or round.overlap, questions, priority, stratum, is_gold=is_gold)
            if round.kind == Round.Kind.REVIEW and not (questions or is_gold):
                ask_only_what_is_new(round, new)
                if round.project.request_once:
                    ask_each_request_once(round, new)
            if round.settles_labels and not is_gold and round.state != Round.State.CLOSED:
                mark_in_review(new)
        added += len(new)
        tables.grew_by(len(new))
        let_others_write()
    return added


def add_at_once(round: Round, item_ids: Sequence[int], questions: Sequence[str], *, priority: int = 0) -> None:
    """Like `add_to_round`, for a caller that must add any number within its own transaction."""
    _insert(round, item_ids, round.overlap, questions, priority)
    mark_in_review(item_ids)


def queue_position(round: Round, item_id: int) -> float:
    return stable_fraction(f"{round.seed}:{item_id}", "queue")


def search_afresh(round: Round) -> None:
    """Call after adding items: they may land behind the point that a reviewer's search has reached."""
    latest = "SELECT max(id) FROM labeling_claim WHERE round_id = %s AND reviewer_id = member.user_id"
    of_each_member = f"SELECT ({latest}) FROM workspace_membership member WHERE member.project_id = %s"
    execute(f"UPDATE labeling_claim SET fresh_from = 0 WHERE id IN ({of_each_member})", round.pk, round.project_id)


def _insert(
    round: Round,
    item_ids: Sequence[int],
    places: int,
    questions: Sequence[str] | None,
    priority: int,
    stratum: Stratum | None = None,
    *,
    is_gold: bool = False,
) -> list[int]:
    """Returns the items that the round did not hold yet."""
    present = set(round.round_items.filter(item__in=among(item_ids)).values_list("item", flat=True))
    new = [item_id for item_id in dict.fromkeys(item_ids) if item_id not in present]
    asked = json.dumps(list(questions)) if questions else None
    shared = (round.pk, stratum and stratum.pk, asked, places, places, 0, 0, priority, is_gold)
    insert_rows(RoundItem, _FIELDS, [(item_id, queue_position(round, item_id), *shared) for item_id in new])
    # Nobody planned a round that takes items back or ahead of the line, so it has no places for groups of its own.
    if priority or round.kind in (Round.Kind.RELABEL, Round.Kind.SENT_BACK):
        inherit_places(round, new)
    search_afresh(round)
    return new
