"""What a reviewer learns after a practice answer."""

from typing import NamedTuple

from labeling.conversation.privacy import screen_marks, shown_text
from labeling.helpers.blindness import disclose
from labeling.helpers.shuffling import own_words, sees_b_first
from labeling.helpers.values import decode
from labeling.models import FinalLabel, Item, Rating, Round
from rubrics.schema import AnswerValue

_BASES = {
    "unanimous": "Every reviewer chose this.",
    "majority": "Most reviewers chose this.",
    "single": "One reviewer chose this.",
    "group": "The deciding group chose this.",
    "shared": "Reviewers chose this on another item with the same request.",
    "imported": "This label came with the imported file.",
    "adjudicated": "An adjudicator chose this.",
}


class Lesson(NamedTuple):
    question: str
    prompt: str
    final: AnswerValue
    final_label: str
    your_label: str | None  # None if the reviewer's earlier answers never led to this question
    matches: bool
    reason: str


def practice_feedback(rating: Rating) -> list[Lesson] | None:
    """None outside a practice round. Reading it counts as seeing other people's answers."""
    if rating.round_item.round.kind != Round.Kind.PRACTICE:
        return None
    item = rating.item
    disclose(rating.reviewer, rating.project, Item.objects.filter(pk=item.pk))
    marks = screen_marks(rating.project, item.text.messages, item.pk)
    given = {answer.question: answer for answer in rating.answers.all()}
    labels = {
        label.question: label for label in FinalLabel.objects.current().filter(item=item).select_related("decision")
    }
    lessons, whose = [], (rating.reviewer_id, item.pk)
    for question in rating.version.rubric.questions:
        if label := labels.get(question.key):
            answer = given.get(question.key)
            reason = shown_text(label.decision.reason, marks) if label.decision else ""
            if reason and item.is_pair and sees_b_first(*whose):
                reason += " (In these words, A and B are the other way round.)"
            lessons.append(
                Lesson(
                    question=question.key,
                    prompt=question.prompt,
                    final=decode(question, label.value),
                    final_label=own_words(question, label.value, *whose),
                    your_label=own_words(question, answer.value, *whose) if answer else None,
                    matches=answer is not None and answer.mapped_value == label.value,
                    reason=reason or _BASES[label.basis],
                )
            )
    return lessons
