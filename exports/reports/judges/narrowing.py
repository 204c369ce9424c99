"""Combines a judge's answers on every item with people's labels on a sample."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, reduce
from operator import or_
from typing import Any

from django.db.models import Case, Count, Expression, OuterRef, Q, Subquery, TextField, Value, When

from exports.reports.counting import Counted, Facts, Group
from exports.reports.scope import Column, Scope
from labeling.helpers.meanings import NO_MEANING
from labeling.judges.misses import check_has_labels, judge_names
from labeling.models import ModelLabel
from labeling.stats.post_strata import PostStratum, is_lopsided, post_strata
from labeling.stats.stratified import Unit
from rubrics.schema import Question
from workspace.db import stream
from workspace.models import Project

NO_ANSWER = "no answer"
LOPSIDED = (
    "{judge} was not run on reviewed and unreviewed items alike, so using its answers could bias the rates. "
    "They are from people alone. Run it on every item."
)

Cell = tuple[str, ...]


def judged_meaning(judge: str, question: Question | None) -> Expression | Subquery:
    """What the judge's answer means. NULL where it has none, or a stale one."""
    if question is None:
        return Value(None, output_field=TextField())
    cases = [When(value=option.key, then=Value(option.means)) for option in question.options if option.means]
    labels = ModelLabel.objects.current().filter(item=OuterRef("pk"), judge=judge, question=question.key)
    meaning = Case(*cases, default=Value(NO_MEANING), output_field=TextField())
    return Subquery(labels.annotate(meaning=meaning).values("meaning"))


def judge_choices(project: Project) -> dict[str, str]:
    return {name: name for name in judge_names(project)}


class Narrowing:
    """`said` holds the report's facts as the judge's answers to `asked` give them. `known` need no judge."""

    def __init__(
        self,
        scope: Scope,
        judge: str,
        asked: Iterable[Question | None],
        said: Mapping[str, Column],
        known: Mapping[str, Column],
    ) -> None:
        check_has_labels(scope.project, judge)
        self.scope, self.judge, self._said = scope, judge, tuple(said)
        self._facts = {**said, **known}
        self.is_lopsided = False
        stale = ModelLabel.objects.filter(judge=judge, question__in=[each.key for each in asked if each], is_stale=True)
        self.stale = scope.universe.filter(is_broken=False, erased_at=None, pk__in=stale.values("item")).count()

    @property
    def columns(self) -> dict[str, Column]:
        """What `Scope.count` must also group the sample by."""
        return {f"judged_{name}": column for name, column in self._facts.items()}

    def alone(self, **instead: Column) -> Counted:
        """Every item that it answered, as if its answers were final labels."""
        facts = self._facts | instead
        columns = {f"alone_{name}": column for name, column in facts.items()}
        answered = reduce(or_, (Q(**{f"judged_{name}__isnull": False}) for name in self._said))
        items = self.scope.universe.filter(is_broken=False).alias(**self.columns).filter(answered).annotate(**columns)
        rows = items.values_list("weight", "occurrences", *columns).annotate(items=Count("pk")).order_by()
        groups = [
            Group(dict(zip(facts, values, strict=True)), Unit("", weight or 1.0, times), count)
            for weight, times, *values, count in rows
        ]
        return Counted(groups, {"": sum(group.items for group in groups)}, {})

    @property
    def items(self) -> int:
        return sum(self._population.values())

    def apply(self, counted: Counted, is_settled: Callable[[Facts], bool]) -> Counted:
        """Within each set of items that had one chance of review, weight moves between the judge's answers."""
        settled: dict[Cell, list[Group]] = defaultdict(list)
        for group in counted.groups:
            if is_settled(group.facts):
                settled[group.unit.strata].append(group)
        self.is_lopsided = self._was_run_unevenly(settled)
        if self.is_lopsided or counted.fault:
            return counted
        strata = {cell: self._strata(cell, groups) for cell, groups in settled.items()}
        # A lone cell's settled items have not been made to stand for its unsettled ones, as it changed no rate.
        drawn = sum(group.items for group in counted.groups)
        scale = 1.0 if counted.stretch or not settled else drawn / sum(counted.sizes.values())
        groups = [self._reweighed(group, strata.get(group.unit.strata, {}), scale) for group in counted.groups]
        sizes = Counter[str]()
        for group in groups:
            if is_settled(group.facts):
                sizes[group.unit.stratum] += group.items
        return replace(counted, groups=groups, sizes=sizes) if any(strata.values()) else counted

    def _strata(self, cell: Cell, settled: list[Group]) -> dict[str, PostStratum]:
        population, mass = self._shares[cell], defaultdict[str, float](float)
        for group in settled:
            mass[self._answer(self._judged(group))] += group.messages * group.unit.weight
        if sum(population.values()) <= sum(group.messages for group in settled) or not any(mass.values()):
            return {}
        strata = post_strata(population, mass, sum(group.items for group in settled))
        return strata if len(set(strata.values())) > 1 else {}

    def _reweighed(self, group: Group, strata: Mapping[str, PostStratum], scale: float) -> Group:
        unit, found = group.unit, strata.get(self._answer(self._judged(group)))
        unit = unit._replace(weight=round(unit.weight * scale * (found.factor if found else 1), 7))
        if found:
            # A stratum of passed messages can hide no wrong block, which the guardrail report sees by this name.
            verdicts = {answer.rpartition("|")[2] for answer in found.answers} if "blocked" in self._facts else set()
            by_verdict = [f"verdict/{verdicts.pop()}"] if len(verdicts) == 1 else []
            unit = unit._replace(stratum=f"{unit.stratum}|{found.answers[0]}", within=(*unit.strata, *by_verdict))
        return group._replace(unit=unit)

    def _was_run_unevenly(self, settled: Mapping[Cell, list[Group]]) -> bool:
        """If being reviewed made an item likelier to be judged, "no answer" stands for nothing."""
        silent, reviewed, expected = 0, 0, 0.0
        for cell, groups in settled.items():
            answered, size = self._answered[cell]
            if 0 < answered < size:
                items = sum(group.items for group in groups)
                silent += sum(group.items for group in groups if not self._has_answer(self._judged(group)))
                reviewed, expected = reviewed + items, expected + items * (1 - answered / size)
        return is_lopsided(silent, reviewed, expected)

    @cached_property
    def _population(self) -> Counter[tuple[Cell | None, tuple[Any, ...], float | None, int]]:
        """Items by their cell, the facts about them, an imported weight and their occurrences."""
        items = self.scope.universe.filter(is_broken=False).annotate(**self.columns)
        rows = stream(items.values_list("pk", "weight", "occurrences", *self.columns).order_by())
        cell_of = self.scope.evidence.cell_of
        return Counter((cell_of(pk), tuple(facts), weight, times) for pk, weight, times, *facts in rows)

    @cached_property
    def _shares(self) -> dict[Cell | None, Counter[str]]:
        shares: dict[Cell | None, Counter[str]] = defaultdict(Counter)
        for (cell, facts, weight, times), items in self._population.items():
            shares[cell][self._answer(facts)] += items * times * (weight or 1)  # type: ignore[assignment]
        return shares

    @cached_property
    def _answered(self) -> dict[Cell | None, tuple[int, int]]:
        found: dict[Cell | None, tuple[int, int]] = defaultdict(lambda: (0, 0))
        for (cell, facts, _, _), items in self._population.items():
            found[cell] = found[cell][0] + items * self._has_answer(facts), found[cell][1] + items
        return found

    def _judged(self, group: Group) -> tuple[Any, ...]:
        return tuple(group.facts[f"judged_{name}"] for name in self._facts)

    def _has_answer(self, facts: tuple[Any, ...]) -> bool:
        return any(fact is not None for fact in facts[: len(self._said)])

    @staticmethod
    def _answer(facts: tuple[Any, ...]) -> str:
        return "|".join(NO_ANSWER if fact is None else str(fact) for fact in facts)
