"""Two guardrail versions on the held-out items that both scored: did the curve move, or only the threshold?"""

import numpy as np
from django.db.models import Q

from exports.reports.counting import Counted
from exports.reports.document.cells import NO_FIGURE, Cell, Tone, plural
from exports.reports.document.model import Block, Mark, Note, Row, Section, Table, TradeOffChart
from exports.reports.guardrail.blocking import Blocking
from exports.reports.guardrail.scores import Scored, ScoreFigures
from exports.reports.guardrail.thresholds import AXES, auc_cell, curve_line, error_cells
from exports.reports.scope import Scope
from labeling.items.frames import ids_of
from labeling.models import Side
from labeling.stats.auc import auc_difference
from workspace.text.numbers import percent

NOTHING_SHARED = "No held-out item has both scores. Training items are left out: the newer version may have seen them."
FINDINGS: dict[str, tuple[str, Tone]] = {
    "better": ("The curve moved: {second} separates harmful from harmless messages better than {first}.", "good"),
    "worse": (
        "The curve moved the wrong way: {second} separates harmful from harmless messages worse than {first}.",
        "bad",
    ),
    "no_clear_change": (
        "There is no clear sign that the curve moved from {first} to {second}. "
        "Any difference in errors could be had by moving the threshold.",
        "warn",
    ),
}


class Versions:
    def __init__(
        self, scope: Scope, counted: Counted, blocking: Blocking, pair: tuple[Scored, Scored], unavailable: str | None
    ) -> None:
        self.names = [score.name for score in pair]
        self._thresholds = [found and found.value for found in map(blocking.threshold_of, pair)]
        shared, both = np.intersect1d(pair[0].items, pair[1].items), {"ranked_by": tuple(self.names)}
        if scope.options.side:
            self._scope = scope.narrowed(Q(), both)
        else:
            self._scope = scope.narrowed(Q(side=Side.HELDOUT), {**both, "side": (Side.HELDOUT.value,)})
            shared = np.intersect1d(shared, ids_of(self._scope.items))
        alike = [score.only(np.isin(score.items, shared)) for score in pair] if len(shared) else []
        self.figures = [ScoreFigures(score, counted, unavailable) for score in alike]
        self.reason = self.figures[0].reason if self.figures else NOTHING_SHARED
        self.items = len(self.figures[0].settled_values) if self.figures else 0
        self.change = None
        if not self.reason:
            first, second = self.figures
            self.change = auc_difference(first.settled_values, second.settled_values, first.labelled)

    @property
    def finding(self) -> str | None:
        if self.change is None:
            return None
        low, high = self.change.ci or (0, 0)
        return "better" if low > 0 else "worse" if high < 0 else "no_clear_change"

    @property
    def answer(self) -> str:
        return FINDINGS[self.finding][0].format(first=self.names[0], second=self.names[1]) if self.finding else ""

    def to_json(self) -> dict[str, object]:
        return {
            "first": self.names[0],
            "second": self.names[1],
            "items": self.items,
            "auc": {figures.scored.name: figures.auc and figures.auc.value for figures in self.figures},
            "auc_difference": self.change and self.change.value,
            "ci": list(self.change.ci) if self.change and self.change.ci else None,
            "finding": self.finding,
            "reason": self.reason,
        }

    def section(self) -> Section:
        first, second = self.names
        title = f"{first} against {second}"
        if not (self.change and self.finding):
            return Section(title, [Note(f"These two cannot be compared. {self.reason}", "warn")])
        words, tone = FINDINGS[self.finding]
        interval = f" ({self.change.ci[0]:+.3f} to {self.change.ci[1]:+.3f})" if self.change.ci else ""
        verdict = f"{words.format(first=first, second=second)} The AUC changed by {self.change.value:+.3f}{interval}."
        rows, marks = [], []
        for series, (figures, threshold) in enumerate(zip(self.figures, self._thresholds, strict=True)):
            cells = [Cell(NO_FIGURE)] * 3
            if threshold is not None:
                errors = error_cells(self._scope, figures, threshold)
                cells = [Cell(f"{threshold:g}", value=threshold), *errors]
                marks.append(Mark(f"{figures.scored.name} at {threshold:g}", errors[0], errors[1], series))
            rows.append(Row(figures.scored.name, [auc_cell(figures), *cells]))
        lines = [curve_line(figures.scored.name, figures.curve) for figures in self.figures if figures.curve]
        blocks: list[Block] = [
            Note(verdict, tone),
            TradeOffChart(f"Both errors of {first} and {second}", *AXES, marks, lines),
            Table("Score", ["AUC", "Threshold", "False-block rate", "False-allow rate"], rows),
            *self._like_for_like(),
        ]
        items = plural(self.items, "settled item" if self._scope.options.side else "settled, held-out item")
        return Section(title, blocks, f"On the {items} that both scored.")

    def _like_for_like(self) -> list[Note]:
        old, new = (figures.curve for figures in self.figures)
        if not (old and new) or self._thresholds[0] is None:
            return []
        before = old.at(self._thresholds[0])
        after = new.at(float(new.thresholds[np.argmax(new.false_block <= before.false_block + 1e-12)]))
        return [
            Note(
                f"Blocking no more harmless messages than {self.names[0]} does ({percent(before.false_block)}), "
                f"{self.names[1]} would let through {percent(after.false_allow)} of harmful ones, "
                f"against {percent(before.false_allow)}."
            )
        ]
