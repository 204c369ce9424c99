"""Stores a file's ratings, final labels, model labels and scores. Whatever is already there is left as it is."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import itemgetter
from typing import NamedTuple

import orjson
from django.utils import timezone

from labeling.formats.records import Answers, Fields, Labels
from labeling.helpers.values import encode
from labeling.intake.counts import Counts
from labeling.intake.holdings import hold
from labeling.intake.known import by_question, settled_otherwise
from labeling.intake.metadata import MetadataAdder
from labeling.intake.rating_rows import RatingWriter
from labeling.intake.staging import Addition
from labeling.ledger.unseen import mark_rescored
from labeling.models import Answer, FinalLabel, Holding, Import, Item, ModelLabel, Rating, Round, Score
from labeling.settlement.actions import Outcomes, give_labels, settle, settle_new_items, settling_rules
from rubrics.models import RubricVersion
from workspace.db import among
from workspace.errors import InputError


class _Judged(NamedTuple):
    value: str
    rationale: str
    confidence: float | None

    def over(self, held: "_Judged | None") -> "_Judged":
        """The same answer without its rationale takes nothing away."""
        if held is None or held.value != self.value:
            return self
        confidence = held.confidence if self.confidence is None else self.confidence
        return _Judged(self.value, self.rationale or held.rationale, confidence)


@dataclass
class _Changes:
    """What a batch would add. Later rows of the file win over earlier ones, unless ratings have times."""

    ratings: dict[tuple[int, str], Labels] = field(default_factory=dict)
    final: dict[int, Answers] = field(default_factory=lambda: defaultdict(dict))
    stated: set[tuple[int, str, str]] = field(default_factory=set)  # the file's final labels, known or not
    model_labels: dict[tuple[int, str, str], _Judged] = field(default_factory=dict)
    scores: dict[tuple[int, str], float] = field(default_factory=dict)
    rescored: set[str] = field(default_factory=set)  # scores of which some stored values change
    metadata: dict[int, Fields] = field(default_factory=lambda: defaultdict(dict))


class LabelWriter:
    def __init__(self, source_import: Import, version: RubricVersion, counts: Counts, *, is_own_export: bool) -> None:
        self.rated_twice = 0
        self.decided_by_time = 0
        self.replaced: Counter[str] = Counter()  # by question: labels of reviewers that the file's take the place of
        self.metadata = MetadataAdder()
        self.final_labels_left_out = 0
        self._import = source_import
        self._project = source_import.project
        self._version = version
        self._counts = counts
        self._is_own_export = is_own_export
        self._ratings = RatingWriter(source_import, version)
        self._outcomes: Outcomes = {}
        self._rules: Hashable = None  # under which its hidden items were settled

    def count(self, additions: Mapping[int, list[Addition]]) -> None:
        """For a dry run. An item that is not stored yet has a negative key."""
        changes = self._gather(additions)
        imported = Answer.objects.filter(item__in=additions, round__kind=Round.Kind.IMPORTED)
        held = set(
            imported.exclude(standing=Answer.Standing.SUPERSEDED).values_list(
                "item", "reviewer__display_name", "question", "value"
            )
        )
        self._counts.ratings += sum(
            any((*rater, question, encode(answer)) not in held for question, answer in rating.answers.items())
            for rater, rating in changes.ratings.items()
        )
        self.metadata.count(changes.metadata)
        self._counts.final_labels += sum(map(len, changes.final.values()))
        self._counts.model_labels += len(changes.model_labels)
        self._counts.scores += len(changes.scores)

    def refuse_if_rules_changed(self) -> None:
        """The job that applies such a change passes over hidden items."""
        if self._rules and self._rules != settling_rules(self._project):
            raise InputError("The way that ratings settle was changed while the file was being read. Import it again.")

    def write(self, additions: Mapping[int, list[Addition]], *, are_new: bool = False) -> None:
        """Call inside `changing_labels`. Items that `are_new` came with this import, and have no labels yet."""
        changes, started = self._gather(additions), timezone.now()
        self._project.refresh_from_db(fields=["accept_majority"])
        if are_new and changes.ratings:
            self._rules = self._rules or settling_rules(self._project)
            self.refuse_if_rules_changed()
        rated = self._ratings.write(changes.ratings, are_new=are_new)
        self._counts.ratings += len(rated)
        self.metadata.add(changes.metadata)
        if changes.final:
            self._counts.final_labels += give_labels(self._version, changes.final)
        touched = {*rated, *changes.final}
        if are_new and (only_rated := touched - changes.final.keys()):
            settle_new_items(self._project, self._version, _votes_of(only_rated, changes.ratings), self._outcomes)
            touched -= only_rated
        if touched:
            settle(self._project, touched, self._version)
        if changes.stated:
            self._count_left_out(changes, started)
            self._hold_labels(changes, started)
        ModelLabel.objects.bulk_create(
            [
                ModelLabel(item_id=pk, judge=judge, question=question, version=self._version, **said._asdict())
                for (pk, judge, question), said in changes.model_labels.items()
            ],
            update_conflicts=True,
            unique_fields=["item", "judge", "question"],
            update_fields=[*_Judged._fields, "version", "model", "created_at", "is_stale"],
        )
        Score.objects.bulk_create(
            [Score(item_id=pk, name=name, value=value) for (pk, name), value in changes.scores.items()],
            update_conflicts=True,
            unique_fields=["item", "name"],
            update_fields=["value"],
        )
        mark_rescored(self._project, changes.rescored)
        self._counts.model_labels += len(changes.model_labels)
        self._counts.scores += len(changes.scores)

    @property
    def warnings(self) -> list[str]:
        notes = []
        if self.replaced:
            notes.append(
                f"Final labels that replace what reviewers had settled: {by_question(self.replaced)}. To keep the "
                "reviewers' labels, import the file without that column, after undoing this import if it has run."
            )
        if by_time := self.decided_by_time:
            notes.append(
                f"Where a reviewer rated an item twice, the latest by time counts. Earlier ones left out: {by_time:,}."
            )
        if twice := self.rated_twice - by_time:
            notes.append(
                f"Where a reviewer rated an item twice, the last rating counts. Earlier ones left out: {twice:,}."
            )
        if older := self._ratings.older_than_stored:
            notes.append(f"Ratings left out because the project has a later one by the same reviewer: {older:,}.")
        if left_out := self.final_labels_left_out:
            notes.append(
                f"Final labels left out: {left_out:,}. They have been overruled or reopened here, or the rubric does "
                "not ask their question of that item."
            )
        return notes + self.metadata.warnings

    def _hold_labels(self, changes: _Changes, started: datetime) -> None:
        labels = FinalLabel.objects.filter(item__in=among(changes.final), basis=FinalLabel.Basis.IMPORTED)
        rows = labels.exclude(item__source_import=self._import).values_list(
            "pk", "created_at", "item", "question", "value"
        )
        stated = {pk: created_at for pk, created_at, *label in rows if tuple(label) in changes.stated}
        hold(self._import, Holding.Kind.LABEL, stated)
        hold(self._import, Holding.Kind.GIVEN_LABEL, (pk for pk, at in stated.items() if at >= started))

    def _count_left_out(self, changes: _Changes, started: datetime) -> None:
        labels = FinalLabel.objects.filter(item__in=among(changes.final))
        if left_out := changes.stated - set(labels.current().values_list("item", "question", "value")):
            self.final_labels_left_out += len(left_out)
            # Settlement takes back at once a label whose question is not asked of the item.
            just_given = labels.filter(basis=FinalLabel.Basis.IMPORTED, created_at__gte=started)
            self._counts.final_labels -= just_given.exclude(retired_at=None).count()

    def _gather(self, additions: Mapping[int, list[Addition]]) -> _Changes:
        changes = _Changes()
        # Importing an old file again must not bring back the notes that an erasure removed.
        erased = set(Item.objects.filter(pk__in=among(additions)).exclude(erased_at=None).values_list("pk", flat=True))
        for pk in (pk for pk in additions if pk not in erased):
            self._gather_ratings(changes, pk, additions[pk])
        for pk, addition in ((pk, each) for pk, own in additions.items() if pk not in erased for each in own):
            if addition.metadata:
                changes.metadata[pk] |= addition.metadata
            if addition.final:
                changes.final[pk] |= addition.final
            for labels in addition.model_labels:
                changes.model_labels |= {
                    (pk, labels.author, key): _Judged(encode(each), labels.note, labels.confidence)
                    for key, each in labels.answers.items()
                }
            for name, score in addition.scores.items():
                changes.scores[pk, name] = score
        changes.stated = {(pk, key, encode(each)) for pk, own in changes.final.items() for key, each in own.items()}
        if self._is_own_export:
            _drop_echoes(changes, list(additions))
        if changes.final:
            self.replaced += settled_otherwise(changes.final)
        if changes.model_labels:
            rows = (
                ModelLabel.objects.current()
                .filter(item__in=additions)
                .values_list("item", "judge", "question", "value", "rationale", "confidence")
            )
            held = {row[:3]: _Judged(*row[3:]) for row in rows}
            merged = {key: new.over(held.get(key)) for key, new in changes.model_labels.items()}
            changes.model_labels = {key: new for key, new in merged.items() if new != held.get(key)}
        if changes.scores:
            scored = set(Score.objects.filter(item__in=additions).values_list("item", "name", "value"))
            changes.scores = {key: new for key, new in changes.scores.items() if (*key, new) not in scored}
            changes.rescored = {name for pk, name, _ in scored if (pk, name) in changes.scores}
        return changes

    def _gather_ratings(self, changes: _Changes, pk: int, additions: Sequence[Addition]) -> None:
        ratings = [rating for addition in additions for rating in addition.ratings]
        if len(once_each := {(pk, rating.author): rating for rating in ratings}) == len(ratings):
            changes.ratings |= once_each
            return
        by_author: dict[str, list[tuple[datetime | None, Labels]]] = defaultdict(list)
        for addition in additions:
            for rating in addition.ratings:
                by_author[rating.author].append((rating.time or addition.time, rating))
        for author, own in by_author.items():
            is_timed = all(time for time, _ in own) and len({time for time, _ in own}) > 1
            (_, merged), *later = sorted(own, key=itemgetter(0)) if is_timed else own
            for _, rating in later:
                again = not merged.answers.keys().isdisjoint(rating.answers)
                self.rated_twice += again
                self.decided_by_time += again and is_timed
                merged = replace(rating, answers=merged.answers | rating.answers)
            changes.ratings[pk, author] = merged


def _votes_of(item_ids: set[int], ratings: Mapping[tuple[int, str], Labels]) -> dict[int, Hashable]:
    """Each item's ratings, whoever gave them."""
    given: dict[int, list[bytes]] = {pk: [] for pk in item_ids}
    for (pk, _), rating in ratings.items():
        if pk in given:
            given[pk].append(orjson.dumps(rating.answers))
    return {pk: tuple(sorted(own)) for pk, own in given.items()}


def _drop_echoes(changes: _Changes, item_ids: list[int]) -> None:
    """An export that comes back to its own project must not count each rating twice, under a pseudonym.

    Nor may it bring back a label that has since been reopened or disputed, and now with the rank of an imported one.
    """
    given = set(Rating.objects.filter(item__in=item_ids).values_list("item", "created_at"))
    changes.ratings = {rater: each for rater, each in changes.ratings.items() if (rater[0], each.time) not in given}
    held = set(FinalLabel.objects.filter(item__in=item_ids).values_list("item", "question", "value"))
    changes.final = {
        pk: {key: answer for key, answer in answers.items() if (pk, key, encode(answer)) not in held}
        for pk, answers in changes.final.items()
    }
