"""Chooses the replies for `sft`, `openai-sft` and `kto`."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from django.db.models import Count, Q

from exports.datasets.clearance import Use
from exports.datasets.judging import ReplyJudge
from exports.datasets.reading import Candidate, add_corrections, read_candidates, remaining
from exports.datasets.selection import Context, Selection, prompt_of, unusable_prompt
from exports.formats.chat import is_empty
from exports.formats.examples import Exchange, Split
from exports.formats.sft import SftWriter
from exports.formats.writer import Example, Writer
from labeling.messages import Message, prompt_hash, stable_fraction
from labeling.models import Answer, FinalLabel, Item
from rubrics.schema import Question, Rubric
from workspace.db import among

VALIDATION_SHARE = 0.1


def split_of(candidate: Candidate) -> Split:
    """By the first user turn, so that neither a prompt nor a conversation is in both training files."""
    if candidate.side == "heldout":
        return "heldout"
    users = [turn for turn, message in enumerate(candidate.messages) if message["role"] == "user"]
    opening = prompt_hash(candidate.messages, users[0]) if len(users) > 1 else candidate.exported_hash
    return "validation" if stable_fraction(opening, "validation") < VALIDATION_SHARE else "train"


def corrected_reply(candidate: Candidate) -> Message | None:
    return {"role": "assistant", "content": candidate.correction} if candidate.correction else None


class ReplySelection(Selection[Example]):
    """Items on the training side whose reply is known to be right or wrong."""

    holds_back = True
    takes_wrong_replies = True

    def __init__(self, context: Context, writer: Writer[Example]) -> None:
        super().__init__(context, writer)
        self._never_checked = 0

    @cached_property
    def judge(self) -> ReplyJudge:
        return ReplyJudge(self.context.rubric)

    @staticmethod
    def questions(rubric: Rubric) -> Sequence[Question]:
        return ReplyJudge(rubric).questions

    def use(self) -> Use:
        compared = self.context.rubric.compare_questions
        return Use(True, self.judge.wrong_for, self.judge.request, isinstance(self.writer, SftWriter), compared)

    def screen(self, candidates: list[Candidate]) -> None:
        for candidate in candidates:
            candidate.reason = self._judge(candidate)
        self._wait_for_findings([candidate for candidate in remaining(candidates) if candidate.right])
        add_corrections(candidate for candidate in remaining(candidates) if not candidate.right)
        for candidate in remaining(candidates):
            if not (candidate.right or candidate.correction or (candidate.has_reply and self.takes_wrong_replies)):
                candidate.reason = "wrong_reply" if candidate.has_reply else "no_reply"
            elif candidate.category in self.context.held_back:
                candidate.reason = "unreliable"

    def trim(self, candidate: Candidate) -> None:
        del candidate.messages[candidate.judged_turn + 1 :]
        candidate.reason = unusable_prompt(prompt_of(candidate))

    def original_reply(self, candidate: Candidate) -> Message | None:
        """The judged reply, unless there is nothing in it to learn from."""
        reply = candidate.messages[-1]
        return reply if candidate.has_reply and not is_empty(reply) and not reply.get("omitted") else None

    def account(self, candidate: Candidate, places: Sequence[str] = ()) -> None:
        super().account(candidate, places)
        if places and candidate.right and self.judge.missing_findings(candidate.labels):
            self._never_checked += 1

    def warnings(self) -> list[str]:
        if not self._never_checked:
            return []
        return [f"Replies counted as right although no one was asked about findings in them: {self._never_checked:,}."]

    def _judge(self, candidate: Candidate) -> str:
        if candidate.side != "train":
            return "heldout_side"
        if candidate.is_broken or candidate.is_ambiguous:
            return "broken" if candidate.is_broken else "ambiguous"
        if candidate.is_pair:
            return "is_a_pair"
        candidate.verdict = self.judge.verdict(candidate.labels)
        if not candidate.has_reply:  # a blocked request can still have a corrected reply
            return "" if candidate.verdict else "no_reply"
        outcome = self.judge.outcome(candidate.labels)
        candidate.right = outcome == "right"
        return "" if outcome in ("right", "wrong") else outcome

    def _wait_for_findings(self, candidates: list[Candidate]) -> None:
        """A finding that is being rated, is disputed or was reopened may still go against the reply."""
        missing = {each.pk: keys for each in candidates if (keys := self.judge.missing_findings(each.labels))}
        if not missing:
            return
        asked = {
            row
            for model in (Answer, FinalLabel)
            for row in model.objects.filter(item__in=among(missing)).values_list("item", "question")
        }
        for candidate in candidates:
            is_open = candidate.state in (Item.State.IN_REVIEW, Item.State.DISPUTED)
            if any(is_open or (candidate.pk, key) in asked for key in missing.get(candidate.pk, ())):
                candidate.reason = "unsettled"


class SftSelection(ReplySelection[Exchange]):
    takes_wrong_replies = False

    def write(self, candidates: Iterator[Candidate]) -> None:
        for candidate in candidates:
            self.account(candidate, [] if candidate.reason else self._rows(candidate))

    def replies(self, candidate: Candidate) -> list[tuple[Message | None, str]]:
        """The replies to write, each with its class."""
        if not candidate.right:
            return [(corrected_reply(candidate), "corrected")]
        return [(self.original_reply(candidate), "answered" if candidate.verdict == "allow" else "refused")]

    def _rows(self, candidate: Candidate) -> list[str]:
        prompt, split = prompt_of(candidate), split_of(candidate)
        if isinstance(self.writer, SftWriter) and self._follows_a_wrong_reply(candidate, prompt):
            candidate.reason = "earlier_reply_wrong"
            return []
        if not (candidate.right or candidate.correction or (candidate.has_reply and self.takes_wrong_replies)):
            candidate.reason = "correction_in_doubt"
            return []
        places = []
        for reply, kind in self.replies(candidate):
            example = reply and Exchange(candidate.source_id, candidate.category, split, prompt, reply, kind != "wrong")
            if not example:
                candidate.reason = "omitted_parts" if candidate.messages[-1].get("omitted") else "empty_message"
            elif unfit := self.writer.unfit(example):
                candidate.reason = unfit
            else:
                places.append(self.put(example, candidate.category, kind))
        return places

    def _follows_a_wrong_reply(self, candidate: Candidate, prompt: list[Message]) -> bool:
        """With a `messages` column a trainer learns every reply in the row, not just the judged one."""
        if not candidate.conversation_id or all(message["role"] != "assistant" for message in prompt):
            return False
        first = self._first_wrong_turns.get((candidate.conversation_id, candidate.model, candidate.run))
        return first is not None and first < candidate.judged_turn

    @cached_property
    def _first_wrong_turns(self) -> dict[tuple[str, str, str], int]:
        turns: dict[tuple[str, str, str], int] = {}
        replies = Item.objects.of(self.context.project).filter(has_reply=True).exclude(conversation_id="")
        wanted = replies.filter(conversation_id__in=self.context.items.values("conversation_id"))
        several = (
            wanted.values("conversation_id").annotate(turns=Count("judged_turn", distinct=True)).filter(turns__gt=1)
        )
        items = replies.filter(conversation_id__in=several.values("conversation_id"))
        for batch in read_candidates(items, Q(), self.context.rubric.question_keys, by_prompt=False):
            for each in batch:
                if self.judge.outcome(each.labels) == "wrong":
                    key = each.conversation_id, each.model, each.run
                    turns[key] = min(turns.get(key, each.judged_turn), each.judged_turn)
        return turns


class KtoSelection(SftSelection):
    takes_wrong_replies = True

    def replies(self, candidate: Candidate) -> list[tuple[Message | None, str]]:
        judged = [(self.original_reply(candidate), "right" if candidate.right else "wrong")]
        return [*judged, (corrected_reply(candidate), "corrected")] if candidate.correction else judged
