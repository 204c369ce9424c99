"""The whole product in random order, judged by what it gives out. `WALK_SEEDS=0:200` runs more seeds."""

import pytest

from tests.labeling.walk.outputs import Outputs
from tests.labeling.walk.product import Product
from tests.labeling.walk.walking import seeded, seeds, take, walk
from workspace.jobs.actions import finish_owed

STEPS = 30
# These only add evidence, so no figure may go.
ADDING = {
    **{"rate": 8, "import_copy": 4, "import_next_turn": 4, "import_other_reply": 3, "report_never_event": 3},
    **{"open_round": 2, "adjudicate": 2, "import_worksheet": 2, "import_items": 1, "import_labels": 1},
    **dict.fromkeys(["import_again", "appeal", "flag", "try_draft", "run_judge"], 1),
}
OTHERS = {
    **{"discuss": 2, "hold_meeting": 1, "remind": 1},
    **{"export_suite": 3, "export_training": 3, "mark_name": 4, "write_correction": 3, "erase": 3, "add_example": 2},
    **dict.fromkeys(["export", "list_name", "approve_suggestion", "publish", "undo_import", "overrule"], 1.5),
    **dict.fromkeys(["interrupt_erasure", "move_side", "correct", "reopen", "send_back"], 1),
    **dict.fromkeys(
        ["stop_trial", "close", "resume", "set_aside", "cancel_import", "pick_borderline", "toggle_majority"], 0.5
    ),
}


def faults_of(world, client):
    outputs = Outputs(world, client)
    yield from outputs.faults()
    for step in walk(world, ADDING | OTHERS, STEPS):
        if take(world, step):
            if step == "interrupt_erasure":
                yield from outputs.in_fetched_exports()
            finish_owed(world.project)
            yield from outputs.faults(only_adds=step in ADDING)
    yield from outputs.faults(at_the_end=True)


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(0, 1))
def test_nothing_wrong_leaked_or_private_is_given_out(db, monkeypatch, tmp_path, client_for, seed):
    world = Product(seeded(monkeypatch, seed), tmp_path)
    for fault in faults_of(world, client_for(world.lead)):
        pytest.fail(fault)
