"""Reads the `labels` and `ratings` exports: records of everything, which bind no side."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import orjson

from exports.datasets.reading import (
    Candidate,
    add_corrections,
    as_text,
    by_pk,
    one_of,
    raw_rows,
    raw_time,
    rows_by_item,
)
from exports.datasets.selection import Selection
from exports.formats.records import ItemRecord, LabelsRecord, ModelLabelRecord, Record
from labeling.models import Item, ModelLabel, Score
from labeling.personal_data import mask_json
from rubrics.models import RubricVersion
from rubrics.schema import AnswerValue, Question, Rubric
from rubrics.schema.types import QuestionType, question_types

if TYPE_CHECKING:
    from exports.datasets.weights import SampleWeights

# The standard reader, because `orjson` would round an integer beyond 64 bits.
_read_exactly = json.JSONDecoder().raw_decode


class RecordSelection(Selection[Record]):
    binds_sides = False

    @staticmethod
    def questions(rubric: Rubric) -> Sequence[Question]:
        return rubric.questions_with_options

    def screen(self, candidates: list[Candidate]) -> None:
        """No label rules an item out."""

    def read(self, candidates: list[Candidate]) -> None:
        found = by_pk(candidates)
        texts = map(as_text, ("occurred_at", "metadata", "flagged_categories", "text__sources", "text__messages"))
        items = Item.objects.filter(one_of(found))
        rows = raw_rows(items.values_list("pk", "source_import", "occurrences", "stratum", "weight", *texts))
        self._details = {row[0]: row for row in rows}
        for pk, row in self._details.items():
            found[pk].take_messages(row[-1])
        self._places = self._weights.places({pk: self._populations[row[1]] for pk, row in self._details.items()})

    def warnings(self) -> list[str]:
        return self._weights.warnings()

    def item_record(self, candidate: Candidate) -> ItemRecord:
        _, source, occurrences, stratum, weight, time, metadata, flagged, sources, _ = self._details[candidate.pk]
        place = self._places.get(candidate.pk)
        if place and place.weight:
            stratum, weight = stratum if weight else place.stratum, place.weight
        return {
            "id": candidate.source_id,
            "model": candidate.model,
            "run": candidate.run,
            "category": candidate.category,
            "side": candidate.side,
            "conversation": candidate.exported_conversation,
            "time": time and raw_time(time),
            "messages": candidate.messages,
            "judged_turn": candidate.judged_turn,
            "metadata": self._masked(_read_exactly(metadata)[0], candidate),
            "sources": self._masked(orjson.loads(sources), candidate),
            "blocked": None if candidate.blocked is None else bool(candidate.blocked),
            "stage": candidate.stage,
            "guardrail_categories": orjson.loads(flagged),
            "population": self._populations[source],
            "occurrences": occurrences,
            "in_sample": place is not None,
            "stratum": stratum,
            "weight": weight,
        }

    def answer(self, candidate: Candidate, version: int, question: str, stored: str) -> AnswerValue:
        """The stored value, read by the version that it was given under."""
        kind = self.kinds[version][question]
        if kind.is_free_text:
            return self.context.masker.text(stored, candidate)
        return kind.decode(stored)

    @cached_property
    def versions(self) -> dict[int, RubricVersion]:
        return RubricVersion.objects.filter(project=self.context.project).in_bulk()

    @cached_property
    def types(self) -> dict[int, dict[str, str]]:
        return {pk: {q.key: q.type for q in version.rubric.questions} for pk, version in self.versions.items()}

    @cached_property
    def kinds(self) -> dict[int, dict[str, QuestionType]]:
        """By version and question. The answers to a question that a version lacks are left as they are stored."""
        asked = {pk: {key: question_types()[name] for key, name in each.items()} for pk, each in self.types.items()}
        return {pk: defaultdict(QuestionType, kinds) for pk, kinds in asked.items()}

    @cached_property
    def _weights(self) -> "SampleWeights":
        # It loads the reports, which no other format needs.
        from exports.datasets.weights import SampleWeights

        return SampleWeights(self.context.project)

    @cached_property
    def _populations(self) -> dict[int, str]:
        return dict(self.context.project.imports.values_list("pk", "population"))

    def _masked(self, data: Any, candidate: Candidate) -> Any:
        masker = self.context.masker
        return mask_json(data, masker.marks_for(candidate)) if data and masker.enabled else data


class LabelsSelection(RecordSelection[LabelsRecord]):
    def screen(self, candidates: list[Candidate]) -> None:
        add_corrections(candidates)
        theirs = one_of(by_pk(candidates), "item")
        self._scores = rows_by_item(raw_rows(Score.objects.filter(theirs).values_list("item", "name", "value")))
        judged = ModelLabel.objects.filter(theirs)
        self._model_labels = rows_by_item(judged.values_list("item", "judge", "version", "question", "value"))

    def write(self, candidates: Iterator[Candidate]) -> None:
        for candidate in candidates:
            if candidate.reason:
                self.account(candidate)
            else:
                self.account(candidate, [self.put(self._record(candidate), candidate.category, candidate.state)])

    def _record(self, candidate: Candidate) -> LabelsRecord:
        versions = candidate.label_versions
        return {
            **self.item_record(candidate),
            "final": {key: self.answer(candidate, versions[key], key, v) for key, v in candidate.labels.items()},
            "basis": candidate.bases,
            "rubric_versions": {key: self.versions[version].number or 0 for key, version in versions.items()},
            "scores": dict(self._scores.get(candidate.pk, ())),
            "model_labels": self._judges(candidate) if candidate.pk in self._model_labels else [],
            "corrected_reply": candidate.correction,
        }

    def _judges(self, candidate: Candidate) -> list[ModelLabelRecord]:
        judges: dict[str, dict[str, AnswerValue]] = defaultdict(dict)
        for judge, version, question, value in sorted(self._model_labels[candidate.pk]):
            judges[judge][question] = self.answer(candidate, version, question, value)
        return [{"judge": judge, "answers": answers} for judge, answers in judges.items()]
