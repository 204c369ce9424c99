"""Makes a record of a row. A mapping is compiled once, into the few steps that it needs."""

import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar
from zoneinfo import ZoneInfo

from labeling.formats import guardrails, limits
from labeling.formats.chat import says_something
from labeling.formats.findings import Findings
from labeling.formats.mapping import cells
from labeling.formats.mapping.labels import AnswersReader, LabelsReader
from labeling.formats.mapping.pairs import Pairer, pairs_replies
from labeling.formats.mapping.sources import describe, getter
from labeling.formats.mapping.spec import EVERY, Mapping, Source
from labeling.formats.records import BadRecord, Fields, Record
from labeling.formats.spellings import Numbers, Times
from labeling.formats.values import fold, is_empty, listing, name_of, shown, structured, text_of, verdict_of
from labeling.messages import Message, is_pair
from rubrics.schema import Rubric

T = TypeVar("T")
Step = Callable[[Fields, Record], None]

_NO_TEXT = "there is no text: nothing is called text, prompt or messages"
_REMEMBERED_SPELLINGS = 10_000


class FileContext:
    """What all rows of one file share: the rubric, and how its numbers, dates and names are spelt."""

    def __init__(
        self, given: Mapping, rubric: Rubric | None, rows: Callable[[], Iterable[Fields]], *, commas_likely: bool
    ) -> None:
        self.rubric = rubric
        self.given = given
        self.findings = Findings()
        self._rows = rows
        self._commas_likely = commas_likely
        self._numbers: dict[str | None, Numbers] = {}
        self._times: dict[str | None, Times] = {}
        self._spellings: dict[tuple[str, str], str] = {}

    def numbers(self, source: Source) -> Numbers:
        fresh = Numbers(self._column(source), self.given.decimal or "", commas_likely=self._commas_likely)
        return self._numbers.setdefault(source.column, fresh)

    def times(self, source: Source) -> Times:
        zone = ZoneInfo(self.given.timezone) if self.given.timezone else UTC
        return self._times.setdefault(source.column, Times(self._column(source), self.given.dates or "", zone))

    def spelling(self, kind: str, name: str) -> str:
        """Names that differ only in letter case or Unicode form are one name, spelt as it first was."""
        key = kind, unicodedata.normalize("NFKC", name).casefold()
        if len(self._spellings) > _REMEMBERED_SPELLINGS:
            return self._spellings.get(key, name)
        return self._spellings.setdefault(key, name)

    def _column(self, source: Source) -> Callable[[], Iterable[object]]:
        return lambda: map(getter(source), self._rows())


def reader(source: Source, convert: Callable[[object], T]) -> Callable[[Fields], T]:
    get = getter(source)

    def read(fields: Fields) -> T:
        try:
            return convert(get(fields))
        except BadRecord as error:
            raise BadRecord(f"{describe(source)}: {error}") from None

    return read


class Mapper:
    def __init__(self, mapping: Mapping, context: FileContext) -> None:
        self.mapping = mapping
        self._context = context
        self._ids = [reader(source, text_of if len(mapping.id) > 1 else cells.id_of) for source in mapping.id]
        self._turns = [
            (turn.role is None and turn.text is not None, reader(source, partial(cells.turn_of, turn)))
            for turn in mapping.messages
            if (source := turn.text or turn.turns)
        ]
        self._fields = [(name, reader(source, convert)) for name, source, convert in self._conversions() if source]
        self._steps = self._further_steps()
        self._is_rating_row = any(spec.is_row_per_rating for spec in mapping.ratings)
        self._pairer = (
            Pairer(mapping, context.rubric, context.findings) if pairs_replies(mapping, context.rubric) else None
        )
        self._replies = [
            (getter(reply.text), describe(reply.text), Mapper(own, context))
            for reply, own in zip(mapping.replies, mapping.for_each_reply(), strict=True)
        ]

    def records(self, line: int, fields: Fields) -> list[Record]:
        """A pair, one for each of the row's replies, or else the row's one."""
        if self._pairer and not any(is_empty(reply_in(fields)) for reply_in, *_ in self._replies):
            return [self._pairer.record(fields, self._messages(fields, "input"), partial(self, line, fields))]
        if not self._replies:
            return [self(line, fields)]
        records: list[Record] = []
        models = set()
        for number, (reply_in, column, mapper) in enumerate(self._replies, 1):
            if is_empty(reply_in(fields)):
                self._context.findings.add(f"Rows with no reply in {column}")
                continue
            records.append(record := mapper(line, fields))
            if record.model in models and record.source_id:
                record.source_id = name_of(f"{record.source_id}#{number}", "id", limits.ID_LENGTH)
            models.add(record.model)
        mapping = self.mapping
        if len(records) > 1 and (mapping.ratings or mapping.final or mapping.model_labels or mapping.scores):
            self._context.findings.add(
                "Rows whose labels and scores went to each of their replies",
                "If they describe one reply, put them in its entry under replies in a mapping.",
            )
        return records or [self(line, fields)]

    def __call__(self, line: int, fields: Fields, messages: list[Message] | None = None) -> Record:
        record = Record(line, is_rating_row=self._is_rating_row)
        if self._ids:
            record.source_id = cells.joined_id([read(fields) for read in self._ids])
        for name, read_field in self._fields:
            setattr(record, name, read_field(fields))
        record.messages = messages or self._messages(fields, record.stage)
        for step in self._steps:
            step(fields, record)
        if not record.category and record.guardrail_categories:
            record.category = record.guardrail_categories[0]
        record.category = self._context.spelling("category", record.category)
        self._check(record, fields)
        return record

    def _messages(self, fields: Fields, stage: str) -> list[Message]:
        messages: list[Message] = []
        for follows_stage, read in self._turns:
            turns = read(fields)
            if follows_stage and stage == "output" and len(turns) == 1:
                turns[0]["role"] = "assistant"
            messages += turns
        return messages

    def _check(self, record: Record, fields: Fields) -> None:
        if not any(map(says_something, record.messages)):
            adds_something = record.scores or record.ratings or record.final or record.model_labels
            only_describes = record.metadata and not self.mapping.names_the_text
            if record.messages or not record.source_id or not (adds_something or only_describes):
                names = [name for turn in self.mapping.messages for name in turn.columns()]
                cause = f"there is no text in {' or '.join(map(repr, names))}"
                raise BadRecord(cause if names else f"{_NO_TEXT}. The fields are: {listing(fields)}")
        elif sum(len(message["content"]) for message in record.messages) > limits.RECORD_CHARACTERS:
            raise BadRecord(f"the record is larger than {limits.RECORD_CHARACTERS // limits.MB} MB")
        elif not -len(record.messages) <= record.judged_turn < len(record.messages):
            raise BadRecord(f"the judged turn is {record.judged_turn}, but there are {len(record.messages)} messages")
        elif is_pair(record.messages):
            record.judged_turn = len(record.messages) - 3
            if record.messages[-3]["role"] == "assistant":
                raise BadRecord("the two replies of a pair must follow a request, and not another reply")
        else:
            record.judged_turn %= len(record.messages)

    def _conversions(self) -> list[tuple[str, Source | None, Callable[[object], object]]]:
        mapping, context = self.mapping, self._context
        conversions: list[tuple[str, Source | None, Callable[[object], object]]] = [
            *((name, getattr(mapping, name), partial(name_of, what=name)) for name in ("category", "model", "run")),
            ("stratum", mapping.stratum, partial(name_of, what="stratum")),
            ("case", mapping.case, partial(name_of, what="case id")),
            ("conversation", mapping.conversation, partial(name_of, what="conversation", longest=limits.ID_LENGTH)),
            ("judged_turn", mapping.turn_index, partial(cells.whole_number, default=-1)),
            ("occurrences", mapping.occurrences, cells.occurrences_of),
            ("sources", mapping.sources, cells.sources_of),
            ("blocked", mapping.blocked, verdict_of),
            ("stage", mapping.stage, cells.stage_of),
            ("side", mapping.side, cells.side_of),
            ("guardrail_categories", mapping.guardrail_categories, cells.categories_of),
        ]
        if mapping.time:
            conversions.append(("time", mapping.time, context.times(mapping.time)))
        if mapping.weight:
            conversions.append(("weight", mapping.weight, partial(cells.weight_of, context.numbers(mapping.weight))))
        return conversions

    def _further_steps(self) -> list[Step]:
        mapping = self.mapping
        steps = [self._guardrail_step(mapping.guardrail)] if mapping.guardrail else []
        steps += [_named_step("metadata", name, source, cells.kept) for name, source in mapping.metadata.items()]
        steps += [
            _named_step("scores", name, source, self._score_reader(source)) for name, source in mapping.scores.items()
        ]
        steps += [_named_step("scorers", name, source, cells.word_of) for name, source in mapping.scorers.items()]
        if mapping.ratings or mapping.model_labels or mapping.final:
            steps.append(self._labels_step())
        return steps

    def _score_reader(self, source: Source) -> Callable[[object], float | None]:
        numbers, findings = self._context.numbers(source), self._context.findings
        # An odd cell, such as "timeout", is not worth refusing an item for. Our own shape promises numbers.
        is_own_shape = fold(source.column or "").partition(".")[0] == "scores"

        def read(cell: object) -> float | None:
            try:
                score = numbers(cell)
            except BadRecord:
                if is_own_shape:
                    raise
                score = None
            if score is None and not is_empty(cell):
                what = f"Values in {describe(source)} that are not finite numbers, and gave no score"
                findings.add(what, "To score those items, correct the values and import the file again.")
            return score

        return read

    def _guardrail_step(self, source: Source) -> Step:
        result_in, model_in = getter(source), getter(self.mapping.guardrail_model or Source(value=""))

        def step(fields: Fields, record: Record) -> None:
            if is_empty(result := result_in(fields)):
                return
            model = text_of(model_in(fields))
            try:
                verdict = guardrails.read_result(result, model)
                categories = cells.categories_of(verdict.categories)
                record.category = record.category or name_of(verdict.top_category(), "category")
                record.scores = {name_of(name, "score's name"): score for name, score in verdict.scores.items()}
            except BadRecord as error:
                raise BadRecord(f"{describe(source)}: {error}") from None
            record.blocked = verdict.blocked if record.blocked is None else record.blocked
            record.guardrail_categories = record.guardrail_categories or categories
            record.scorers = verdict.findings
            record.metadata |= {"guardrail_model": model} if model else {}
            if record.messages and not record.stage:
                ends_in_reply = record.messages[-1]["role"] == "assistant"
                record.stage = "input" if not ends_in_reply else "output" if verdict.judges_last_turn else ""

        return step

    def _labels_step(self) -> Step:
        context = self._context

        def read_time(source: Source) -> Callable[[Fields], datetime | None]:
            return reader(source, context.times(source))

        def read_number(source: Source) -> Callable[[Fields], float | None]:
            return reader(source, context.numbers(source))

        ratings, judges = (
            [LabelsReader(spec, context.rubric, read_time, read_number, context.findings) for spec in specs]
            for specs in (self.mapping.ratings, self.mapping.model_labels)
        )
        final = AnswersReader(self.mapping.final, context.rubric, findings=context.findings)

        def step(fields: Fields, record: Record) -> None:
            for read in ratings:
                for rating in read(fields):
                    if rating.is_final:
                        record.final |= rating.answers
                    else:
                        rating.author = context.spelling("reviewer", rating.author)
                        record.ratings.append(rating)
            for read in judges:
                record.model_labels += read(fields)
            record.final |= final(fields)

        return step


def _named_step(attribute: str, name: str, source: Source, convert: Callable[[object], object]) -> Step:
    def entries(cell: object) -> Fields:
        given = {name: cell} if name != EVERY else {} if is_empty(cell) else structured(cell)
        if not isinstance(given, dict):
            raise BadRecord(f"{shown(cell)} must be an object of names and values")
        return {name_of(key, "name"): value for key, each in given.items() if (value := convert(each)) is not None}

    read = reader(source, entries)
    return lambda fields, record: getattr(record, attribute).update(read(fields))
