"""A `revise` verdict outlives a change of meaning or of scale, until a fresh random sample clears it.

A merge can clear it at once, since the distinction is gone, but only for as long as it stays gone.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from labeling.agreement.evidence import Answers
from labeling.agreement.judging import Judge
from labeling.agreement.meanings import first_ratings
from labeling.agreement.scope import Reader
from labeling.agreement.stages import Stage, stages
from labeling.helpers.thresholds import thresholds_of
from labeling.models import Round
from labeling.stats.cells import Cell
from labeling.stats.patterns import Ints
from rubrics.models import RubricVersion

Reason = Literal["meaning", "scale", "merge", "split"]


@dataclass(frozen=True)
class Earlier:
    """A category's last verdict before the question changed, and whether it still holds the category back."""

    version: int
    cell: Cell
    still_held: bool
    fresh_items: int
    # What changed: the meaning, the scale, a merge that cleared the category, or a split that undid such a merge.
    change: Reason = "meaning"
    # Those with two ratings that are no part of a fresh random sample.
    other_items: int = 0


def earlier_verdicts(reader: Reader, question: str) -> dict[str, Earlier]:
    """For the categories that were rated under an earlier meaning, or were held back at another kind of change."""
    evidence, found = _Evidence(reader, question), {}
    for code, name in enumerate(reader.categories.names):
        history = stages(reader.versions, reader.changes, question, name)
        history = [stage for stage in history if stage.last.rubric.question(question).options]
        if len(history) > 1 and (earlier := _Replay(evidence, code).through(history)):
            found[name] = earlier
    return found


class _Evidence:
    """One question's answers as they stood at different times, each read once for all categories."""

    def __init__(self, reader: Reader, question: str) -> None:
        self.reader, self.question = reader, question
        self.judged = cache(self._judged)

    def _judged(self, number: int, meanings: frozenset[int], since: int, until: int | None) -> tuple[Judge, Ints]:
        """With the options of version `number`, and the category of each answer."""
        version = next(each for each in self.reader.versions if each.number == number)
        answers = self.reader.as_of(version, self.question, since=since, until=until)
        question, thresholds = version.rubric.question(self.question), thresholds_of(self.reader.project)
        judge = Judge(question, first_ratings(answers.meaning(meanings)), thresholds)
        return judge, self.reader.categories.codes_of(judge.answers.items)

    @cached_property
    def random_rounds(self) -> list[int]:
        """Those whose items were drawn without a look at them. Taking every item is the largest such sample."""
        drawn = [Round.Selection.RANDOM, Round.Selection.STRATIFIED, Round.Selection.ALL]
        rounds = self.reader.project.rounds.filter(kind__in=[Round.Kind.REVIEW, Round.Kind.TRIAL], selection__in=drawn)
        return list(rounds.values_list("pk", flat=True))

    @cached_property
    def trial_rounds(self) -> list[int]:
        return list(self.reader.project.trials.values_list("after_round", flat=True))


class _Replay:
    """Follows one category's hold from stage to stage."""

    def __init__(self, evidence: _Evidence, code: int) -> None:
        self.evidence, self.code = evidence, code
        self.earlier: Earlier | None = None
        self.past_meanings: set[int] = set()
        # Within one meaning, the first version whose ratings can be a fresh sample.
        self.since = 0
        # The options merged while it was held back; and each hold that merges ended, with their options.
        self.merged: set[str] = set()
        self.ended: list[tuple[Earlier, set[str]]] = []
        self.cleared_by_merge: Earlier | None = None

    def through(self, history: list[Stage]) -> Earlier | None:
        for stage, following in pairwise(history):
            self._cross(stage, following)
        earlier = self._tested(history[-1], history[-1].last, None)
        return earlier if earlier and earlier.still_held else self.cleared_by_merge or earlier

    def _cross(self, stage: Stage, following: Stage) -> None:
        until = None if following.has_new_meaning else stage.last.number
        undone = [each for each in self.ended if following.splits(each[1])]
        self.ended = [(hold, _and_targets(keys, following)) for hold, keys in self.ended if not following.splits(keys)]
        tested = self._tested(stage, stage.last, until)
        verdict = self._verdict(stage, stage.last, until)
        is_held = verdict is not None and verdict.still_held
        if not (following.has_new_meaning or following.has_new_scale or undone):
            if verdict and is_held and following.merged:
                self._merge(stage, following, verdict)
            return
        if following.has_new_meaning:
            self.earlier = verdict
            self.past_meanings |= stage.meanings
        elif (
            verdict
            and is_held
            and (verdict == tested or self._part(stage, stage.last, self.since, until)[1].items.size)
        ):
            # A scale under which nobody rated leaves no verdict behind.
            self.earlier = replace(verdict, change="scale") if following.has_new_scale else verdict
        else:
            self.earlier = tested
        if undone and not (self.earlier and self.earlier.still_held):
            self.earlier = replace(undone[0][0], change="split")
        self.since = following.first if following.has_new_scale or not following.has_new_meaning else 0
        self.merged, self.cleared_by_merge = set(), None

    def _merge(self, stage: Stage, following: Stage, hold: Earlier) -> None:
        self.merged = _and_targets(self.merged | set(following.merged), following)
        once_merged = self._verdict(stage, following.last, stage.last.number)
        if not (once_merged and once_merged.still_held):
            self.ended.append((hold, self.merged))
            self.cleared_by_merge = replace(hold, still_held=False, change="merge")

    def _verdict(self, stage: Stage, options_of: RubricVersion, until: int | None) -> Earlier | None:
        """At the end of the stage: the hold that it took over, if that stands, and otherwise its own."""
        tested = self._tested(stage, options_of, until)
        if tested and tested.still_held:
            return tested
        judge, present = self._part(stage, options_of, 0, until)
        cell = judge.part(present)
        return Earlier(stage.last.number or 0, cell, cell.verdict == "revise", 0) if cell.items else tested

    def _tested(self, stage: Stage, options_of: RubricVersion, until: int | None) -> Earlier | None:
        """The verdict that the stage took over, and if that is a hold, what the fresh sample has made of it."""
        earlier, evidence = self.earlier, self.evidence
        if not (earlier and earlier.still_held):
            return earlier
        judge, present = self._part(stage, options_of, 0, until)
        recent = self._part(stage, options_of, self.since, until)[1]
        seen = evidence.reader.every_meaning(evidence.question).meaning(self.past_meanings - stage.meanings).items
        if self.since:
            seen = np.concatenate([seen, self._part(stage, options_of, 0, self.since - 1)[1].items])
        # A trial drew items that nobody had rated, whoever has rated them since.
        unseen = ~np.isin(recent.items, seen) | np.isin(recent.rounds, evidence.trial_rounds)
        fresh = recent.where(unseen & np.isin(recent.rounds, evidence.random_rounds))
        cell = judge.part(fresh)
        compared = int((np.unique(present.items, return_counts=True)[1] > 1).sum())
        still_held = not _clears(judge, fresh, cell, earlier.cell)
        return replace(
            earlier, still_held=still_held, fresh_items=cell.items, other_items=max(0, compared - cell.items)
        )

    def _part(self, stage: Stage, options_of: RubricVersion, since: int, until: int | None) -> tuple[Judge, Answers]:
        judge, codes = self.evidence.judged(options_of.number or 0, stage.meanings, since, until)
        return judge, judge.answers.where(codes == self.code)


def _and_targets(options: set[str], stage: Stage) -> set[str]:
    return options | {into for key, into in stage.merged.items() if key in options}


def _clears(judge: Judge, fresh: Answers, cell: Cell, failed: Cell) -> bool:
    if cell.verdict == "revise" or cell.items < judge.thresholds.min_items:
        return False
    if judge.question.kind.takes_several and failed.option in judge.question.option_keys:
        return judge.option_as_category(fresh, str(failed.option)).verdict != "revise"
    return True
