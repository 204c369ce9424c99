"""A reviewer's own ratings, and where an adjudicator decided otherwise."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from labeling.conversation.privacy import screen_marks_by_item, shown_text
from labeling.helpers.blindness import disclose, still_to_rate
from labeling.helpers.shuffling import own_words, sees_b_first
from labeling.helpers.values import decode, display
from labeling.models import Answer, Decision, FinalLabel, Item, Rating, Round
from labeling.personal_data import Mark
from labeling.review.queries import opt_outs_of
from rubrics.schema import AnswerValue
from workspace.access import Permission, require
from workspace.models import Project, User

PAGE_SIZE = 25
_EXCERPT = 160


class Difference(NamedTuple):
    question: str
    prompt: str
    yours: str
    decided: str
    reason: str
    cause: str


class Entry(NamedTuple):
    rating: Rating
    excerpt: str | None  # None behind a content warning
    values: dict[str, AnswerValue]
    answers: list[str]  # in words
    is_surplus: bool
    differences: list[Difference]

    @property
    def is_swapped(self) -> bool:
        return self.rating.item.is_pair and sees_b_first(self.rating.reviewer_id, self.rating.item_id)


class HistoryPage(NamedTuple):
    entries: list[Entry]
    older_than: int | None  # where the next page starts
    has_opt_outs: bool = False  # whose items are left out


def own_ratings(actor: User, project: Project, before: int | None = None) -> HistoryPage:
    """Newest first. It says nothing of other people's answers, and a gold item looks like any other."""
    return _page(actor, project, _latest(actor, project, before), {})


def differences(actor: User, project: Project, before: int | None = None) -> HistoryPage:
    """Ratings that a decision differs from, whichever came first. Reading them counts as seeing others' answers."""
    found = list(differing_ratings(actor, project, before)[: PAGE_SIZE + 1])
    item_ids = [rating.item_id for rating in found[:PAGE_SIZE]]
    disclose(actor, project, Item.objects.filter(pk__in=item_ids))
    labels = FinalLabel.objects.current().filter(item__in=item_ids, decision__isnull=False)
    by_question = {(label.item_id, label.question): label for label in labels.select_related("decision", "version")}
    return _page(actor, project, found, by_question)


def differing_ratings(actor: User, project: Project, before: int | None = None) -> QuerySet[Rating]:
    decided = FinalLabel.objects.current().filter(item=OuterRef("item"), question=OuterRef("question"))
    against = decided.filter(decision__isnull=False).exclude(value=OuterRef("mapped_value"))
    overruled = Answer.objects.filter(Exists(against))
    not_blind = Item.objects.filter(pk=OuterRef("item")).exclude(still_to_rate(actor, project))
    ratings = _latest(actor, project, before).filter(
        Exists(overruled.filter(rating=OuterRef("pk"))), Exists(not_blind), round_item__is_gold=False
    )
    # Decisions are few, so this spares most ratings the conditions above.
    ratings = ratings.filter(item__in=Decision.objects.values("item"))
    return ratings.exclude(round_item__round__kind__in=[Round.Kind.TRIAL, Round.Kind.PRACTICE])


def ratings_to_show(actor: User, project: Project) -> QuerySet[Rating]:
    """Those given at the desk, less those in categories that the reviewer has opted out of since."""
    own = Rating.objects.filter(project=project, reviewer=actor, claim__isnull=False)
    return own.exclude(item__category__in=opt_outs_of(actor, project))


def _latest(actor: User, project: Project, before: int | None) -> QuerySet[Rating]:
    require(actor, Permission.REVIEW, project)
    ratings = ratings_to_show(actor, project).filter(superseded_by=None)
    return (
        (ratings.filter(pk__lt=before) if before else ratings)
        .select_related("item__text", "round_item__round")
        .prefetch_related("answers", "version")
        .order_by("-pk")
    )


def _page(
    actor: User,
    project: Project,
    ratings: Sequence[Rating] | QuerySet[Rating],
    decided: dict[tuple[int, str], FinalLabel],
) -> HistoryPage:
    found = list(ratings[: PAGE_SIZE + 1])
    shown = found[:PAGE_SIZE]
    marks = screen_marks_by_item(project, [rating.item for rating in shown])
    entries = []
    for rating in shown:
        item, rubric, answers = rating.item, rating.version.rubric, rating.answers.all()
        asked = [turn["content"] for turn in item.text.messages[: item.judged_turn + 1] if turn["role"] == "user"]
        excerpt = shown_text(asked[-1] if asked else "", marks[item.pk])[: _EXCERPT + 1]
        entries.append(
            Entry(
                rating,
                None if item.category in project.blurred_categories else excerpt,
                {answer.question: decode(rubric.question(answer.question), answer.value) for answer in answers},
                [own_words(rubric.question(each.question), each.value, actor.pk, item.pk) for each in answers],
                any(answer.standing == Answer.Standing.SURPLUS for answer in answers),
                [
                    _difference(rating, answer, label, marks[item.pk])
                    for answer in answers
                    if (label := decided.get((item.pk, answer.question))) and label.value != answer.mapped_value
                ],
            )
        )
    return HistoryPage(entries, shown[-1].pk if len(found) > PAGE_SIZE else None, bool(opt_outs_of(actor, project)))


def _difference(rating: Rating, answer: Answer, label: FinalLabel, marks: list[Mark] | None) -> Difference:
    question, decision = rating.version.rubric.question(answer.question), label.decision
    return Difference(
        question.key,
        question.prompt,
        display(question, answer.value),
        display(label.version.rubric.question(label.question), label.value),
        shown_text(decision.reason, marks) if decision else "",
        decision.get_cause_display() if decision else "",
    )
