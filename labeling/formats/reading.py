"""Reads one file as records: the entry point of this package."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from labeling.formats import guardrails
from labeling.formats.account import Account
from labeling.formats.checks import Checks, refuse_garbled
from labeling.formats.containers import Layout, open_container
from labeling.formats.containers.delimited import Delimited
from labeling.formats.containers.json_document import JsonDocument
from labeling.formats.logs import FORMATS, TELLTALE_KEYS, Format, doubleread, guardrail_log
from labeling.formats.logs.base import Remark
from labeling.formats.mapping.conventions import HEADER_NAMES, REVIEWERS, Columns, implied_mapping, known_names
from labeling.formats.mapping.conversations import MessageLog, at_each_turn
from labeling.formats.mapping.mapper import FileContext, Mapper
from labeling.formats.mapping.pairs import RANKED
from labeling.formats.mapping.sources import MISSING, find
from labeling.formats.mapping.spec import MappingError, check_mapping, laid_over
from labeling.formats.nested import with_nested_records
from labeling.formats.records import ANSWER_COLUMNS, BadRecord, Fields, FileError, Problem, Record, Row
from labeling.formats.values import fields_of, fold, listing, objects_in
from rubrics.schema import Rubric

SAMPLE_ROWS = 200
_REMEMBERED_SHAPES = 1000
# After these, only a row with other keys can add to the account.
_ACCOUNTED_ROWS = 30
_UNMISTAKABLE = replace(
    guardrail_log.FORMAT, matches=lambda row: guardrail_log.FORMAT.matches(row) and not guardrail_log.is_bare_word(row)
)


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
        layout = Layout(given.encoding, given.delimiter, given.sheet, given.header_row, expected, given.records)
        self._formats = [each for each in FORMATS if each.is_export or not given.names_the_text]
        self._reads_pairs = bool(rubric and rubric.compare_question()) and given.pair is not False
        self.container = with_nested_records(open_container(path, layout), given.records, self._is_record)
        self.rows_read = 0
        self.most_rows: int | None = None  # for a preview
        self.format: Format | None = None
        self.is_table = self.container.columns is not None
        self._mappers: dict[tuple[str, ...], Mapper] = {}
        self._unused: dict[str, None] = {}
        self._passed_over = 0
        self.populations: set[str] = set()  # those that the rows of our own export name
        self._read_sample()
        commas_likely = isinstance(self.container, Delimited) and self.container.delimiter == ";"
        self._context = FileContext(given, rubric, self.every_row, commas_likely=commas_likely)
        self._findings = self._context.findings
        self._start_afresh()

    @property
    def label(self) -> str:
        kind = next((guardrails.kind_of(row["guardrail"]) for row in self.sample if "guardrail" in row), None)
        name = f"{kind.LABEL} results" if kind else self.format and self.format.label
        return f"{name} ({self.container.label})" if name else self.container.label

    @property
    def notes(self) -> list[str]:
        """What has been left out or decided so far, with the warnings first."""
        notes = [*self.warnings, *self.container.notes, *self._findings.sentences(self.container.unit, warnings=False)]
        if self._unused:
            notes.append(f"These columns were not used: {listing(self._unused)}.")
        if any(fold(name) in REVIEWERS for name in self._unused) and not self.account.named("rating"):
            notes.append("No ratings were read, since no column is named after a question of the rubric.")
        if self._passed_over:
            notes.append(f"Records that hold no conversation, and were passed over: {self._passed_over:,}.")
        return notes

    @property
    def warnings(self) -> list[str]:
        """The notes that suggest a misreading or a loss. Each names the way out."""
        unit = self.container.unit
        found = [
            *self._findings.sentences(unit, warnings=True),
            *self._checks.warnings(unit, self._first_rows, self.format),
        ]
        beside = {} if self.format or self.settings.records else self.container.header
        if others := [name for name, value in beside.items() if any(map(self._is_record, objects_in(value)[:5]))]:
            found.append(f"{listing(map(repr, others), 8)} holds records too, which were not read. Set records to it.")
        asked = dict.fromkeys(name for row in self.sample for name in fields_of(row.get(ANSWER_COLUMNS)))
        if lost := [name for name in asked if name not in self.account.named("rating", "note", "final", "model label")]:
            found.append(
                f"The answers in {listing(map(repr, lost), 8)} are not stored as ratings, since the rubric has no such "
                "question. Name the question under ratings in a mapping, or choose it on the import page."
            )
        return found

    @property
    def summary(self) -> Fields:
        """The account of what has been read so far, as plain data."""
        return {"fields": self.account.fields, "left_over": self.account.left_over, "warnings": self.warnings}

    def __iter__(self) -> Iterator[Record | Problem]:
        self._start_afresh()
        for each in self._read():
            if isinstance(each, Record):
                self._findings.line = each.line
                self._checks.see(each)
            yield each
        self.account.see_header(self.container.header, self.format)

    def _start_afresh(self) -> None:
        self.rows_read = self._passed_over = 0
        self.account = Account()
        self._shapes: set[tuple[str, ...]] = set()
        self._findings.clear()
        self._checks = Checks(self._findings, self.account)

    def _read(self) -> Iterator[Record | Problem]:
        mapper = self._whole_file_mapper()
        spec, conversation = mapper.mapping.message_rows, mapper.mapping.conversation
        if spec and conversation:
            for fields in self.sample:
                self.account.see(fields, None, fields, mapper.mapping)
            yield from MessageLog(spec, conversation, mapper, self._context).read(self._checked_rows())
            return
        fixed = mapper if self.settings.names_the_text and not self.format else None
        for row in self._checked_rows():
            if isinstance(row, Problem):
                yield row
                continue
            self._findings.line = row.line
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
        format = self._format_of(row.fields)
        for fields in format.rewrite(row.fields, self.container.header) if format else [row.fields]:
            if isinstance(fields, Remark):
                self._findings.add(fields.text, fields.way_out)
                continue
            shape = tuple(fields)
            mapper = fixed or self._mappers.get(shape) or self._mapper_for(fields)
            if shape not in self._shapes or self.rows_read <= _ACCOUNTED_ROWS:
                self._account_for(row, format, fields, mapper)
            # A mapping may point at anything in the row as the file has it.
            for record in mapper.records(row.line, row.fields | fields if self.given and format else fields):
                judge_turn = self.settings.judge_turn
                records += [record] if judge_turn == "last" else at_each_turn(record, judge_turn, self._findings)
        if self.format and not format and (self.format.is_export or self.format is guardrail_log.FORMAT):
            what = (
                f"Records that are not in the shape of the others ({self.format.label}), and were read by their names"
            )
            self._findings.add(what, "Check those items, or put them in a file of their own.")
        return records

    def _account_for(self, row: Row, format: Format | None, fields: Fields, mapper: Mapper) -> None:
        if len(self._shapes) < _REMEMBERED_SHAPES:
            self._shapes.add(tuple(fields))
            self.account.see(row.fields, format, fields, mapper.mapping)

    def _format_of(self, fields: Fields) -> Format | None:
        if self._reads_pairs and all(name in fields for name in RANKED):
            return None  # a format would keep one of the replies
        for each in () if TELLTALE_KEYS.isdisjoint(fields) else self._formats:
            if each.matches(fields):
                return each
        return None

    def _rewritten(self, fields: Fields) -> list[Fields]:
        if format := self._format_of(fields):
            return [row for row in format.rewrite(fields, self.container.header) if isinstance(row, dict)]
        return [fields]

    def _rows(self) -> Iterator[Row | Problem]:
        return self.format.join(self.container.rows) if self.format and self.format.join else self.container.rows()

    def _is_record(self, fields: Fields) -> bool:
        given = self.settings
        texts = [name for part in (*given.messages, given.message_rows) if part for name in part.columns()]
        found = [find(fields, name) is not MISSING for name in texts or given.columns()]
        if any(found) and (texts or all(found)):
            return True
        implied = known_names(Columns(fields, [fields]), None, is_table=False)
        has_text = "messages" in implied or "message_rows" in implied
        adds = "id" in implied and not implied.keys().isdisjoint(("scores", "ratings", "final", "model_labels"))
        return bool(self._format_of(fields)) or (not self.settings.names_the_text and (has_text or adds))

    def _read_sample(self) -> None:
        rows = [row for row in islice(self.container.rows(), SAMPLE_ROWS) if isinstance(row, Row)]
        for row in rows if self.container.encoding_is_guessed else ():
            refuse_garbled(row)
        matches = [self._format_of(row.fields) for row in rows]
        self.format = next(filter(None, matches), None)
        # A reply which happens to read "safe" is not a verdict. A table has one shape throughout.
        guarded = [row.fields for row, each in zip(rows, matches, strict=True) if each is guardrail_log.FORMAT]
        if len(guarded) * 2 < len(rows) and all(map(guardrail_log.is_bare_word, guarded)):
            self._formats = [_UNMISTAKABLE if each is guardrail_log.FORMAT else each for each in self._formats]
            self.format = next((each for each in matches if each and each is not guardrail_log.FORMAT), None)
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
        if self.format and self.format.join:
            rows = [row for row in islice(self._rows(), SAMPLE_ROWS) if isinstance(row, Row)]
        self.sample: list[Fields] = []
        self._first_rows: list[Fields] = []
        for row in rows:
            rewritten = self._rewritten_or_nothing(row.fields)[:SAMPLE_ROWS]  # a bad one is reported when it is read
            self.sample += rewritten
            self._first_rows += [row.fields | each for each in rewritten[:1]]
        names = dict.fromkeys(name for row in self.sample for name in row if name != ANSWER_COLUMNS)
        self.columns = list(names) or self.container.columns or []

    def _whole_file_mapper(self) -> Mapper:
        if self.settings.names_the_text and not self.format:
            return Mapper(self.settings, self._context)
        mapper = self._mapper_for(dict.fromkeys(self.columns))
        mapping = mapper.mapping
        adds_to_known_items = mapping.id and (
            mapping.scores or mapping.ratings or mapping.final or mapping.model_labels or mapping.metadata
        )
        if self.sample and not mapping.names_the_text and not mapping.replies and not adds_to_known_items:
            key = self.container.records_key
            place = f"The records were read from {key!r}. If they are elsewhere, set records. " if key else ""
            raise FileError(
                "no column is called text, prompt or messages. Rename one, or say in a mapping which holds the text. "
                f"{place}The columns are: {listing(self.columns)}",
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
        for row in islice(self._rows(), self.most_rows):
            if self.container.encoding_is_guessed and isinstance(row, Row):
                refuse_garbled(row)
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
        for row in self._rows():
            if isinstance(row, Row):
                yield from (row.fields | each for each in self._rewritten_or_nothing(row.fields))
