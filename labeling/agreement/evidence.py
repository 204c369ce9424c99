"""The answers that count toward agreement, read into arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Aggregate, QuerySet, TextField, Value
from django.db.models.functions import Coalesce
from django.db.models.sql.compiler import SQLCompiler

from labeling.helpers.values import chosen
from labeling.models import Answer
from labeling.models.rounds import visible_rounds
from labeling.settlement.merging import mapped
from labeling.stats.alpha import Level
from labeling.stats.patterns import Flags, Ints
from labeling.stats.ratings import Ratings
from rubrics.schema import Question
from workspace.models import Project

# Version number -> earlier option -> the option that took its place in that version.
Merges = Mapping[int, Mapping[str, str]]


class IdList(Aggregate):
    """A group's ids as one comma-separated text. Reading that is many times faster than a Python row for each."""

    function = "GROUP_CONCAT"
    output_field = TextField()

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG(%(expressions)s::text, ',')", **context)


def parse_ids(id_list: str) -> Ints:
    return np.fromstring(id_list, dtype=np.int64, sep=",")


def level_of(question: Question) -> Level:
    return "ordinal" if question.kind.is_ranked else "nominal"


@dataclass(frozen=True, eq=False)
class Answers:
    """One question's answers, one entry each. `values` are positions in `stored`, the distinct answers."""

    items: Ints
    rounds: Ints
    meanings: Ints
    reviewers: Ints
    values: Ints
    stored: tuple[str, ...]

    def where(self, kept: Flags) -> Self:
        if kept.all():
            return self
        columns = ("items", "rounds", "meanings", "reviewers", "values")
        return replace(self, **{name: getattr(self, name)[kept] for name in columns})

    def meaning(self, meanings: Iterable[int]) -> Self:
        return self.where(np.isin(self.meanings, list(meanings)))

    def possible_in(self, question: Question) -> Self:
        """Without the answers that this version of a single-answer question has no option for."""
        if question.kind.takes_several:
            return self
        return self.where(np.array([value in question.option_keys for value in self.stored], dtype=bool)[self.values])

    def ratings(self, question: Question) -> Ratings:
        """For a single-answer question, and answers that are `possible_in` it."""
        position = {key: index for index, key in enumerate(question.option_keys)}
        labels = np.array([position.get(value, -1) for value in self.stored], dtype=np.int64)
        return Ratings(self.items, self.reviewers, labels[self.values], len(position))

    def yes_no(self, option: str) -> Ratings:
        ticked = np.array([option in chosen(value) for value in self.stored], dtype=np.int64)
        return Ratings(self.items, self.reviewers, ticked[self.values], 2)


def counted_answers(project: Project, question: str) -> QuerySet[Answer]:
    return Answer.objects.filter(project=project, question=question, standing=Answer.Standing.COUNTED)


def visible_round_ids(project: Project) -> set[int]:
    return set(visible_rounds(project).values_list("pk", flat=True))


def read_answers(
    project: Project, answers: QuerySet[Answer], *, merges: Merges | None = None, visible: set[int] | None = None
) -> Answers:
    """Reads them after every later merge of options, or else after these `merges` alone.

    Whoever reads many questions can give the `visible_round_ids` as `visible`.
    """
    visible = visible_round_ids(project) if visible is None else visible
    seen = Coalesce("rating__version__number", "rating__version__trial__base__number") if merges else Value(0)
    groups = answers.values_list("round", "meaning", "reviewer", "mapped_value" if merges is None else "value", seen)
    rows = [row for row in groups.annotate(item_ids=IdList("item")).order_by() if row[0] in visible]
    for number, merged in sorted((merges or {}).items()):
        rows = [(*row[:3], mapped(row[3], merged), *row[4:]) if row[4] < number else row for row in rows]
    stored = {value: position for position, value in enumerate(sorted({row[3] for row in rows}))}
    item_ids = [parse_ids(row[-1]) for row in rows]
    keys = np.array([(*row[:3], stored[row[3]]) for row in rows], dtype=np.int64).reshape(-1, 4)
    rounds, meanings, reviewers, values = (np.repeat(column, [len(ids) for ids in item_ids]) for column in keys.T)
    items = np.concatenate([np.empty(0, dtype=np.int64), *item_ids])
    return Answers(items, rounds, meanings, reviewers, values, tuple(stored))
