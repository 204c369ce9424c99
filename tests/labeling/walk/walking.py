"""What the walks share."""

import os
from itertools import count
from random import Random
from types import SimpleNamespace

from django.core.exceptions import PermissionDenied
from django.http import Http404

from tests.labeling.walk.world import NothingToDoError
from workspace.errors import ConflictError, InputError


def seeds(*usual):
    return range(*map(int, os.environ["WALK_SEEDS"].split(":"))) if "WALK_SEEDS" in os.environ else usual


def seeded(monkeypatch, seed):
    """The queue then depends on the seed alone, and not on ids or the clock."""
    random, ticks = Random(seed), count(10)
    for module in ("rounds.filling", "review.ordering", "calibration.actions"):
        monkeypatch.setattr(f"labeling.{module}.stable_fraction", lambda *_: random.random())
    monkeypatch.setattr("labeling.models.rounds.time", SimpleNamespace(time=lambda: next(ticks) * 0.3))
    monkeypatch.setattr("labeling.stats.alpha.RESAMPLES", 10)  # no interval is read
    return random


def walk(world, weights, length):
    """Each walk leans toward some steps, so that rare ones meet."""
    leaning = [weight * world.random.choice([0.5, 1, 1, 3]) for weight in weights.values()]
    return world.random.choices(list(weights), leaning, k=length)


def take(world, step):
    """False if there was nothing to act on. A refusal is a step too, and must do no harm."""
    print(step)
    try:
        getattr(world, step)()
    except NothingToDoError:
        return False
    except (InputError, ConflictError, PermissionDenied, Http404) as refusal:
        print(f"  refused: {refusal}")
    return True
