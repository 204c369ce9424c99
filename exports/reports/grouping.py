"""What a report can be broken down by."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import DateField, F
from django.db.models.functions import Trunc
from django.db.models.sql.compiler import SQLCompiler
from django.utils import timezone

from exports.reports.counting import Counted
from exports.reports.document.cells import ItemFilters
from exports.reports.document.model import Note
from exports.reports.scope import Column, Scope
from labeling.helpers.meanings import final_label
from labeling.helpers.values import chosen
from labeling.items.search import MetadataText
from labeling.models import Item, Side
from rubrics.schema import Question
from workspace.errors import InputError

NONE = "(none)"
MOST_GROUPS = 1000
ITEM_FIELDS = ("category", "model", "run", "stage", "side")
PERIODS = ("week", "month")


@dataclass(frozen=True)
class Grouping:
    name: str
    heading: str
    column: Column
    narrow: Callable[[str], ItemFilters]
    labels: Mapping[str, str] = field(default_factory=dict)
    question: Question | None = None
    notes: Sequence[Note] = ()

    @property
    def is_period(self) -> bool:
        return self.name in PERIODS and self.question is None

    def split(self, counted: Counted, fact: str = "group") -> dict[str, Counted]:
        groups = counted.split(lambda facts: self._keys(facts[fact]))
        if len(groups) > MOST_GROUPS:
            raise InputError(
                f"{self.heading} has {len(groups):,} values, and a report shows {MOST_GROUPS:,}. Choose another."
            )
        return groups

    def label(self, key: str) -> str:
        return self.labels.get(key, key)

    def filters(self, key: str) -> ItemFilters | None:
        """None where the item browser cannot list the group."""
        return None if key == NONE else self.narrow(key)

    def _keys(self, value: object) -> Sequence[str]:
        if value is None or value == "":
            return [NONE]
        if isinstance(value, date):
            return [value.isoformat()[: 7 if self.name == "month" else 10]]
        if self.question:
            return chosen(str(value))
        return [str(value)]


class PeriodStart(Trunc):
    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any) -> tuple[str, Any]:
        """Django calls back into Python for each row, which SQLite's own date function can spare in UTC."""
        if timezone.get_current_timezone_name() != "UTC":
            return self.as_sql(compiler, connection, **extra)
        sql, params = compiler.compile(self.lhs)
        steps = "'weekday 0', '-6 days'" if self.kind == "week" else "'start of month'"
        return f"date(substr({sql}, 1, 10), {steps})", params


def grouping(scope: Scope, name: str = "") -> Grouping:
    if name or scope.options.by:
        return _named(scope, name or scope.options.by)
    try:
        return _named(scope, scope.rubric.breakdown or "category")
    except InputError:
        gone = f"The rubric splits figures by {scope.rubric.breakdown!r}, which these items do not have."
        return replace(_named(scope, "category"), notes=[Note(f"{gone} They are split by category.")])


def _named(scope: Scope, name: str) -> Grouping:
    if name in ITEM_FIELDS:
        labels = {key: str(label) for key, label in {"stage": Item.Stage.choices, "side": Side.choices}.get(name, [])}
        return Grouping(name, name.capitalize(), F(name), lambda key: {name: (key,)}, labels)
    if name in PERIODS:
        heading = "Week starting" if name == "week" else "Month"
        return Grouping(name, heading, PeriodStart("occurred_at", name, DateField()), _period_filters)
    questions = scope.rubric.questions_with_options
    if question := next((q for q in questions if q.key == name), scope.rubric.question_with_role(name)):
        return by_question(question)
    key = name.removeprefix("metadata.")
    if (
        not scope.among(scope.population, dated=False)
        .alias(value=MetadataText(key))
        .filter(value__isnull=False)
        .exists()
    ):
        raise InputError(f"There is nothing called {name!r} to group by. Try: {', '.join(grouping_choices(scope))}.")
    return Grouping(f"metadata.{key}", key, MetadataText(key), lambda text: {"metadata": (f"{key}={text}",)})


def by_question(question: Question) -> Grouping:
    labels = {option.key: option.label for option in question.options}
    heading = question.key.replace("_", " ").capitalize()
    return Grouping(
        question.key,
        heading,
        final_label(question),
        lambda key: {"label": (f"{question.key}:{key}",)},
        labels,
        question,
    )


def grouping_choices(scope: Scope) -> dict[str, str]:
    """Metadata keys are those of the newest items. Any other key works too."""
    newest = scope.universe.order_by("-pk").values_list("metadata", flat=True)[:500]
    names = [*ITEM_FIELDS, *PERIODS, *(question.key for question in scope.rubric.questions_with_options)]
    keys = sorted({key for metadata in newest for key in metadata})[:50]
    return {name: name.replace("_", " ").capitalize() for name in names} | {f"metadata.{key}": key for key in keys}


def _period_filters(key: str) -> ItemFilters:
    if len(key) == len("2026-01"):
        first = date.fromisoformat(f"{key}-01")
        last = (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)
    else:
        first = date.fromisoformat(key)
        last = first + timedelta(days=6)
    return {"since": (first.isoformat(),), "until": (last.isoformat(),)}
