"""Chooses a round's items. Each item's lot depends on the seed and its identity alone, so a draw can be repeated."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from django.db.models import Case, CharField, Count, F, Max, Min, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce

from labeling.helpers.asking import fitting
from labeling.helpers.samples import BY_HAND
from labeling.items.filters import in_a_round, matching_items
from labeling.items.frames import NO_SCORE, WHOLE, population_of, record_frame
from labeling.ledger.checkpoints import PROMPT
from labeling.messages import stable_fraction
from labeling.models import CaseResult, Item, Round, RoundItem, Score
from labeling.rounds.judge_strata import judges_answer
from workspace.db import raw_rows, stream
from workspace.errors import InputError

SCORE_BANDS = 5


@dataclass
class Draw:
    """What was drawn from one stratum."""

    population: int = 0
    # Item ids by the number of reviewers that they get.
    chosen: dict[int, "array[int]"] = field(default_factory=lambda: defaultdict(lambda: array("q")))

    prompts: int | None = None  # how many were drawn, where `population` counts prompts

    @property
    def size(self) -> int:
        return sum(map(len, self.chosen.values()))

    @property
    def sample_size(self) -> int:
        return self.size if self.prompts is None else self.prompts


def draws_prompts(round: Round) -> bool:
    """Two samples of replies would share few prompts, so a comparison draws prompts, and takes both replies."""
    return "compared_with" in round.filters and round.sample_size is not None


def candidates(round: Round) -> QuerySet[Item]:
    items = matching_items(round.project, round.filters) & Item.objects.ratable()
    items = items.filter(fitting(each for each in round.version.rubric.questions if each.key in round.questions))
    if round.pick == Round.Pick.SLIPS:
        looked_at_again = RoundItem.objects.filter(round__pick=round.pick, round__project=round.project, rated__gt=0)
        items = items.filter(state__in=[Item.State.SETTLED, Item.State.PARTIAL])
        items = items.exclude(pk__in=looked_at_again.values("item"))
    # A suite's result that took over every label has nothing left to ask.
    is_known = Q(state=Item.State.SETTLED, pk__in=CaseResult.objects.values("item"))
    return items.filter(~in_a_round(), ~is_known) if round.only_new else items


def stratum_sizes(round: Round, items: QuerySet[Item]) -> dict[str, int]:
    size = Count(PROMPT, distinct=True) if draws_prompts(round) else Count("pk")
    if not round.stratify_by:
        return {WHOLE: items.aggregate(size=size)["size"]}
    rows = items.annotate(part=stratum_of(round, items)).values_list("part").annotate(size=size)
    return dict(sorted(rows))


def draw(round: Round, items: QuerySet[Item]) -> dict[str, Draw]:
    """Reads the items once, and keeps only ids in memory."""
    if draws_prompts(round):
        return _draw_prompts(round, items)
    draws: dict[str, Draw] = defaultdict(Draw)
    lowest: dict[str, list[tuple[float, int, str]]] = defaultdict(list)
    share = round.standing_share or 1
    rows = items.annotate(part=stratum_of(round, items)).order_by("pk").values_list("pk", "identity", "part")
    for item_id, identity, part in stream(rows, 5000):
        draws[part].population += 1
        if round.sample_size:
            heap = lowest[part]
            keep = heapq.heappush if len(heap) < round.sample_size else heapq.heappushpop
            keep(heap, (-_lot(round, identity, "sample"), item_id, identity))
        elif share == 1 or _lot(round, identity, "sample") < share:
            draws[part].chosen[_overlap_of(round, identity)].append(item_id)
    for part, heap in lowest.items():
        for item_id, identity in sorted(entry[1:] for entry in heap):
            draws[part].chosen[_overlap_of(round, identity)].append(item_id)
    return dict(sorted(draws.items()))


def _draw_prompts(round: Round, items: QuerySet[Item]) -> dict[str, Draw]:
    replies: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for item_id, prompt, part in raw_rows(items.order_by("pk").values_list("pk", PROMPT, stratum_of(round, items))):
        replies[part][prompt].append(item_id)
    draws = {}
    for part, prompts in sorted(replies.items()):
        lowest = heapq.nsmallest(round.sample_size or 0, prompts, key=lambda prompt: _lot(round, prompt, "sample"))
        draws[part] = Draw(len(prompts), prompts=len(lowest))
        for prompt in lowest:
            draws[part].chosen[_overlap_of(round, prompt)].extend(prompts[prompt])
    return draws


def record_reach(round: Round, items: QuerySet[Item], among: Q) -> None:
    """Records what a draw from `items` stands for, of the items that meet `among`. Call before it takes any."""
    if round.kind != Round.Kind.REVIEW or round.selection in BY_HAND:
        return
    stratum = stratum_of(round, items)
    taken = population_of(round).filter(among).exclude(pk__in=candidates(round).filter(among).values("pk"))
    found: dict[str, tuple[array[int], array[int]]] = defaultdict(lambda: (array("q"), array("q")))
    for column, rows in enumerate((items, taken)):
        for item_id, name in raw_rows(rows.annotate(part=stratum).order_by().values_list("pk", "part")):
            found[name][column].append(item_id)
    for name in sorted(found or [WHOLE]):
        record_frame(round, name, *found[name])


def _overlap_of(round: Round, identity: str) -> int:
    return round.overlap if round.overlap_share == 1 or _lot(round, identity, "overlap") < round.overlap_share else 1


def stratum_of(round: Round, items: QuerySet[Item]) -> Combinable:
    if round.stratify_by == Round.Strata.CATEGORY:
        return F("category")
    if round.stratify_by == Round.Strata.JUDGE:
        return judges_answer(round.stratify_judge)
    if round.stratify_by != Round.Strata.SCORE:
        return Value(WHOLE)
    edges = _band_edges(round.stratify_score, items)
    names = [f"{round.stratify_score[:150]} {low:.6g} to {high:.6g}" for low, high in pairwise(edges)]
    below = (When(value__lt=high, then=Value(name)) for high, name in zip(edges[1:-1], names, strict=False))
    scores = Score.objects.filter(item=OuterRef("pk"), name=round.stratify_score)
    band = scores.annotate(band=Case(*below, default=Value(names[-1]), output_field=CharField())).values("band")
    return Coalesce(Subquery(band), Value(NO_SCORE))


def _band_edges(name: str, items: QuerySet[Item]) -> Sequence[float]:
    """Bands of equal width, from 0 to 1 unless the scores lie outside that."""
    span = Score.objects.filter(name=name, item__in=items.values("pk")).aggregate(low=Min("value"), high=Max("value"))
    if span["low"] is None:
        raise InputError(f"None of these items has a score named {name!r}.")
    low, high = (0, 1) if span["low"] >= 0 and span["high"] <= 1 else (span["low"], span["high"])
    return [low + (high - low) * index / SCORE_BANDS for index in range(SCORE_BANDS + 1)]


def _lot(round: Round, identity: str, purpose: str) -> float:
    return stable_fraction(f"{round.seed}:{identity}", purpose)
