"""An item's history, laid out for reading: answers side by side, and what happened in order."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from labeling.items.history import GivenAnswer, History, PastLabel, PastRating
from labeling.models import Decision, FinalLabel, Item, Referral, Round
from labeling.settlement.rules import Reason
from rubrics.schema import Question, Rubric

REASONS = {
    Reason.DISAGREEMENT: "Reviewers differ",
    Reason.NEVER_EVENT: "Possible never-event",
    Reason.UNSURE: "The reviewer was unsure",
    Reason.UNANSWERED: "Not answered by all",
    Reason.NO_DECIDER: "Nobody in the deciding group answered",
    Reason.REOPENED: "Reopened",
}


class Line(NamedTuple):
    question: Question
    answers: list[GivenAnswer | None]  # one for each rating
    label: PastLabel | None
    reason: str  # why it waits for a decision


@dataclass(frozen=True)
class Comparison:
    ratings: list[PastRating]
    lines: list[Line]

    @property
    def has_notes(self) -> bool:
        return any(rating.note or rating.marked_words or rating.has_other_letters for rating in self.ratings)

    @property
    def has_labels(self) -> bool:
        return any(line.label for line in self.lines)


class Event(NamedTuple):
    at: datetime
    title: str
    details: list[str]
    text: str = ""


def dispute_reasons(item: Item) -> dict[str, str]:
    return dict(item.dispute.reasons) if hasattr(item, "dispute") else {}


def compare(rubric: Rubric, item: Item, history: History) -> Comparison:
    ratings = [rating for rating in history.ratings if _bears_on_the_label(rating)]
    given = [{answer.question: answer for answer in rating.answers} for rating in ratings]
    labels = {label.question: label for label in history.labels if not label.retired_at}
    reasons = {key: REASONS[Reason(reason)] for key, reason in dispute_reasons(item).items() if not item.erased_at}
    lines = (
        Line(
            question,
            [each.get(question.key) for each in given],
            labels.get(question.key),
            reasons.get(question.key, ""),
        )
        for question in rubric.questions
    )
    return Comparison(ratings, [line for line in lines if any(line.answers) or line.label or line.reason])


def timeline(history: History) -> list[Event]:
    """Oldest first."""
    events = [_rated(rating) for rating in history.ratings]
    automatic = (label for label in history.labels if not label.decision)
    for at, labels in groupby(automatic, key=lambda label: label.at):
        events.append(Event(at, "Final labels", [_labelled(label, show_basis=True) for label in labels]))
    for step in history.decisions:
        cause = f" ({Decision.Cause(step.cause).label.lower()})" if step.cause else ""
        decided = [_labelled(label) for label in history.labels if label.decision == step.id]
        events.append(Event(step.at, f"{step.by} decided{cause}", decided, step.text))
    for step in history.referrals:
        events.append(Event(step.at, f"{Referral.Kind(step.kind).label} by {step.by}", list(step.questions), step.text))
    events += [Event(step.at, f"{step.by} wrote a corrected reply", []) for step in history.corrected_replies]
    return sorted(events, key=lambda event: event.at)


def _bears_on_the_label(rating: PastRating) -> bool:
    reported = any(answer.names_a_never_event for answer in rating.answers)
    return rating.round.kind != Round.Kind.PRACTICE and (reported or not rating.is_superseded)


def _rated(rating: PastRating) -> Event:
    version = next((answer.rubric_version for answer in rating.answers), None)
    remarks = [
        rating.round.name,
        *([f"rubric version {version}"] if version else []),
        *(["unsure"] if rating.unsure else []),
        *(["corrected later"] if rating.is_superseded else []),
        *(["wrote with A and B the other way round"] if rating.has_other_letters else []),
    ]
    answers = [f"{answer.prompt} {answer.words}" for answer in rating.answers]
    return Event(rating.at, f"{rating.reviewer} rated ({', '.join(remarks)})", answers, rating.note)


def _labelled(label: PastLabel, *, show_basis: bool = False) -> str:
    remarks = [FinalLabel.Basis(label.basis).label.lower()] * show_basis + ["since replaced"] * bool(label.retired_at)
    return f"{label.prompt} {label.words}" + (f" ({', '.join(remarks)})" if remarks else "")
