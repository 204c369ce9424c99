import re
import traceback

from django.db import connection

from labeling.adjudication.actions import decide
from labeling.intake.actions import undo_import
from labeling.rounds.filling import add_at_once
from tests import factories

# An adjudicator's hold on a dispute is no part of settling it.
SETTLING = re.compile(
    r'UPDATE "?labeling_item"? SET (?:(?!WHERE).)*\bstate\b|(INSERT INTO|DELETE FROM) "?labeling_dispute'
    r'|UPDATE "?labeling_dispute"? SET (?!"?claimed)'
)


def test_only_settlement_writes_item_states_and_disputes(project, lead, adjudicator, reviewer_a, reviewer_b):
    writers = []

    def watch(execute, sql, *rest):
        if SETTLING.match(sql):
            writers.append(any("labeling/settlement/actions" in frame.filename for frame in traceback.extract_stack()))
        return execute(sql, *rest)

    item = factories.make_item(project)
    unwanted = factories.make_item(project, source_import=factories.make_import(project, name="other.jsonl"))
    with connection.execute_wrapper(watch):
        round = factories.make_round(project, [item])
        add_at_once(round, [unwanted.pk], ["request"])
        factories.rate(round, item, reviewer_a, {"request": "safe", "reply": "answered"})
        factories.rate(round, item, reviewer_b, {"request": "unsafe", "reply": "answered"})
        decide(adjudicator, item, {"request": "safe", "reply": "answered"})
        undo_import(lead, unwanted.source_import)

    assert len(writers) >= 6
    assert all(writers)
