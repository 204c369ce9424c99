"""Turns a file into batches of new items, and keeps in a temporary database what must wait for its end.

So rows of one item can lie anywhere in the file, and memory does not grow with its size.
"""

import pickle
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, groupby, starmap
from operator import attrgetter
from types import TracebackType
from typing import NamedTuple, Self

import orjson

from labeling.formats.reading import Reading
from labeling.formats.records import Answers, Fields, FileError, Labels, Problem, Record
from labeling.formats.values import listing
from labeling.intake.counts import Counts
from labeling.intake.problems import Problems
from labeling.intake.rows import NewItem, identity_of, known_items
from labeling.intake.seen import Seen
from labeling.models import Import
from workspace.db import batched
from workspace.models import Project

BATCH = 500
# Long transcripts end a batch early.
BATCH_CHARACTERS = 2_000_000

_label_fields = attrgetter(*Labels.__slots__)
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -24000;
    CREATE TABLE repeats (identity TEXT, occurrences INTEGER);
    CREATE TABLE additions (identity TEXT, content_hash TEXT, line INTEGER, source_id TEXT, addition BLOB);
"""


class Addition(NamedTuple):
    """What one record adds to an item, which may be new or known."""

    ratings: list[Labels]
    final: Answers
    model_labels: list[Labels]
    scores: dict[str, float]
    metadata: Fields | None = None  # for a known item
    time: datetime | None = None  # of a row that is a rating

    def packed(self) -> bytes:
        """As plain tuples, since naming a class in a pickle takes longer than all its fields."""
        ratings, final, model_labels, *others = self
        return pickle.dumps(([*map(_label_fields, ratings)], final, [*map(_label_fields, model_labels)], others))

    @classmethod
    def unpacked(cls, packed: bytes) -> Self:
        ratings, final, model_labels, others = pickle.loads(packed)
        return cls([*starmap(Labels, ratings)], final, [*starmap(Labels, model_labels)], *others)


class ItemAdditions(NamedTuple):
    identity: str
    content_hash: str  # empty if no record of the item holds its text
    additions: list[Addition]

    @property
    def answer_count(self) -> int:
        return sum(len(rating.answers) for each in self.additions for rating in each.ratings)


class Staging:
    """`batches` may run on one thread while another calls `sort_out`."""

    def __init__(self, project: Project, file_name: str, reading: Reading) -> None:
        self.project = project
        self.reading = reading
        self.counts = Counts()
        self.problems = Problems(file_name, reading.container.unit)
        self.item_count = 0
        self.addition_count = 0
        self._all_blocked = True
        self._has_suite_cases = self._has_labels = False
        self._unwritten: list[tuple[str, str, int, str, bytes]] = []  # additions
        self._lock = threading.Lock()
        self._seen = Seen()
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        with self._lock:
            self._db.close()
            self._seen.close()
            self.problems.file.close()

    @property
    def population(self) -> str:
        if stated := self.reading.settings.population:
            return stated
        if len(self.reading.populations) == 1:
            return min(self.reading.populations)
        if self._has_suite_cases or (self.reading.format and self.reading.format.is_eval):
            return Import.Population.TEST
        return Import.Population.FLAGGED if self.item_count and self._all_blocked else Import.Population.ALL

    def batches(
        self, make_item: Callable[[Record], NewItem], records: Iterator[Record | Problem] | None = None
    ) -> Iterator[list[NewItem]]:
        """Each item the first time that the file has it. A batch may be empty. `records` stand in for the reading's."""
        batch: list[NewItem] = []
        count = characters = 0
        for record in records or self.reading:
            item = make_item(record) if isinstance(record, Record) and record.messages else None
            with self._lock:
                batch += self._stage(record, item)
            count += 1
            characters += len(item.messages) + len(item.sources) if item else 0
            if count >= BATCH or characters > BATCH_CHARACTERS:
                self._write_additions()
                yield batch
                batch, count, characters = [], 0, 0
        self.counts.read = self.reading.rows_read
        self._write_additions()
        yield batch

    def sort_out(
        self, batch: list[NewItem], held: dict[str, str], metadata: Mapping[str, Fields] | None = None
    ) -> list[NewItem]:
        """Counts the batch against the content that is `held` for each identity, and returns its new items."""
        new = [item for item in batch if item.identity not in held]
        self.counts.added += len(new)
        self.counts.scores += sum(len(item.scores) for item in new)
        for item in (item for item in batch if item.identity in held):
            with self._lock:
                if held[item.identity] == item.content_hash:
                    self.counts.duplicates += 1
                    # A new item's scores are stored with it. Those of a known one wait with the labels.
                    self._add(
                        item.identity,
                        item.content_hash,
                        Record(item.line),
                        item.scores,
                        (metadata or {}).get(item.identity),
                    )
                else:
                    self._conflict(item, "an item of this project")
        if held:
            self._write_additions()
        return new

    def check_records_without_text(self, earlier: Sequence["Staging"]) -> None:
        """Each must name an item of the project, of this file or of an earlier one."""
        rows = self._db.execute("SELECT identity, line, source_id FROM additions WHERE content_hash = ''")
        for batch in batched(rows, BATCH):
            identities = {row[0] for row in batch}
            found = set(known_items(self.project, identities))
            found.update(*(each.seen(identities) for each in [*earlier, self]))
            for identity, line, source_id in batch:
                if identity in found:
                    self.counts.duplicates += 1
                else:
                    cause = f"there is no text, and no known item has the id {source_id!r} with this model and run"
                    self._reject(Problem(line, cause, {"id": source_id}))
        if self.addition_count and not (self.item_count or self.counts.duplicates or self._has_labels):
            raise FileError(
                "no column is called text, prompt or messages, and no id is that of a known item. Rename one, or say "
                f"in a mapping which holds the text. The columns are: {listing(self.reading.columns)}",
                setting="messages",
            )

    def seen(self, identities: set[str]) -> dict[str, tuple[str, int]]:
        """The content hash and the line of those that the file has."""
        return {identity: first for identity in identities if (first := self._seen.get(identity))}

    def repeats(self) -> Iterator[tuple[int, str]]:
        """How many further occurrences each repeated item had, with equal numbers together."""
        return self._db.execute("SELECT sum(occurrences), identity FROM repeats GROUP BY identity ORDER BY 1")

    def additions(self) -> Iterator[ItemAdditions]:
        rows = self._db.execute(
            "SELECT identity, content_hash, addition FROM additions "
            "ORDER BY min(line) OVER (PARTITION BY identity), identity, line, rowid"
        )
        for identity, group in groupby(rows, key=lambda row: row[0]):
            own = list(group)
            yield ItemAdditions(identity, max(row[1] for row in own), [Addition.unpacked(row[2]) for row in own])

    def _stage(self, record: Record | Problem, item: NewItem | None) -> list[NewItem]:
        """Returns the item if the file has not had it before."""
        if isinstance(record, Problem):
            self._reject(record)
        elif item is None:
            identity = identity_of(record.run, record.source_id, record.model)
            self._add(identity, "", record, record.scores, record.metadata)
        elif first := self._seen.get(item.identity):
            self._stage_repeat(record, item, *first)
        else:
            self._seen.add(item.identity, (item.content_hash, item.line))
            self.item_count += 1
            self._all_blocked &= record.blocked is True
            self._has_suite_cases |= bool(record.case)
            self._add(item.identity, item.content_hash, record, {})
            return [item]
        return []

    def _stage_repeat(self, record: Record, item: NewItem, first_content: str, first_line: int) -> None:
        if item.content_hash != first_content:
            self._conflict(item, f"{self.problems.unit} {first_line}")
            return
        if not record.is_rating_row:
            self.counts.duplicates += 1
            if not record.source_id:
                self._db.execute("INSERT INTO repeats VALUES (?, ?)", (item.identity, item.occurrences))
        self._add(item.identity, item.content_hash, record, record.scores)

    def _add(
        self, identity: str, content_hash: str, record: Record, scores: dict[str, float], metadata: Fields | None = None
    ) -> None:
        has_labels = bool(record.ratings or record.final or record.model_labels or scores)
        self._has_labels |= has_labels
        if has_labels or metadata:
            time = record.time if record.is_rating_row else None
            addition = Addition(record.ratings, record.final, record.model_labels, scores, metadata, time).packed()
            self._unwritten.append((identity, content_hash, record.line, record.source_id, addition))
            self.addition_count += 1

    def _write_additions(self) -> None:
        """Many rows to a statement, since each statement hands the interpreter to the other thread."""
        with self._lock:
            for batch in batched(self._unwritten, BATCH):
                marks = ", ".join(["(?, ?, ?, ?, ?)"] * len(batch))
                self._db.execute(f"INSERT INTO additions VALUES {marks}", [*chain(*batch)])
            self._unwritten = []

    def _reject(self, problem: Problem) -> None:
        self.counts.rejected += 1
        self.problems.add(problem)

    def _conflict(self, item: NewItem, holder: str) -> None:
        self.counts.conflicts += 1
        cause = (
            f"{holder} has the id {item.source_id!r} with other text, and was kept. "
            "If this is another model or run, set model or run"
        )
        record = {"id": item.source_id, "messages": orjson.loads(item.messages)}
        self.problems.add(Problem(item.line, cause, record), is_conflict=True)
