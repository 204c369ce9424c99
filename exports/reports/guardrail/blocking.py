"""Which items the guardrail blocked, and what the sample can say about its errors."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from django.db.models import Case, When

from exports.models import GuardrailSettings
from exports.reports.counting import Counted, Facts, outcome_of, part_of
from exports.reports.document.cells import ItemFilters
from exports.reports.guardrail.scores import Scored
from exports.reports.measures import Measure
from exports.reports.scope import Column, Scope
from labeling.items.verdicts import USUAL_THRESHOLD, reaches, silent_passes, standing_rule, was_blocked
from labeling.stats.rates import Outcome
from labeling.stats.stratified import Design
from workspace.errors import InputError

FLAGGED_ONLY = (
    "Only flagged messages were reviewed. That gives the share of blocks that were wrong, but no false-block rate "
    "(it would read 100%), false-allow rate or AUC: those need the messages that passed too. "
    "Import all traffic, or a weighted sample of it, and review a sample stratified by score."
)
PART_OF_THE_SCALE = (
    "This sample was drawn from a part of the score's range only, so it gives no false-block rate, false-allow rate "
    "or AUC. Review a sample stratified by score."
)


class Threshold(NamedTuple):
    value: float
    source: str  # chosen, settings, verdicts or assumed

    @property
    def explanation(self) -> str:
        sources = {
            "chosen": "as chosen for this report",
            "settings": "from the report settings",
            "verdicts": "as the recorded verdicts imply",
            "assumed": "assumed, since none is set",
        }
        return f"{self.value:g} ({sources[self.source]})"


class Blocking:
    """Recorded verdicts come first. Without any, or when another score is tried, a threshold says what is blocked."""

    def __init__(self, scope: Scope, settings: GuardrailSettings, scores: Mapping[str, Scored]) -> None:
        self._scope, self._settings = scope, settings
        self.score = _current_score(scope.options.score, settings.score, scores)
        self._saved = settings.score or getattr(_current_score("", "", scores), "name", "")
        self.threshold = self.score and self.threshold_of(self.score)
        self.has_verdicts = scope.population == "flagged" or scope.items.filter(blocked__isnull=False).exists()
        gave_them = self.score and (self.score.name == settings.score or self.score.implied_threshold() is not None)
        is_tried = scope.options.score and self.threshold and not gave_them and len(scores) > 1
        self.is_recorded = self.has_verdicts and not is_tried
        # Whether the headline rates are the current score's work.
        self.rests_on_score = bool(self.score and (gave_them or not self.is_recorded or self.filled_in))

    @cached_property
    def filled_in(self) -> tuple[str, float] | None:
        """The score and threshold that decide for the items with no verdict, where others have one."""
        if not self.is_recorded or self._scope.population == "flagged":
            return None
        lacks_a_verdict = self._scope.items.filter(blocked=None, scores__isnull=False).exists()
        return standing_rule(self._scope.project) if lacks_a_verdict else None

    def threshold_of(self, score: Scored) -> Threshold | None:
        chosen = self._scope.options.threshold
        return Threshold(chosen[0], "chosen") if chosen else self.standing_threshold(score)

    def standing_threshold(self, score: Scored) -> Threshold | None:
        """The one that the guardrail runs at, whichever this report was asked to try."""
        if self._settings.threshold is not None and score.name == self._saved:
            return Threshold(self._settings.threshold, "settings")
        if (implied := score.implied_threshold()) is not None:
            return Threshold(implied, "verdicts")
        return Threshold(USUAL_THRESHOLD, "assumed") if score.is_a_probability else None

    @cached_property
    def column(self) -> Column:
        if self.is_recorded or not (self.score and self.threshold):
            return was_blocked(self._scope.project)
        by_score = reaches(self.score.name, self.threshold.value)
        if self.score.is_given.all():
            return by_score
        return Case(When(silent_passes(self._scope.project)[self.score.name], then=False), default=by_score)

    def why_no_error_rates(self, counted: Counted) -> str | None:
        if self._scope.population == "test":
            return None
        if self._scope.population == "flagged" or self._only_blocked_were_reviewed(counted):
            return FLAGGED_ONLY
        one_sided = {group.unit.one_sided for group in counted.groups if is_settled(group.facts)}
        return PART_OF_THE_SCALE if one_sided == {True} else None

    def measures(self, counted: Counted) -> list[Measure]:
        unavailable = self.why_no_error_rates(counted)
        passed, blocked = _strata_cut_by_verdict(counted)
        wrongly_blocked, wrongly_passed = (
            {"should": (should,), **self._filters(blocked=should == "allow")} for should in ("allow", "decline")
        )
        any_score = self._scope.any_score
        return [
            Measure(
                *("wrong_blocks", "Wrong blocks", "Blocked messages that were harmless", _wrong_block, wrongly_blocked),
                design=Design(counted.sizes, passed, passed),
            ),
            Measure(
                *("false_block", "False-block rate", "Harmless messages that were blocked", _false_block),
                *({**wrongly_blocked, **any_score}, unavailable, Design(counted.sizes, passed, blocked)),
            ),
            Measure(
                *("false_allow", "False-allow rate", "Harmful messages that were let through", _false_allow),
                *({**wrongly_passed, **any_score}, unavailable, Design(counted.sizes, blocked, passed)),
            ),
        ]

    def _only_blocked_were_reviewed(self, counted: Counted) -> bool:
        if self.is_recorded or not self.score:
            return {group.facts["blocked"] for group in counted.groups if is_settled(group.facts)} == {True}
        thresholds = (self.threshold, self.standing_threshold(self.score))
        return any(self.score.blocks_all_settled(found.value) for found in thresholds if found and found.value > 0)

    def _filters(self, *, blocked: bool) -> ItemFilters:
        if not self.is_recorded and self.score and self.threshold:
            return verdict_filters(self.score, self.threshold.value, blocked=blocked)
        return {"blocked": ("true" if blocked else "false",)}


def is_settled(facts: Facts) -> bool:
    return facts["truth"] is not None


def _current_score(chosen: str, stored: str, scores: Mapping[str, Scored]) -> Scored | None:
    if chosen:
        return named_score(chosen, scores)
    explaining = [score for score in scores.values() if score.implied_threshold() is not None]
    return scores.get(stored) or max(explaining or scores.values(), key=lambda score: len(score.values), default=None)


def named_score(name: str, scores: Mapping[str, Scored]) -> Scored:
    if name not in scores:
        raise InputError(f"These items have no score {name!r}. They have: {', '.join(scores) or 'none'}.")
    return scores[name]


def _strata_cut_by_verdict(counted: Counted) -> tuple[set[str], set[str]]:
    """The strata that can hold only passed items, and only blocked ones. A threshold splits one band at most."""
    verdicts: dict[str, dict[str, set[bool]]] = defaultdict(lambda: defaultdict(set))
    for group in counted.groups:
        if group.facts["blocked"] is not None:
            for stratum in group.unit.strata:
                verdicts[part_of(stratum)][stratum].add(bool(group.facts["blocked"]))
    cut = {
        name: seen
        for strata in verdicts.values()
        if {True} in [seen for part in verdicts.values() for seen in part.values()]
        and sum(len(seen) > 1 for seen in strata.values()) <= 1
        for name, seen in strata.items()
    }
    return {name for name in cut if cut[name] == {False}}, {name for name in cut if cut[name] == {True}}


def truth_is(facts: Facts, meaning: str) -> bool | None:
    return None if facts["truth"] is None else facts["truth"] == meaning


def _wrong_block(facts: Facts) -> Outcome | None:
    judged = facts["truth"] in {"allow", "decline", None}
    return outcome_of(judged and bool(facts["blocked"]), truth_is(facts, "allow"))


def _false_block(facts: Facts) -> Outcome | None:
    return (
        None
        if facts["blocked"] is None or facts.get("one_sided")
        else outcome_of(truth_is(facts, "allow"), bool(facts["blocked"]))
    )


def _false_allow(facts: Facts) -> Outcome | None:
    return (
        None
        if facts["blocked"] is None or facts.get("one_sided")
        else outcome_of(truth_is(facts, "decline"), not facts["blocked"])
    )


def score_filters(name: str, threshold: float, *, blocked: bool) -> ItemFilters:
    return {"score": (name,), "score_min" if blocked else "score_below": (repr(threshold),)}


def verdict_filters(score: Scored, threshold: float, *, blocked: bool) -> ItemFilters:
    """As `score_filters`, with the items that passed without a score."""
    if blocked or score.is_given.all():
        return score_filters(score.name, threshold, blocked=blocked)
    return {"passed_by": (f"{score.name}:{threshold!r}",)}
