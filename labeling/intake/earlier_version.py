"""Items that version 0.1.0 imported. It read some files differently, so the same record can have another identity."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from labeling.formats.records import Record
from labeling.formats.values import present, text_of
from labeling.intake.rows import NewItem, identity_of, known_items, new_item
from labeling.models import Import, Item
from labeling.models.items import LIVE_FORMAT
from workspace.db import among
from workspace.models import Project


class Suspect(NamedTuple):
    source_import: Import
    has_its_requests: bool  # else it has only the file's name


class EarlierVersion:
    def __init__(self, project: Project) -> None:
        self._project = project
        # That version kept no origin of a file. Nor do live flags have one.
        made_by_it = project.imports.filter(state=Import.State.COMMITTED, origin=None).exclude(format=LIVE_FORMAT)
        self.imports = {each.pk: each for each in made_by_it.only("name", "counts", "project")}

    def task_ids(self, found: Iterable[tuple[Record, NewItem]]) -> dict[str, str]:
        """By identity, the ids of Label Studio's tasks that are stored under them, and not under their `data.id`."""
        then = {
            identity_of(record.run, task_id, record.model): (item, task_id)
            for record, item in found
            if (task_id := text_of(record.metadata.get("task_id")))
        }
        return {
            then[identity][0].identity: then[identity][1]
            for identity, known in known_items(self._project, then).items()
            if known.content_hash == then[identity][0].content_hash
        }

    def as_stored(self, records: Sequence[Record]) -> Iterator[Record]:
        found = [(each, new_item(each, self._project)) for each in records if each.messages]
        ids = self.task_ids(found) if self.imports else {}
        return (replace(record, source_id=ids.get(item.identity, record.source_id)) for record, item in found)

    def suspects(self, first: Sequence[Record], name: str) -> list[Suspect]:
        """The imports that may hold a file whose `first` records these are. Call before they are stored."""
        found = [(each, new_item(each, self._project)) for each in self.as_stored(first)] if self.imports else []
        known = known_items(self._project, [item.identity for _, item in found])
        held_as = {identity: each.content_hash for identity, each in known.items()}
        new = {
            (item.prompt_hash, r.model, r.run) for r, item in found if held_as.get(item.identity) != item.content_hash
        }
        if not new:
            return []
        stored = Item.objects.filter(prompt_hash__in=among({key[0] for key in new}), source_import__in=self.imports)
        held = stored.values_list("source_import", "prompt_hash", "model", "run").distinct()
        alike = Counter(row[0] for row in held if row[1:] in new)
        same_run = present(model=found[0][0].model, run=found[0][0].run)  # it took a guardrail for the model
        return [
            Suspect(each, has_its_requests)
            for pk, each in self.imports.items()
            if (has_its_requests := alike[pk] * 2 > len(new))
            or (each.name == name and each.items.filter(**same_run).exists())
        ]


def twice_warning(suspects: Iterable[Suspect], rows: int) -> str:
    """A name alone is also next week's file's, so then the number of `rows` must be the same too."""
    for each, has_its_requests in suspects:
        if has_its_requests or each.counts.get("read") == rows:
            return (
                f"This file looks like {each.name} (import {each.pk}), which an earlier version may have read in "
                "another way. Its items would then be here twice, or conflict with the earlier ones. To have only "
                "today's reading, undo that import, and import this file again."
            )
    return ""
