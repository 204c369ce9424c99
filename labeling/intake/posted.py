"""Records that come as JSON and not as a file. They are imported as a file would be."""

import io
import json
from collections.abc import Iterator, Sequence
from typing import Any

from labeling.formats.records import Fields
from labeling.intake.actions import start_import, upload_file
from labeling.models import Import, Item
from workspace.access import Permission, require
from workspace.db import among, batched
from workspace.errors import InputError
from workspace.models import Project, User

_KNOWN = {
    "id": "source_id",
    "model": "model",
    "run": "run",
    "messages": "text__messages",
    "judged_turn": "judged_turn",
}


def import_records(
    actor: User, project: Project, records: Sequence[Fields], mapping: Fields, *, name: str, skip_bad: bool = False
) -> Import:
    require(actor, Permission.MANAGE, project)
    if mapping and any("item_number" in record for record in records):
        # Another model, run or id would make a new item of each.
        raise InputError("Adding to items by their numbers takes no mapping and no settings.")
    lines = io.BytesIO()
    for batch in batched(records, 1000):
        lines.writelines(f"{json.dumps(record)}\n".encode() for record in _with_known_items(project, batch))
    lines.seek(0)
    draft = start_import(actor, upload_file(actor, project, lines, name), mapping, skip_bad=skip_bad)
    return Import.objects.get(pk=draft.pk)


def _with_known_items(project: Project, records: Sequence[Fields]) -> Iterator[Fields]:
    """A record with an `item_number` adds to that item, and needs no text."""
    numbers: list[Any] = [record["item_number"] for record in records if "item_number" in record]
    if odd := [number for number in numbers if type(number) is not int or not 0 < number < 2**63]:
        raise InputError(f"{odd[0]!r} is not an item's number.")
    items = Item.objects.of(project).filter(pk__in=among(numbers), erased_at=None)
    known = {pk: dict(zip(_KNOWN, rest, strict=True)) for pk, *rest in items.values_list("pk", *_KNOWN.values())}
    if missing := set(numbers) - known.keys():
        raise InputError(f"This project has no item number {min(missing)}, or it has been erased.")
    for record in records:
        rest = {key: value for key, value in record.items() if key != "item_number"}
        yield rest | known[record["item_number"]] if "item_number" in record else record
