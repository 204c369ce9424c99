"""Stores a file's ratings in the import's closed round. One that is already there is left as it is."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from django.db import connection
from django.db.models import F
from django.utils import timezone

from labeling.formats.records import Labels
from labeling.helpers.values import encode
from labeling.intake.holdings import hold
from labeling.models import Answer, Holding, Import, Rating, Round, RoundItem
from labeling.rounds.filling import queue_position
from rubrics.models import RubricVersion
from workspace.accounts.actions import imported_reviewer
from workspace.db import among, insert_for_keys, insert_rows

Rater = tuple[int, int]  # an item and a reviewer


class _Stored(NamedTuple):
    pk: int
    rating_id: int
    spellings: set[str]  # as it was given, and after any merge
    is_outdated: bool  # withdrawn, or given under an earlier meaning


def imported_round(source_import: Import, version: RubricVersion) -> Round:
    defaults = {
        "project": source_import.project,
        "name": f"Ratings from {source_import.name}"[:200],
        "state": Round.State.CLOSED,
        "version": version,
        "questions": [],
        "overlap": 1,
        "created_by": source_import.created_by,
    }
    return Round.objects.get_or_create(source_import=source_import, kind=Round.Kind.IMPORTED, defaults=defaults)[0]


def widen(round: Round, questions: Collection[str], overlap: int) -> None:
    asked = {*round.questions, *questions}
    if len(asked) > len(round.questions) or overlap > round.overlap:
        in_order = [key for key in round.version.rubric.question_keys if key in asked]
        round.questions, round.overlap = in_order + sorted(asked - set(in_order)), max(round.overlap, overlap)
        round.save(update_fields=["questions", "overlap"])


class RatingWriter:
    def __init__(self, source_import: Import, version: RubricVersion) -> None:
        self.older_than_stored = 0
        self._import = source_import
        self._project = source_import.project
        self._version = version
        self._reviewers: dict[str, int] = {}

    def write(self, by_name: dict[tuple[int, str], Labels], *, are_new: bool = False) -> list[int]:
        """Call inside `changing_labels`. Returns the item of each rating that it stored."""
        ratings = {(pk, self._reviewer(name)): each for (pk, name), each in by_name.items()}
        superseded = {} if are_new else self._drop_known_and_supersede(ratings)
        if ratings:
            self._insert(ratings, superseded)
        return [item for item, _ in ratings]

    def _reviewer(self, name: str) -> int:
        if name not in self._reviewers:
            self._reviewers[name] = imported_reviewer(self._project, name, simulated=self._project.is_demo).pk
        return self._reviewers[name]

    def _insert(self, ratings: dict[Rater, Labels], superseded: dict[Rater, int]) -> None:
        round, seats = self._seat(ratings)
        project, version = self._project.pk, self._version
        adapt = connection.ops.adapt_datetimefield_value
        now = adapt(timezone.now())
        rating_ids = insert_for_keys(
            Rating,
            ("item", "reviewer", "round_item", "supersedes", "note", "created_at"),
            [
                (*rater, seats[rater[0]], superseded.get(rater), each.note, adapt(each.time) if each.time else now)
                for rater, each in ratings.items()
            ],
            project=project,
            version=version.pk,
            unsure=False,
            highlights="[]",
        )
        meanings = version.meanings
        texts = {question.key for question in version.rubric.questions if question.kind.is_free_text}
        insert_rows(
            Answer,
            ("item", "reviewer", "rating", "question", "meaning", "value", "mapped_value"),
            [
                (item, reviewer, rating_id, key, meanings[key], value := encode(answer), "" if key in texts else value)
                for rating_id, ((item, reviewer), each) in zip(rating_ids, ratings.items(), strict=True)
                for key, answer in each.answers.items()
            ],
            project=project,
            round=round.pk,
            standing=Answer.Standing.COUNTED.value,
            votes=True,
        )

    def _drop_known_and_supersede(self, ratings: dict[Rater, Labels]) -> dict[Rater, int]:
        """Takes out the ratings that are stored already. Returns the stored ratings that others wholly replace."""
        held: dict[Rater, dict[str, _Stored]] = defaultdict(dict)
        answers = Answer.objects.filter(item__in=among({item for item, _ in ratings})).exclude(
            standing=Answer.Standing.SUPERSEDED
        )
        for item, reviewer, question, pk, rating_id, votes, meaning, value, mapped in answers.values_list(
            "item", "reviewer", "question", "pk", "rating", "votes", "meaning", "value", "mapped_value"
        ):
            is_outdated = not votes or meaning != self._version.meanings.get(question)
            held[item, reviewer][question] = _Stored(pk, rating_id, {value, mapped or value}, is_outdated)
        replaced_answers, replaced_ratings, known_ratings = [], {}, set()
        times = _stated_times(ratings, held)
        for rater in held.keys() & ratings.keys():
            old, new = held[rater], ratings[rater].answers
            known = {key for key, answer in new.items() if key in old and encode(answer) in old[key].spellings}
            known_ratings |= {old[key].rating_id for key in known} if known == new.keys() else set()
            if time := ratings[rater].time:
                stale = {key for key in (new.keys() & old.keys()) - known if times.get(old[key].rating_id, time) > time}
                self.older_than_stored += bool(stale)
                new = {key: answer for key, answer in new.items() if key not in stale}
            if known == new.keys():
                del ratings[rater]
                continue
            # An old answer that comes again beside a new one is no evidence on today's meaning.
            new = {key: answer for key, answer in new.items() if not (key in known and old[key].is_outdated)}
            ratings[rater] = replace(ratings[rater], answers=new)
            replaced_answers += [old[key].pk for key in old.keys() & new.keys()]
            if old.keys() <= new.keys():
                replaced_ratings[rater] = max(each.rating_id for each in old.values())
        Answer.objects.filter(pk__in=among(replaced_answers)).update(standing=Answer.Standing.SUPERSEDED, votes=False)
        hold(self._import, Holding.Kind.RATING, known_ratings)
        return replaced_ratings

    def _seat(self, ratings: dict[Rater, Labels]) -> tuple[Round, dict[int, int]]:
        """Puts the items in the import's closed round, each with as many places as it has ratings."""
        answered: dict[int, set[str]] = defaultdict(set)
        for (item, _), rating in ratings.items():
            answered[item].update(rating.answers)
        keys = self._version.rubric.question_keys
        asked = {item: tuple(filter(own.__contains__, keys)) for item, own in answered.items()}
        as_json = {own: json.dumps(own) for own in set(asked.values())}
        places = {item: min(count, 32_767) for item, count in Counter(item for item, _ in ratings).items()}
        round = imported_round(self._import, self._version)
        widen(round, {key for own in as_json for key in own}, max(places.values()))
        seats = insert_for_keys(
            RoundItem,
            ("item", "questions", "position", "overlap", "places", "rated", "taken"),
            [(item, as_json[asked[item]], queue_position(round, item), *[count] * 4) for item, count in places.items()],
            round=round.pk,
            priority=0,
            is_gold=False,
        )
        return round, dict(zip(places, seats, strict=True))


def _stated_times(ratings: dict[Rater, Labels], held: dict[Rater, dict[str, _Stored]]) -> dict[int, datetime]:
    """Of the stored ratings that came with a time. Any other has the time at which it was imported."""
    ids = {
        each.rating_id for rater in held.keys() & ratings.keys() if ratings[rater].time for each in held[rater].values()
    }
    stated = Rating.objects.filter(pk__in=among(ids), created_at__lt=F("round_item__round__source_import__created_at"))
    return dict(stated.values_list("pk", "created_at"))
