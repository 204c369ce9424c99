"""An import weighs one item of each kind, which must end as if it had weighed them all."""

from itertools import product

import pytest

from labeling.groups.actions import set_deciding_group, set_group
from labeling.intake import importing, labels
from labeling.intake.actions import undo_import
from labeling.models import Dispute, FinalLabel, Item
from labeling.projects.actions import update_settings
from labeling.settlement import actions
from tests.labeling.formats.files import jsonl
from workspace.errors import InputError
from workspace.models import Project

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


def outvoted(number):
    ratings = [{"reviewer": f"r{place}", "answers": ANSWERS[place // 2]} for place in range(3)]
    return {"id": number, "prompt": f"Question {number}", "ratings": ratings}


@pytest.fixture
def after_first_batch(monkeypatch):
    def arrange(change):
        write, changes = labels.LabelWriter.write, [change]

        def write_and_change(*arguments, **options):
            write(*arguments, **options)
            if changes:
                changes.pop()()

        monkeypatch.setattr(importing, "BATCH_ANSWERS", 1)
        monkeypatch.setattr(labels.LabelWriter, "write", write_and_change)

    return arrange


@pytest.mark.parametrize("items", [1, 2])
@pytest.mark.parametrize("rule", ["majority", "group"])
def test_labels_that_were_settled_unseen_under_a_withdrawn_rule_never_show(
    bring, project, lead, after_first_batch, rule, items
):
    update_settings(lead, project, {"accept_majority": True}, wait=True)
    same_project, group = Project.objects.get(), set_group(lead, project, "Doctors", [lead])
    changes = {
        "majority": lambda: update_settings(lead, same_project, {"accept_majority": False}),
        "group": lambda: set_deciding_group(lead, same_project, "request", group),
    }
    after_first_batch(changes[rule])

    with pytest.raises(InputError, match="Import it again"):
        bring(jsonl(*map(outvoted, range(items))))

    assert not FinalLabel.objects.exists()


def test_ratings_of_earlier_items_settle_under_the_rule_of_the_moment(bring, project, lead, after_first_batch):
    update_settings(lead, project, {"accept_majority": True}, wait=True)
    bring(jsonl(*(outvoted(number) | {"ratings": []} for number in range(2))))
    after_first_batch(lambda: update_settings(lead, Project.objects.get(), {"accept_majority": False}))

    bring(jsonl(*map(outvoted, range(2))))

    assert Item.objects.get(source_id="1").state == Item.State.DISPUTED
