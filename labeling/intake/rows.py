"""A record as rows of the item tables. Plain tuples, since model instances would cost more than all the rest."""

import hashlib
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

import orjson
from django.db import connection

from labeling.formats.containers.headings import UNNAMED
from labeling.formats.logs.eval_results import CASE_KEY
from labeling.formats.records import Record
from labeling.formats.values import fold
from labeling.messages import has_reply, is_pair, prompt_hash, stable_fraction
from labeling.models import Import, Item, ItemText, Score, Side
from labeling.models.items import UNCATEGORISED
from workspace.db import insert_for_keys, insert_rows
from workspace.models import Project

_ITEM_FIELDS = (
    *("identity", "content_hash", "source_id", "run", "model", "category", "conversation_id", "occurred_at"),
    *("metadata", "judged_turn", "has_reply", "prompt_hash", "side", "blocked", "stage", "flagged_categories"),
    *("stratum", "weight", "is_pair"),
)


class NewItem(NamedTuple):
    identity: str
    content_hash: str
    prompt_hash: str
    source_id: str
    line: int
    values: tuple[object, ...]  # in the order of _ITEM_FIELDS
    messages: str
    sources: str
    scores: dict[str, float]
    occurrences: int

    @property
    def metadata(self) -> str:
        return str(self.values[_ITEM_FIELDS.index("metadata")])


class Known(NamedTuple):
    pk: int
    content_hash: str
    import_id: int


def identity_of(run: str, source_id: str, model: str) -> str:
    return _digest(f"{run}\0{source_id}\0{model}".encode())


def new_item(record: Record, project: Project) -> NewItem:
    messages, judged = record.messages, record.judged_turn
    text = orjson.dumps(messages, option=orjson.OPT_SORT_KEYS)
    content_hash = _digest(b"%d%s" % (judged, text))
    source_id = record.source_id or _stand_in_id(record, content_hash)
    identity = identity_of(record.run, source_id, record.model)
    prompt = prompt_hash(messages, judged)
    is_heldout = stable_fraction(record.conversation or prompt, "side") < project.heldout_share
    metadata = record.metadata
    if record.scorers:
        metadata = metadata | {f"scorers.{name}": result for name, result in record.scorers.items()}
    if record.case:
        metadata = metadata | {CASE_KEY: record.case}
    values = (
        *(identity, content_hash, source_id, record.run, record.model, record.category or UNCATEGORISED),
        record.conversation,
        record.time and _stored_time(record.time),
        *(_json(metadata), judged, has_reply(messages, judged), prompt),
        record.side or (_HELDOUT if is_heldout else _TRAIN),
        *(record.blocked, record.stage, _json(record.guardrail_categories), record.stratum, record.weight),
        is_pair(messages),
    )
    sources = _json(record.sources)
    return NewItem(
        identity,
        content_hash,
        prompt,
        source_id,
        record.line,
        values,
        text.decode(),
        sources,
        record.scores,
        record.occurrences,
    )


def known_items(project: Project, identities: Collection[str]) -> dict[str, Known]:
    """Also those of imports that are not committed."""
    if not identities:
        return {}
    # The ORM would take longer over the list than the database does.
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT identity, id, content_hash, source_import_id FROM {Item._meta.db_table} "
            f"WHERE project_id = %s AND identity IN ({', '.join(['%s'] * len(identities))})",
            [project.pk, *identities],
        )
        return {row[0]: Known(*row[1:]) for row in cursor.fetchall()}


def insert_items(source_import: Import, items: Sequence[NewItem]) -> list[int]:
    """Call inside `changing_labels`. Returns their primary keys, in order."""
    if not items:
        return []
    given = (*_ITEM_FIELDS, "occurrences")
    others = (field for field in Item._meta.concrete_fields if field.name not in (*given, "id"))
    shared = {field.name: field.get_db_prep_save(field.get_default(), connection) for field in others}
    shared |= {"project": source_import.project_id, "source_import": source_import.pk}
    keys = list(insert_for_keys(Item, given, [(*item.values, item.occurrences) for item in items], **shared))
    stored = list(zip(keys, items, strict=True))
    insert_rows(ItemText, ("item", "messages", "sources"), [(pk, item.messages, item.sources) for pk, item in stored])
    insert_rows(
        Score, ("item", "name", "value"), [(pk, *score) for pk, item in stored for score in item.scores.items()]
    )
    return keys


_TRAIN, _HELDOUT = Side.TRAIN.value, Side.HELDOUT.value


def _stand_in_id(record: Record, content_hash: str) -> str:
    # A header that is spelt another way is the same column, and a remark beside the table makes no other item.
    named = {name: value for name, value in record.metadata.items() if not name.startswith(UNNAMED)}
    folded = {fold(name): value for name, value in named.items()}
    metadata = folded if len(folded) == len(named) else named
    return _digest(
        orjson.dumps([content_hash, record.time, record.conversation, metadata], option=orjson.OPT_SORT_KEYS)
    )


def _stored_time(moment: datetime) -> str:
    """UTC with no offset, which is how Django stores it in SQLite, and what its PostgreSQL sessions assume."""
    return moment.isoformat(" ").removesuffix("+00:00")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
