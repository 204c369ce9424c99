"""Turns counts of like items, as the database groups them, into weighted rates."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

from labeling.stats.paired import Change, paired_change
from labeling.stats.rates import Outcome, Rate, RateCounter, undefined_rate
from labeling.stats.stratified import Design, Unit

Facts = Mapping[str, Any]  # one row of a grouped query

UNCOVERED_STRATUM = "A part of the sample has no settled item yet, so the rest would give a lopsided figure."


class Group(NamedTuple):
    facts: Facts
    unit: Unit
    items: int

    @property
    def messages(self) -> int:
        return self.items * self.unit.occurrences


@dataclass(frozen=True)
class Counted:
    groups: Sequence[Group]
    sizes: Mapping[str, int]  # settled items per stratum
    stretch: Mapping[Hashable, float]  # per cell, and per stratum: settled items also stand for unsettled ones
    fault: str | None = None  # why no rate can be estimated

    @classmethod
    def weigh(cls, groups: Sequence[Group], is_settled: Callable[[Facts], bool]) -> Self:
        settled = [group for group in groups if is_settled(group.facts)]
        sizes: Counter[str] = Counter()
        for group in settled:
            sizes[group.unit.stratum] += group.items
        lopsided = {part_of(group.unit.stratum) for group in groups if group.unit.stratum not in sizes}
        has_no_whole_part = sizes and {part_of(name) for name in sizes} <= lopsided
        counted = cls([], sizes, _stretch(groups, settled), UNCOVERED_STRATUM if has_no_whole_part else None)
        return replace(counted, groups=[group._replace(unit=counted.stretched(group.unit)) for group in groups])

    def stretched(self, unit: Unit) -> Unit:
        factor = self.stretch.get(unit.cell, 1.0) * self.stretch.get(unit.stratum, 1.0)
        # Rounded, so that weights that are equal on paper stay equal.
        return unit._replace(weight=round(unit.weight * factor, 7), stretch=factor)

    def where(self, keep: Callable[[Facts], bool]) -> Self:
        return replace(self, groups=[group for group in self.groups if keep(group.facts)])

    def split(self, keys: Callable[[Facts], Iterable[str]]) -> dict[str, Self]:
        """An item counts under each of its keys."""
        parts = defaultdict(list)
        for group in self.groups:
            for key in keys(group.facts):
                parts[key].append(group)
        return {key: replace(self, groups=parts[key]) for key in sorted(parts)}

    @property
    def messages(self) -> int:
        return sum(group.messages for group in self.groups)

    def rate(self, outcome: Callable[[Facts], Outcome | None], design: Design | None = None) -> Rate:
        """`outcome` gives None for an unsettled item that cannot enter this rate however it settles."""
        counter = RateCounter()
        for group in self.groups:
            if found := outcome(group.facts):
                counter.add(found, group.items, group.unit)
        return self.checked(counter.rate(design or Design(self.sizes)))

    def checked(self, rate: Rate) -> Rate:
        return withheld(rate, self.fault) if self.fault else rate


class PairedRates(NamedTuple):
    """One rate, taken in two ways on the same items."""

    first: Rate
    second: Rate
    only_first: int
    only_second: int
    change: Change

    @classmethod
    def of(cls, counted: Counted, outcomes: Callable[[Facts], tuple[Outcome | None, Outcome | None]]) -> Self:
        def either(side: int, facts: Facts) -> Outcome | None:
            return outcomes(facts)[side]

        def alone(side: int, facts: Facts) -> Outcome | None:
            return "miss" if outcomes(facts) == ("hit", "hit") else outcomes(facts)[side]

        first, second, lost, gained = (counted.rate(partial(way, side)) for way in (either, alone) for side in (0, 1))
        return cls(first, second, lost.count, gained.count, paired_change(first, lost, gained))


def _stretch(groups: Sequence[Group], settled: Sequence[Group]) -> dict[Hashable, float]:
    """A cell's settled items stand for the rest of it. A cell with none falls to the rest of its stratum."""
    drawn: Counter[Hashable] = Counter()
    seen: Counter[Hashable] = Counter()
    for counts, some in ((drawn, groups), (seen, settled)):
        for group in some:
            counts[group.unit.cell] += group.items
    if len(seen) < 2:
        return {}
    mass: dict[str, float] = defaultdict(float)
    covered: dict[str, float] = defaultdict(float)
    for _, unit, items in groups:
        mass[unit.stratum] += unit.weight * items
        covered[unit.stratum] += unit.weight * items * (unit.cell in seen)
    stretch = {cell: drawn[cell] / count for cell, count in seen.items()}
    stretch.update({name: mass[name] / part for name, part in covered.items() if part})
    return stretch


def withheld(rate: Rate, reason: str) -> Rate:
    return undefined_rate(reason, count=rate.count, n=rate.n, unsettled=rate.unsettled)


def stratum_name(part: str, name: object = "") -> str:
    return f"{part}/{name}"


def part_of(stratum: str) -> str:
    return stratum.partition("/")[0]


def outcome_of(in_denominator: bool | None, is_hit: bool | None) -> Outcome | None:
    """From two facts about an item, either of which may not be settled yet."""
    if in_denominator is False:
        return None if is_hit is None else "other"
    if is_hit is None:
        return "open"
    if in_denominator is None:
        return "open_hit" if is_hit else "open_miss"
    return "hit" if is_hit else "miss"
