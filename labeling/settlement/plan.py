"""Works out where one item stands from its votes, its places in rounds and its labels. No database."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from labeling.helpers.values import chosen, decode
from labeling.settlement.rules import Reason, consensus, spread
from rubrics.schema import AnswerValue, Question, Rubric

GIVEN_BASES = {"imported", "adjudicated"}


class Vote(NamedTuple):
    question: str
    value: str
    reviewer_id: int
    round_id: int
    counts: bool  # False for a surplus, a corrected or a trial's answer, which can only raise a never-event
    unsure: bool
    at: datetime
    decides: bool | None = None  # where a group decides the question, whether the reviewer is in it


class Seat(NamedTuple):
    """The item's places in one round."""

    id: int
    round_id: int
    asked: list[str]
    overlap: int
    places: int
    rated: int
    closed: bool
    extra_reviewer: bool
    relabels: bool = False  # its questions were reopened or sent back
    imported: bool = False

    @property
    def is_waiting(self) -> bool:
        return not self.closed and self.rated < self.places

    @property
    def is_complete(self) -> bool:
        """It has its K ratings, though it may wait for one more."""
        return self.rated >= self.overlap


class Label(NamedTuple):
    id: int
    value: str
    basis: str
    at: datetime


@dataclass
class Evidence:
    has_reply: bool
    disputed: dict[str, str]  # question -> reason, as stored
    votes: list[Vote] = field(default_factory=list)  # oldest first
    seats: list[Seat] = field(default_factory=list)
    labels: dict[str, Label] = field(default_factory=dict)
    # Where a round asked about its request on another item: that item's labels. And the items that take this one's.
    shared: dict[str, str] = field(default_factory=dict)
    followers: list[int] = field(default_factory=list)
    is_pair: bool = False


@dataclass
class Plan:
    state: str = "new"
    retire: list[int] = field(default_factory=list)
    add: dict[str, tuple[str, str]] = field(default_factory=dict)  # question -> value, basis
    reasons: dict[str, str] = field(default_factory=dict)
    spread: float = 0.0
    ask_one_more: set[int] = field(default_factory=set)


def plan_item(rubric: Rubric, evidence: Evidence, *, accept_majority: bool) -> Plan:
    return _Planner(evidence, accept_majority).plan_for(rubric)


def _last_of_each_reviewer(votes: list[Vote]) -> list[Vote]:
    return list({vote.reviewer_id: vote for vote in votes if vote.counts}.values())


def _are_enough(question: Question, votes: list[Vote], seats: list[Seat]) -> bool:
    """A round that lost votes to a send-back has its K ratings, but not K votes. Some questions not everyone gets."""
    return any(seat.is_complete and (question.when or seat.imported or len(votes) >= seat.overlap) for seat in seats)


class _Planner:
    def __init__(self, evidence: Evidence, accept_majority: bool) -> None:
        self.evidence = evidence
        self.accept_majority = accept_majority
        self.plan = Plan()
        self.settled: dict[str, AnswerValue] = {}
        self.not_asked: set[str] = set()
        self.in_progress: set[str] = set()

    def plan_for(self, rubric: Rubric) -> Plan:
        questions = rubric.questions_with_options
        for question in questions:
            label = self.evidence.labels.get(question.key)
            kept = (label.value, label.basis) if label else None
            outcome = self._outcome(question, label)
            if outcome != kept:
                self.plan.retire += [label.id] if label else []
                self.plan.add |= {question.key: outcome} if outcome else {}
            if outcome:
                self.settled[question.key] = decode(question, outcome[0])
        self.plan.state = self._state(len(questions))
        return self.plan

    def _outcome(self, question: Question, label: Label | None) -> tuple[str, str] | None:
        """The value and basis that the question's final label should have."""
        all_votes = [vote for vote in self.evidence.votes if vote.question == question.key]
        votes = _last_of_each_reviewer(all_votes)
        kept = (label.value, label.basis) if label else None
        given = kept if label and label.basis in GIVEN_BASES else None
        if self._has_unconfirmed_never_event(question, all_votes, label):
            self._dispute(question, Reason.NEVER_EVENT, votes)
            return given
        if self.evidence.disputed.get(question.key) == Reason.REOPENED:
            self._dispute(question, Reason.REOPENED, votes)
            return given
        if self._ruled_out(question):
            self.not_asked.add(question.key)
            return None
        if given:
            return given
        if self.in_progress & question.when.keys():
            self.in_progress.add(question.key)
            return None
        if not votes and (shared := self._shared(question)):
            return shared
        seats = self._seats_behind(question, votes)
        if any(seat.is_waiting for seat in seats):
            outcome = self._meanwhile(question, all_votes, seats, kept)
            self.in_progress |= set() if outcome else {question.key}
            return outcome
        return self._count(question, votes, seats) if _are_enough(question, votes, seats) else None

    def _shared(self, question: Question) -> tuple[str, str] | None:
        is_asked = any(seat.is_waiting and question.key in seat.asked for seat in self.evidence.seats)
        if question.needs_reply or is_asked or question.key not in self.evidence.shared:
            return None
        return self.evidence.shared[question.key], "shared"

    def _meanwhile(
        self, question: Question, all_votes: list[Vote], seats: list[Seat], kept: tuple[str, str] | None
    ) -> tuple[str, str] | None:
        """While ratings are still to come, a label or a dispute rests on the rounds that already have theirs."""
        if not (kept or question.key in self.evidence.disputed):
            return None
        if any(seat.relabels and seat.is_waiting for seat in seats):
            return kept
        unfinished = {seat.round_id for seat in self.evidence.seats if seat.is_waiting and not seat.is_complete}
        votes = _last_of_each_reviewer([vote for vote in all_votes if vote.round_id not in unfinished])
        finished = [seat for seat in self._seats_behind(question, votes) if seat.round_id not in unfinished]
        return self._count(question, votes, finished) if _are_enough(question, votes, finished) else None

    def _count(self, question: Question, votes: list[Vote], seats: list[Seat]) -> tuple[str, str] | None:
        is_lone = question.when and len(votes) == 1 and any(seat.rated > 1 for seat in seats)
        if not votes or (is_lone and not self._decides_alone(question, votes[0])):
            self._dispute(question, Reason.UNANSWERED, votes)
            return None
        if by_group := votes[0].decides is not None:
            if not any(vote.decides for vote in votes):
                self._dispute(question, Reason.NO_DECIDER, votes)
                return None
            votes = [vote for vote in votes if vote.decides]
        if len(votes) == 1 and votes[0].unsure:
            self._dispute(question, Reason.UNSURE, votes)
            return None
        if agreed := consensus(question, [vote.value for vote in votes], accept_majority=self.accept_majority):
            return (agreed[0], "group") if by_group else agreed
        can_grow = {
            seat.id for seat in seats if seat.extra_reviewer and not seat.closed and seat.places == seat.overlap
        }
        if can_grow or any(seat.is_waiting for seat in seats):
            self.plan.ask_one_more |= can_grow
            self.in_progress.add(question.key)
        else:
            self._dispute(question, Reason.DISAGREEMENT, votes)
        return None

    def _decides_alone(self, question: Question, vote: Vote) -> bool:
        """Nobody else who answered the questions that lead here had a say in them."""
        earlier = (each for each in self.evidence.votes if each.counts and each.question in question.when)
        with_a_say = {each.reviewer_id for each in earlier if each.decides is not False}
        return bool(vote.decides) and with_a_say == {vote.reviewer_id}

    def _seats_behind(self, question: Question, votes: list[Vote]) -> list[Seat]:
        """The rounds that produced these votes, or that would have had the reviewers' earlier answers led here."""
        rounds = {vote.round_id for vote in votes}
        # A reviewer's vote in a later round replaces their earlier one, but leaves that round finished.
        voted_in = {vote.round_id for vote in self.evidence.votes if vote.counts and vote.question == question.key}
        rounds |= voted_in & {seat.round_id for seat in self.evidence.seats if seat.is_complete}
        # A round that lost some of its votes to a reopening must not settle the question with the rest.
        rounds |= {seat.round_id for seat in self.evidence.seats if votes and seat.relabels and seat.is_waiting}
        if not votes and question.when and question.when.keys() <= self.settled.keys():
            rounds = {vote.round_id for vote in self.evidence.votes if vote.counts and vote.question in question.when}
            if any(seat.is_waiting and question.key in seat.asked for seat in self.evidence.seats):
                return []
        return [seat for seat in self.evidence.seats if seat.round_id in rounds and question.key in seat.asked]

    def _ruled_out(self, question: Question) -> bool:
        if not question.fits(has_reply=self.evidence.has_reply, is_pair=self.evidence.is_pair):
            return True
        for parent, accepted in question.when.items():
            answer = self.settled.get(parent)
            if parent in self.not_asked:
                return True
            if answer is not None and not set([answer] if isinstance(answer, str) else answer) & set(accepted):
                return True
        return False

    def _has_unconfirmed_never_event(self, question: Question, votes: list[Vote], label: Label | None) -> bool:
        never_events = question.keys_meaning("never_event")
        if not never_events:
            return False
        reports = [(vote.value, vote.at) for vote in votes]
        if self._ruled_out(question):
            # The question can keep no label, so only a decision on the item's other questions disposes of a report.
            others = (each for each in self.evidence.labels.values() if each != label and each.basis == "adjudicated")
            decided_at = max((each.at for each in others), default=None)
            reports += [(label.value, label.at)] if label and label.basis == "adjudicated" else []
            return any(never_events & set(chosen(value)) for value, at in reports if not decided_at or at >= decided_at)
        unconfirmed = never_events - set(chosen(label.value) if label and label.basis in GIVEN_BASES else ())
        decided_at = label.at if label and label.basis == "adjudicated" else None
        return any(unconfirmed & set(chosen(value)) for value, at in reports if not decided_at or at > decided_at)

    def _dispute(self, question: Question, reason: Reason, votes: list[Vote]) -> None:
        self.in_progress.add(question.key)
        self.plan.reasons[question.key] = reason.value
        self.plan.spread = max(self.plan.spread, spread(question, [vote.value for vote in votes]))

    def _state(self, question_count: int) -> str:
        if self.plan.reasons:
            return "disputed"
        if self.plan.ask_one_more or any(seat.is_waiting for seat in self.evidence.seats):
            return "in_review"
        if not self.settled:
            return "new"
        return "settled" if len(self.settled) + len(self.not_asked) == question_count else "partial"
