"""The `labels` and `ratings` exports: JSON Lines that keep everything and import again, and a CSV for reading."""

import json
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Generic, NamedTuple, TypedDict, TypeVar

from exports.formats import chat
from exports.formats.chat import Row
from exports.formats.folder import Folder, RowFile
from exports.formats.writer import Writer, card_configs
from labeling.messages import Message, Source, has_reply
from rubrics.schema import AnswerValue

Cell = str | float | None
_FLAGS = {True: "true", False: "false", None: None}


class ItemRecord(TypedDict):
    id: str
    model: str
    run: str
    category: str
    side: str
    conversation: str
    time: str | None
    messages: list[Message]
    judged_turn: int
    metadata: dict[str, object]
    sources: list[Source]
    blocked: bool | None
    stage: str
    guardrail_categories: list[str]
    population: str
    occurrences: int
    in_sample: bool
    stratum: str
    weight: float | None


class ModelLabelRecord(TypedDict):
    judge: str
    answers: dict[str, AnswerValue]


class LabelsRecord(ItemRecord):
    final: dict[str, AnswerValue]
    basis: dict[str, str]
    rubric_versions: dict[str, int]
    scores: dict[str, float]
    model_labels: list[ModelLabelRecord]
    corrected_reply: str | None


class RatingRecord(TypedDict):
    reviewer: str
    simulated: bool
    round: str
    rubric_version: int | None
    rated_at: str
    note: str


@dataclass(frozen=True, eq=False)
class Answers:
    """Ratings that say the same can share one of these, which is then encoded once."""

    answers: dict[str, AnswerValue]
    merged_answers: dict[str, AnswerValue]  # those that a later merge of options counts as another
    counted: dict[str, bool]
    not_counted: dict[str, str]


class Rater(NamedTuple):
    """The fields of a `RatingRecord` that many ratings share."""

    reviewer: str
    simulated: bool
    round: str
    rubric_version: int | None


GivenRating = tuple[Rater, str, str, Answers]  # with its time and its note
RatingRow = tuple[ItemRecord, RatingRecord, Answers]
Record = TypeVar("Record", LabelsRecord, RatingRow)
_ITEM_COLUMNS = ("id", "model", "run", "category", "side", "time", "prompt", "reply")
# Without these, rates that are counted from the table would be wrong.
_SAMPLING_COLUMNS = ("population", "occurrences", "in_sample", "stratum", "weight", "blocked", "stage")
_PLAIN_TYPES: dict[object, str] = {str: "string", str | None: "string", int: "int64", int | None: "int64"}
_PLAIN_TYPES |= {bool: "bool", bool | None: "bool", float | None: "float64"}


class RecordWriter(Writer[Record], Generic[Record]):
    name: ClassVar[str]
    fields: ClassVar[Mapping[str, object]]

    def __init__(self, folder: Folder, questions: Sequence[str]) -> None:
        self.questions = questions
        self._lines = folder.json_lines(f"{self.name}.jsonl")
        self._lines.open()
        self._table = folder.csv(f"{self.name}.csv", (*_ITEM_COLUMNS, *self.columns(), *_SAMPLING_COLUMNS))

    @abstractmethod
    def columns(self) -> Iterable[str]: ...

    def card_header(self) -> Row:
        features = [{"name": name, "dtype": _PLAIN_TYPES.get(kind, "json")} for name, kind in self.fields.items()]
        return {"configs": card_configs({"train": self._lines}), "dataset_info": {"features": features}}

    def per_question(self, *prefixes: str) -> list[str]:
        return [f"{prefix}.{key}" for prefix in prefixes for key in self.questions]

    def _item_cells(self, item: ItemRecord) -> bytes:
        table, messages = self._table, item["messages"][: item["judged_turn"] + 1]
        reply = messages.pop()["content"] if has_reply(messages, -1) else ""
        origin = table.common_part(item["model"], item["run"], item["category"], item["side"])
        time, prompt = (item["time"] or "").encode(), chat.as_prompt_text(messages)
        return b",".join((table.cell(item["id"]), origin, time, table.cell(prompt), table.cell(reply)))

    def _sampling_cells(self, item: ItemRecord) -> bytes:
        return self._table.common_part(
            item["population"],
            item["occurrences"],
            _FLAGS[item["in_sample"]],
            item["stratum"],
            item["weight"],
            _FLAGS[item["blocked"]],
            item["stage"],
        )


class LabelsWriter(RecordWriter[LabelsRecord]):
    name = "labels"
    fields = LabelsRecord.__annotations__

    def columns(self) -> Iterable[str]:
        return self.per_question("final", "basis", "rubric_versions")

    def write(self, example: LabelsRecord) -> RowFile:
        labels = self._table.common_part(
            *map(_answer_cell, map(example["final"].get, self.questions)),
            *map(example["basis"].get, self.questions),
            *map(example["rubric_versions"].get, self.questions),
        )
        self._lines.write(example, sort_keys=True)
        self._table.write_parts(self._item_cells(example), labels, self._sampling_cells(example))
        return self._lines


class RatingsWriter(RecordWriter[RatingRow]):
    """An item is most of each of its rows, so it is encoded once for all of them."""

    name = "ratings"
    fields = ItemRecord.__annotations__ | RatingRecord.__annotations__ | Answers.__annotations__

    def __init__(self, folder: Folder, questions: Sequence[str]) -> None:
        super().__init__(folder, questions)
        self._answer_parts = lru_cache(maxsize=4096)(self._encode_answers)
        self._rater_parts = lru_cache(maxsize=4096)(self._encode_rater)
        self._no_note = self._encode_note("")

    def columns(self) -> Iterable[str]:
        answers = self.per_question("answers", "merged_answers", "not_counted")
        return ["reviewer", "round", "rubric_version", "rated_at", "note", *answers]

    def write(self, example: RatingRow) -> RowFile:
        item, rating, answers = example
        rater = Rater(rating["reviewer"], rating["simulated"], rating["round"], rating["rubric_version"])
        return self.write_item(item, [(rater, rating["rated_at"], rating["note"], answers)])

    def write_item(self, item: ItemRecord, ratings: Iterable[GivenRating]) -> RowFile:
        """A row for each rating."""
        lines, rows, sampling_cells = [], [], self._sampling_cells(item)
        for rater, rated_at, note, answers in ratings:
            rater_fields, rater_cells = self._rater_parts(rater)
            note_field, note_cell = self._encode_note(note) if note else self._no_note
            answer_fields, answer_cells = self._answer_parts(answers)
            time = rated_at.encode()  # which has nothing to escape
            lines.append(b',%b,"rated_at":"%b",%b,%b}\n' % (note_field, time, rater_fields, answer_fields))
            rows.append(b",%b,%b,%b,%b,%b\r\n" % (rater_cells, time, note_cell, answer_cells, sampling_cells))
        self._lines.write_rows(b"{" + self._lines.part(item), lines)
        self._table.write_rows(self._item_cells(item), rows)
        return self._lines

    def _encode_rater(self, rater: Rater) -> tuple[bytes, bytes]:
        return self._lines.part(rater._asdict()), self._table.part((rater.reviewer, rater.round, rater.rubric_version))

    def _encode_note(self, note: str) -> tuple[bytes, bytes]:
        return self._lines.part({"note": note}), self._table.cell(note)

    def _encode_answers(self, given: Answers) -> tuple[bytes, bytes]:
        groups = given.answers, given.merged_answers, given.not_counted
        cells = (_answer_cell(group.get(key)) for group in groups for key in self.questions)
        return self._lines.part(vars(given)), self._table.part(cells)


def _answer_cell(answer: AnswerValue | None) -> Cell:
    # As JSON, an empty selection differs from a question that was not asked.
    return json.dumps(answer, ensure_ascii=False) if isinstance(answer, list) else answer
