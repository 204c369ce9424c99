from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from pydantic import Field

from exports.reports.document.cells import Cell, ItemFilters, Tone
from labeling.stats.rates import CeilingVerdict

Choices = Mapping[str, Mapping[str, str]]  # option -> value -> label

MOST_ROWS_UNFOLDED = 4


@dataclass(frozen=True)
class Note:
    text: str
    tone: Tone = ""
    kind: Literal["note"] = "note"


@dataclass(frozen=True)
class Tile:
    label: str
    cell: Cell
    meaning: str = ""


@dataclass(frozen=True)
class Tiles:
    """The headline figures, side by side."""

    tiles: Sequence[Tile]
    kind: Literal["tiles"] = "tiles"


@dataclass(frozen=True)
class Row:
    label: str
    cells: Sequence[Cell]
    items: ItemFilters | None = None


@dataclass(frozen=True)
class Table:
    heading: str  # of the rows' labels
    columns: Sequence[str]
    rows: Sequence[Row]
    caption: str = ""
    kind: Literal["table"] = "table"

    @property
    def is_long(self) -> bool:
        return len(self.rows) > MOST_ROWS_UNFOLDED


@dataclass(frozen=True)
class RateChart:
    """Some rate columns of a table as dots with intervals: a panel for each, or as lines over time."""

    title: str
    table: Table
    columns: Sequence[int]
    ceilings: Mapping[int, float] = field(default_factory=dict)  # by column
    over_time: bool = False
    kind: Literal["rate_chart"] = "rate_chart"


@dataclass(frozen=True)
class Mark:
    label: str
    x: Cell
    y: Cell
    series: int = 0


@dataclass(frozen=True)
class Line:
    label: str
    points: Sequence[tuple[float, float]]


@dataclass(frozen=True)
class TradeOffChart:
    """One error rate against the other."""

    title: str
    x_label: str
    y_label: str
    marks: Sequence[Mark]
    lines: Sequence[Line] = ()
    kind: Literal["trade_off"] = "trade_off"


@dataclass(frozen=True)
class Example:
    item: int
    label: str
    details: str = ""


@dataclass(frozen=True)
class Examples:
    """Items to quote. Their text is no part of the document: it is looked up for a reader who may see it."""

    caption: str
    examples: Sequence[Example]
    traceable: bool = False  # whether to offer a search for the same claim
    kind: Literal["examples"] = "examples"
    judged: tuple[str, str] | None = None  # the judge and the question, where these are its misses


Block = Annotated[Note | Tiles | Table | RateChart | TradeOffChart | Examples, Field(discriminator="kind")]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    intro: str = ""
    lacks: Literal["", "items", "labels"] = ""  # set on the one section of a report that has nothing to count
    is_folded: bool = False  # on a page, only its title shows until it is opened

    @property
    def has_chart(self) -> bool:
        return any(isinstance(block, RateChart | TradeOffChart) for block in self.blocks)

    def folded(self) -> "Section":
        return replace(self, is_folded=True)


@dataclass(frozen=True)
class Document:
    title: str
    project: str
    scope: str  # which items and which period, in words
    sections: Sequence[Section]
    data: Mapping[str, object]  # what `--json` prints
    checks: Mapping[str, CeilingVerdict] = field(default_factory=dict)  # what `--check` looks at
    choices: Choices = field(default_factory=dict)  # what the page's filters offer
    next_steps: Mapping[str, ItemFilters] = field(default_factory=dict)  # label -> items to open a round on
    named_items: Sequence[int] = ()  # those whose labels `data` gives away
    answer: str = ""  # what a reader came for, in a sentence or two
