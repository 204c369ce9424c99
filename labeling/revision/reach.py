"""Which items a change reaches."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.agreement.evidence import IdList, parse_ids
from labeling.helpers.asking import fitting
from labeling.helpers.values import chosen
from labeling.models import Answer, Dispute, FinalLabel, Item, ModelLabel, Rating, Round, RoundItem, WorkedExample
from labeling.models.items import ItemQuerySet, hidden_imports
from labeling.settlement.rules import Reason
from rubrics.schema import Question
from rubrics.schema.changes import Change
from workspace.models import Project

UNRATABLE = Q(is_broken=True) | Q(is_example=True) | Q(erased_at__isnull=False)


def labels_of(project: Project, question: str) -> QuerySet[FinalLabel]:
    return FinalLabel.objects.current().filter(project=project, question=question)


def votes_on(project: Project, question: str) -> QuerySet[Answer]:
    return Answer.objects.filter(project=project, question=question, votes=True)


def is_answered(questions: Collection[str]) -> Q:
    """A condition on items: one of these questions has a final label, or a vote toward one."""
    labels = FinalLabel.objects.current().filter(item=OuterRef("pk"), question__in=questions)
    votes = Answer.objects.filter(item=OuterRef("pk"), question__in=questions, votes=True)
    return Q(Exists(labels)) | Q(Exists(votes))


def is_started() -> Q:
    """A condition on items: it has had a label or a vote, even if an earlier version has reopened them all."""
    seats = RoundItem.objects.filter(item=OuterRef("pk"), rated__gt=0, is_gold=False)
    seats = seats.exclude(round__kind__in=[Round.Kind.TRIAL, Round.Kind.PRACTICE])
    return Q(Exists(FinalLabel.objects.filter(item=OuterRef("pk")))) | Q(Exists(seats))


def reopened_by(project: Project, change: Change, question: Question) -> set[int]:
    found = reached_by(project, change, question)
    return found - _vouched_for(project, change) - _escalated(project, change) if found else found


def reached_by(project: Project, change: Change, question: Question) -> set[int]:
    """The items where a vote or the final label used one of the change's options of the earlier `question`."""
    found: set[int] = set()
    sources: list[tuple[QuerySet[Any], str]] = [
        (labels_of(project, change.question), "value"),
        (votes_on(project, change.question), "mapped_value"),
    ]
    for rows, field in sources:
        if change.options is not None:
            values = values_using(rows, field, change.options) if question.kind.takes_several else change.options
            rows = rows.filter(**{f"{field}__in": values})
        if change.categories:
            rows = rows.filter(item__category__in=change.categories)
        # Not DISTINCT, for which SQLite would walk every question's answers in the order of their items.
        found.update(parse_ids(rows.aggregate(ids=IdList("item"))["ids"] or "").tolist())
    return found - set(Item.objects.filter(source_import__in=hidden_imports(project)).values_list("pk", flat=True))


def values_using(rows: QuerySet[Any], field: str, options: Iterable[str]) -> list[str]:
    """The stored answers that hold one of the options. That of a `multi` question can hold others too."""
    wanted = set(options)
    return [value for value in rows.values_list(field, flat=True).distinct() if wanted.intersection(chosen(value))]


def applies_to(project: Project, question: Question, merged: dict[str, dict[str, str]]) -> ItemQuerySet:
    """The items whose final labels lead to the question, or still may, once each parent's options are `merged`."""
    items = Item.objects.of(project).ratable().filter(fitting([question]))
    for parent, accepted in question.when.items():
        keys = {*accepted, *(old for old, new in merged[parent].items() if new in accepted)}
        labels = labels_of(project, parent)
        own = labels.filter(item=OuterRef("pk"))
        is_pending = Q(~Exists(own), state__in=[Item.State.IN_REVIEW, Item.State.DISPUTED])
        items = items.filter(Q(Exists(own.filter(value__in=values_using(labels, "value", keys)))) | is_pending)
    return items


def led_to(project: Project, question: Question) -> Q:
    """A condition on items: their final labels lead to the question."""
    found = fitting([question]) or Q(pk__isnull=False)
    for parent, accepted in question.when.items():
        labels = labels_of(project, parent)
        found &= Q(Exists(labels.filter(item=OuterRef("pk"), value__in=values_using(labels, "value", accepted))))
    return found


def is_unrated(project: Project) -> bool:
    """Nothing has been answered yet, by a person, a file or a model, so a change has nothing to carry or reopen."""
    labels = FinalLabel.objects.filter(project=project), ModelLabel.objects.filter(version__project=project)
    return not any(rows.exists() for rows in (Rating.objects.filter(project=project), *labels))


def _vouched_for(project: Project, change: Change) -> set[int]:
    """Worked examples keep their labels, which the new version itself states, unless that answer is gone."""
    examples = WorkedExample.objects.filter(item__project=project, question=change.question)
    labels = labels_of(project, change.question).filter(item__in=list(examples.values_list("item", flat=True)))
    return {
        item_id
        for item_id, value in labels.values_list("item", "value")
        if not (change.voids_answers and (not change.option or change.option in chosen(value)))
    }


def _escalated(project: Project, change: Change) -> set[int]:
    """A possible never-event stays with the adjudicator, who decides it under the new version."""
    disputes = Dispute.objects.filter(project=project, never_event=True).values_list("item", "reasons")
    waiting = {item_id for item_id, reasons in disputes if reasons.get(change.question) == Reason.NEVER_EVENT}
    return set() if change.voids_answers else waiting
