"""Reads the `ratings` export."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import orjson
from django.db.models import Func, OuterRef, Subquery, TextField

from exports.datasets.counting import Counting, FirstRated
from exports.datasets.reading import Candidate, by_pk, raw_rows, raw_time, rows_by_item
from exports.datasets.records import RecordSelection
from exports.datasets.reviewers import reviewers_of
from exports.datasets.selection import Context
from exports.formats.records import Answers, RatingRecord, RatingRow
from exports.formats.writer import Writer
from labeling.helpers.values import chosen
from labeling.models import Answer, Rating
from rubrics.schema import AnswerValue
from workspace.db import among


class _JsonRows(Func):
    """All rows as one JSON text. Most ratings give a text that an earlier one gave, which need not be read again."""

    template = "json_group_array(json_array(%(expressions)s))"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        template = "COALESCE(json_agg(json_build_array(%(expressions)s))::text, '[]')"
        return self.as_sql(compiler, connection, template=template)


class RatingsSelection(RecordSelection[RatingRow]):
    def __init__(self, context: Context, writer: Writer[RatingRow]) -> None:
        super().__init__(context, writer)
        self._reviewers = {
            pk: (each.name if context.options.reviewer_names else each.pseudonym, each.simulated)
            for pk, each in reviewers_of(context.project).items()
        }
        self._rounds = dict(context.project.rounds.values_list("pk", "name"))
        self._counting = Counting(context.project)
        self._answers = lru_cache(maxsize=4096)(self._read_answers)

    def screen(self, candidates: list[Candidate]) -> None:
        columns = _JsonRows("question", "value", "mapped_value", "meaning", "standing")
        answers = Subquery(Answer.objects.filter(rating=OuterRef("pk")).values(rows=columns))
        ratings = Rating.objects.filter(item__in=among(by_pk(candidates))).order_by("item", "pk")
        rows = ratings.values_list("item", "round_item__round", "reviewer", "version", "created_at", "note", answers)
        self._ratings = rows_by_item(raw_rows(rows))
        for candidate in candidates:
            if candidate.pk not in self._ratings:
                candidate.reason = "no_ratings"
        super().screen([candidate for candidate in candidates if not candidate.reason])

    def write(self, candidates: Iterator[Candidate]) -> None:
        for candidate in candidates:
            rows = () if candidate.reason else self._rows(candidate)
            self.account(candidate, [self.put(row, candidate.category, row[1]["reviewer"]) for row in rows])

    def _rows(self, candidate: Candidate) -> Iterator[RatingRow]:
        item, ratings, masker = self.item_record(candidate), self._ratings[candidate.pk], self.context.masker
        in_several_rounds = len({rating[0] for rating in ratings}) > 1
        first_rated: FirstRated = {}
        for round_id, reviewer, version, rated_at, note, stored in ratings:
            if masker.enabled:
                stored = self._masked_answers(candidate, version, stored)
            if in_several_rounds:
                stored = self._with_repeats(candidate, round_id, stored, first_rated)
            name, simulated = self._reviewers[reviewer]
            rating: RatingRecord = {
                "reviewer": name,
                "simulated": simulated,
                "round": self._rounds[round_id],
                "rubric_version": self.versions[version].number,
                "rated_at": raw_time(rated_at),
                "note": note and masker.text(note, candidate),
            }
            yield item, rating, self._answers(version, candidate.category, stored)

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
