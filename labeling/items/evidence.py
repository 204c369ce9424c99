"""Which items enter an estimate, and what each stands for. Reports count them, and the item browser lists them."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Min, Q

from labeling.helpers.samples import ANY_SCORE, COMPLETE, EVERYTHING, SAMPLED, check_parts, numbered, questions_in
from labeling.items.draws import History
from labeling.items.frames import ids_of, population_of
from labeling.models import Round, RoundItem
from labeling.stats.chances import Chances, Draw, Flags, started
from labeling.stats.stratified import Unit
from workspace.db import among, raw_rows
from workspace.models import Project

IN_FULL = f"{EVERYTHING}/"
UNREVIEWED = "unreviewed/"
# A round with one of these filters chose its items by what a guardrail said of them.
BY_VERDICT = frozenset({"blocked", "score", "score_min", "score_below", "disagrees_with", "passed_by"})


class Evidence:
    """The estimate from the named parts. See `labeling.helpers.samples` for their names."""

    def __init__(self, project: Project, parts: Collection[str]) -> None:
        check_parts(parts)
        self._parts, self._history = parts, History(project, questions_in(parts))
        self._takes_unsampled = EVERYTHING in parts or COMPLETE in parts
        self.units = [Unit(IN_FULL)]
        self.waiting: list[Round] = []  # draws that have labels, but not yet in every stratum
        self.members = Q(is_broken=False)
        self.unreached = self.one_sided = Q(pk__in=[])
        self._draw_of: dict[str, tuple[Round, float]] = {}  # each stratum's round and chance
        self.is_uniform = EVERYTHING in parts and self._is_plain_review()
        if not self.is_uniform:
            self._weigh()

    def unit_of(self, item: int) -> Unit:
        """For an item that meets `members`."""
        return self.units[0 if self.is_uniform else self._codes[item]]

    def cell_of(self, item: int) -> tuple[str, ...] | None:
        """For any item that is not broken: the `strata` of the members that had its chance, or None if it had none."""
        if self.is_uniform or item in self._codes:
            return self.unit_of(item).strata
        at = self._history.ids.searchsorted(item)
        within = self._chances.cells[self._cell[at]]
        if not within:
            return None
        return (self._given[item][0], *within) if item in self._given else within

    def chances(self, item: int) -> dict[int, float]:
        """By round, an item's chance in each draw that counts, if earlier ones missed it. With none, it was certain."""
        chances: dict[int, float] = {}
        passed: dict[int, float] = {}  # by seed, the highest lot that earlier draws took
        for name in filter(self._draw_of.__contains__, self.unit_of(item).within):
            round, chance = self._draw_of[name]
            cut = passed.get(round.seed, 0.0)
            if cut and not round.only_new:
                chance = max(0.0, chance - cut) / max(1 - cut, 1e-12)
            chances[round.pk], passed[round.seed] = chance, cut + (1 - cut) * chance
        return chances

    @property
    def is_uneven(self) -> bool:
        """Whether unreviewed items are counted as unsettled, though rounds have taken only some kinds of item."""
        return EVERYTHING in self._parts and any(
            round.filters and round.selection == Round.Selection.ALL for round in self._history.rounds
        )

    def _is_plain_review(self) -> bool:
        """Whether nothing was sampled, filtered, picked or weighted, so that no item needs reading."""
        rounds = self._history.rounds
        return (
            all(round.selection == Round.Selection.ALL and not round.filters for round in rounds)
            and not RoundItem.objects.filter(round__in=rounds, priority__gt=0).exists()
            and not self._history.items.filter(weight__isnull=False).exists()
        )

    def _is_used(self, round: Round) -> bool:
        if EVERYTHING in self._parts or round.pk in numbered(self._parts, "round"):
            return True
        takes_all = COMPLETE in self._parts or numbered(self._parts, "import")
        up_to = max(numbered(self._parts, COMPLETE), default=0)
        return round.selection not in SAMPLED and bool(takes_all or round.pk <= up_to)

    def _weigh(self) -> None:
        history, progress = self._history, self._history.progress
        used = {round: draw for round, draw in history.draws.items() if self._is_used(round)}
        live = started(list(used.values()), progress)
        self._live = {round: draw for round, draw in used.items() if draw in live}
        self._chances = chances = Chances.of(live, progress)
        self._draw_of = {each.name: (round, each.chance) for round, draw in self._live.items() for each in draw.layers}
        self._is_weighted = history.flags(history.items.filter(weight__isnull=False))

        by_a_draw = np.zeros(len(history.ids), bool)
        for draw in history.draws.values():
            by_a_draw[draw.chosen] |= progress.labelled_at[draw.chosen] > draw.turn
        loose = ~chances.reached & ~progress.picked & ~by_a_draw
        may_stand_alone = self._is_weighted | (self._takes_unsampled or bool(numbered(self._parts, COMPLETE)))
        given = loose & progress.done & ~(history.unratable & ~progress.labelled)
        given &= self._is_weighted | self._takes_unsampled
        certain = (chances.certain & may_stand_alone) | given
        certain |= self._reviewed_in_full(certain | (chances.chosen_by >= 0)) & (
            self._is_weighted | self._takes_unsampled
        )
        self._strata = [IN_FULL, UNREVIEWED, *(layer.name for layer in chances.layers)]
        self._stratum = np.where(certain, 0, np.where(chances.chosen_by < 0, -1, chances.chosen_by + 2))
        self._weight = np.where(certain | (chances.chance == 0), 1, 1 / chances.chance.clip(min=1e-12))
        self._cell = np.where(certain, 0, chances.cell)
        self._hurried = np.zeros(len(history.ids), bool)
        self._stratum[loose & ~certain & (self._is_weighted | (EVERYTHING in self._parts))] = 1

        self._merge_full_reviews()
        self._pass_over_the_queue(certain)
        for round, draw in used.items():
            if round not in self._live:
                self._await(round, draw, certain)
        unreached = ~chances.reached & ~certain & ~history.unratable
        one_sided = self._one_sided(unreached, certain & ~by_a_draw)
        self._make_units(one_sided)
        self.unreached, self.one_sided = self._condition(unreached & (self._stratum < 0)), self._condition(one_sided)
        self.members = self._condition(self._stratum >= 0)

    def _reviewed_in_full(self, counted: Flags) -> Flags:
        """Runs that have every label, some of which were imported after a draw had passed their items over."""
        progress = self._history.progress
        passed_over = progress.labelled & ~counted
        if (passed_over & progress.picked).any():
            # A suite fixed its cases beforehand, so picking replies to them leans nothing once all are labelled.
            passed_over &= ~progress.picked | self._history.flags(self._history.items.filter(case_result__isnull=False))
        if not passed_over.any():
            return np.zeros(len(counted), bool)
        batches = self._history.batches
        whole = np.setdiff1d(batches[passed_over], batches[~progress.done])
        return np.isin(batches, whole) & (progress.labelled | ~self._history.unratable)

    def _merge_full_reviews(self) -> None:
        """What was reviewed in full is one stratum. A round under way is its own, or the quickest would win."""
        progress, live = self._history.progress, self._live
        is_plain = all(round.selection not in SAMPLED and not round.filters for round in live)
        for round, draw in live.items():
            is_finished = bool(progress.done[draw.chosen].all())
            for frame in (layer.frame for layer in draw.layers):
                self._hurried[frame] |= progress.hurried[frame] & (not is_finished)
                if round.selection not in SAMPLED and (is_finished or is_plain):
                    frame = frame[self._stratum[frame] >= 0]
                    self._stratum[frame] = self._cell[frame] = 0

    def _pass_over_the_queue(self, certain: Flags) -> None:
        """Where a finished draw gives a figure, a later one adds what it has got to, and unsettles nothing."""
        done, covered = self._history.progress.done, np.zeros(len(certain), bool)
        for draw in self._live.values():
            for layer in draw.layers if done[draw.chosen].all() else ():
                covered[layer.offered] = True
        drawn = (self._stratum >= 2) & ~certain
        queued, cells = drawn & covered & ~done, self._cell * 2 + self._hurried
        if queued.any():
            before, after = (np.bincount(cells, kept) for kept in (drawn, drawn & ~queued))
            self._weight[drawn] *= (before / after.clip(min=1))[cells[drawn]]
            self._stratum[queued] = -1

    def _await(self, round: Round, draw: Draw, certain: Flags) -> None:
        """The items of a draw that does not count yet are unsettled, where no other draw stands for them."""
        progress = self._history.progress
        for layer in draw.layers:
            its_own = layer.chosen[progress.labelled_at[layer.chosen] > draw.turn]
            alone = its_own[~self._chances.reached[its_own] & (self._stratum[its_own] < 0)]
            if progress.labelled[alone].any() and round not in self.waiting:
                self.waiting.append(round)
            pending = alone[~progress.labelled[alone]]
            self._weight[pending] = 1 / max(layer.chance, 1e-12)
            self._stratum[pending] = self._stratum[its_own[certain[its_own] & self._chances.reached[its_own]]] = len(
                self._strata
            )
            self._strata.append(layer.name)

    def _one_sided(self, unreached: Flags, came_labelled: Flags) -> Flags:
        """Items that only a draw by verdict or score reached, where the other verdicts or scores had no chance."""
        lopsided, balanced = np.zeros(len(unreached), bool), came_labelled & ~self._history.progress.picked
        for round, draw in self._live.items():
            is_lopsided = False
            if BY_VERDICT & round.filters.keys() and unreached.any():
                others = population_of(round, ignoring=BY_VERDICT)
                others = others if round.standing_share else others.filter(pk__lte=round.last_item_id or 0)
                is_lopsided = bool(unreached[self._history.positions(ids_of(others))].any())
            for layer in draw.layers:
                (lopsided if is_lopsided else balanced)[layer.frame] = True
        return lopsided & ~balanced

    def _make_units(self, one_sided: Flags) -> None:
        ids, imports = self._history.ids, numbered(self._parts, "import")
        if ANY_SCORE in self._parts:
            self._stratum[one_sided] = -1
        if not (self._takes_unsampled or numbered(self._parts, "round") or numbered(self._parts, COMPLETE)):
            self._stratum[~self._is_weighted] = -1
        self._stratum[
            self._is_weighted & ~self._history.flags(self._history.items.filter(source_import__in=imports))
        ] = -1
        members = self._stratum >= 0
        columns = (self._stratum, self._weight, self._cell, self._hurried, one_sided)
        codes: dict[Unit, int] = {}
        kinds: dict[tuple[object, ...], int] = {}
        self._codes = {}
        rows = zip(*(column[members].tolist() for column in (ids, *columns)), strict=True)
        for pk, *kind in rows:
            key: tuple[Any, ...] = (*kind, self._given.get(pk))
            if key not in kinds:
                kinds[key] = codes.setdefault(self._unit(*key), len(codes))
            self._codes[pk] = kinds[key]
        self.units = list(codes)

    def _unit(
        self, stratum: int, weight: float, cell: int, hurried: bool, one_sided: bool, given: tuple[str, float] | None
    ) -> Unit:
        name, within = self._strata[stratum], self._chances.cells[cell]
        if given:
            # A sample drawn elsewhere, and perhaps sampled again here.
            name, within = f"{given[0]}/{name}" if weight > 1 else given[0], (given[0], *within)
            weight *= given[1]
        return Unit(name, round(weight, 9), 1, within or (name,), hurried, one_sided)

    @cached_property
    def _given(self) -> dict[int, tuple[str, float]]:
        """Weights under 1 are relative. Scaled up, they give the smallest population that they could come from."""
        items = self._history.items.filter(source_import__in=numbered(self._parts, "import"), weight__isnull=False)
        lightest = min(1.0, items.filter(weight__gt=0).aggregate(lightest=Min("weight"))["lightest"] or 1)
        rows = raw_rows(items.values_list("pk", "source_import", "stratum", "weight"))
        return {pk: (f"import-{source}/{stratum}", weight / lightest) for pk, source, stratum, weight in rows}

    def _condition(self, flags: Flags) -> Q:
        """Lists those that meet it or those that do not, whichever are fewer."""
        ids = self._history.ids
        if flags.sum() * 2 <= len(ids):
            return Q(pk__in=among(ids[flags].tolist()))
        return Q(is_broken=False) & ~Q(pk__in=among(ids[~flags].tolist()))


def in_sample(project: Project, parts: Collection[str]) -> Q:
    """A condition on items: those that count in the estimate from these parts."""
    return Evidence(project, parts).members
