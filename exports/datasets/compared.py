"""Adds the pairs that reviewers compared side by side to those that `pairs` puts together from single replies."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from exports.datasets.clearance import Use
from exports.datasets.judging import ReplyJudge
from exports.datasets.pairs import PairSelection, Ranking, Reply, fingerprint
from exports.datasets.reading import Candidate
from exports.datasets.selection import Context, prompt_of, unusable_prompt
from exports.formats.chat import is_empty
from exports.formats.examples import Pair
from exports.formats.writer import Writer
from labeling.messages import Message, reply_hash
from rubrics.schema import Question, Rubric
from rubrics.schema.types.compare import A, B, taken_together
from workspace.errors import InputError

KIND = "compared side by side"


class PreferenceSelection(PairSelection):
    def __init__(self, context: Context, writer: Writer[Pair]) -> None:
        super().__init__(context, writer)
        self._compared = context.rubric.compare_questions
        self._judges_replies = bool(_about_single_replies(context.rubric))

    @staticmethod
    def questions(rubric: Rubric) -> Sequence[Question]:
        if compared := rubric.compare_questions:
            return [*_about_single_replies(rubric), *compared]
        return ReplyJudge(rubric).questions

    def use(self) -> Use:
        return super().use() if self._judges_replies else Use(True, lambda labels: (), compared=self._compared)

    def screen(self, candidates: list[Candidate]) -> None:
        for candidate in candidates:
            if candidate.is_pair:
                candidate.reason = self._screen_pair(candidate)
            elif not self._judges_replies:
                candidate.reason = "not_a_pair"
        if self._judges_replies:
            super().screen([candidate for candidate in candidates if not candidate.is_pair])

    def trim(self, candidate: Candidate) -> None:
        if candidate.is_pair:
            candidate.reason = unusable_prompt(prompt_of(candidate))
        else:
            super().trim(candidate)

    def rankings(self, items: list[Candidate]) -> Iterator[Ranking]:
        """Copies of a pair give one row, also where the single replies' labels give the same."""
        singles = [item for item in items if not item.is_pair]
        found = list(super().rankings(singles)) if singles else []
        known = {fingerprint([chosen.message, rejected.message]): n for n, (chosen, rejected, _) in enumerate(found)}
        for item in (item for item in items if item.is_pair):
            chosen, rejected = (_plain(item.messages[turn]) for turn in item.ranked_turns)
            if reason := _unusable(chosen, rejected):
                item.reason = reason
            elif (place := known.setdefault(fingerprint([chosen, rejected]), len(found))) < len(found):
                same = found[place]
                found[place] = same._replace(chosen=Reply(same.chosen.message, [*same.chosen.items, item]))
            else:
                found.append(Ranking(Reply(chosen, [item]), Reply(rejected, [item]), KIND))
        return iter(found)

    def _screen_pair(self, candidate: Candidate) -> str:
        if candidate.side != "train":
            return "heldout_side"
        if candidate.is_broken or candidate.is_ambiguous:
            return "broken" if candidate.is_broken else "ambiguous"
        answer = taken_together([candidate.labels.get(question.key, "") for question in self._compared])
        if answer not in (A, B):
            return answer or "unsettled"
        first = candidate.judged_turn + 1
        candidate.ranked_turns = (first, first + 1) if answer == A else (first + 1, first)
        candidate.verdict = self.judge.verdict(candidate.labels) if self._judges_replies else ""
        return "unreliable" if candidate.category in self.context.held_back else ""


def _about_single_replies(rubric: Rubric) -> list[Question]:
    with suppress(InputError):
        return ReplyJudge(rubric).questions
    return []


def _plain(reply: Message) -> Message:
    plain = reply.copy()
    plain.pop("compared", None)
    return plain


def _unusable(chosen: Message, rejected: Message) -> str:
    if chosen.get("omitted") or rejected.get("omitted"):
        return "omitted_parts"
    if is_empty(chosen) or is_empty(rejected):
        return "empty_message"
    return "same_replies" if reply_hash(chosen) == reply_hash(rejected) else ""
