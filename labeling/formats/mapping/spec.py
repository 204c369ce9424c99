"""The mapping file: its keys, and how it is read and written."""

import codecs
from collections.abc import Iterator
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, field_validator, model_validator

from labeling.formats.containers.delimited import DELIMITERS
from labeling.formats.records import Fields
from labeling.formats.values import fields_of, objects_in, storable_data
from labeling.messages import Role
from rubrics.schema import textyaml

# In `metadata`, `scores` and `answers`, this name stands for every key of the object that its column holds.
EVERY = "*"
SETTINGS = (
    "judge_turn",
    "pair",
    "population",
    "dates",
    "decimal",
    "timezone",
    "encoding",
    "delimiter",
    "sheet",
    "header_row",
    "records",
)
CONSTANTS = ("model", "run", "category", "time", "blocked", "stage", "guardrail_model", "stratum", "weight", "side")


class MappingError(ValueError):
    pass


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def columns(self) -> Iterator[str]:
        for _, value in self:
            children = value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else [value]
            for child in children:
                if isinstance(child, _Part):
                    yield from child.columns()


class Source(_Part):
    column: str | None = None
    values: dict[str, str] = {}
    one_of: dict[str, str] = {}
    any_of: dict[str, str] = {}
    value: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: object) -> object:
        if isinstance(data, list):
            raise ValueError("give one column here, not a list")
        return ({"column": data} if data else {"value": ""}) if isinstance(data, str) else data

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if [self.column is not None, bool(self.one_of), bool(self.any_of), self.value is not None].count(True) != 1:
            raise ValueError("give exactly one of column, one_of, any_of and value")
        if self.values and self.column is None:
            raise ValueError("values translates a column, so it needs one")
        return self

    def columns(self) -> Iterator[str]:
        yield from [self.column] if self.column is not None else [*self.one_of, *self.any_of]


def _named(data: object) -> object:
    if isinstance(data, list) and all(isinstance(name, str) for name in data):
        return {name: name for name in data}
    return {EVERY: data} if isinstance(data, str) else data


Named = Annotated[dict[str, Source], BeforeValidator(_named)]


class Turn(_Part):
    """One message, or with `turns` a whole list of them. With no role, the text is the reply at the output stage."""

    role: Role | None = None
    text: Source | None = None
    absent: str | None = None
    turns: Source | None = None
    roles: dict[str, Role] = {}  # what the file calls its speakers

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if (self.text is None) == (self.turns is None):
            raise ValueError("a message needs either text or turns")
        return self


class MessageRows(_Part):
    role: Source
    text: Source
    order: Source | None = None


class LabelsSpec(_Part):
    answers: Named
    each: str = ""
    # Answers to questions that the rubric lacks are an error, unless the file is known to hold others too.
    skip_unknown: bool = False

    def columns(self) -> Iterator[str]:
        return iter([self.each]) if self.each else super().columns()


class RatingsSpec(LabelsSpec):
    reviewer: Source | None = None
    note: Source | None = None
    time: Source | None = None
    list_in_cell: bool = False
    is_final: Source | None = None

    @model_validator(mode="after")
    def _check_reviewer(self) -> Self:
        if self.reviewer is None and not self.list_in_cell:
            raise ValueError("'reviewer' is missing")
        return self

    @property
    def is_row_per_rating(self) -> bool:
        return bool(self.reviewer and self.reviewer.value is None and not self.each and not self.list_in_cell)


class ModelLabelsSpec(LabelsSpec):
    judge: Source
    rationale: Source | None = None
    confidence: Source | None = None


class Reply(_Part):
    """One of several replies in a row. Each is an item, with what the row says and what is said here."""

    text: Source
    model: Source | None = None
    metadata: Named = {}
    scores: Named = {}
    ratings: tuple[RatingsSpec, ...] = ()
    final: Named = {}
    model_labels: tuple[ModelLabelsSpec, ...] = ()


def _replies(data: object) -> object:
    """A column stands for a reply of the model that it is named after. A lone one names no model."""
    if isinstance(data, dict):
        return [{"text": column, "model": {"value": model}} for model, column in data.items()]
    names = [data] if isinstance(data, str) else data
    if not isinstance(names, list):
        return data
    return [
        {"text": each} | ({"model": {"value": each}} if len(names) > 1 else {}) if isinstance(each, str) else each
        for each in names
    ]


class Mapping(_Part):
    id: Annotated[tuple[Source, ...], BeforeValidator(lambda ids: ids if isinstance(ids, list) else [ids])] = ()
    messages: Annotated[
        tuple[Turn, ...], BeforeValidator(lambda turns: [{"turns": turns}] if isinstance(turns, str) else turns)
    ] = ()
    message_rows: MessageRows | None = None
    replies: Annotated[tuple[Reply, ...], BeforeValidator(_replies)] = ()
    # Whether two replies are one item, to be compared. By default they are if the rubric has a question for that.
    pair: bool | None = None
    preferred: Source | None = None
    judge_turn: Literal["last", "each_reply", "each_user"] = "last"
    turn_index: Source | None = None
    category: Source | None = None
    model: Source | None = None
    run: Source | None = None
    time: Source | None = None
    conversation: Source | None = None
    metadata: Named = {}
    sources: Source | None = None
    guardrail: Source | None = None
    guardrail_model: Source | None = None
    guardrail_categories: Source | None = None
    blocked: Source | None = None
    stage: Source | None = None
    population: Literal["all", "flagged", "test"] | None = None
    stratum: Source | None = None
    weight: Source | None = None
    occurrences: Source | None = None
    side: Source | None = None
    case: Source | None = None
    scores: Named = {}
    scorers: Named = {}
    ratings: tuple[RatingsSpec, ...] = ()
    final: Named = {}
    model_labels: tuple[ModelLabelsSpec, ...] = ()

    dates: Literal["day_first", "month_first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    timezone: str = ""
    encoding: str = ""
    delimiter: str = ""
    sheet: str = ""
    records: str = ""
    header_row: int | None = None

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key if name else ""
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone. Write it like Europe/London") from None

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str) -> str:
        try:
            "a".encode(name or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not an encoding. Write it like utf-8 or cp1251") from None
        return name and codecs.lookup(name).name

    @field_validator("delimiter")
    @classmethod
    def _check_delimiter(cls, given: str) -> str:
        name = next((name for name, mark in DELIMITERS.items() if given in (name, mark)), "")
        if given and not name:
            raise ValueError(f"the delimiter is one of {', '.join(DELIMITERS)}")
        return name

    @model_validator(mode="after")
    def _check_messages(self) -> Self:
        if self.messages and self.message_rows:
            raise ValueError("give messages or message_rows, not both")
        if self.replies and self.message_rows:
            raise ValueError("give replies or message_rows, not both")
        if self.pair and len(self.replies) not in (0, 2):
            raise ValueError(f"a pair has two replies, and replies names {len(self.replies)}")
        if self.message_rows and not self.conversation:
            raise ValueError("message_rows needs conversation, the column that says which rows belong together")
        return self

    @property
    def names_the_text(self) -> bool:
        return bool(self.messages or self.message_rows)

    def for_each_reply(self) -> list[Self]:
        """The mapping of each item that a row with `replies` gives."""
        return [
            self.model_copy(
                update={
                    "replies": (),
                    "messages": (*self.messages, Turn(role="assistant", text=reply.text)),
                    "model": reply.model or self.model,
                    **{key: getattr(self, key) | getattr(reply, key) for key in ("metadata", "scores", "final")},
                    **{key: getattr(self, key) + getattr(reply, key) for key in ("ratings", "model_labels")},
                }
            )
            for reply in self.replies
        ]


def parse_mapping(source: str | bytes, name: str = "mapping") -> Fields:
    """Reads and checks a YAML or JSON mapping. It stays plain data, to be stored, edited and laid over another."""
    try:
        document = textyaml.load(source, name)
    except textyaml.TextYamlError as error:
        raise MappingError(str(error)) from error
    _validate(document)
    return fields_of(storable_data(document.data))


def check_mapping(data: object, name: str = "mapping") -> Mapping:
    return _validate(textyaml.Document(name, data, {}))


def dump_mapping(data: Fields) -> str:
    return textyaml.dump({key: data[key] for key in Mapping.model_fields if key in data})


def with_settings(data: Fields, settings: dict[str, str]) -> Fields:
    """The mapping after `--set FIELD=VALUE`: a constant for every item, or a way of reading the file."""
    changed = dict(data)
    for field, value in settings.items():
        if field in SETTINGS:
            changed[field] = value
        elif field == "replies":
            changed[field] = [name.strip() for name in value.split(",")]
        elif field in CONSTANTS:
            changed[field] = {"value": value}
        elif field.startswith("metadata.") and (key := field.removeprefix("metadata.")):
            changed["metadata"] = fields_of(_named(changed.get("metadata"))) | {key: {"value": value}}
        else:
            raise MappingError(
                f"{field!r} cannot be set. These can: {', '.join([*CONSTANTS, 'metadata.KEY', 'replies', *SETTINGS])}."
            )
    check_mapping(changed, "--set")
    return fields_of(storable_data(changed))


def laid_over(implied: Fields, given: Fields) -> Fields:
    """What the user gave wins, key by key. Their metadata and scores are added to the file's own."""
    both = implied | given
    for key in ("metadata", "scores"):
        if given.get(key) and key in implied:
            both[key] = fields_of(_named(implied[key])) | fields_of(_named(given[key]))
    if given.get("replies") and "messages" not in given:
        both["messages"] = [turn for turn in objects_in(implied.get("messages")) if turn.get("role") != "assistant"]
    elif (given.get("messages") or given.get("message_rows")) and "replies" not in given:
        both.pop("replies", None)
    if given.get("message_rows"):
        both.pop("messages", None)
    if given.get("messages"):
        both.pop("message_rows", None)
    return both


def _validate(document: textyaml.Document) -> Mapping:
    try:
        return Mapping.model_validate(document.data)
    except ValidationError as error:
        raise MappingError(document.explain(error)) from error
