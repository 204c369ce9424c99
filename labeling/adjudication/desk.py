"""What the adjudication desk shows of one item."""

from typing import Any

from labeling.adjudication import queries
from labeling.adjudication.answers import with_unsettled_parents
from labeling.adjudication.evidence import compare, dispute_reasons
from labeling.conversation.masked_rubric import rubric_to_read
from labeling.conversation.privacy import desk_marks
from labeling.helpers.shuffling import reply_order
from labeling.items.history import read_history, shown_appeal
from labeling.models import Decision, Item
from labeling.review.desk import machine_signals
from labeling.review.questions import DeskQuestion, desk_questions
from labeling.settlement.queries import final_answers
from rubrics.queries import current_version
from rubrics.schema import Rubric
from workspace.models import User

CAUSES = [
    (Decision.Cause.SLIP, "The rubric is clear, and someone misread the item or pressed the wrong key."),
    (Decision.Cause.RUBRIC_GAP, "The rubric does not say. Leads see these when they revise it."),
    (Decision.Cause.AMBIGUOUS, "No rubric could settle it. The item stays out of training."),
]


def case_context(viewer: User, item: Item) -> dict[str, Any]:
    project, rubric = item.project, current_version(item.project).rubric
    # First, so that anything that changes while the rest is read makes the decision stale.
    stamp = queries.stamp(item)
    history = read_history(viewer, item, with_names=project.show_reviewer_names)
    marks = desk_marks(project)
    return {
        "item": item,
        "stamp": stamp,
        "history": history,
        "highlights": history.highlights,
        "comparison": compare(rubric, item, history),
        "questions": _questions(rubric_to_read(rubric, marks), item, viewer),
        "desk_marks": marks,
        "causes": CAUSES,
        "suggestions": [
            *((f"reply-{reply.id}", reply.by, reply.text) for reply in history.open_suggestions),
            *((f"answer-{answer.id}", name, answer.words) for name, answer in history.suggested_replies),
        ],
        "signals": machine_signals(project, item, rubric),
        "appeal": shown_appeal(item),
    }


def _questions(rubric: Rubric, item: Item, viewer: User) -> list[DeskQuestion]:
    """Disputed questions start empty. Settled ones show their label, and those still in review are left alone."""
    settled, disputed = final_answers(rubric, [item.pk])[item.pk], dispute_reasons(item)
    with_options = rubric.questions_with_options
    shown = with_unsettled_parents(rubric, disputed, settled) | settled.keys()
    in_rounds = {key for seat in item.round_items.select_related("round") for key in seat.asked}
    for question in with_options:
        follows = question.when.keys() & shown and (question.key in in_rounds or not in_rounds)
        if follows or not (disputed or settled):
            shown.add(question.key)
    answers = {key: value for key, value in settled.items() if key not in disputed}
    replies = reply_order(viewer.pk, item.pk) if item.is_pair else ()
    return desk_questions(rubric, item.has_reply, shown, settled, answers, replies)
