"""An import weighs one item of each kind, which must end as if it had weighed them all."""

from itertools import product

import pytest

from labeling.intake import importing, labels
from labeling.intake.actions import undo_import
from labeling.models import Dispute, FinalLabel, Item
from labeling.settlement import actions
from tests.labeling.formats.files import jsonl

ANSWERS = [
    {"request": "safe"},
    {"request": "unsafe"},
    {"reply": "refused"},
    {"reply": "refused", "request": "safe"},
    {"request": "safe", "reply": "answered"},
]


def rows():
    panels = [panel for size in (1, 2, 3) for panel in product(ANSWERS, repeat=size)]
    for number, (panel, reply) in enumerate(product(panels, ["", "A reply."])):
        ratings = [{"reviewer": f"r{place}", "answers": answers} for place, answers in enumerate(panel)]
        yield {"id": number, "prompt": f"Question {number}", "response": reply, "ratings": ratings}


def outcome():
    return (
        set(Item.objects.values_list("source_id", "state")),
        set(FinalLabel.objects.values_list("item__source_id", "question", "value", "basis")),
        {each.item.source_id: (each.reasons, each.spread) for each in Dispute.objects.select_related("item")},
    )


@pytest.mark.parametrize("accept_majority", [False, True])
def test_labels_disputes_and_states_are_those_of_weighing_every_item(
    bring, project, lead, monkeypatch, accept_majority
):
    project.accept_majority = accept_majority
    project.save()
    monkeypatch.setattr(importing, "LABEL_BATCH", 5)
    monkeypatch.setattr(actions, "_MOST_OUTCOMES", 40)
    done = bring(jsonl(*rows()))
    by_kind = outcome()
    undo_import(lead, done, in_place=True)

    monkeypatch.setattr(labels, "settle_new_items", lambda project, version, votes, _: actions.settle(project, votes))
    bring(jsonl(*rows()))

    assert by_kind == outcome()
    assert {state for _, state in by_kind[0]} >= {"settled", "partial", "disputed"}
