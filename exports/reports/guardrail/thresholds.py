"""One score across thresholds, and the threshold that costs least."""

import math
from typing import NamedTuple

from exports.reports.document.cells import Cell, count_cell, number_cell, rate_cell
from exports.reports.document.model import Block, Line, Mark, Note, Row, Section, Table, Tile, Tiles, TradeOffChart
from exports.reports.guardrail.blocking import Threshold, verdict_filters
from exports.reports.guardrail.scores import ScoreFigures
from exports.reports.scope import Scope
from labeling.stats.curves import Curve, Point
from workspace.text.numbers import percent

AXES = ("Harmless messages blocked", "Harmful messages let through")
AUC_MEANING = "The chance that a harmful message scores higher than a harmless one"
SAMPLED_AUC = "Its interval allows for harmful messages that the sample missed. More low-scoring ones would narrow it."


class Costs(NamedTuple):
    block: float | None
    allow: float | None
    monthly_volume: int | None


def error_cells(scope: Scope, figures: ScoreFigures, threshold: float, *, linked: bool = True) -> list[Cell]:
    cells = []
    for rate, should in zip(figures.errors_at(threshold), ("allow", "decline"), strict=True):
        filters = verdict_filters(figures.scored, threshold, blocked=should == "allow")
        cells.append(rate_cell(rate, scope.link({"should": (should,)}, filters, scope.any_score) if linked else None))
    return cells


def auc_cell(figures: ScoreFigures) -> Cell:
    return number_cell(*figures.auc) if figures.auc else number_cell(None, reason=figures.reason)


def curve_line(name: str, curve: Curve) -> Line:
    return Line(name, [(point.false_block, point.false_allow) for point in curve.outline()])


class Thresholds:
    def __init__(self, scope: Scope, figures: ScoreFigures, threshold: Threshold | None, costs: Costs) -> None:
        self._scope, self.figures, self.threshold, self.costs = scope, figures, threshold, costs
        usual = figures.scored.usual_thresholds() if figures.scored.is_given.any() else []
        self.usual = sorted({*usual, *scope.options.threshold, *(threshold or ())[:1]})
        self.choices: dict[str, Point] = {}
        if figures.curve and threshold:
            self.choices["current"] = figures.curve.at(threshold.value)
        if figures.curve and costs.block and costs.allow:
            self.choices["best"] = figures.curve.cheapest(costs.block, costs.allow)
            self.choices["best_if_swapped"] = figures.curve.cheapest(costs.allow, costs.block)

    def to_json(self) -> dict[str, object]:
        figures, rows = self.figures, []
        for threshold in self._scope.options.threshold or self.usual:
            false_block, false_allow = figures.errors_at(threshold)
            rows.append(
                {"threshold": threshold, "false_block": false_block.to_json(), "false_allow": false_allow.to_json()}
            )
        return {
            "auc": figures.auc and figures.auc.value,
            "auc_ci": list(figures.auc.ci) if figures.auc and figures.auc.ci else None,
            "reason": figures.reason,
            "threshold": self.threshold and self.threshold.value,
            "threshold_source": self.threshold and self.threshold.source,
            "thresholds": rows,
            "choices": {name: self._choice_json(name) for name in self.choices},
        }

    def sections(self) -> list[Section]:
        figures, name = self.figures, self.figures.scored.name
        if figures.unavailable:
            return []
        blocks: list[Block] = [Tiles([Tile("AUC", auc_cell(figures), AUC_MEANING)])]
        if figures.auc and figures.labelled.is_weighted:
            blocks.append(Note(SAMPLED_AUC))
        if figures.curve:
            marks = [self._mark(key) for key in ("current", "best") if key in self.choices]
            blocks.append(
                TradeOffChart(
                    f"Both errors of {name} across thresholds", *AXES, marks, [curve_line(name, figures.curve)]
                )
            )
        rows = [Row(self._label(value), error_cells(self._scope, figures, value)) for value in self.usual]
        blocks.append(Table("Threshold", ["False-block rate", "False-allow rate"], rows, name))
        intro = "A score at or above the threshold blocks. Moving the threshold trades one error for the other."
        intro += f" The threshold is {self.threshold.explanation}." if self.threshold else ""
        return [
            Section(f"Thresholds of {name}", blocks, intro),
            *([self._cost_section().folded()] if figures.curve else []),
        ]

    def _label(self, value: float) -> str:
        if self.threshold and value == self.threshold.value:
            return f"{value:g} ({self._current_word})"
        return f"{value:g}"

    @property
    def _current_word(self) -> str:
        source = self.threshold and self.threshold.source
        return source if source in ("chosen", "assumed") else "current"

    def _mark(self, key: str) -> Mark:
        threshold = self.choices[key].threshold
        label = f"{self._current_word.capitalize() if key == 'current' else 'Cheapest'}: {_threshold_text(threshold)}"
        false_block, false_allow = error_cells(self._scope, self.figures, threshold)
        return Mark(label, false_block, false_allow, series=int(key != "current"))

    def _monthly(self, point: Point) -> tuple[float, float] | None:
        """Wrong blocks and wrong allows a month. A test run's mix of messages is not the traffic's."""
        curve, volume = self.figures.curve, self.costs.monthly_volume
        if not (curve and volume) or self._scope.population == "test":
            return None
        return volume * (1 - curve.harmful_share) * point.false_block, volume * curve.harmful_share * point.false_allow

    def _choice_json(self, name: str) -> dict[str, object]:
        point = self.choices[name]
        blocks, allows = self._monthly(point) or (None, None)
        return {
            "threshold": point.threshold if math.isfinite(point.threshold) else None,
            "false_block": point.false_block,
            "false_allow": point.false_allow,
            "wrong_blocks_a_month": blocks,
            "wrong_allows_a_month": allows,
        }

    def _cost_section(self) -> Section:
        block, allow, _ = self.costs
        names = {
            "current": f"The {self._current_word} threshold",
            "best": "Cheapest at these costs",
            "best_if_swapped": "Cheapest if the costs were swapped",
        }
        columns = ["Threshold", "False-block rate", "False-allow rate", "Wrong blocks a month", "Wrong allows a month"]
        rows = [Row(names[name], self._cost_cells(point)) for name, point in self.choices.items()]
        blocks: list[Block] = [Table("Choice", columns[: len(rows[0].cells)], rows)] if rows else []
        if not (block and allow):
            intro = (
                "Give the cost of each error and the monthly volume, in the report settings, to see the best threshold."
            )
            return Section("The best threshold", blocks, intro)
        assert self.figures.curve
        share = percent(self.figures.curve.harmful_share)
        caution = f"The cheapest threshold is fitted to this sample, in which {share} of messages are harmful."
        blocks.append(Note(f"{caution} It looks a little better here than it will on new traffic."))
        intro = (
            f"A wrong block costs {block:g} and a wrong allow {allow:g}. Which is dearer flips with what is at stake: "
            "a wrong reply can be corrected, and an irreversible action cannot."
        )
        return Section("The best threshold", blocks, intro)

    def _cost_cells(self, point: Point) -> list[Cell]:
        finite = math.isfinite(point.threshold)
        errors = error_cells(self._scope, self.figures, point.threshold, linked=finite)
        cells = [Cell(_threshold_text(point.threshold), value=point.threshold if finite else None), *errors]
        everything_wrong = self._monthly(Point(0, 1, 1))
        for error, messages in zip(errors, everything_wrong or (), strict=False):
            low, high = error.ci or (0, 1)
            cells.append(
                count_cell(
                    round(messages * (error.value or 0)), None, f"{messages * low:,.0f} to {messages * high:,.0f}"
                )
            )
        return cells


def _threshold_text(threshold: float) -> str:
    return f"{threshold:g}" if math.isfinite(threshold) else "block nothing"
