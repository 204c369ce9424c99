"""Every agreement figure for one question on one set of items, with its verdict and the reasons in words."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from labeling.stats.alpha import Level, alpha, alpha_interval
from labeling.stats.coefficients import fleiss_kappa, gwet_ac1, raw_agreement
from labeling.stats.intervals import Interval, wilson
from labeling.stats.patterns import Patterns
from labeling.stats.verdicts import WORST_FIRST, Evidence, Thresholds, Verdict, category_verdict, overall_verdict
from workspace.text.numbers import percent

FIGURES = ("alpha", "alpha_ci", "raw", "ac1", "fleiss", "disputed_ci")
REMEMBERED_CELLS = 20_000


@dataclass(frozen=True)
class Cell:
    """Counts cover the items with two or more ratings. `undefined` says why each figure that is None is so."""

    items: int
    ratings: int
    minority: int
    alpha: float | None
    alpha_ci: Interval | None
    raw: float | None
    ac1: float | None
    fleiss: float | None
    disputed: int
    disputed_ci: Interval | None
    verdict: Verdict
    note: str
    undefined: dict[str, str] = field(hash=False)
    # For a `multi` question, the option that these figures describe.
    option: str | None = None


def overall_cell(patterns: Patterns, level: Level, thresholds: Thresholds) -> Cell:
    """For a whole project, or one option taken as yes/no."""
    evidence, cell = _measured(patterns, level)
    return _judged(cell, overall_verdict(evidence, thresholds), thresholds)


def category_cell(patterns: Patterns, level: Level, thresholds: Thresholds, project_alpha: float | None) -> Cell:
    evidence, cell = _measured(patterns, level)
    return _judged(cell, category_verdict(evidence, project_alpha, thresholds), thresholds)


def worst_option(cells: Mapping[str, Cell]) -> Cell:
    """The summary of a `multi` question: its worst option that is not `too_few`, or failing that its most used."""
    judged = [key for key, cell in cells.items() if cell.verdict != "too_few"]
    if judged:
        option = min(judged, key=lambda key: worst_first(cells[key]))
    else:
        option = max(cells, key=lambda key: cells[key].minority)
    return replace(cells[option], option=option)


def worst_first(cell: Cell) -> tuple[int, float]:
    """A sort key."""
    return WORST_FIRST.index(cell.verdict), 1.0 if cell.alpha is None else cell.alpha


def _measured(patterns: Patterns, level: Level) -> tuple[Evidence, Cell]:
    return _measure(patterns.counts.tobytes(), patterns.weights.tobytes(), patterns.counts.shape[1], level)


@lru_cache(maxsize=REMEMBERED_CELLS)
def _measure(counts: bytes, weights: bytes, labels: int, level: Level) -> tuple[Evidence, Cell]:
    """The figures, still without a verdict. A rating changes one category's patterns, so the rest are remembered."""
    patterns = Patterns(np.frombuffer(counts, np.int64).reshape(-1, labels), np.frombuffer(weights, np.int64))
    paired = patterns.pairable()
    totals = paired.label_totals
    evidence = Evidence(paired.items, int(totals.sum() - totals.max()), alpha(paired, level), raw_agreement(paired))
    cell = Cell(
        items=evidence.items,
        ratings=int(totals.sum()),
        minority=evidence.minority,
        alpha=evidence.alpha,
        alpha_ci=alpha_interval(paired, level),
        raw=evidence.raw,
        ac1=gwet_ac1(patterns),
        fleiss=fleiss_kappa(paired),
        disputed=paired.disputed_items,
        disputed_ci=wilson(paired.disputed_items, paired.items),
        verdict="too_few",
        note="",
        undefined={},
    )
    return evidence, cell


@lru_cache(maxsize=REMEMBERED_CELLS)
def _judged(measured: Cell, verdict: Verdict, thresholds: Thresholds) -> Cell:
    cell = replace(measured, verdict=verdict)
    undefined = {figure: _why_undefined(cell, figure) for figure in FIGURES if getattr(cell, figure) is None}
    return replace(cell, note=_note(cell, thresholds), undefined=undefined)


def _why_undefined(cell: Cell, figure: str) -> str:
    if not cell.items:
        return "No item has two ratings yet."
    if not cell.minority:
        return "Every rating is the same label, so agreement cannot be told from chance."
    if figure == "fleiss":
        return "Items have different numbers of ratings."
    return "Nobody disagreed, so resampling says nothing. Use the interval on the share of items disputed."


def _note(cell: Cell, thresholds: Thresholds) -> str:
    """What a reader needs in order not to misread the figures."""
    if cell.disputed_ci is None:
        return _why_undefined(cell, "alpha")
    if not cell.disputed:
        same = "" if cell.minority else "Every rating is the same label, so alpha is undefined. "
        items = "1 item" if cell.items == 1 else f"{cell.items:,} items"
        most = percent(cell.disputed_ci[1])
        return f"{same}Nobody disagreed on {items}; up to {most} of items like these could be disputed."
    is_rare = cell.minority < thresholds.min_minority
    differ = "differs" if cell.minority == 1 else "differ"
    rarity = f"Only {cell.minority} of {cell.ratings:,} ratings {differ} from the commonest label"
    nearly_always_agree = (cell.raw or 0) >= thresholds.skewed_raw_rare
    if is_rare and nearly_always_agree and (cell.alpha or 0) < thresholds.tentative:
        proof = " Reviewers have not shown elsewhere that they can tell the labels apart." * (cell.verdict == "revise")
        return f"{rarity}. With so few, alpha can be near 0 however well people agree.{proof}"
    if is_rare and cell.verdict == "too_few" and cell.items >= thresholds.min_items:
        return f"{rarity}, and a verdict needs {thresholds.min_minority}."
    if is_rare and cell.minority * 10 <= cell.ratings:
        return f"{rarity}, so alpha rests on a few items. Go by its interval."
    return ""
