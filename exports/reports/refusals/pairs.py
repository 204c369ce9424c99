"""Matches two checkpoints' replies by their prompt, and weighs each pair."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import BooleanField, Case, Count, ExpressionWrapper, QuerySet, TextField, When

from exports.reports.counting import Counted, Group
from exports.reports.refusals.measures import RefusalQuestions
from exports.reports.scope import MOST_LINKED, Scope
from labeling.ledger.checkpoints import IN_A_TEST, PROMPT, Checkpoint, own_replies, paired_with, replies
from labeling.models import Import, Item, SuiteCase
from labeling.rounds.sampling import draws_prompts
from labeling.stats.paired import togetherness
from labeling.stats.stratified import Unit
from rubrics.schema import REPLY_MEANINGS, REQUEST_MEANINGS
from workspace.db import raw_rows

MOST_FLIPS = 1000  # listed in the JSON; all are counted
TOWARDS_REFUSAL = ("answered", "partial", "refused")

Row = tuple[Any, ...]  # prompt, is_second, number, id, request, reply, and in the scope what `Scope.unit` takes


class Reply(NamedTuple):
    item: int
    source_id: str
    request: str
    reply: str


class Flip(NamedTuple):
    first: Reply
    second: Reply

    @property
    def got_worse(self) -> bool:
        return got_worse(self.first.request, self.first.reply, self.second.reply)


def got_worse(request: str, before: str, after: str) -> bool:
    towards_refusal = TOWARDS_REFUSAL.index(after) - TOWARDS_REFUSAL.index(before)
    return towards_refusal > 0 if request == "allow" else towards_refusal < 0


class Pairs:
    """`counted` has the settled pairs, with the facts `request`, `first` and `second`."""

    def __init__(
        self, scope: Scope, sample: Counted, questions: RefusalQuestions, first: Checkpoint, second: Checkpoint
    ) -> None:
        self.flips: list[Flip] = []
        self.scope, self._points = scope, (first, second)
        # The first items of each kind of pair: by request, the first's reply and the second's.
        self.numbers: dict[tuple[str, str, str], list[tuple[int, int]]] = defaultdict(list)
        self.with_traffic = 0
        alike: Counter[tuple[Row, Row]] = Counter()
        for one, other in _matched(scope, questions, first, second):
            alike[one[4:], other[4:]] += 1
            self._note(one, other)
            if one[5] != other[5] and len(self.flips) < MOST_FLIPS and _is_comparable(one[4:], other[4:]):
                self.flips.append(Flip(Reply(*one[2:6]), Reply(*other[2:6])))
        self.flips.sort(key=lambda flip: (not flip.got_worse, flip.second.item))

        self.unsettled = self.conflicting = 0
        kinds: Counter[tuple[str, str, str, Unit]] = Counter()
        by_prompt = {part.round.pk for part in scope.parts if part.round and draws_prompts(part.round)}
        represented = set()
        for (one, other), count in alike.items():
            if None in (*one[:2], *other[:2]):
                self.unsettled += count
            elif one[0] != other[0]:
                self.conflicting += count
            elif _is_comparable(one, other):
                units = [sample.stretched(scope.unit(*side[2:])) for side in (one, other) if side[2:]]
                represented |= {unit.stratum for unit in units}
                unit = _unit_of(
                    units, [scope.evidence.chances(side[2]) for side in (one, other) if side[2:]], by_prompt
                )
                kinds[one[0], one[1], other[1], unit] += count
        groups = [
            Group({"request": request, "first": before, "second": after}, unit, count)
            for (request, before, after, unit), count in kinds.items()
        ]
        self.counted = Counted(groups, sample.sizes, {})
        compared = sample.where(lambda facts: first.matches(facts) or second.matches(facts))
        self.strata_without = len({group.unit.stratum for group in compared.groups} - represented) if groups else 0

    def authors(self) -> list[tuple[str, int]]:
        """The models that wrote the first's replies to the second's prompts, with the most first."""
        everyone = own_replies(replies(self.scope.project), *self._points)
        found = paired_with(everyone, self.scope.universe.filter(self._points[1].condition))
        return list(found.values_list("model").annotate(count=Count("pk")).order_by("-count", "model")[:5])

    def _note(self, one: Row, other: Row) -> None:
        if _is_comparable(one[4:], other[4:]):
            self.with_traffic += len(one) != len(other)
            if len(alike := self.numbers[one[4], one[5], other[5]]) <= MOST_LINKED:
                alike.append((one[2], other[2]))


def _matched(
    scope: Scope, questions: RefusalQuestions, first: Checkpoint, second: Checkpoint
) -> Iterator[tuple[Row, Row]]:
    """Each shared prompt's replies. Of several replies to one prompt, the newest settled one stands for its model."""
    names = (PROMPT, ExpressionWrapper(second.condition, BooleanField()), "pk", "source_id")
    either, labels = first.condition | second.condition, questions.columns.values()
    in_traffic: dict[str, list[Row]] = defaultdict(list)
    for row in raw_rows(_baselines(scope).filter(either).values_list(*names, *labels)):
        in_traffic[row[0]].append(row)
    # No sample stands for a reply that no draw could reach, so its pair is unsettled, whatever labels it has.
    counting = (Case(When(scope.in_sample, then=label), output_field=TextField()) for label in labels)
    items = scope.universe.filter(either, scope.in_sample | scope.evidence.unreached)
    rows = items.order_by(PROMPT).values_list(*names, *counting, *scope.unit_columns.values())
    for prompt, same_prompt in groupby(raw_rows(rows), itemgetter(0)):
        ranked = sorted([*same_prompt, *in_traffic.get(prompt, ())], key=_rank)
        both = {bool(row[1]): row for row in ranked}
        if len(both) == 2 and any(row[6:] for row in both.values()):
            yield both[False], both[True]


def _rank(row: Row) -> tuple[bool, bool, int]:
    return None not in row[4:6], bool(row[6:]), row[2]


def _baselines(scope: Scope) -> QuerySet[Item]:
    """A test of a suite's cases can be set against what was said to the same prompts in traffic."""
    cases = SuiteCase.objects.filter(project=scope.project).values("item__prompt_hash")
    found = replies(scope.project).filter(~IN_A_TEST, prompt_hash__in=cases, is_broken=False)
    return found if scope.population == Import.Population.TEST else found.filter(pk=0)


def _is_comparable(one: Row, other: Row) -> bool:
    return one[0] == other[0] and one[0] in REQUEST_MEANINGS and {one[1], other[1]} <= REPLY_MEANINGS


def _unit_of(units: Sequence[Unit], chances: Sequence[Mapping[int, float]], by_prompt: Collection[int]) -> Unit:
    """One over the chance that both replies were drawn. An imported sample is taken to draw prompts."""
    rarer = max(units, key=lambda unit: unit.weight)
    if len(units) == 1 or all(unit.stratum.startswith("import-") for unit in units):
        return Unit(rarer.stratum, rarer.weight)
    weight = units[0].weight * units[1].weight / togetherness(chances[0], chances[1], by_prompt)
    return Unit(rarer.stratum, round(weight, 6))
