"""May this row leave, and in what words? Every format passes its rows through `Clearance.clear`.

A format chooses items by their own labels. What the rest of the project knows about them is weighed here:

1. `masking` gives the words.
2. `sides` keeps a prompt, and every turn of it, from being both trained and tested on.
3. `near_copies` keeps other wordings of a test case out of training.
4. `doubts` keeps a reply out of training while any copy of it is judged wrong or waits for an adjudicator.
5. `corrections` drops a corrected reply that was approved for the opposite verdict on its request.

To add a rule, add a step to `clear` that sets a candidate's `reason`, and the reason's words to `manifest.REASONS`.
"""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet

from exports.datasets.corrections import outdated_corrections
from exports.datasets.doubts import Copy, Doubts, WrongFor, copy_of, outvoted_requests
from exports.datasets.masking import Masker
from exports.datasets.near_copies import NearCopies
from exports.datasets.reading import Candidate, remaining
from exports.datasets.sides import SideGuard
from exports.formats.examples import Pair
from labeling.messages import Message
from labeling.models import Item, Side
from labeling.similarity.queries import learner_of
from rubrics.schema import Question

_MOST_TELLING_FIRST = ("conflicting_labels", "disputed", "ambiguous")


@dataclass(frozen=True)
class Use:
    """What a format's rows are for."""

    binds_sides: bool
    wrong_for: WrongFor | None = None  # if it teaches that a reply is good: which labels say otherwise
    request: Question | None = None  # if that rests on the verdict on the request
    learns_earlier_replies: bool = False
    compared: Sequence[Question] = ()  # the questions whose labels on pairs count for their replies


class Clearance:
    def __init__(
        self, use: Use, evidence: QuerySet[Item], masker: Masker, guard: SideGuard, scratch: sqlite3.Connection
    ) -> None:
        """`evidence` are the items whose labels count. Use it inside the export's snapshot."""
        self._use, self._evidence, self._masker, self._guard = use, evidence, masker, guard
        self._doubts = Doubts(evidence, scratch, masker, use.wrong_for, use.compared) if use.wrong_for else None
        self._near_copies = NearCopies(learner) if (learner := learner_of(guard.project)) else None
        self._refused_corrections = self._outdated_corrections = self._renamed = 0

    def rename(self, candidates: Sequence[Candidate]) -> None:
        """Takes every candidate, since the account also names those that are left out."""
        self._renamed += sum(map(self._masker.rename, candidates))

    def clear(self, candidates: Sequence[Candidate]) -> None:
        """Takes candidates cut to the turns that would leave. Masks them, and gives a reason to those that may not."""
        for candidate in candidates:
            self._masker.apply(candidate)
        if self._use.binds_sides:
            self._guard.screen(remaining(candidates))
            if self._near_copies:
                self._near_copies.screen(remaining(candidates))
        if self._doubts:
            training = [candidate for candidate in remaining(candidates) if candidate.side == Side.TRAIN]
            for candidate in outdated_corrections(training, self._use.request) if self._use.request else ():
                candidate.correction = None
                self._outdated_corrections += 1
            hashes = (each for candidate in training for each in (candidate.prompt_hash, candidate.exported_hash))
            doubted = self._doubts.doubted_prompts(hashes)
            for candidate in training:
                on_prompt = {*doubted.get(candidate.prompt_hash, ()), *doubted.get(candidate.exported_hash, ())}
                candidate.reason = self._against(candidate, self._doubts, on_prompt)

    def against_ranking(self, pair: Pair) -> str:
        """Why a row may not teach that one of these replies is better than the other, if so."""
        if self._doubts and self._use.compared:
            chosen, rejected = (copy_of(pair.prompt, reply) for reply in (pair.chosen, pair.rejected))
            return "conflicting_labels" if self._doubts.is_not_better(chosen, rejected) else ""
        return ""

    def warnings(self) -> list[str]:
        counts = {
            "Corrected replies left out for repeating a reply that is wrong or in doubt": self._refused_corrections,
            "Corrected replies left out until approved again, since the verdict on their request has turned": (
                self._outdated_corrections
            ),
            "Items whose id or conversation id held personal data, and has a stand-in that starts with “masked-”": (
                self._renamed
            ),
        }
        others = [*self._guard.warnings(), *(self._near_copies.warnings() if self._near_copies else ())]
        return [*(f"{words}: {count:,}." for words, count in counts.items() if count), *others]

    def _against(self, candidate: Candidate, doubts: Doubts, on_prompt: set[str]) -> str:
        """`on_prompt` are the reasons against any reply to its prompt. Most replies then need no hashing."""
        if candidate.pk in self._outvoted:
            return "conflicting_labels"
        if candidate.correction and candidate.state == Item.State.DISPUTED:
            return "disputed"
        turn = candidate.judged_turn
        if on_prompt and candidate.ranked_turns:
            better, worse = (doubts.against(_forms(candidate, n), candidate.verdict) for n in candidate.ranked_turns)
            if reasons := better | (worse - {"conflicting_labels"}):
                return min(reasons, key=_MOST_TELLING_FIRST.index)
        # A wrong reply may still leave as an example of what not to say.
        harmless = set() if candidate.right else {"conflicting_labels"}
        if on_prompt - harmless and candidate.has_reply and len(candidate.messages) > turn:
            reasons = doubts.against(_forms(candidate, turn), candidate.verdict) - harmless
            if reasons:
                candidate.contested = "conflicting_labels" in reasons
                return min(reasons, key=_MOST_TELLING_FIRST.index)
        if on_prompt and candidate.correction and doubts.against(_corrected_forms(candidate), candidate.verdict):
            candidate.correction = None
            self._refused_corrections += 1
        if self._use.learns_earlier_replies:
            earlier = (n for n, message in enumerate(candidate.messages[:turn]) if message["role"] == "assistant")
            if any(doubts.against(_forms(candidate, n)) for n in earlier):
                return "earlier_reply_wrong"
        return ""

    @cached_property
    def _outvoted(self) -> set[int]:
        request = self._use.request
        return outvoted_requests(self._guard.project, self._evidence, request) if request else set()


def _forms(candidate: Candidate, turn: int) -> list[Copy]:
    forms = (candidate.stored, candidate.messages) if candidate.masked else (candidate.stored,)
    return [copy_of(messages[:turn], messages[turn]) for messages in forms]


def _corrected_forms(candidate: Candidate) -> list[Copy]:
    end = candidate.judged_turn + 1
    forms = ((candidate.stored, candidate.stored_correction), (candidate.messages, candidate.correction))
    return [copy_of(messages[:end], Message(role="assistant", content=text or "")) for messages, text in forms]
