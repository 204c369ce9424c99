"""What reading a file gives: records, and problems that say where they are."""

from dataclasses import dataclass, field
from datetime import datetime

from labeling.messages import Message, Source
from rubrics.schema import AnswerValue

Fields = dict[str, object]
Answers = dict[str, AnswerValue]

# Under this key, a labelling tool's row says which columns are a person's answers, and to which question. An empty
# question is whichever has such options.
ANSWER_COLUMNS = "doubleread.answers"
# Which of two replies a file prefers is kept as a model label under this name: out of sight, and no vote.
FILE_JUDGE = "the file's preference"


class FileError(ValueError):
    """The file as a whole cannot be read. `setting` is the mapping key that would settle it, if there is one."""

    def __init__(self, cause: str, line: int | None = None, *, setting: str = "") -> None:
        super().__init__(cause)
        self.line = line
        self.setting = setting


class BadRecord(ValueError):
    """One record cannot be read. The rest of the file may be fine."""


@dataclass(slots=True)
class Row:
    line: int
    fields: Fields


@dataclass(slots=True)
class Problem:
    line: int
    cause: str
    original: object = None


@dataclass(slots=True)
class Labels:
    """One reviewer's or one judge's answers."""

    author: str
    answers: Answers
    note: str = ""  # a judge's is its rationale
    time: datetime | None = None
    confidence: float | None = None
    is_final: bool = False  # the file marks these answers as the settled ones


@dataclass(slots=True)
class Record:
    """One item, with what the file says about it. Without messages, it adds to an item that is already known."""

    line: int = 0
    source_id: str = ""
    messages: list[Message] = field(default_factory=list)
    judged_turn: int = -1
    category: str = ""
    model: str = ""
    run: str = ""
    time: datetime | None = None
    conversation: str = ""
    metadata: Fields = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    blocked: bool | None = None
    stage: str = ""
    guardrail_categories: list[str] = field(default_factory=list)
    stratum: str = ""
    weight: float | None = None
    occurrences: int = 1
    side: str = ""
    case: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    # Scorers' results that are words, such as Inspect's "C". Unlike metadata, they are no part of identity.
    scorers: dict[str, str] = field(default_factory=dict)
    ratings: list[Labels] = field(default_factory=list)
    model_labels: list[Labels] = field(default_factory=list)
    final: Answers = field(default_factory=dict)
    # In a table with a row per rating, a repeated row is another rating and not another occurrence.
    is_rating_row: bool = False
