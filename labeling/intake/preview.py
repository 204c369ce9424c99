"""The first items of a file, as the page shows them before anything is stored."""

from dataclasses import dataclass, field

from labeling.formats.reading import Reading
from labeling.formats.records import Fields, Problem, Record
from labeling.ledger.replies import notes_on
from workspace.models import Project

PREVIEW_ROWS = 200
PREVIEW_ITEMS = 3


@dataclass
class Preview:
    items: list[Record] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    account: Fields = field(default_factory=dict, kw_only=True)
    rows: int = 0
    unit: str = "line"
    records: list[Record] = field(default_factory=list)

    def look_at(self, reading: Reading, project: Project | None) -> None:
        reading.most_rows, self.unit = PREVIEW_ROWS, reading.container.unit
        for each in reading:
            if isinstance(each, Problem):
                self.problems.append(each)
                continue
            self.records += [each] if len(self.records) < PREVIEW_ROWS else []
            if same := next((item for item in self.items if _is_same_item(item, each)), None):
                same.ratings += each.ratings
            elif len(self.items) < PREVIEW_ITEMS:
                self.items.append(each)
        self.notes, self.rows = reading.notes, reading.rows_read
        self.account = reading.summary
        if project:
            self.notes += notes_on(project, reading)


def _is_same_item(one: Record, other: Record) -> bool:
    return (one.source_id, one.model, one.messages) == (other.source_id, other.model, other.messages)
