import pytest
from django.db import connection

from labeling.rounds import actions
from labeling.rounds.plan import RoundPlan
from tests.labeling.review.helpers import make_items
from workspace.db import raw_rows


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")
def test_a_large_round_keeps_no_cursor_outside_a_transaction(transactional_db, project, lead, monkeypatch):
    """Behind pgbouncer, the next fetch could reach another connection."""
    in_transaction, chunked_cursor = [], connection.chunked_cursor
    make_items(project, 3)
    monkeypatch.setattr(actions, "AT_ONCE", 1)
    monkeypatch.setattr(
        connection, "chunked_cursor", lambda: in_transaction.append(connection.in_atomic_block) or chunked_cursor()
    )

    round = actions.open_round(lead, project, RoundPlan(overlap=2), wait=True)
    actions.close_round(lead, round, wait=True)

    assert len(list(raw_rows(round.round_items.values_list("pk")))) == 3
    assert set(in_transaction) == {True}
