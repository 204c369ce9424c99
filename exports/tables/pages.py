"""Ratings, final labels and model labels as flat rows, a page of items at a time."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from django.db.models import F, Q, QuerySet

from exports.datasets.actions import disclose_items
from exports.datasets.counting import Counting, FirstRated
from exports.datasets.masking import Masker
from exports.datasets.options import Options
from exports.datasets.reading import Candidate, add_messages, raw_time, read_candidates
from exports.datasets.reviewers import reviewers_of
from labeling.conversation.identifiers import Identifiers
from labeling.helpers.blindness import on_offer, still_to_rate
from labeling.models import Answer, FinalLabel, Item, ModelLabel
from labeling.models.items import hidden_imports
from rubrics.models import RubricVersion
from workspace.access import Permission, can, require
from workspace.audit.actions import audit
from workspace.db import among, raw_rows, read_snapshot
from workspace.jobs.owed import refuse_while_owed
from workspace.models import Project, User

Row = dict[str, Any]

_OF_ITEM = {"id": "source_id", "model": "model", "run": "run", "category": "category", "side": "side"}


class Page(NamedTuple):
    rows: list[Row]
    next: int | None
    left_out: int  # items that the reader could still rate


@dataclass(frozen=True)
class _Source:
    """What every table needs for one page's items."""

    project: Project
    options: Options
    items: dict[int, Row]
    versions: dict[int, RubricVersion]


class Table(NamedTuple):
    stored: Callable[[], QuerySet[Any]]
    read: Callable[[_Source, QuerySet[Any]], Iterator[Row]]
    reveals_answers: bool

    def hidden_from(self, reader: User, project: Project) -> Q:
        if self.reveals_answers:
            return still_to_rate(reader, project)
        return Q(pk__in=[]) if project.show_machine_signals else on_offer(reader, project)


def read_page(
    actor: User,
    project: Project,
    name: str,
    options: Options,
    *,
    questions: Collection[str] = (),
    cursor: int = 0,
    limit: int,
    include_ratable: bool = False,
) -> Page:
    """About `limit` rows: an item's rows stay together. The reader gives up rating the items that they read."""
    require(actor, Permission.MANAGE, project)
    table = TABLES[name]
    with read_snapshot():
        refuse_while_owed(project)
        wanted = Item.objects.filter(options.item_filter(), project=project, erased_at=None, pk__gt=cursor)
        wanted = wanted.exclude(source_import__in=hidden_imports(project))
        stored = table.stored().filter(Q(question__in=questions) if questions else Q())
        edge = _last_item(stored, wanted, limit)
        wanted = wanted.filter(pk__lte=edge) if edge else wanted
        ratable = Q(pk__in=[]) if include_ratable else table.hidden_from(actor, project)
        left_out = wanted.filter(ratable).count()
        wanted = wanted.exclude(ratable) if left_out else wanted
        stored = stored.filter(item__in=wanted)
        described = raw_rows(wanted.filter(pk__in=stored.values("item")).values_list("pk", *_OF_ITEM.values()))
        items = {row[0]: dict(zip(("number", *_OF_ITEM), row, strict=True)) for row in described}
        source = _Source(project, options, items, RubricVersion.objects.filter(project=project).in_bulk())
        rows = list(table.read(source, stored))
        if options.mask:
            _mask(source, rows)
    if table.reveals_answers and can(actor, Permission.REVIEW, project):
        disclose_items(actor, project, items)
    audit(actor, "rows.read", project, table=name, rows=len(rows), masked=bool(options.mask))
    return Page(rows, edge, left_out)


def _last_item(stored: QuerySet[Any], wanted: QuerySet[Item], limit: int) -> int | None:
    in_order = stored.filter(item__in=wanted).order_by("item").values_list("item", flat=True)
    edge: int | None = in_order[limit - 1 : limit].first()
    return edge


def _ratings(source: _Source, answers: QuerySet[Answer]) -> Iterator[Row]:
    counting, reviewers = Counting(source.project), reviewers_of(source.project)
    rounds = dict(source.project.rounds.values_list("pk", "name"))
    first_rated: dict[int, FirstRated] = defaultdict(dict)
    columns = ("item", "round", "reviewer", "question", "value", "mapped_value", "meaning", "standing")
    of_rating = (F(f"rating__{name}") for name in ("version", "created_at", "unsure", "note"))
    for stored in raw_rows(answers.order_by("item", "pk").values_list(*columns, *of_rating)):
        number, round_id, reviewer, question, given, merged, meaning, standing, version, at, unsure, note = stored
        item, who = source.items[number], reviewers[reviewer]
        standing = counting.standing(question, item["category"], meaning, standing)
        if standing == "counted" and counting.is_repeat(question, meaning, round_id, first_rated[number]):
            standing = "repeat"
        yield item | {
            "reviewer": who.name if source.options.reviewer_names else who.pseudonym,
            "simulated": who.simulated,
            "round": rounds[round_id],
            "rubric_version": source.versions[version].number,
            "rated_at": raw_time(at),
            "question": question,
            "answer": merged or given,
            "given": given,
            "counted": standing == "counted",
            "standing": standing,
            "unsure": bool(unsure),
            "note": note,
        }


def _labels(source: _Source, labels: QuerySet[FinalLabel]) -> Iterator[Row]:
    rows = raw_rows(labels.order_by("item", "question").values_list("item", "question", "value", "basis", "version"))
    for number, question, value, basis, version in rows:
        about = {"question": question, "answer": value, "basis": basis}
        yield source.items[number] | about | {"rubric_version": source.versions[version].number}


def _model_labels(source: _Source, labels: QuerySet[ModelLabel]) -> Iterator[Row]:
    columns = ("item", "judge", "question", "value", "version", "model", "created_at", "is_stale")
    rows = labels.order_by(*columns[:3]).values_list(*columns)
    for number, judge, question, value, version, model, at, is_stale in rows:
        about = {"judge": judge, "question": question, "answer": value}
        origin = {"judge_model": model, "judged_at": at, "stale": is_stale}
        yield source.items[number] | about | {"rubric_version": source.versions[version].number} | origin


def _mask(source: _Source, rows: list[Row]) -> None:
    """Masks ids and people's own words as an export would, which takes their item's text."""
    stand_in = cache(Identifiers(source.project.pk).of_id)
    for row in rows:
        row["id"] = stand_in(row["id"])
    questions = (question for version in source.versions.values() for question in version.rubric.questions)
    free_text = {question.key for question in questions if question.kind.is_free_text}
    worded = [row for row in rows if row.get("note") or row["question"] in free_text]
    masker = Masker(source.project, enabled=True)
    candidates: dict[int, Candidate] = {}
    items = Item.objects.filter(pk__in=among({row["number"] for row in worded}))
    for batch in read_candidates(items, Q(), (), by_prompt=False):
        add_messages(batch)
        for candidate in batch:
            masker.apply(candidate)
            candidates[candidate.pk] = candidate
    for row in worded:
        for field in row.keys() & ({"note", "answer", "given"} if row["question"] in free_text else {"note"}):
            row[field] = masker.text(row[field], candidates[row["number"]])


TABLES = {
    "ratings": Table(Answer.objects.all, _ratings, reveals_answers=True),
    "labels": Table(FinalLabel.objects.current, _labels, reveals_answers=True),
    "model_labels": Table(ModelLabel.objects.all, _model_labels, reveals_answers=False),
}
