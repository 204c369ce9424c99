"""What the reports share: a rate's definition, its headline tile, its breakdown and its ceiling."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from exports.models import Ceiling
from exports.reports.counting import Counted, Facts, withheld
from exports.reports.document.cells import Cell, ItemFilters, Tone, plural, rate_cell
from exports.reports.document.model import Block, Note, RateChart, Row, Section, Table, Tile, Tiles
from exports.reports.grouping import NONE, Grouping
from exports.reports.scope import Scope
from labeling.stats.rates import CeilingVerdict, Outcome, Rate, judge_ceiling
from labeling.stats.stratified import Design
from workspace.text.numbers import percent

MOST_WEEKS = 104
STATUS_WORDS = {"met": "Met", "missed": "Missed", "not_enough_data": "Not enough data"}


@dataclass(frozen=True)
class Measure:
    key: str
    label: str
    meaning: str
    outcome: Callable[[Facts], Outcome | None]
    items: ItemFilters | None  # those that count toward it
    unavailable: str | None = None  # why this sample cannot give it
    design: Design | None = None

    def of(self, counted: Counted) -> Rate:
        rate = counted.rate(self.outcome, self.design)
        return withheld(rate, self.unavailable) if self.unavailable else rate


Rates = Mapping[str, Rate]


def rates_of(counted: Counted, measures: Sequence[Measure]) -> dict[str, Rate]:
    return {measure.key: measure.of(counted) for measure in measures}


def rates_json(rates: Rates) -> dict[str, object]:
    return {key: rate.to_json() for key, rate in rates.items()}


def headline(scope: Scope, measures: Sequence[Measure], rates: Rates) -> list[Block]:
    tiles = [
        Tile(m.label, rate_cell(rates[m.key], scope.link(m.items), explain=not m.unavailable), m.meaning)
        for m in measures
    ]
    reaches = [
        f"{measure.label.lower()} anywhere from {percent(reach[0])} to {percent(reach[1])}"
        for measure in measures
        if (reach := rates[measure.key].reach) and rates[measure.key].unsettled
    ]
    blocks: list[Block] = [Tiles(tiles)]
    if reaches:
        text = f"Unsettled items are often the hard ones. Settling them could put {'; '.join(reaches)}."
        blocks.append(Note(text, "warn" if any(rate.unsettled > rate.n > 0 for rate in rates.values()) else ""))
    if any(rate.weighted for rate in rates.values()):
        blocks.append(Note("Rates use the sample's weights, so they differ from the sampled counts beside them."))
    return blocks


def rate_cells(scope: Scope, measures: Sequence[Measure], rates: Rates, narrow: ItemFilters | None) -> list[Cell]:
    return [rate_cell(rates[m.key], scope.link(m.items, narrow)) for m in measures]


class Breakdown:
    """The measures for each value of a grouping."""

    def __init__(self, scope: Scope, by: Grouping, groups: Mapping[str, Counted], measures: Sequence[Measure]) -> None:
        self.scope, self.by, self.measures = scope, by, measures
        self.rates = {key: rates_of(group, measures) for key, group in groups.items()}

    @property
    def is_informative(self) -> bool:
        return bool(self.rates.keys() - {NONE})

    def to_json(self) -> dict[str, object]:
        return {key: rates_json(rates) for key, rates in self.rates.items()}

    def section(self, charted: Sequence[str], ceilings: Mapping[str, float] | None = None, intro: str = "") -> Section:
        """In time order, or worst first. Measures that the sample cannot give are left out."""
        shown = [measure for measure in self.measures if not measure.unavailable]
        title = f"By {self.by.name if self.by.is_period else self.by.heading.lower()}"
        keys = list(self.rates) if self.by.is_period else sorted(self.rates, key=lambda key: self._rank(key, charted))
        rows = {key: self._row(key, shown) for key in keys}
        table = Table(self.by.heading, [measure.label for measure in shown], list(rows.values()))
        columns = [index for index, measure in enumerate(shown) if measure.key in charted]
        lines = {index: ceilings[shown[index].key] for index in columns if ceilings and shown[index].key in ceilings}
        if not rows:
            return Section(title, [Note("There is nothing to break down yet.")], intro)
        if all(row.cells[column].value is None for row in table.rows for column in columns):
            return Section(title, [table], intro)
        plotted = table
        if self.by.is_period:
            blank = [Cell("")] * len(shown)
            plotted = Table("", table.columns, [rows.get(key, Row(key, blank)) for key in _without_gaps(keys)])
        return Section(title, [RateChart(title, plotted, columns, lines, self.by.is_period), table], intro)

    def _row(self, key: str, shown: Sequence[Measure]) -> Row:
        narrow = self.by.filters(key)
        cells = rate_cells(self.scope, shown, self.rates[key], narrow)
        return Row(self.by.label(key), cells, self.scope.link(narrow))

    def _rank(self, key: str, charted: Sequence[str]) -> tuple[float, ...]:
        return tuple(1 if (rate := self.rates[key][name].rate) is None else -rate for name in charted)


class Ceilings:
    """The project's ceilings on these rates, judged."""

    def __init__(self, scope: Scope, rates: Rates, measures: Sequence[Measure] = ()) -> None:
        stored = {ceiling.measure: ceiling for ceiling in Ceiling.objects.filter(project=scope.project)}
        self._links = {measure.key: scope.link(measure.items) for measure in measures}
        self._judged = [
            (stored[key], rate, _judge(scope, rate, stored[key])) for key, rate in rates.items() if key in stored
        ]
        self.limits = {ceiling.measure: ceiling.rate for ceiling, _, _ in self._judged}
        self.verdicts = {str(ceiling): verdict for ceiling, _, verdict in self._judged}

    def to_json(self) -> dict[str, object]:
        return {
            ceiling.measure: {"ceiling": ceiling.rate, "min_items": ceiling.min_items, **vars(verdict)}
            for ceiling, _, verdict in self._judged
        }

    def sections(self) -> list[Section]:
        rows = [
            Row(
                f"{ceiling}, on at least {ceiling.min_items:,} items",
                [rate_cell(rate, self._links.get(ceiling.measure)), verdict_cell(verdict)],
            )
            for ceiling, rate, verdict in self._judged
        ]
        return [Section("Ceilings", [Table("Ceiling", ["Measured", "Verdict"], rows)])] if rows else []


def _judge(scope: Scope, rate: Rate, ceiling: Ceiling) -> CeilingVerdict:
    verdict = judge_ceiling(rate, ceiling.rate, ceiling.min_items)
    if verdict.passes(strict=True) and (unreached := scope.totals["unreached"]):
        return CeilingVerdict("met", True, f"No reviewed sample could reach {plural(unreached, 'item')}.")
    return verdict


def verdict_cell(verdict: CeilingVerdict) -> Cell:
    tone: Tone = "bad" if verdict.status == "missed" else "good" if verdict.passes(strict=True) else "warn"
    return Cell(STATUS_WORDS[verdict.status] + ", uncertain" * verdict.uncertain, (verdict.reason,), tone=tone)


def _without_gaps(keys: Sequence[str]) -> list[str]:
    """The latest weeks or months, with the empty ones between them, so that a chart's time axis is even."""
    known = [key for key in keys if key != NONE]
    filled = known[-1:]
    while filled and filled[-1] > known[0] and len(filled) < MOST_WEEKS:
        length = len(filled[-1])
        day = date.fromisoformat(f"{filled[-1]}-01"[:10])
        filled.append((day - timedelta(days=7)).isoformat()[:length])
    return filled[::-1]
