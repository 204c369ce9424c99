"""Reads one file as records: the entry point of this package."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from labeling.formats import guardrails
from labeling.formats.containers import Layout, open_container
from labeling.formats.containers.delimited import Delimited
from labeling.formats.containers.json_document import JsonDocument
from labeling.formats.logs import FORMATS, Format, doubleread
from labeling.formats.mapping.conventions import HEADER_NAMES, REVIEWERS, Columns, implied_mapping
from labeling.formats.mapping.conversations import MessageLog, at_each_reply
from labeling.formats.mapping.mapper import FileContext, Mapper
from labeling.formats.mapping.sources import MISSING, find
from labeling.formats.mapping.spec import MappingError, check_mapping, laid_over
from labeling.formats.records import BadRecord, Fields, FileError, Problem, Record, Row
from labeling.formats.values import fold, listing
from rubrics.schema import Rubric

SAMPLE_ROWS = 200
_REMEMBERED_SHAPES = 1000


class Reading:
    """Iterating gives a record or a problem for everything in the file, and raises FileError if it cannot go on.

    `mapping` is plain data, as `parse_mapping` gives it. One that names the text is followed to the letter. Any other
    is laid over what the file's format and column names imply.
    """

    def __init__(self, path: Path, mapping: Fields | None = None, rubric: Rubric | None = None) -> None:
        self.given = mapping or {}
        self.rubric = rubric
        self.settings = given = check_mapping(self.given)
        wanted = frozenset(map(fold, given.columns()))
        expected = wanted if given.names_the_text else wanted | HEADER_NAMES
        layout = Layout(given.encoding, given.delimiter, given.sheet, given.header_row, expected)
        self.container = open_container(path, layout)
        self.rows_read = 0
        self.most_rows: int | None = None  # for a preview
        self.format: Format | None = None
        self.is_table = self.container.columns is not None
        self._formats = [each for each in FORMATS if each.is_export or not given.names_the_text]
        self._mappers: dict[tuple[str, ...], Mapper] = {}
        self._unused: dict[str, None] = {}
        self._passed_over = 0
        self.populations: set[str] = set()  # those that the rows of our own export name
        self._read_sample()
        commas_likely = isinstance(self.container, Delimited) and self.container.delimiter == ";"
        self._context = FileContext(given, rubric, self.every_row, commas_likely=commas_likely)

    @property
    def label(self) -> str:
        kind = next((guardrails.kind_of(row["guardrail"]) for row in self.sample if "guardrail" in row), None)
        name = f"{kind.LABEL} results" if kind else self.format and self.format.label
        return f"{name} ({self.container.label})" if name else self.container.label

    @property
    def notes(self) -> list[str]:
        notes = list(self.container.notes)
        if self._unused:
            notes.append(f"These columns were not used: {listing(self._unused)}.")
        if any(fold(name) in REVIEWERS for name in self._unused):
            notes.append("No ratings were read, since no column is named after a question of the rubric.")
        if self._passed_over:
            notes.append(f"Records that hold no conversation, and were passed over: {self._passed_over:,}.")
        return notes

    def __iter__(self) -> Iterator[Record | Problem]:
        self.rows_read = self._passed_over = 0
        mapper = self._whole_file_mapper()
        spec, conversation = mapper.mapping.message_rows, mapper.mapping.conversation
        if spec and conversation:
            log = MessageLog(spec, conversation, mapper, self._context)
            yield from log.read(self._checked_rows())
            if log.unanswered:
                self.container.note(
                    f"Messages that came after their conversation's last reply, and are in no item: {log.unanswered:,}."
                )
            return
        fixed = mapper if self.settings.names_the_text and not self.format else None
        for row in self._checked_rows():
            if isinstance(row, Problem):
                yield row
                continue
            try:
                records = self._records(row, fixed)
            except BadRecord as error:
                yield Problem(row.line, str(error), row.fields)
            except FileError as error:
                error.line = error.line or row.line
                raise
            else:
                self._passed_over += not records
                if self.format is doubleread.FORMAT and row.fields.get("population") in ("all", "flagged", "test"):
                    self.populations.add(str(row.fields["population"]))
                yield from records

    def _records(self, row: Row, fixed: Mapper | None) -> list[Record]:
        records = []
        for fields in self._rewritten(row.fields):
            mapper = fixed or self._mappers.get(tuple(fields)) or self._mapper_for(fields)
            # A mapping may point at anything in the row as the file has it.
            record = mapper(row.line, row.fields | fields if self.given and fields is not row.fields else fields)
            records += at_each_reply(record) if self.settings.judge_turn == "each_reply" else [record]
        return records

    def _rewritten(self, fields: Fields) -> list[Fields]:
        for each in self._formats:
            if each.matches(fields):
                return [row for row in each.rewrite(fields, self.container.header) if isinstance(row, dict)]
        return [fields]

    def _read_sample(self) -> None:
        rows = [row for row in islice(self.container.rows(), SAMPLE_ROWS) if isinstance(row, Row)]
        matches = [next((each for each in self._formats if each.matches(row.fields)), None) for row in rows]
        self.format = next(filter(None, matches), None)
        # A table has one shape throughout, so that a reply which happens to read "safe" is not taken for a verdict.
        if self.is_table and matches.count(self.format) < len(matches) * 0.9:
            self.format = None
        if self.is_table:
            self._formats = [self.format] if self.format else []
        if (
            self.format
            and isinstance(self.container, JsonDocument)
            and self.format.header_keys - self.container.header.keys()
        ):
            deque(self.container.rows(), maxlen=0)  # a tool that sorts keys may have put them after the records
        self.sample: list[Fields] = []
        for row in rows:
            try:
                self.sample += self._rewritten(row.fields)[:SAMPLE_ROWS]
            except BadRecord:
                continue  # reported when the file is read
        self.columns = list(dict.fromkeys(name for row in self.sample for name in row)) or self.container.columns or []

    def _whole_file_mapper(self) -> Mapper:
        if self.settings.names_the_text and not self.format:
            return Mapper(self.settings, self._context)
        mapper = self._mapper_for(dict.fromkeys(self.columns))
        mapping = mapper.mapping
        adds_to_known_items = mapping.id and (
            mapping.scores or mapping.ratings or mapping.final or mapping.model_labels
        )
        if self.columns and not mapping.names_the_text and not adds_to_known_items:
            raise FileError(
                "no column is called text, prompt or messages. Rename one, or say in a mapping which holds the text. "
                f"The columns are: {listing(self.columns)}",
                setting="messages",
            )
        return mapper

    def _mapper_for(self, fields: Fields) -> Mapper:
        columns = Columns(fields, [*self.sample, fields] if fields.keys() - set(self.columns) else self.sample)
        implied = implied_mapping(columns, self.rubric, self.settings, is_table=self.is_table)
        self._unused |= dict.fromkeys(columns.left)
        try:
            mapping = check_mapping(laid_over(implied, self.given))
        except MappingError as error:
            raise FileError(str(error).removesuffix(".")) from error
        if len(self._mappers) > _REMEMBERED_SHAPES:
            self._mappers.clear()
        mapper = self._mappers[tuple(fields)] = Mapper(mapping, self._context)
        return mapper

    def _checked_rows(self) -> Iterator[Row | Problem]:
        """Counts the rows, and refuses a mapping that names a column which the file does not have."""
        unseen = [name for name in self.settings.columns() if all(find(row, name) is MISSING for row in self.sample)]
        if self.is_table and not self.format:
            header = dict.fromkeys(self.columns)
            self._refuse_missing([name for name in unseen if find(header, name.partition(".")[0]) is MISSING])
        for row in islice(self.container.rows(), self.most_rows):
            self.rows_read += 1
            if unseen and isinstance(row, Row):
                shapes = [row.fields, *self._rewritten_or_nothing(row.fields)]
                unseen = [name for name in unseen if all(find(each, name) is MISSING for each in shapes)]
            yield row
        if not self.rows_read:
            raise FileError("the file has a header but no records" if self.is_table else "the file has no records")
        if self.sample and self.rows_read != self.most_rows:
            self._refuse_missing(unseen)

    def _refuse_missing(self, names: list[str]) -> None:
        if names:
            missing = listing(map(repr, dict.fromkeys(names)), 5)
            raise FileError(f"the mapping names {missing}, but the file's columns are: {listing(self.columns, 40)}")

    def _rewritten_or_nothing(self, fields: Fields) -> list[Fields]:
        try:
            return self._rewritten(fields)
        except BadRecord:
            return []

    def every_row(self) -> Iterator[Fields]:
        """The rows as a mapping sees them, without those that cannot be read."""
        for row in self.container.rows():
            if isinstance(row, Row):
                yield from (row.fields | each for each in self._rewritten_or_nothing(row.fields))
