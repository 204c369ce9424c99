"""One estimate from several draws: each item counts by one over its chance of having been drawn at all.

That chance is 1 - Π(1 - n/N) over the strata that it lay in (Horvitz and Thompson 1952). Items are positions in
parallel arrays.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

NEVER = np.iinfo(np.intp).max


@dataclass(frozen=True, eq=False)
class Layer:
    """One stratum of one draw."""

    name: str
    chance: float
    offered: Positions
    kept_out: Positions  # they matched, but had been taken already
    chosen: Positions

    @property
    def frame(self) -> Positions:
        return np.concatenate([self.offered, self.kept_out])


@dataclass(frozen=True, eq=False)
class Draw:
    turn: int  # how many rounds came before it
    layers: Sequence[Layer]
    seed: int  # draws with one seed give an item the same lot
    skips_taken: bool
    spare_lots: Callable[[Positions], Floats]  # for items that were kept out of the real ones

    @property
    def chosen(self) -> Positions:
        return np.concatenate([np.array([], np.intp), *(layer.chosen for layer in self.layers)])


@dataclass(frozen=True)
class Progress:
    """How far each item has got."""

    labelled_at: Positions  # how many rounds came before its label, or NEVER
    picked: Flags  # by hand, by appeal or by a learner, before it had a label
    hurried: Flags  # it did not wait its turn in a draw's queue
    stuck: Flags  # no reviewer will get to it: it is disputed, or cannot be rated

    @property
    def labelled(self) -> Flags:
        return np.asarray(self.labelled_at != NEVER)

    @property
    def done(self) -> Flags:
        return self.labelled | self.stuck


def started(draws: Sequence[Draw], progress: Progress) -> list[Draw]:
    """Those with a label in every stratum. Until then, a draw's labels would give a lopsided figure."""
    labelled, done, explained = progress.labelled, progress.done, progress.hurried.copy()
    found = []
    # An item that two draws chose shows the progress of the one that is further on.
    for draw in sorted((each for each in draws if len(each.chosen)), key=lambda each: -done[each.chosen].mean()):
        is_its_work = labelled & ~explained & (progress.labelled_at > draw.turn)
        strata = [layer.chosen for layer in draw.layers if len(layer.chosen)]
        if all((labelled if done[chosen].all() else is_its_work)[chosen].any() for chosen in strata):
            found.append(draw)
        explained[draw.chosen] |= progress.labelled_at[draw.chosen] > draw.turn
    return sorted(found, key=lambda draw: draw.turn)


@dataclass
class Chances:
    """What the draws that have started say of each item."""

    chance: Floats
    reached: Flags  # some draw could have chosen it
    certain: Flags  # it was taken, or came labelled, before any draw could pass it over
    chosen_by: Positions  # the first layer to choose it, or -1
    cell: Positions  # items of one cell lay in the same strata, so any of them can stand for the others
    cells: list[tuple[str, ...]] = field(default_factory=lambda: [()])
    layers: list[Layer] = field(default_factory=list)

    @classmethod
    def of(cls, draws: Sequence[Draw], progress: Progress) -> "Chances":
        """`draws` are in the order in which they were made."""
        size = len(progress.picked)
        self = cls(
            np.zeros(size), np.zeros(size, bool), np.zeros(size, bool), np.full(size, -1), np.zeros(size, np.intp)
        )
        missed = np.ones(size)
        for seed in dict.fromkeys(draw.seed for draw in draws):
            missed *= 1 - _with_one_lot([draw for draw in draws if draw.seed == seed], size)
        self.chance = 1 - missed
        for draw in draws:
            for layer in draw.layers:
                self._add(draw, layer, progress)
        return self

    def _add(self, draw: Draw, layer: Layer, progress: Progress) -> None:
        fresh = layer.offered[~self.reached[layer.offered]]
        self.certain[fresh] |= (progress.labelled_at[fresh] <= draw.turn) & ~progress.picked[fresh]
        self.certain[layer.kept_out] |= ~self.reached[layer.kept_out]
        # One that an earlier draw passed over, and that was then picked, still needs its chance in this draw.
        # Without it, more labels would stand for the items that nobody picks, and lean the rate their way.
        late = layer.kept_out[~self.certain[layer.kept_out] & (self.chosen_by[layer.kept_out] < 0)]
        lucky = late if layer.chance >= 1 else late[draw.spare_lots(late) < layer.chance]
        chosen = np.concatenate([layer.chosen, lucky])
        self.chosen_by[chosen[self.chosen_by[chosen] < 0]] = len(self.layers)
        self.layers.append(layer)
        frame = layer.frame
        self.reached[frame] = True
        before, places = np.unique(self.cell[frame], return_inverse=True)
        self.cell[frame] = len(self.cells) + places
        self.cells += [(*self.cells[cell], layer.name) for cell in before]


def _with_one_lot(draws: Sequence[Draw], size: int) -> Floats:
    """Draws that share a seed take the lowest lots, so an item's chance is the highest lot that any would take."""
    highest = np.zeros(size)
    for draw in draws:
        for layer in draw.layers:
            passed = highest[layer.offered].clip(max=1 - 1e-12)
            goes_on = draw.skips_taken and layer.chance < 1 and passed.any()
            frame = layer.frame
            highest[frame] = np.maximum(highest[frame], _next_cut(passed, layer.chance) if goes_on else layer.chance)
    return highest


def _next_cut(passed: Floats, share: float) -> float:
    """The lot under which `share` of some items lie, when each one's lot is known to be over `passed`."""
    floors, counts = np.unique(passed, return_counts=True)
    cuts = np.append(floors, 1.0)
    below = [np.average(((cut - floors) / (1 - floors)).clip(min=0), weights=counts) for cut in cuts]
    return float(np.interp(share, below, cuts))
