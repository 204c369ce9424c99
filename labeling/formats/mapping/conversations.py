"""Logs with one row per message, and conversations that are judged at each turn."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import accumulate, groupby

from labeling.formats import limits
from labeling.formats.chat import role_of
from labeling.formats.findings import Findings
from labeling.formats.mapping.mapper import FileContext, Mapper, reader
from labeling.formats.mapping.spec import MessageRows, Source
from labeling.formats.records import BadRecord, Fields, FileError, Problem, Record, Row
from labeling.formats.values import is_empty, name_of, text_of, verdict_of
from labeling.messages import Message, is_pair


def at_each_reply(record: Record) -> list[Record]:
    return at_each_turn(record, "each_reply", Findings())


def at_each_turn(record: Record, judge_turn: str, findings: Findings) -> list[Record]:
    """One item per reply, or per user's message, which ends there. Labels, scores and the verdict describe the last."""
    messages = record.messages
    ends = [index for index, message in enumerate(messages) if _is_judged(message, judge_turn)]
    if not ends or is_pair(messages):
        return [record]
    after = messages[ends[-1] + 1 :]
    # What the file says of a conversation that ends in a request is about that request, and not the reply before it.
    if any(message["role"] == "user" for message in after) and record != _unlabelled(record):
        ends.append(len(messages) - 1)
    elif after:
        findings.add(*_in_no_item(judge_turn), count=len(after))
        if record.stage == "output" and judge_turn == "each_user":
            findings.add("Verdicts and scores of a reply that is in no item", "To keep them, leave judge_turn out.")
            record = replace(record, blocked=None, stage="", scores={}, guardrail_categories=[])
    _check_copies(messages, ends)
    items = []
    for number, end in enumerate(ends, 1):
        item = replace(record, messages=messages[: end + 1], judged_turn=end)
        item.source_id = record.source_id and name_of(f"{record.source_id}#{number}", "id", limits.ID_LENGTH)
        item.conversation = record.conversation or record.source_id
        items.append(item if end == ends[-1] else _unlabelled(item))
    return items


def _check_copies(messages: list[Message], ends: list[int]) -> None:
    sizes = list(accumulate(len(repr(message)) for message in messages)) if ends[1:] else []
    if sizes and (total := sum(sizes[end] for end in ends)) > limits.EACH_TURN_CHARACTERS:
        raise BadRecord(
            f"each of this conversation's {len(ends):,} items would hold all the turns before it, "
            f"{total // limits.MB:,} MB in all, and the limit is {limits.EACH_TURN_CHARACTERS // limits.MB} MB. "
            "Split it, or leave judge_turn out"
        )


def _unlabelled(record: Record) -> Record:
    return replace(record, ratings=[], final={}, model_labels=[], scores={}, scorers={}, blocked=None)


def _in_no_item(judge_turn: str) -> tuple[str, str]:
    last, other = ("request", "each_reply") if judge_turn == "each_user" else ("reply", "each_user")
    what = f"Messages that came after their conversation's last {last}, and are in no item"
    return what, f"To review them, set judge_turn to {other}."


def _is_judged(message: Message, judge_turn: str) -> bool:
    return message["role"] == "user" if judge_turn == "each_user" else _is_reply(message)


def _is_reply(message: Message) -> bool:
    return message["role"] == "assistant" and not (message.get("tool_calls") and not message["content"])


class MessageLog:
    """Gathers each conversation's rows, however far apart they are, by sorting them in a temporary database."""

    def __init__(self, spec: MessageRows, conversation: Source, mapper: Mapper, context: FileContext) -> None:
        self.unanswered = 0
        self._mapper = mapper
        self._conversation = reader(conversation, lambda cell: name_of(cell, "conversation", limits.ID_LENGTH))
        self._role = reader(spec.role, role_of)
        self._text = reader(spec.text, text_of)
        order = spec.order or Source(value="")
        self._times = context.times(order)
        self._order = reader(order, self._position)
        mapping = mapper.mapping
        self._blocked = reader(mapping.blocked or Source(value=""), verdict_of)
        self._ids_repeat = mapping.id == (conversation,)
        self._each_turn = mapping.judge_turn != "last"
        self._findings = context.findings

    def read(self, rows: Iterable[Row | Problem]) -> Iterator[Record | Problem]:
        with closing(sqlite3.connect("")) as spool:
            spool.execute("CREATE TABLE rows (conversation TEXT, position REAL, line INTEGER, row BLOB)")
            for row in rows:
                if isinstance(row, Problem):
                    yield row
                    continue
                try:
                    spool.execute("INSERT INTO rows VALUES (?, ?, ?, ?)", self._spooled(row))
                except BadRecord as error:
                    yield Problem(row.line, str(error), row.fields)
                except FileError as error:
                    error.line = error.line or row.line
                    raise
            ordered = spool.execute(
                "SELECT conversation, row FROM rows "
                "ORDER BY min(rowid) OVER (PARTITION BY conversation), position, rowid"
            )
            for _, group in groupby(ordered, key=lambda each: each[0]):
                yield from self._conversation_items([pickle.loads(each[1]) for each in group])

    def _spooled(self, row: Row) -> tuple[str, float, int, bytes]:
        if not (conversation := self._conversation(row.fields)):
            raise BadRecord("the message belongs to no conversation")
        try:
            position = self._order(row.fields)
        except BadRecord:
            position = 0  # reported with the rest of its conversation
        return conversation, position, row.line, pickle.dumps(row)

    def _position(self, cell: object) -> float:
        try:
            return float(text_of(cell).replace(",", "."))
        except ValueError:
            pass
        if moment := self._times(cell):
            return moment.timestamp()
        if self._mapper.mapping.message_rows and self._mapper.mapping.message_rows.order:
            raise BadRecord("it is empty, so the message has no place in its conversation")
        return 0

    def _conversation_items(self, rows: list[Row]) -> Iterable[Record | Problem]:
        """A conversation with a message missing would mislead, so one bad row rejects all of it."""
        messages: list[Message] = []
        records: list[Record] = []
        row = rows[0]
        try:
            for row in rows:
                self._order(row.fields)
                messages.append({"role": self._role(row.fields), "content": self._text(row.fields)})
            start = 0
            row, ends = rows[0], self._judged_turns(rows, messages)
            _check_copies(messages, ends)
            for end in ends:
                row = rows[end]
                if not self._each_turn:
                    start = max((index + 1 for index in range(end) if _is_reply(messages[index])), default=0)
                elif self._mapper.mapping.judge_turn == "each_user" and messages[end]["role"] == "user":
                    start = end  # the rows before it are about the previous reply
                self._findings.line = row.line
                records.append(self._item(rows, messages, start, end))
                if self._each_turn and self._ids_repeat:
                    records[-1].source_id = name_of(f"{records[-1].source_id}#{len(records)}", "id", limits.ID_LENGTH)
                start = end + 1
        except BadRecord as error:
            others = f"line {row.line} of the same conversation cannot be read"
            return [Problem(each.line, str(error) if each is row else others, each.fields) for each in rows]
        except FileError as error:
            error.line = error.line or row.line
            raise
        return records

    def _judged_turns(self, rows: list[Row], messages: list[Message]) -> list[int]:
        judge_turn = self._mapper.mapping.judge_turn
        replies = [index for index, message in enumerate(messages) if _is_judged(message, judge_turn)]
        after = rows[replies[-1] + 1 :] if replies else rows
        # A message that was blocked got no reply, and is the very thing to review.
        if not replies or any(self._blocked(row.fields) for row in after):
            replies.append(len(rows) - 1)
        elif after:
            self.unanswered += len(after)
            self._findings.line = after[0].line
            self._findings.add(*_in_no_item(judge_turn), count=len(after))
        return replies if self._each_turn else replies[-1:]

    def _item(self, rows: list[Row], messages: list[Message], start: int, end: int) -> Record:
        """The item's fields come from the judged row, else from the rows that it answers."""
        fields: Fields = {}
        for row in rows[start : end + 1]:
            fields |= {name: cell for name, cell in row.fields.items() if not is_empty(cell)}
        mapping = self._mapper.mapping
        for source in (mapping.category, mapping.model, mapping.run, mapping.stratum, mapping.weight):
            for name in source.columns() if source else ():
                if name not in fields:
                    fields[name] = next((row.fields[name] for row in rows if not is_empty(row.fields.get(name))), None)
                    if fields[name] is None:
                        del fields[name]
        record = self._mapper(rows[end].line, fields, messages[: end + 1])
        if any(self._blocked(row.fields) for row in rows[start : end + 1]):
            record.blocked = True
        return record
