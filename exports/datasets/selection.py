"""What every format's choice of items has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from sqlite3 import Connection, connect
from typing import ClassVar, Generic

from django.db.models import QuerySet

from exports.datasets.clearance import Clearance, Use
from exports.datasets.masking import Masker
from exports.datasets.options import Options
from exports.datasets.reading import Candidate, add_messages, remaining
from exports.datasets.sides import SideGuard
from exports.datasets.tally import Tally
from exports.formats.writer import Example, Writer
from labeling.messages import Message
from labeling.models import Item
from rubrics.schema import Question, Rubric
from workspace.models import Project


@dataclass(frozen=True)
class Context:
    project: Project
    items: QuerySet[Item]
    rubric: Rubric
    options: Options
    held_back: frozenset[str]
    masker: Masker
    guard: SideGuard
    tally: Tally
    scratch: Connection = field(default_factory=lambda: connect(""))
    evidence: QuerySet[Item] | None = None  # the items whose labels and turns count, if not all


class Selection(ABC, Generic[Example]):
    """Decides on labels first, so that only the text of those who remain is read."""

    by_prompt: ClassVar[bool] = False
    binds_sides: ClassVar[bool] = True
    holds_back: ClassVar[bool] = False

    def __init__(self, context: Context, writer: Writer[Example]) -> None:
        self.context = context
        self.writer = writer

    @staticmethod
    @abstractmethod
    def questions(rubric: Rubric) -> Sequence[Question]:
        """The questions that the export uses. Raises InputError, naming the meaning, if the rubric lacks one."""

    @abstractmethod
    def screen(self, candidates: list[Candidate]) -> None:
        """Gives a reason to those that their labels rule out."""

    @abstractmethod
    def write(self, candidates: Iterator[Candidate]) -> None:
        """Writes the rows, and accounts for every candidate."""

    def read(self, candidates: list[Candidate]) -> None:
        """Gives them their messages."""
        add_messages(candidates)

    def trim(self, candidate: Candidate) -> None:
        """Cuts the messages to those that may leave, or gives a reason why they will not do."""

    def warnings(self) -> list[str]:
        return []

    def use(self) -> Use:
        return Use(self.binds_sides)

    @cached_property
    def clearance(self) -> Clearance:
        context = self.context
        evidence = Item.objects.of(context.project) if context.evidence is None else context.evidence
        return Clearance(self.use(), evidence, context.masker, context.guard, context.scratch)

    def prepare(self, batch: list[Candidate]) -> list[Candidate]:
        self.clearance.rename(batch)
        self.screen(remaining(batch))
        readable = remaining(batch)
        self.read(readable)
        for candidate in readable:
            self.trim(candidate)
        self.clearance.clear(readable)
        return batch

    def put(self, example: Example, category: str, kind: str) -> str:
        return self.context.tally.row(self.writer.write(example), category, kind)

    def account(self, candidate: Candidate, places: Sequence[str] = ()) -> None:
        self.context.tally.item(candidate, places)
        if places and self.binds_sides:
            self.context.guard.leaves(candidate)


def prompt_of(candidate: Candidate) -> list[Message]:
    return candidate.messages[: candidate.judged_turn + (not candidate.has_reply)]


def unusable_prompt(prompt: Sequence[Message]) -> str:
    """Why a model could not be asked to continue from here, if so."""
    if not prompt or prompt[-1]["role"] not in ("user", "tool"):
        return "no_request"
    return "omitted_parts" if any(message.get("omitted") for message in prompt) else ""
