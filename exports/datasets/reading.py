"""Streams a project's items with their final labels. Call inside one snapshot."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from functools import lru_cache, partial
from typing import Any, NamedTuple

import orjson
from django.db.models import Case, F, Func, OuterRef, Q, QuerySet, Subquery, TextField, Value, When
from django.db.models.functions import Cast, Coalesce

from labeling.messages import Message
from labeling.models import CorrectedReply, FinalLabel, Item, ItemText
from labeling.personal_data import Mark
from workspace import db
from workspace.db import among, batched

BATCH = 1000
# How many distinct values an export keeps the outcome for, so as to work each out once.
REMEMBERED = 4096


@dataclass(slots=True)
class Candidate:
    """An item on its way through an export. Once it has a `reason`, it is left out."""

    pk: int
    source_id: str
    model: str
    run: str
    category: str
    side: str
    conversation_id: str
    judged_turn: int
    has_reply: int  # flags are as the database gives them, which on SQLite is 0 or 1
    prompt_hash: str
    state: str
    blocked: int | None
    stage: str
    is_broken: int
    is_ambiguous: int
    is_example: int
    reason: str
    group: str
    # Candidates with the same labels share these three, so never change them.
    labels: dict[str, str] = field(default_factory=dict)  # as `labeling.helpers.values` encodes them
    bases: dict[str, str] = field(default_factory=dict)
    label_versions: dict[str, int] = field(default_factory=dict)  # primary keys
    messages: list[Message] = field(default_factory=list)
    correction: str | None = None
    masked: bool = False
    exported_hash: str = ""  # the prompt's hash after masking
    # What the format made of the labels.
    verdict: str = ""
    right: bool = False
    contested: bool = False  # right by its own labels, and wrong by a copy's
    ranked_turns: tuple[int, ...] = ()  # of a pair: the better reply, then the other
    _: KW_ONLY
    is_pair: int = 0
    stored: list[Message] = field(default_factory=list)  # the whole conversation, neither cut nor masked
    marks: list[Mark] | None = None
    stored_correction: str | None = None
    exported_conversation: str = ""  # its conversation's id, or a stand-in for that

    def take_messages(self, text: str) -> None:
        self.stored = orjson.loads(text)
        self.messages = self.stored.copy()


# In the order of `Candidate`'s fields.
_COLUMNS = (
    *("pk", "source_id", "model", "run", "category", "side", "conversation_id", "judged_turn", "has_reply"),
    *("prompt_hash", "state", "blocked", "stage", "is_broken", "is_ambiguous", "is_example"),
)


class JsonRows(Func):
    """A subquery's rows as one JSON text. Most give a text that an earlier one gave, which need not be read again."""

    template = "json_group_array(json_array(%(expressions)s))"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        template = "COALESCE(json_agg(json_build_array(%(expressions)s))::text, '[]')"
        return self.as_sql(compiler, connection, template=template)


def final_labels(*columns: str) -> Subquery:
    """An item's current ones, as `JsonRows`."""
    return Subquery(FinalLabel.objects.current().filter(item=OuterRef("pk")).values(rows=JsonRows(*columns)))


def read_candidates(
    items: QuerySet[Item], wanted: Q, questions: Collection[str], *, by_prompt: bool
) -> Iterator[list[Candidate]]:
    """In import order, or with the items of one prompt together. A suite's results count as their case's prompt."""
    unwanted = Case(When(wanted, then=Value("")), default=Value("filtered_out")) if wanted else Value("")
    rows = items.annotate(
        reason=Case(When(erased_at__isnull=False, then=Value("erased")), default=unwanted),
        group=Coalesce(F("case_result__case__item__prompt_hash"), F("prompt_hash")) if by_prompt else Value(""),
    ).order_by(*["group"] * by_prompt, "pk")
    final = final_labels("question", "value", "basis", "version")
    labels = Case(When(reason="", then=final), default=Value("[]"), output_field=TextField())
    read_labels = lru_cache(REMEMBERED)(partial(_read_labels, questions))
    for batch in batched(db.raw_rows(rows.values_list(*_COLUMNS, "reason", "group", labels, "is_pair"), BATCH), BATCH):
        yield [Candidate(*(row[:-2] + read_labels(row[-2])), is_pair=row[-1]) for row in batch]


class Conversation(NamedTuple):
    pk: int
    side: str
    conversation_id: str
    prompt_hash: str
    judged_turn: int
    messages: list[Message]


def read_conversations(items: QuerySet[Item]) -> Iterator[Conversation]:
    """Streams items' text without their labels."""
    rows = items.values_list(*Conversation._fields[:-1], as_text("text__messages"))
    for *columns, messages in db.raw_rows(rows, BATCH):
        yield Conversation._make((*columns, orjson.loads(messages)))


def raw_rows(rows: QuerySet[Any, Any]) -> Iterator[tuple[Any, ...]]:
    """The few rows of one batch, which need no cursor on the server."""
    return db.raw_rows(rows, BATCH, streamed=False)


def raw_time(time: datetime | str) -> str:
    """As `isoformat` gives it. SQLite's text is nearly that, in UTC without saying so. PostgreSQL's drops zeros."""
    text = str(time)
    return datetime.fromisoformat(text).isoformat() if "+" in text else text.replace(" ", "T") + "+00:00"


def remaining(candidates: Iterable[Candidate]) -> list[Candidate]:
    return [candidate for candidate in candidates if not candidate.reason]


def by_pk(candidates: Iterable[Candidate]) -> dict[int, Candidate]:
    return {candidate.pk: candidate for candidate in candidates}


def one_of(ids: Collection[int], field_name: str = "pk") -> Q:
    """Takes distinct keys. Those of a batch usually follow each other, and a range needs only one search."""
    if ids and max(ids) - min(ids) + 1 == len(ids):
        return Q((f"{field_name}__gte", min(ids)), (f"{field_name}__lte", max(ids)))
    return Q((f"{field_name}__in", among(ids)))


def as_text(field_name: str) -> Cast:
    """A column of JSON for `orjson`, or of times for `raw_time`, which read it several times faster than Django."""
    return Cast(field_name, TextField())


def add_messages(candidates: Iterable[Candidate]) -> None:
    found = by_pk(candidates)
    for pk, messages in raw_rows(ItemText.objects.filter(one_of(found)).values_list("pk", as_text("messages"))):
        found[pk].take_messages(messages)


def add_corrections(candidates: Iterable[Candidate]) -> None:
    found = by_pk(candidates)
    approved = CorrectedReply.objects.filter(one_of(found, "item"), approved_by__isnull=False)
    for pk, text in approved.order_by("pk").values_list("item", "text"):
        found[pk].correction = found[pk].stored_correction = text


def rows_by_item(rows: Iterable[tuple[Any, ...]]) -> defaultdict[int, list[tuple[Any, ...]]]:
    """Groups rows by their first column."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[row[0]].append(row[1:])
    return grouped


def _read_labels(questions: Collection[str], text: str) -> tuple[dict[str, str], dict[str, str], dict[str, int]]:
    labels, bases, versions = {}, {}, {}
    for question, value, basis, version in orjson.loads(text):
        if question in questions:
            labels[question], bases[question], versions[question] = value, basis, version
    return labels, bases, versions
