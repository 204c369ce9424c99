"""Everything that changes labels, in random order. `WALK_SEEDS=0:300` runs more seeds than the suite does."""

import pytest
from django.db.models import F

from labeling.adjudication.queries import waiting
from labeling.models import RoundItem
from labeling.rounds.actions import close_round, resume_round
from tests.labeling.walk.invariants import Rows, check_figures
from tests.labeling.walk.walking import seeded, seeds, take, walk
from tests.labeling.walk.world import World

STEPS = 60
WEIGHTS = {
    **{"rate": 30, "claim": 6, "submit_late": 5, "correct": 5, "adjudicate": 4, "open_round": 3, "expire": 3},
    **dict.fromkeys(["import_labels", "overrule", "send_back", "reopen", "close", "resume", "lower_k", "skip"], 2),
    **dict.fromkeys(["toggle_majority", "view_answers", "gold", "practice", "pause", "repeat", "appeal", "flag"], 1),
    **dict.fromkeys(["import_items", "cancel_import", "undo_import", "erase", "set_aside"], 0.7),
    "look_and_correct": 3,
    "answer_a_suite": 1.5,
    **dict.fromkeys(["remove_or_return", "revisit", "opt_out"], 0.7),
}


@pytest.fixture
def world(db, monkeypatch, tmp_path, seed):
    return World(seeded(monkeypatch, seed), tmp_path)


def finish(world):
    """Newcomers, who have seen nothing, empty the queues."""
    world.expire()
    for round in world.project.rounds.filter(state="paused").order_by("pk"):
        resume_round(world.lead, round)
    for round in world.project.rounds.filter(kind="practice", state="open"):
        close_round(world.lead, round)
    for _ in range(6):
        newcomer = world.newcomer()
        while claim := world.claim(newcomer):
            world.send(claim)
        # A decision can open a dependent question, on which a round may then ask for one more reviewer.
        for _ in range(3 * world.items().count()):
            if not world.adjudicate(world.judge):
                break
    assert not waiting(world.project).exists()
    seats = RoundItem.objects.filter(round__state="open", is_gold=False, item__in=world.items().ratable())
    assert not seats.filter(rated__lt=F("places")).exists()


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(3, 4))
def test_labels_and_counts_stay_right_whatever_people_do(world):
    for step in walk(world, WEIGHTS, STEPS):
        if take(world, step):
            Rows(world).check()
    check_figures(world)

    finish(world)

    Rows(world).check()
