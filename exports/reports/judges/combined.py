"""Sets side by side what people alone, a judge alone, and both give."""

from collections.abc import Sequence
from dataclasses import replace

from exports.reports.counting import Counted
from exports.reports.document.cells import NO_FIGURE, Cell, plural, rate_cell
from exports.reports.document.model import Block, Note, Row, Section, Table
from exports.reports.judges.narrowing import LOPSIDED, Narrowing
from exports.reports.measures import Measure, Rates
from labeling.stats.rates import Rate
from workspace.text.numbers import percent

UNCHECKED = "No person has labelled a sample, so this is unchecked, and no ceiling passes on it."
STALE = (
    "The answers of {judge} on {items} are stale since a change of meaning, and count as no answer. "
    "It has no figure of its own until it is run again."
)


class Combined:
    def __init__(
        self, narrowing: Narrowing, measures: Sequence[Measure], people: Rates, both: Rates, alone: Counted
    ) -> None:
        self._narrowing, self._measures, self._people, self._both = narrowing, measures, people, both
        # A change of meaning picks the stale answers by what they say, so the rest are no fair sample.
        fair = alone.where(lambda _: not narrowing.stale)
        self._alone = {measure.key: _unchecked(measure, fair) for measure in measures}
        self._judge, self._answered = narrowing.judge, sum(group.items for group in alone.groups)
        self._has_people = any(rate.rate is not None for rate in people.values())

    def to_json(self) -> dict[str, object]:
        rates = {
            key: {
                "people": self._people[key].to_json(),
                "judge": {"count": alone.count, "n": alone.n, "rate": alone.rate, "checked": False},
                "both": self._both[key].to_json(),
                "worth_in_labels": self._worth(key),
            }
            for key, alone in self._alone.items()
        }
        counts = {"items": self._narrowing.items, "answered": self._answered, "stale": self._narrowing.stale}
        is_used = self._has_people and bool(self._answered) and not self._narrowing.is_lopsided
        return {"name": self._judge, **counts, "used": is_used, "rates": rates}

    def answer(self, key: str) -> str:
        """For the report's opening, about its first rate."""
        if self._has_people:
            worth = self._worth(key)
            return f"{self._judge} was worth about {plural(worth, 'more label')}." if worth else ""
        read = [
            f"{measure.label.lower()} {percent(rate)}"
            for measure in self._measures
            if (rate := self._alone[measure.key].rate) is not None
        ]
        return f"{self._judge} alone reads {', '.join(read)}. {UNCHECKED}" if read else ""

    def section(self) -> Section:
        rows = [self._row(measure) for measure in self._measures if not measure.unavailable]
        columns = ["People alone", "The judge alone, unchecked", "Both", "The judge was worth"]
        blocks: list[Block] = [Table("Rate", columns, rows)]
        if not self._answered:
            blocks.append(Note(f"{self._judge} has no current answer that this report can use. Run it.", "warn"))
        elif not self._has_people:
            blocks.append(Note(UNCHECKED, "warn"))
        elif self._narrowing.is_lopsided:
            blocks.append(Note(LOPSIDED.format(judge=self._judge), "warn"))
        if stale := self._narrowing.stale:
            blocks.append(Note(STALE.format(judge=self._judge, items=plural(stale, "item")), "warn"))
        intro = (
            f"It answered {self._answered:,} of {plural(self._narrowing.items, 'item')}. Its answers only say how much "
            "each reviewed item stands for, so its mistakes can cost precision, and cannot tilt a rate. "
            "The ceilings and breakdowns use both. Comparisons and thresholds use people alone."
        )
        return Section(f"With the judge {self._judge}", blocks, intro)

    def _row(self, measure: Measure) -> Row:
        key, worth = measure.key, self._worth(measure.key)
        alone = self._alone[key]
        by_judge = Cell(NO_FIGURE)
        if alone.rate is not None:
            by_judge = Cell(percent(alone.rate), (f"{alone.count:,} of {alone.n:,}",), alone.rate)
        in_labels = Cell(
            NO_FIGURE if worth is None else plural(worth, "more label") if worth else "Nothing", value=worth
        )
        return Row(measure.label, [rate_cell(self._people[key]), by_judge, rate_cell(self._both[key]), in_labels])

    def _worth(self, key: str) -> int | None:
        """How many more of the labels behind this rate would have narrowed it as far."""
        people, both = self._people[key], self._both[key]
        if not (people.ci and both.ci):
            return None
        narrowed = (people.ci[1] - people.ci[0]) / (both.ci[1] - both.ci[0])
        return max(0, round(people.n * (narrowed**2 - 1)))


def _unchecked(measure: Measure, alone: Counted) -> Rate:
    return replace(measure, design=None).of(alone)
