"""What a reviewer is shown of a claim, on the page and through the API."""

from typing import Any, NamedTuple

from labeling.conversation.privacy import screen_marks, shown_text
from labeling.formats.records import FILE_JUDGE
from labeling.helpers.shuffling import reply_order
from labeling.helpers.values import decode, display
from labeling.models import Answer, Appeal, Claim, Item, Rating
from labeling.review.questions import DeskQuestion, desk_questions
from labeling.review.submissions import asked_of
from labeling.revision.notice import Notice, what_changed
from rubrics.schema import AnswerValue, Rubric
from workspace.models import Project, User


class Signal(NamedTuple):
    name: str
    value: str


def questions_for(
    claim: Claim, answers: dict[str, AnswerValue] | None = None, rubric: Rubric | None = None
) -> list[DeskQuestion]:
    """`rubric` is the claim's, in the words to show."""
    seat, rubric = claim.round_item, rubric or claim.version.rubric
    return desk_questions(rubric, seat.item.has_reply, *asked_of(seat, rubric), answers, replies_of(claim))


def replies_of(claim: Claim) -> tuple[str, ...]:
    """The names of a pair's replies, in the order in which this reviewer sees them."""
    item = claim.round_item.item
    return reply_order(claim.reviewer_id, item.pk) if item.is_pair else ()


def answers_of(rating: Rating, rubric: Rubric) -> dict[str, AnswerValue]:
    stored = Answer.objects.filter(rating=rating).values_list("question", "value")
    return {key: decode(rubric.question(key), value) for key, value in stored}


def appeal_of(claim: Claim) -> dict[str, Any] | None:
    """None for a gold item too, whose old appeal would give it away."""
    item = claim.round_item.item
    appeal: Appeal | None = getattr(item, "appeal", None)
    if appeal is None or claim.round_item.is_gold:
        return None
    marks = screen_marks(claim.project, item.text.messages, item.pk) if appeal.message else None
    return {"message": shown_text(appeal.message, marks), "created_at": appeal.created_at}


def rubric_notice(reviewer: User, claim: Claim) -> Notice | None:
    """A claim that was made just now already knows which version its reviewer last rated under."""
    if vars(claim.round_item).get("last_rated_version_id", 0) in (None, claim.version_id):
        return None
    return what_changed(reviewer, claim.version)


def machine_signals(project: Project, item: Item, rubric: Rubric, *, always: bool = False) -> list[Signal]:
    """What models said of the item. Nothing, unless the project has turned that on."""
    if not (always or project.show_machine_signals):
        return []
    signals = [Signal("Model", item.model)] if item.model else []
    if item.blocked is not None:
        signals.append(Signal("Guardrail", "Blocked" if item.blocked else "Allowed"))
    if item.flagged_categories:
        signals.append(Signal("Flagged for", ", ".join(item.flagged_categories)))
    signals += [Signal(score.name, f"{score.value:.3g}") for score in item.scores.order_by("name")]
    labels = item.model_labels.filter(question__in=rubric.question_keys, is_stale=False)
    # A file's own preference is a person's answer as often as a model's, so no setting shows it.
    labels = labels if always else labels.exclude(judge=FILE_JUDGE)
    for label in labels.order_by("judge", "pk"):
        question = rubric.question(label.question)
        signals.append(Signal(f"{label.judge} on {question.key}", display(question, label.value)))
    return signals
