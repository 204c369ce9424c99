"""Everything that people have said of one item. Reading it gives up rating the item."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from labeling.conversation.privacy import screen_marks, shown_text
from labeling.helpers.blindness import disclose
from labeling.helpers.shuffling import sees_b_first
from labeling.helpers.values import chosen, decode, display
from labeling.models import Answer, Claim, FinalLabel, Item, Rating, Round
from labeling.personal_data import Mark, find, placeholder
from rubrics.models import RubricVersion
from rubrics.schema import AnswerValue, Question
from workspace.access import Permission, can, require
from workspace.models import User


@dataclass(frozen=True)
class Said:
    """An answer or a label, under the version that it was given in."""

    question: str
    prompt: str
    value: AnswerValue
    words: str
    rubric_version: int | None


@dataclass(frozen=True)
class GivenAnswer(Said):
    id: int
    can_be_a_reply: bool
    names_a_never_event: bool
    standing: str
    votes: bool

    @property
    def why_no_vote(self) -> str:
        if self.votes:
            return ""
        plain = {Answer.Standing.SUPERSEDED, Answer.Standing.SURPLUS, Answer.Standing.GOLD, Answer.Standing.PRACTICE}
        return Answer.Standing(self.standing).label if self.standing in plain else "No longer a vote"


@dataclass(frozen=True)
class PastLabel(Said):
    basis: str
    decision: int | None
    at: datetime
    retired_at: datetime | None


@dataclass(frozen=True)
class PastRating:
    reviewer: str
    round: Round
    answers: list[GivenAnswer]
    note: str
    unsure: bool
    highlights: list[dict[str, Any]]
    marked_words: list[str]
    is_superseded: bool
    at: datetime
    has_other_letters: bool = False  # its author wrote something, at a desk that called Reply B "Reply A"


@dataclass(frozen=True)
class Step:
    """A decision, a referral, a corrected reply or a report."""

    id: int
    kind: str
    by: str
    text: str
    at: datetime
    cause: str = ""
    questions: tuple[str, ...] = ()
    approved: bool = False
    withdrawn: bool = False


@dataclass(frozen=True)
class History:
    """Each list is oldest first."""

    ratings: list[PastRating]
    labels: list[PastLabel]
    decisions: list[Step]
    referrals: list[Step]
    corrected_replies: list[Step]

    @property
    def highlights(self) -> list[dict[str, Any]]:
        current = (rating for rating in self.ratings if not rating.is_superseded)
        return [words | {"by": rating.reviewer} for rating in current for words in rating.highlights]

    @property
    def suggested_replies(self) -> list[tuple[str, GivenAnswer]]:
        """Who wrote each, less those that have become corrected replies."""
        taken = {reply.text for reply in self.corrected_replies}
        given = ((rating.reviewer, answer) for rating in self.ratings for answer in rating.answers if answer.votes)
        return [(name, answer) for name, answer in given if answer.can_be_a_reply and answer.words not in taken]

    @property
    def open_suggestions(self) -> list[Step]:
        return [reply for reply in self.corrected_replies if not (reply.approved or reply.withdrawn)]

    @property
    def reply_in_force(self) -> Step | None:
        return next((reply for reply in reversed(self.corrected_replies) if reply.approved), None)


def can_be_a_reply(question: Question) -> bool:
    """A rubric collects better replies from reviewers with a text question about the reply."""
    return question.kind.is_free_text and question.needs_reply


def read_history(viewer: User, item: Item, *, with_names: bool) -> History:
    """Without names, reviewers are numbered in the order in which they rated this item."""
    # A reviewer gets here from a thread or a meeting, having given up rating the item.
    gave_up = not can(viewer, Permission.ADJUDICATE, item.project) and item.disclosures.filter(user=viewer).exists()
    require(viewer, Permission.REVIEW if gave_up else Permission.ADJUDICATE, item.project)
    ratings = list(
        item.ratings.select_related("reviewer", "round_item__round").prefetch_related("answers").order_by("pk")
    )
    labels = list(item.final_labels.order_by("pk"))
    # After the reads, so that it covers whatever they found.
    disclose(viewer, item.project, Item.objects.filter(pk=item.pk))
    versions = RubricVersion.objects.in_bulk({row.version_id for row in ratings} | {row.version_id for row in labels})
    marks = screen_marks(item.project, item.text.messages, item.pk)
    raters = dict.fromkeys(rating.reviewer for rating in ratings)
    aliases = {} if with_names else {user: f"Reviewer {number}" for number, user in enumerate(raters, 1)}

    def name(user: User) -> str:
        return str(user) if with_names or user == viewer else aliases.get(user, "A reviewer")

    replaced = {rating.supersedes_id for rating in ratings}
    return History(
        ratings=[
            _rating(rating, item, versions[rating.version_id], name(rating.reviewer), marks, rating.pk in replaced)
            for rating in ratings
        ],
        labels=[_label(label, versions[label.version_id]) for label in labels],
        decisions=[
            Step(each.pk, "decided", str(each.adjudicator), shown_text(each.reason, marks), each.created_at, each.cause)
            for each in item.decisions.select_related("adjudicator").order_by("pk")
        ],
        referrals=[
            Step(
                each.pk,
                each.kind,
                str(each.adjudicator),
                shown_text(each.reason, marks),
                each.created_at,
                questions=tuple(each.questions),
            )
            for each in item.referrals.select_related("adjudicator").order_by("pk")
        ],
        corrected_replies=[
            Step(
                each.pk,
                "corrected_reply",
                str(each.written_by) if each.written_by_id == each.approved_by_id else name(each.written_by),
                shown_text(each.text, marks),
                each.created_at,
                approved=each.approved_by_id is not None,
                withdrawn=each.withdrawn_at is not None,
            )
            for each in item.corrected_replies.select_related("written_by").order_by("pk")
        ],
    )


def shown_appeal(item: Item) -> dict[str, Any] | None:
    if not hasattr(item, "appeal"):
        return None
    marks = screen_marks(item.project, item.text.messages, item.pk)
    return {"message": shown_text(item.appeal.message, marks), "at": item.appeal.created_at}


def broken_reports(marks: Mapping[int, list[Mark] | None]) -> dict[int, list[Step]]:
    """For the items whose marks are given. Reports hold no answers, so reading them gives nothing up."""
    reports: dict[int, list[Step]] = {item_id: [] for item_id in marks}
    claims = Claim.objects.filter(round_item__item__in=reports, state=Claim.State.BROKEN).order_by("pk")
    for claim in claims.select_related("reviewer", "round_item"):
        item_id = claim.round_item.item_id
        note = shown_text(claim.note, marks[item_id])
        reports[item_id].append(Step(claim.pk, "reported", str(claim.reviewer), note, claim.created_at))
    return reports


def _said(version: RubricVersion, key: str, stored: str) -> tuple[str, str, AnswerValue, str, int | None]:
    question = version.rubric.question(key)
    return key, question.prompt, decode(question, stored), display(question, stored), version.number


def _label(label: FinalLabel, version: RubricVersion) -> PastLabel:
    said = _said(version, label.question, label.value)
    return PastLabel(*said, label.basis, label.decision_id, label.created_at, label.retired_at)


def _rating(
    rating: Rating, item: Item, version: RubricVersion, name: str, marks: list[Mark] | None, is_superseded: bool
) -> PastRating:
    def given(answer: Answer) -> GivenAnswer:
        question = version.rubric.question(answer.question)
        said = _said(version, question.key, shown_text(answer.value, marks if question.kind.is_free_text else None))
        never_events = question.keys_meaning("never_event") & set(chosen(answer.value))
        return GivenAnswer(
            *said, answer.pk, can_be_a_reply(question), bool(never_events), answer.standing, answer.votes
        )

    texts = (each.value for each in rating.answers.all() if version.rubric.question(each.question).kind.is_free_text)
    wrote = rating.note or any(texts)
    return PastRating(
        reviewer=name,
        round=rating.round_item.round,
        answers=[given(answer) for answer in sorted(rating.answers.all(), key=lambda answer: answer.pk)],
        note=shown_text(rating.note, marks),
        unsure=rating.unsure,
        highlights=rating.highlights,
        marked_words=[_quote(item, words, marks) for words in rating.highlights if not item.erased_at],
        is_superseded=is_superseded,
        at=rating.created_at,
        has_other_letters=bool(
            item.is_pair and wrote and rating.claim_id and sees_b_first(rating.reviewer_id, item.pk)
        ),
    )


def _quote(item: Item, words: dict[str, int], marks: list[Mark] | None) -> str:
    """A selection that cuts into personal data takes all of it, so that no part escapes the mask."""
    text, start, end = item.text.messages[words["turn"]]["content"], words["start"], words["end"]
    pieces = []
    for span in find(text, marks) if marks is not None else ():
        if span.start < end and start < span.end:
            pieces += [text[start : span.start], placeholder(span.kind)]
            start = span.end
    return "".join([*pieces, text[start:end]])
