"""Reads the `ratings` export."""

from collections.abc import Iterator
from functools import lru_cache

import orjson
from django.db.models import OuterRef, Subquery

from exports.datasets.counting import Counting, FirstRated
from exports.datasets.reading import (
    REMEMBERED,
    Candidate,
    JsonRows,
    as_text,
    by_pk,
    one_of,
    raw_rows,
    raw_time,
    rows_by_item,
)
from exports.datasets.records import RecordSelection
from exports.datasets.reviewers import reviewers_of
from exports.datasets.selection import Context
from exports.formats.records import Answers, GivenRating, Rater, RatingRow, RatingsWriter
from labeling.helpers.values import chosen
from labeling.models import Answer, Rating
from rubrics.schema import AnswerValue


class RatingsSelection(RecordSelection[RatingRow]):
    writer: RatingsWriter

    def __init__(self, context: Context, writer: RatingsWriter) -> None:
        super().__init__(context, writer)
        self._reviewers = {
            pk: (each.name if context.options.reviewer_names else each.pseudonym, each.simulated)
            for pk, each in reviewers_of(context.project).items()
        }
        self._rounds = dict(context.project.rounds.values_list("pk", "name"))
        self._counting = Counting(context.project)
        self._rater = lru_cache(REMEMBERED)(self._read_rater)
        self._answers = lru_cache(REMEMBERED)(self._read_answers)

    def screen(self, candidates: list[Candidate]) -> None:
        columns = JsonRows("question", "value", "mapped_value", "meaning", "standing")
        answers = Subquery(Answer.objects.filter(rating=OuterRef("pk")).values(rows=columns))
        ratings = Rating.objects.filter(one_of(by_pk(candidates), "item")).order_by("item", "pk")
        rows = ratings.values_list(
            "item", "round_item__round", "reviewer", "version", as_text("created_at"), "note", answers
        )
        self._ratings = rows_by_item(raw_rows(rows))
        for candidate in candidates:
            if candidate.pk not in self._ratings:
                candidate.reason = "no_ratings"

    def write(self, candidates: Iterator[Candidate]) -> None:
        for candidate in candidates:
            self.account(candidate, () if candidate.reason else self._rows(candidate))

    def _rows(self, candidate: Candidate) -> list[str]:
        ratings, masker = self._ratings[candidate.pk], self.context.masker
        given: list[GivenRating] = []
        reviewers = []
        in_several_rounds = len(self._rounds) > 1 and len({rating[0] for rating in ratings}) > 1
        first_rated: FirstRated = {}
        for round_id, reviewer, version, rated_at, note, stored in ratings:
            if masker.enabled:
                stored = self._masked_answers(candidate, version, stored)
            if in_several_rounds:
                stored = self._with_repeats(candidate, round_id, stored, first_rated)
            rater, answers = (
                self._rater(reviewer, round_id, version),
                self._answers(version, candidate.category, stored),
            )
            given.append((rater, raw_time(rated_at), note and masker.text(note, candidate), answers))
            reviewers.append(rater.reviewer)
        file = self.writer.write_item(self.item_record(candidate), given)
        return self.context.tally.last_rows(file, candidate.category, reviewers)

    def _read_rater(self, reviewer: int, round_id: int, version: int) -> Rater:
        name, simulated = self._reviewers[reviewer]
        return Rater(name, simulated, self._rounds[round_id], self.versions[version].number)

    def _masked_answers(self, candidate: Candidate, version: int, stored: str) -> bytes:
        rows = orjson.loads(stored)
        for row in rows:
            if self.kinds[version][row[0]].is_free_text:
                row[1] = self.context.masker.text(row[1], candidate)
        return orjson.dumps(rows)

    def _with_repeats(self, candidate: Candidate, round_id: int, stored: str | bytes, first_rated: FirstRated) -> bytes:
        rows = orjson.loads(stored)
        for row in rows:
            key, _, _, meaning, standing = row
            counts = self._counting.standing(key, candidate.category, meaning, standing) == "counted"
            if counts and self._counting.is_repeat(key, meaning, round_id, first_rated):
                row[-1] = "repeat"
        return orjson.dumps(rows)

    def _read_answers(self, version: int, category: str, stored: str | bytes) -> Answers:
        answers: dict[str, AnswerValue] = {}
        merged: dict[str, AnswerValue] = {}
        not_counted = {}
        for key, value, mapped, meaning, standing in orjson.loads(stored):
            is_multi = self.kinds[version][key].takes_several
            answers[key] = chosen(value) if is_multi else value
            if mapped and mapped != value:
                merged[key] = chosen(mapped) if is_multi else mapped
            if (reason := self._counting.standing(key, category, meaning, standing)) != "counted":
                not_counted[key] = reason
        return Answers(answers, merged, {key: key not in not_counted for key in answers}, not_counted)
