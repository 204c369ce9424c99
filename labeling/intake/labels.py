"""Stores a file's ratings, final labels, model labels and scores. Whatever is already there is left as it is."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from django.db import connection
from django.utils import timezone

from labeling.formats.records import Answers, Labels
from labeling.helpers.values import encode
from labeling.intake.counts import Counts
from labeling.intake.staging import Addition
from labeling.messages import stable_fraction
from labeling.models import Answer, FinalLabel, Import, Item, ModelLabel, Rating, Round, RoundItem, Score
from labeling.settlement.actions import give_labels, settle
from rubrics.models import RubricVersion
from workspace.accounts.actions import imported_reviewer
from workspace.db import among, insert_rows

Rater = tuple[int, int]  # an item and a reviewer


class _Stored(NamedTuple):
    pk: int
    rating_id: int
    spellings: set[str]  # as it was given, and after any merge
    is_outdated: bool  # withdrawn, or given under an earlier meaning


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
    """What a batch would add. Later rows of the file win over earlier ones."""

    ratings: dict[tuple[int, str], Labels] = field(default_factory=dict)
    final: dict[int, Answers] = field(default_factory=lambda: defaultdict(dict))
    stated: set[tuple[int, str, str]] = field(default_factory=set)  # the file's final labels, known or not
    model_labels: dict[tuple[int, str, str], _Judged] = field(default_factory=dict)
    scores: dict[tuple[int, str], float] = field(default_factory=dict)


class LabelWriter:
    def __init__(self, source_import: Import, version: RubricVersion, counts: Counts, *, is_own_export: bool) -> None:
        self.rated_twice = 0
        self.final_labels_left_out = 0
        self._import = source_import
        self._project = source_import.project
        self._version = version
        self._counts = counts
        self._is_own_export = is_own_export
        self._reviewers: dict[str, int] = {}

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
        self._counts.final_labels += sum(map(len, changes.final.values()))
        self._counts.model_labels += len(changes.model_labels)
        self._counts.scores += len(changes.scores)

    def write(self, additions: Mapping[int, list[Addition]]) -> None:
        """Call inside `changing_labels`."""
        changes, started = self._gather(additions), timezone.now()
        rated = self._write_ratings({(pk, self._reviewer(name)): each for (pk, name), each in changes.ratings.items()})
        if changes.final:
            self._counts.final_labels += give_labels(self._version, changes.final)
        if touched := rated | changes.final.keys():
            settle(self._project, touched, self._version)
        if changes.stated:
            self._count_left_out(changes, started)
        ModelLabel.objects.bulk_create(
            [
                ModelLabel(item_id=pk, judge=judge, question=question, version=self._version, **said._asdict())
                for (pk, judge, question), said in changes.model_labels.items()
            ],
            update_conflicts=True,
            unique_fields=["item", "judge", "question"],
            update_fields=[*_Judged._fields, "version"],
        )
        Score.objects.bulk_create(
            [Score(item_id=pk, name=name, value=value) for (pk, name), value in changes.scores.items()],
            update_conflicts=True,
            unique_fields=["item", "name"],
            update_fields=["value"],
        )
        self._counts.model_labels += len(changes.model_labels)
        self._counts.scores += len(changes.scores)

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
        for pk, addition in ((pk, each) for pk, own in additions.items() if pk not in erased for each in own):
            for rating in addition.ratings:
                if earlier := changes.ratings.get((pk, rating.author)):
                    self.rated_twice += not earlier.answers.keys().isdisjoint(rating.answers)
                    rating = replace(rating, answers=earlier.answers | rating.answers)
                changes.ratings[pk, rating.author] = rating
            if addition.final:
                changes.final[pk] |= addition.final
            for labels in addition.model_labels:
                changes.model_labels |= {
                    (pk, labels.author, key): _Judged(encode(each), labels.note, labels.confidence)
                    for key, each in labels.answers.items()
                }
            changes.scores |= {(pk, name): score for name, score in addition.scores.items()}
        changes.stated = {(pk, key, encode(each)) for pk, own in changes.final.items() for key, each in own.items()}
        if self._is_own_export:
            _drop_echoes(changes, list(additions))
        if changes.model_labels:
            rows = ModelLabel.objects.filter(item__in=additions).values_list(
                "item", "judge", "question", "value", "rationale", "confidence"
            )
            held = {row[:3]: _Judged(*row[3:]) for row in rows}
            merged = {key: new.over(held.get(key)) for key, new in changes.model_labels.items()}
            changes.model_labels = {key: new for key, new in merged.items() if new != held.get(key)}
        if changes.scores:
            scored = set(Score.objects.filter(item__in=additions).values_list("item", "name", "value"))
            changes.scores = {key: new for key, new in changes.scores.items() if (*key, new) not in scored}
        return changes

    def _reviewer(self, name: str) -> int:
        if name not in self._reviewers:
            self._reviewers[name] = imported_reviewer(self._project, name, simulated=self._project.is_demo).pk
        return self._reviewers[name]

    def _write_ratings(self, ratings: dict[Rater, Labels]) -> set[int]:
        superseded = self._drop_known_and_supersede(ratings)
        if not ratings:
            return set()
        round, seats = self._seat(ratings)
        project, version, now = self._project.pk, self._version, timezone.now()
        adapt = connection.ops.adapt_datetimefield_value
        insert_rows(
            Rating,
            (
                "item",
                "reviewer",
                "round_item",
                "supersedes",
                "note",
                "created_at",
                "project",
                "version",
                "unsure",
                "highlights",
            ),
            [
                (
                    *rater,
                    seats[rater[0]],
                    superseded.get(rater),
                    each.note,
                    adapt(each.time or now),
                    project,
                    version.pk,
                    False,
                    "[]",
                )
                for rater, each in ratings.items()
            ],
        )
        stored = (
            Rating.objects.filter(round_item__in=seats.values()).order_by("pk").values_list("item", "reviewer", "pk")
        )
        rating_ids = {(item, reviewer): pk for item, reviewer, pk in stored}
        texts = {question.key for question in version.rubric.questions if question.kind.is_free_text}
        shared = (project, round.pk, Answer.Standing.COUNTED.value, True)
        insert_rows(
            Answer,
            (
                "item",
                "reviewer",
                "rating",
                "question",
                "meaning",
                "value",
                "mapped_value",
                "project",
                "round",
                "standing",
                "votes",
            ),
            [
                (
                    *rater,
                    rating_ids[rater],
                    key,
                    version.meanings[key],
                    encode(answer),
                    "" if key in texts else encode(answer),
                    *shared,
                )
                for rater, each in ratings.items()
                for key, answer in each.answers.items()
            ],
        )
        self._counts.ratings += len(ratings)
        return set(seats)

    def _drop_known_and_supersede(self, ratings: dict[Rater, Labels]) -> dict[Rater, int]:
        """Takes out the ratings that are stored already. Returns the stored ratings that others wholly replace."""
        held: dict[Rater, dict[str, _Stored]] = defaultdict(dict)
        answers = Answer.objects.filter(item__in={item for item, _ in ratings}).exclude(
            standing=Answer.Standing.SUPERSEDED
        )
        for item, reviewer, question, pk, rating_id, votes, meaning, value, mapped in answers.values_list(
            "item", "reviewer", "question", "pk", "rating", "votes", "meaning", "value", "mapped_value"
        ):
            is_outdated = not votes or meaning != self._version.meanings.get(question)
            held[item, reviewer][question] = _Stored(pk, rating_id, {value, mapped or value}, is_outdated)
        replaced_answers, replaced_ratings = [], {}
        for rater in held.keys() & ratings.keys():
            old, new = held[rater], ratings[rater].answers
            known = {key for key, answer in new.items() if key in old and encode(answer) in old[key].spellings}
            if known == new.keys():
                del ratings[rater]
                continue
            # An old answer that comes again beside a new one is no evidence on today's meaning.
            new = {key: answer for key, answer in new.items() if not (key in known and old[key].is_outdated)}
            ratings[rater] = replace(ratings[rater], answers=new)
            replaced_answers += [old[key].pk for key in old.keys() & new.keys()]
            if old.keys() <= new.keys():
                replaced_ratings[rater] = max(each.rating_id for each in old.values())
        Answer.objects.filter(pk__in=replaced_answers).update(standing=Answer.Standing.SUPERSEDED, votes=False)
        return replaced_ratings

    def _seat(self, ratings: dict[Rater, Labels]) -> tuple[Round, dict[int, int]]:
        """Puts the items in the import's closed round, each with as many places as it has ratings."""
        by_item: dict[int, list[Labels]] = defaultdict(list)
        for (item, _), rating in ratings.items():
            by_item[item].append(rating)
        keys = self._version.rubric.question_keys
        asked = {
            item: [key for key in keys if any(key in each.answers for each in own)] for item, own in by_item.items()
        }
        round, _ = Round.objects.get_or_create(
            source_import=self._import,
            kind=Round.Kind.IMPORTED,
            defaults={
                "project": self._project,
                "name": f"Ratings from {self._import.name}"[:200],
                "state": Round.State.CLOSED,
                "version": self._version,
                "questions": [],
                "overlap": 1,
                "created_by": self._import.created_by,
            },
        )
        places = {item: min(len(own), 32_767) for item, own in by_item.items()}
        round.questions = [key for key in keys if key in round.questions or any(key in own for own in asked.values())]
        round.overlap = max(round.overlap, *places.values())
        round.save(update_fields=["questions", "overlap"])
        insert_rows(
            RoundItem,
            ("item", "questions", "position", "overlap", "places", "rated", "taken", "round", "priority", "is_gold"),
            [
                (item, json.dumps(asked[item]), stable_fraction(str(item), "queue"), *[count] * 4, round.pk, 0, False)
                for item, count in places.items()
            ],
        )
        return round, dict(round.round_items.filter(item__in=by_item).values_list("item", "pk"))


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
