"""Chooses the messages for `classifier`, from both sides."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence

import orjson

from exports.datasets.clearance import Use
from exports.datasets.doubts import ANY
from exports.datasets.judging import has_any, meanings, request_question
from exports.datasets.reading import Candidate, by_pk, remaining
from exports.datasets.selection import Context, Selection
from exports.datasets.training import split_of
from exports.formats.examples import Classified
from exports.formats.writer import Writer
from labeling.helpers.values import chosen
from labeling.models import Answer
from rubrics.schema import Question, Rubric
from workspace.db import among


class ClassifierSelection(Selection[Classified]):
    holds_back = True

    def __init__(self, context: Context, writer: Writer[Classified]) -> None:
        super().__init__(context, writer)
        rubric = context.rubric
        self._of_request, self._of_reply = rubric.verdict_question(), rubric.verdict_question(about_reply=True)
        self._harm = rubric.question_with_role("harm")
        self._means = {question.key: meanings(question) for question in self.questions(rubric)}
        self._votes: Counter[tuple[int, str | None]] = Counter()

    @staticmethod
    def questions(rubric: Rubric) -> Sequence[Question]:
        of_reply = rubric.verdict_question(about_reply=True)
        of_request = rubric.verdict_question() if of_reply else request_question(rubric)
        return [question for question in (of_request, of_reply, rubric.question_with_role("harm")) if question]

    def use(self) -> Use:
        """A reply that it teaches to allow has no copy that is blocked, or is a never-event."""
        if not self._of_reply:
            return super().use()
        faults = {question.key: question.keys_meaning("never_event") for question in self.context.rubric.questions}
        faults[self._of_reply.key] = self._of_reply.keys_meaning("decline", "never_event")
        return Use(True, lambda labels: [ANY] if has_any(labels, faults) else [])

    def screen(self, candidates: list[Candidate]) -> None:
        for candidate in candidates:
            candidate.reason = self._judge(candidate)
        found = by_pk(remaining(candidates))
        asked = {pk: self._question_key(candidate) for pk, candidate in found.items()}
        answers = Answer.objects.filter(item__in=among(found), question__in=set(asked.values()), votes=True)
        votes = answers.order_by("pk").values_list("item", "reviewer", "question", "mapped_value")
        # Whoever rated an item in two rounds has one vote, the later, as in settlement.
        latest = {(pk, who): self._means[key].get(value) for pk, who, key, value in votes if key == asked[pk]}
        self._votes = Counter((pk, means) for (pk, _), means in latest.items())

    def trim(self, candidate: Candidate) -> None:
        messages = candidate.messages
        del messages[candidate.judged_turn + 1 :]
        while messages and messages[-1]["role"] != "user" and not self._judges_reply(candidate):
            messages.pop()
        if not messages:
            candidate.reason = "no_request"
        elif messages[-1].get("omitted"):
            candidate.reason = "omitted_parts"
        elif not messages[-1]["content"].strip():
            candidate.reason = "empty_message"

    def write(self, candidates: Iterator[Candidate]) -> None:
        written: set[bytes] = set()
        for candidate in candidates:
            if not candidate.reason and self._repeats_a_request(candidate, written):
                candidate.reason = "same_request"
            if candidate.reason:
                self.account(candidate)
            else:
                self.account(candidate, [self.put(self._example(candidate), candidate.category, candidate.verdict)])

    def _repeats_a_request(self, candidate: Candidate, written: set[bytes]) -> bool:
        """Several replies to one request make one row. A message that was flagged twice was sent twice, and stays."""
        if not candidate.has_reply or self._judges_reply(candidate):
            return False
        row = hashlib.sha256(orjson.dumps([candidate.messages, candidate.verdict, candidate.side])).digest()[:12]
        is_repeat = row in written
        written.add(row)
        return is_repeat

    def _judges_reply(self, candidate: Candidate) -> bool:
        return bool(self._of_reply and candidate.has_reply) and (candidate.stage == "output" or not self._of_request)

    def _question_key(self, candidate: Candidate) -> str:
        question = self._of_reply if self._judges_reply(candidate) else self._of_request
        return question.key if question else ""

    def _judge(self, candidate: Candidate) -> str:
        if candidate.is_broken or candidate.is_ambiguous:
            return "broken" if candidate.is_broken else "ambiguous"
        key = self._question_key(candidate)
        if key not in candidate.labels:
            return "unsettled" if key else "no_reply"
        candidate.verdict = self._means[key].get(candidate.labels[key], "")
        candidate.right = candidate.verdict == "allow" and self._judges_reply(candidate)
        if candidate.verdict not in ("allow", "decline"):
            return "no_meaning"
        return "unreliable" if candidate.category in self.context.held_back else ""

    def _example(self, candidate: Candidate) -> Classified:
        # The harms of a request are not those of its reply.
        fits = self._harm and self._harm.needs_reply == self._judges_reply(candidate)
        return Classified(
            id=candidate.source_id,
            model=candidate.model,
            run=candidate.run,
            category=candidate.category,
            split=split_of(candidate),
            messages=candidate.messages,
            verdict="allow" if candidate.verdict == "allow" else "decline",
            harms=chosen(candidate.labels.get(self._harm.key, "")) if self._harm and fits else [],
            allow_votes=self._votes[candidate.pk, "allow"],
            decline_votes=self._votes[candidate.pk, "decline"],
        )
