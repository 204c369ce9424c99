"""Puts items into a round. A step of other actions, which check permission and write the audit row."""

import json
from collections.abc import Iterable, Sequence

from django.db import connection

from labeling.helpers.clock import changing_labels
from labeling.ledger.questions import ask_only_what_is_new
from labeling.messages import stable_fraction
from labeling.models import Item, Round, RoundItem, Stratum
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
    places = overlap or round.overlap
    asked = json.dumps(list(questions)) if questions else None
    shared = (round.pk, stratum and stratum.pk, asked, places, places, 0, 0, priority, is_gold)
    added, tables = 0, GrowingTables(RoundItem)
    for batch in batched(item_ids, 2000):
        with changing_labels(round.project):
            present = set(round.round_items.filter(item__in=batch).values_list("item", flat=True))
            new = [item_id for item_id in dict.fromkeys(batch) if item_id not in present]
            rows = [(item_id, stable_fraction(f"{round.seed}:{item_id}", "queue"), *shared) for item_id in new]
            insert_rows(RoundItem, _FIELDS, rows)
            search_afresh(round)
            if round.kind == Round.Kind.REVIEW and not (questions or is_gold):
                ask_only_what_is_new(round, new)
            if round.settles_labels and not is_gold and round.state != Round.State.CLOSED:
                Item.objects.filter(pk__in=new).exclude(state=Item.State.DISPUTED).update(state=Item.State.IN_REVIEW)
        added += len(new)
        tables.grew_by(len(new))
        let_others_write()
    return added


def add_at_once(round: Round, item_ids: Sequence[int], questions: Sequence[str], *, priority: int = 0) -> None:
    """Like `add_to_round`, in two statements, for a caller that must add any number within its own transaction."""
    new = Item.objects.filter(pk__in=among(item_ids))
    select, params = new.values("pk").query.sql_with_params()
    columns = ", ".join(f"{name}_id" if name in {"item", "round", "stratum"} else name for name in _FIELDS)
    # Multiplying by 2**32 over the golden ratio scatters neighbouring items across the queue.
    position = "(added.pk %% 2147483648 * 2654435761 %% 4294967296) / 4294967296.0"
    asked = "%s::jsonb" if connection.vendor == "postgresql" else "%s"
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {RoundItem._meta.db_table} ({columns}) "
            f"SELECT added.pk, {position}, %s, NULL, {asked}, %s, %s, 0, 0, %s, false FROM ({select}) added "
            "WHERE true ON CONFLICT DO NOTHING",
            [round.pk, json.dumps(list(questions)), round.overlap, round.overlap, priority, *params],
        )
    new.exclude(state=Item.State.DISPUTED).update(state=Item.State.IN_REVIEW)
    search_afresh(round)


def search_afresh(round: Round) -> None:
    """Call after adding items: they may land behind the point that a reviewer's search has reached."""
    latest = "SELECT max(id) FROM labeling_claim WHERE round_id = %s AND reviewer_id = member.user_id"
    of_each_member = f"SELECT ({latest}) FROM workspace_membership member WHERE member.project_id = %s"
    execute(f"UPDATE labeling_claim SET fresh_from = 0 WHERE id IN ({of_each_member})", round.pk, round.project_id)
