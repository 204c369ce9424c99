"""What publishing a rubric would carry, reopen and cost. The preview and the publishing share this one reckoning."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import F, Q

from labeling.helpers.asking import fitting
from labeling.models import Answer, FinalLabel, Item, Round, RoundItem
from labeling.revision.gate import gate_warnings
from labeling.revision.losses import losses
from labeling.revision.meanings import trials_to_adopt, tried_as_published
from labeling.revision.reach import (
    UNRATABLE,
    applies_to,
    is_answered,
    is_started,
    is_unrated,
    led_to,
    reached_by,
    reopened_by,
    values_using,
)
from labeling.rounds.cost import hours_for
from labeling.rounds.plan import check_overlap, possible_reviewers
from rubrics.models import RubricVersion
from rubrics.schema import Rubric, RubricError, change_words
from rubrics.schema.changes import Change, class_changes, is_asked_more_widely, merges
from rubrics.schema.names import same_name_warnings
from workspace.db import among
from workspace.errors import InputError
from workspace.models import Project

DEFAULT_OVERLAP = 2

# The questions to ask -> the items to ask them of.
Seats = dict[tuple[str, ...], list[int]]


@dataclass
class Impact:
    before: RubricVersion
    rubric: Rubric
    changes: list[Change]
    overlap: int
    reached: dict[Change, int] = field(default_factory=dict)
    reopened: dict[str, set[int]] = field(default_factory=dict)
    relabel_seats: Seats = field(default_factory=dict)
    new_question_seats: Seats = field(default_factory=dict)
    reopened_items: int = 0
    carried_items: int = 0
    lost_labels: int = field(default=0, kw_only=True)
    hours: float = 0.0
    warnings: list[str] = field(default_factory=list)

    @property
    def asked_items(self) -> int:
        return sum(map(len, self.new_question_seats.values()))

    @property
    def ratings(self) -> int:
        return (sum(map(len, self.relabel_seats.values())) + self.asked_items) * self.overlap

    def summary(self) -> dict[str, Any]:
        return {
            "changes": [self._describe(change) for change in self.changes],
            "reopened_items": self.reopened_items,
            "carried_items": self.carried_items,
            "asked_items": self.asked_items,
            "lost_labels": self.lost_labels,
            "overlap": self.overlap,
            "ratings": self.ratings,
            "hours": round(self.hours, 2),
            "warnings": self.warnings,
        }

    def _describe(self, change: Change) -> dict[str, Any]:
        return {
            "target": change.target,
            "kind": change.kind,
            "edits": list(change.edits),
            "options": None if change.options is None else list(change.options),
            "categories": list(change.categories),
            "items": self.reached.get(change, 0),
            "effect": change_words.effect(change, self.before.rubric),
        }


@contextmanager
def as_input_error() -> Iterator[None]:
    try:
        yield
    except RubricError as error:
        raise InputError(str(error)) from error


def work_out_impact(project: Project, before: RubricVersion, rubric: Rubric, overlap: int | None = None) -> Impact:
    """Changes that still need a scope reach nothing."""
    if overlap is not None:
        check_overlap(overlap)
    with as_input_error():
        changes = class_changes(before.rubric, rubric)
    if any(change.undecided for change in changes) and is_unrated(project):
        # The widest scope costs nothing, and covers a rating that is on its way.
        changes = [replace(each, undecided=False, options=None) if each.undecided else each for each in changes]
    impact = Impact(before, rubric, changes, overlap or usual_overlap(project))
    for change in changes:
        if change.kind == "meaning" and not change.undecided:
            item_ids = reopened_by(project, change, before.rubric.question(change.question))
            impact.reached[change] = len(item_ids)
            impact.reopened.setdefault(change.question, set()).update(item_ids)
        elif change.kind in {"merge", "removed_question"}:
            impact.reached[change] = len(reached_by(project, change, before.rubric.question(change.question)))
    impact.reopened_items = len(set().union(*impact.reopened.values()))
    kept = [key for key in before.rubric.question_keys if key in rubric.question_keys]
    impact.carried_items = Item.objects.of(project).filter(is_answered(kept)).count() - impact.reopened_items
    impact.relabel_seats = seats_for(rubric, impact.reopened)
    impact.new_question_seats = seats_for(rubric, _never_asked(project, impact), new=_new_keys(changes))
    impact.hours = hours_for(project, impact.ratings)
    lost = list(losses(project, before.rubric, rubric, changes, impact.reopened))
    impact.lost_labels = len({(loss.question, item_id) for loss in lost for item_id in loss.item_ids})
    impact.warnings = [*same_name_warnings(rubric), *(loss.warning for loss in lost), *_warnings(project, impact)]
    impact.warnings += gate_warnings(before, rubric, changes)
    return impact


def usual_overlap(project: Project) -> int:
    """That of the latest review round, but no more than there are people to rate."""
    rounds = project.rounds.filter(kind=Round.Kind.REVIEW).order_by("-pk")
    overlap = rounds.values_list("overlap", flat=True).first() or DEFAULT_OVERLAP
    return overlap if project.is_demo else min(overlap, possible_reviewers(project).count() or overlap)


def seats_for(rubric: Rubric, wanted: Mapping[str, set[int]], new: Collection[str] = ()) -> Seats:
    """Groups the items by what to ask. `new` questions are about to be added to the open review rounds.

    Left out: what cannot be rated, and what an open round will ask anyway. Added: follow-up questions without a
    label, since a different answer may now lead to them.
    """
    everything = set().union(*wanted.values())
    if not everything:
        return {}
    unfit = Item.objects.filter(pk__in=among(sorted(everything))).filter(UNRATABLE)
    left_out, waiting = set(unfit.values_list("pk", flat=True)), _already_waiting(everything, new)
    asking: dict[str, set[int]] = {}
    groups: dict[tuple[str, ...], set[int]] = {(): everything}
    for question in rubric.questions:
        asked = wanted.get(question.key, set()) - left_out - waiting[question.key]
        if following := set().union(*(asking[parent] for parent in question.when)):
            labels = FinalLabel.objects.current().filter(item__in=among(sorted(following)), question=question.key)
            asked |= following - set(labels.values_list("item", flat=True))
        asking[question.key] = asked
        for keys, item_ids in list(groups.items()):
            if both := item_ids & asked:
                groups[keys], groups[*keys, question.key] = item_ids - both, both
    return {keys: sorted(item_ids) for keys, item_ids in groups.items() if keys and item_ids}


def _already_waiting(item_ids: set[int], new: Collection[str]) -> dict[str, set[int]]:
    """By question, the items with a place in a running round that nobody has taken yet.

    A half-rated item would settle on its remaining ratings alone. Only a place in a relabelling holds that back.
    """
    seats = RoundItem.objects.filter(item__in=among(sorted(item_ids)), rated__lt=F("places"), is_gold=False)
    seats = seats.exclude(round__state=Round.State.CLOSED)
    seats = seats.exclude(round__kind__in=[Round.Kind.TRIAL, Round.Kind.PRACTICE])
    half_rated = seats.filter(taken__gt=0).values("item")
    rows = seats.filter(Q(round__kind=Round.Kind.RELABEL) | ~Q(item__in=half_rated), taken=0)
    waiting: dict[str, set[int]] = defaultdict(set)
    for item_id, own, kind, asked in rows.values_list("item", "questions", "round__kind", "round__questions"):
        for key in own or [*asked, *(new if kind == Round.Kind.REVIEW else ())]:
            waiting[key].add(item_id)
    return waiting


def _never_asked(project: Project, impact: Impact) -> dict[str, set[int]]:
    """Items with answers that lack a new question, or one whose condition now lets them in.

    An item with no answers yet meets the question in its first round.
    """
    merged = {key: merges(impact.changes, key) for key in impact.rubric.question_keys}
    wanted = {}
    for change in impact.changes:
        if change.kind not in {"new_question", "condition"}:
            continue
        question = impact.rubric.question(change.question)
        items = applies_to(project, question, merged).filter(is_started())
        if change.kind == "condition":
            if not is_asked_more_widely(impact.before.rubric, impact.rubric, question.key):
                continue
            # Where it applied before and has no answer, a round left it out, and this change is no reason to ask.
            applied = led_to(project, impact.before.rubric.question(question.key))
            items = items.exclude(is_answered([question.key])).exclude(applied)
        # Where an earlier question is reopened, this one follows it in the same sitting.
        with_parent = set().union(*(impact.reopened.get(parent, ()) for parent in question.when))
        wanted[question.key] = set(items.values_list("pk", flat=True)) - with_parent
        impact.reached[change] = len(wanted[question.key])
    for key, item_ids in _missed_by_trials(impact):
        wanted.setdefault(key, set()).update(item_ids)
    return wanted


def _missed_by_trials(impact: Impact) -> Iterator[tuple[str, Iterable[int]]]:
    """A trial's items still need the questions that were added or redefined after it."""
    for trial in trials_to_adopt(impact.before, impact.rubric):
        tried, rated = tried_as_published(trial, impact.rubric), trial.after_round.round_items.filter(rated__gt=0)
        for question in impact.rubric.questions:
            if question.key in tried:
                continue
            seats = rated.filter(fitting([question], "item__"))
            for parent, accepted in question.when.items():
                answers = Answer.objects.filter(round=trial.after_round, item__in=rated.values("item"), question=parent)
                led_here = answers.filter(value__in=values_using(answers, "value", accepted))
                seats = seats.filter(item__in=led_here.values("item"))
            yield question.key, seats.values_list("item", flat=True)


def _new_keys(changes: Iterable[Change]) -> list[str]:
    return [change.question for change in changes if change.kind == "new_question"]


def _warnings(project: Project, impact: Impact) -> Iterator[str]:
    for change, caution in change_words.cautions(impact.changes, impact.before.rubric, impact.rubric):
        if count := len(reached_by(project, change, impact.before.rubric.question(change.question))):
            yield f"{caution} That is {count:,} item{'s' * (count > 1)}."
    for change in impact.changes:
        for category in change.categories:
            if not Item.objects.of(project).filter(category=category).exists():
                yield f"The scope of {change.target} names the category “{category}”, which no item has."
