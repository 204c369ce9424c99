"""Reads a project's draws, and how far its items have got, as `labeling.stats.chances` takes them."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property, partial
from itertools import chain

import numpy as np
from django.db.models import Case, Q, QuerySet, Value, When

from labeling.helpers.asking import fitting
from labeling.helpers.samples import BY_HAND, SAMPLED, rounds_chosen
from labeling.items.frames import WHOLE, Ids, ids_of, read_frames
from labeling.messages import stable_fraction
from labeling.models import FinalLabel, Item, Round, RoundItem
from labeling.stats.chances import NEVER, Draw, Flags, Floats, Layer, Positions, Progress
from rubrics.queries import current_version
from workspace.db import raw_rows
from workspace.models import Project


class History:
    """An item is labelled once it has a final label for one of `questions`, or with none named, for any."""

    def __init__(self, project: Project, questions: Collection[str]) -> None:
        self.project, self._questions = project, questions
        self.items = Item.objects.of(project).filter(is_broken=False)
        rounds = rounds_chosen(project, *Round.Selection.values).filter(kind=Round.Kind.REVIEW)
        self.rounds = list(rounds.exclude(state=Round.State.PREPARING).select_related("version").order_by("pk"))

    @cached_property
    def ids(self) -> Ids:
        return np.sort(ids_of(self.items))

    def positions(self, ids: Ids) -> Positions:
        """Without those that are broken or gone."""
        return np.searchsorted(self.ids, ids[np.isin(ids, self.ids)])

    def flags(self, items: QuerySet[Item] | QuerySet[RoundItem], column: str = "pk") -> Flags:
        return np.isin(self.ids, ids_of(items, column))

    @cached_property
    def draws(self) -> dict[Round, Draw]:
        rounds = enumerate(self.rounds)
        return {round: self._draw(turn, round) for turn, round in rounds if round.selection not in BY_HAND}

    @cached_property
    def unratable(self) -> Flags:
        unratable = Q(is_example=True) | Q(erased_at__isnull=False)
        asked = [each for each in current_version(self.project).rubric.questions if each.key in self._questions]
        return self.flags(self.items.filter(unratable | ~fitting(asked)))

    @cached_property
    def progress(self) -> Progress:
        labelled_at = self._labelled_at()
        picked = np.zeros(len(self.ids), bool)
        for turn, round in enumerate(self.rounds):
            if round.selection in BY_HAND:
                picked |= self.flags(round.round_items.filter(is_gold=False), "item") & (labelled_at > turn)
        urgent = RoundItem.objects.filter(round__in=list(self.draws), priority__gt=0)
        stuck = self.flags(self.items.filter(state=Item.State.DISPUTED)) | self.unratable
        return Progress(labelled_at, picked, picked | self.flags(urgent, "item"), stuck)

    @cached_property
    def batches(self) -> Positions:
        """A number for each item's import, model and run."""
        codes: dict[tuple[object, ...], int] = {}
        rows = raw_rows(self.items.order_by("pk").values_list("source_import", "model", "run"))
        return np.fromiter((codes.setdefault(row, len(codes)) for row in rows), np.intp)

    def _labelled_at(self) -> Positions:
        labelled_at = np.full(len(self.ids), NEVER)
        # A settled item with no label was not asked the question.
        labelled_at[self.flags(self.items.filter(state=Item.State.SETTLED))] = len(self.rounds)
        labels = FinalLabel.objects.filter(project=self.project)
        labels = labels.filter(question__in=self._questions) if self._questions else labels
        before = (When(created_at__lt=round.created_at, then=turn) for turn, round in enumerate(self.rounds))
        turn = Case(*before, default=Value(len(self.rounds)))
        rows = raw_rows(labels.values_list("item", turn, Case(When(retired_at=None, then=1), default=0)))
        items, turns, is_current = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 3).T
        # A label that was replaced, as after a second round, still says when the item was first reviewed.
        stands = np.isin(items, items[is_current > 0]) & np.isin(items, self.ids)
        np.minimum.at(labelled_at, self.positions(items[stands]), turns[stands])
        return labelled_at

    def _draw(self, turn: int, round: Round) -> Draw:
        strata = {stratum.name: stratum for stratum in round.strata.all()}
        names = {stratum.pk: name for name, stratum in strata.items()}
        seats: dict[str, list[int]] = defaultdict(list)
        for item, stratum_id in raw_rows(round.round_items.filter(is_gold=False).values_list("item", "stratum")):
            # An appeal can sit in a sampled round without having been drawn. It has no stratum.
            if stratum_id or round.selection not in SAMPLED:
                seats[names.get(stratum_id, WHOLE)].append(item)
        chosen = {name: np.array(items, np.int64) for name, items in seats.items()}
        layers = []
        for name, reach in read_frames(round, chosen).items():
            # A stratum with nothing left to draw would have given up any item that it still had.
            stratum = strata.get(name)
            chance = stratum.sample_size / max(stratum.population, 1) if stratum else 1.0
            ids = (reach.offered, reach.kept_out, chosen.get(name, reach.offered[:0]))
            label = stratum.pk if stratum else name * (round.selection in SAMPLED)
            layers.append(Layer(f"round-{round.pk}/{label}", chance, *map(self.positions, ids)))
        return Draw(turn, layers, round.seed, round.only_new, partial(self._spare_lots, round))

    def _spare_lots(self, round: Round, positions: Positions) -> Floats:
        return np.array([stable_fraction(f"{round.pk}:{round.seed}:{pk}", "spare") for pk in self.ids[positions]])
