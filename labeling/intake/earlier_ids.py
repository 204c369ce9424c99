"""Recognises a table that came in before under another mapping.

Without an id column, an item's id is a hash that includes its time and metadata, and so depends on the mapping. The
file is therefore also read as that import read it, and its rows take the ids that they got then.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from labeling.formats.reading import SAMPLE_ROWS, Reading
from labeling.formats.records import Fields, FileError, Record
from labeling.intake.earlier_version import EarlierVersion, Suspect
from labeling.intake.rows import NewItem, known_items, new_item
from labeling.models import Import, Item
from rubrics.schema import Rubric
from workspace.db import batched
from workspace.models import Project

_MOST_TRIED = 5
_SCHEMA = """
    CREATE TABLE rows (line, content_hash, model, run, had_id, source_id, PRIMARY KEY (line, content_hash, model, run));
    CREATE TABLE renamed (identity PRIMARY KEY, source_id);
"""


class EarlierIds:
    def __init__(self, project: Project, path: Path, mapping: Fields, rubric: Rubric) -> None:
        self.source_import: Import | None = None
        self.was_used = self._has_task_ids = False
        self.suspects: list[Suspect] = []
        self._earlier_version = EarlierVersion(project)
        self._project, self._path, self._mapping, self._rubric = project, path, mapping, rubric
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def look_up(self, keep_going: Callable[[], None], name: str = "") -> None:
        if self._earlier_version.imports:
            self._look_up_earlier_version(keep_going, name)
        self.source_import = next(filter(self._read_this_table, self._candidates()), None)
        for batch in batched(self._read(self.source_import.mapping) if self.source_import else (), 500):
            keep_going()
            known = known_items(self._project, [item.identity for _, item in batch])
            rows = [
                (*_place(record, item), bool(record.source_id), item.source_id)
                for record, item in batch
                if item.identity in known
            ]
            self._db.executemany("INSERT OR IGNORE INTO rows VALUES (?, ?, ?, ?, ?, ?)", rows)

    def new_item(self, record: Record) -> NewItem:
        """With the id that it has in the project, if it is there. Rows that are one item here stay one."""
        item = new_item(record, self._project)
        if self.source_import is None and not self._has_task_ids:
            return item
        self._db.execute(
            "INSERT OR IGNORE INTO renamed SELECT ?, source_id FROM rows "
            "WHERE (line, content_hash, model, run) = (?, ?, ?, ?) AND NOT (had_id AND ?)",
            (item.identity, *_place(record, item), bool(record.source_id)),
        )
        found = self._db.execute("SELECT source_id FROM renamed WHERE identity = ?", [item.identity]).fetchone()
        if found is None or found[0] == item.source_id:
            return item
        self.was_used = True
        return new_item(replace(record, source_id=found[0]), self._project)

    def _look_up_earlier_version(self, keep_going: Callable[[], None], name: str) -> None:
        first = [record for record, _ in self._read(self._mapping, SAMPLE_ROWS)]
        self.suspects = self._earlier_version.suspects(first, name)
        self._has_task_ids = any("task_id" in record.metadata for record in first)
        for batch in batched(self._read(self._mapping) if self._has_task_ids else (), 500):
            keep_going()
            ids = self._earlier_version.task_ids(batch)
            self._db.executemany("INSERT OR IGNORE INTO renamed VALUES (?, ?)", ids.items())

    def _candidates(self) -> list[Import]:
        """The imports with another mapping that hold texts of the file's first rows. Those with the most come first."""
        committed = self._project.imports.filter(state=Import.State.COMMITTED).only("name", "mapping")
        others = {each.pk: each for each in committed if each.mapping != self._mapping}
        first = [item for _, item in self._read(self._mapping, SAMPLE_ROWS)] if others else []
        known = known_items(self._project, [item.identity for item in first])
        unknown = {item.content_hash: item.prompt_hash for item in first if item.identity not in known}
        held = defaultdict(set)
        same_prompt = Item.objects.filter(prompt_hash__in=set(unknown.values()))
        for import_id, content_hash in same_prompt.values_list("source_import", "content_hash").distinct():
            if import_id in others and content_hash in unknown:
                held[import_id].add(content_hash)
        return [others[pk] for pk in sorted(held, key=lambda pk: (len(held[pk]), pk), reverse=True)[:_MOST_TRIED]]

    def _read_this_table(self, earlier: Import) -> bool:
        """A few rows in common are more likely another day's traffic, in which the same words came again."""
        identities = {item.identity for _, item in self._read(earlier.mapping, SAMPLE_ROWS)}
        return len(known_items(self._project, identities)) * 2 > len(identities)

    def _read(self, mapping: Fields, most_rows: int | None = None) -> Iterator[tuple[Record, NewItem]]:
        # Another mapping may not fit the file, and the import itself reports what is wrong with its own.
        with suppress(FileError):
            reading = Reading(self._path, mapping, self._rubric)
            reading.most_rows = most_rows
            for record in reading:
                if isinstance(record, Record) and record.messages:
                    yield record, new_item(record, self._project)


def _place(record: Record, item: NewItem) -> tuple[int, str, str, str]:
    return record.line, item.content_hash, record.model, record.run
