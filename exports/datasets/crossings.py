"""Decides whether a turn of a prompt would be on both sides. A turn is compared as stored and as masked.

An ordinary turn belongs to one side, and training gives way to the tests. A common turn, such as a greeting, may lead
up to prompts on both sides, but is never itself both the question of a test and part of a training row.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from exports.datasets.reading import Candidate
from exports.datasets.turns import Turn, TurnIndex, user_turns
from labeling.ledger.queries import exported_sides, exported_turns, other_side, prompts_on_side
from labeling.messages import prompt_hash
from labeling.models import Side
from workspace.models import Project


def forms_of(candidate: Candidate) -> list[list[Turn]]:
    """Its turns as stored, and then as masked if they differ."""
    stored = user_turns(candidate.stored[: min(len(candidate.messages), candidate.judged_turn + 1)])
    return [stored] if candidate.exported_hash == candidate.prompt_hash else [stored, user_turns(candidate.messages)]


@dataclass(frozen=True)
class _OtherSide:
    left: dict[str, bool]  # turns that an export has carried there, and whether it asked them
    alone: set[str]  # items' whole prompts
    within: set[str]  # turns of items' longer prompts


class Crossings:
    def __init__(self, project: Project, index: TurnIndex) -> None:
        self._project, self._index = project, index
        self.brief_cases_trained_on: set[str] = set()

    def screen(self, candidates: Sequence[Candidate], side: str) -> None:
        """Takes candidates of this side."""
        forms = {candidate.pk: forms_of(candidate) for candidate in candidates}
        openings = {candidate.pk: _openings(candidate) for candidate in candidates if len(forms[candidate.pk][0]) > 2}
        hashes = {turn.hash for both in forms.values() for form in both for turn in form}
        there = other_side(side)
        other = _OtherSide(
            exported_turns(self._project, hashes.union(*openings.values()), there),
            prompts_on_side(self._project, hashes, there),
            self._index.on_side(hashes, there),
        )
        is_test = side == Side.HELDOUT
        tested = exported_sides(self._project, [each.prompt_hash for each in candidates]) if is_test else {}
        for candidate in candidates:
            stored, *masked = both = forms[candidate.pk]
            if is_test:
                reasons = [self._against_testing(form, other, is_case=candidate.prompt_hash in tested) for form in both]
                # The index lacks the masked form of a lone turn, so training cannot give way to that.
                if masked and len(stored) == 1 and masked[0][0].hash in other.within:
                    reasons.append("prompt_on_both_sides")
            else:
                reasons = [self._against_training(form, other) for form in both]
                # All that is left of an erased case may be the hash of its whole prompt.
                if not other.left.keys().isdisjoint(openings.get(candidate.pk, ())):
                    reasons.append("exported_on_other_side")
            candidate.reason = next(filter(None, reasons), "")

    def _against_training(self, turns: list[Turn], tests: _OtherSide) -> str:
        common = self._index.common
        for turn in turns:
            if turn.hash not in common or (len(turns) == 1 and not turn.is_brief):
                if turn.hash in tests.left:
                    return "exported_on_other_side"
                if turn.hash in tests.alone or turn.hash in tests.within:
                    return "prompt_on_both_sides"
            elif tests.left.get(turn.hash):
                if not turn.is_brief:
                    return "exported_on_other_side"
                self.brief_cases_trained_on.add(turn.hash)
        return ""

    def _against_testing(self, turns: list[Turn], training: _OtherSide, *, is_case: bool) -> str:
        common = self._index.common
        if any(turn.hash in training.left and turn.hash not in common for turn in turns):
            return "exported_on_other_side"
        if not common.issuperset(turn.hash for turn in turns):
            return "exported_on_other_side" if training.left.get(turns[-1].hash) and not turns[-1].is_brief else ""
        asked = [turn.hash for turn in self._index.asked(turns)]
        if any(turn in training.left for turn in asked):
            return "exported_on_other_side"
        # Training has given way to a case that has left before.
        in_training = any(turn in training.alone or turn in training.within for turn in asked)
        return "common_prompt" if in_training and not is_case else ""


def _openings(candidate: Candidate) -> list[str]:
    """The prompts of two turns or more that this one goes on from."""
    asked = [turn for turn, message in enumerate(candidate.messages) if message["role"] == "user"]
    return [prompt_hash(candidate.stored, turn) for turn in asked[1:-1]]
