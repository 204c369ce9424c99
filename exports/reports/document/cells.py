"""One figure of a report: its numbers, its wording, and the items behind it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from labeling.stats.intervals import Interval
from labeling.stats.rates import Rate
from workspace.text.numbers import percent

ItemFilters = Mapping[str, tuple[str, ...]]  # the item browser's query parameters
Tone = Literal["", "good", "warn", "bad"]

NO_FIGURE = "–"


@dataclass(frozen=True)
class Cell:
    text: str
    details: tuple[str, ...] = ()
    value: int | float | None = None
    ci: Interval | None = None
    rate: Rate | None = None
    items: ItemFilters | None = None
    tone: Tone = ""


def points(difference: float) -> str:
    return f"{round(difference * 100, 1) + 0:+.1f}".replace("-", "−")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, length, limit in (("minute", 60, 90), ("hour", 3600, 48)):
        if seconds / length < limit:
            return plural(round(seconds / length), unit)
    return plural(round(seconds / 86400), "day")


def rate_cell(rate: Rate, items: ItemFilters | None = None, *, explain: bool = False) -> Cell:
    """With `explain`, a rate that is undefined says why."""
    unsettled = (f"{rate.unsettled:,} unsettled",) if rate.unsettled else ()
    if rate.rate is None or rate.ci is None:
        reason = (rate.reason,) if explain and rate.reason else ()
        return Cell(NO_FIGURE, reason + unsettled, rate=rate)
    seen = f"{rate.count:,} of {rate.n:,}{' sampled' if rate.weighted else ''}"
    details = (seen, f"{percent(rate.ci[0])} to {percent(rate.ci[1])}", *unsettled)
    return Cell(percent(rate.rate), details, rate.rate, rate.ci, rate, items if rate.count else None)


def count_cell(count: int, items: ItemFilters | None = None, *details: str, tone: Tone = "") -> Cell:
    return Cell(f"{count:,}", details, count, items=items if count else None, tone=tone)


def number_cell(value: float | None, ci: Interval | None = None, *, reason: str | None = None) -> Cell:
    """A coefficient such as kappa or AUC."""
    if value is None:
        return Cell(NO_FIGURE, (reason,) if reason else ())
    return Cell(f"{value:.4f}", (f"{ci[0]:.3f} to {ci[1]:.3f}",) if ci else (), value, ci)


def change_cell(difference: float | None, ci: Interval | None) -> Cell:
    """A difference of two rates, in percentage points."""
    if difference is None:
        return Cell(NO_FIGURE)
    details = (f"{points(ci[0])} to {points(ci[1])}",) if ci else ()
    return Cell(f"{points(difference)} points", details, difference, ci)
