"""A reviewer's better reply. Each has one at most for an item, used for nothing until an adjudicator approves it."""

from django.utils import timezone

from labeling.models import Item
from labeling.review.queries import suggested_reply
from labeling.review.submissions import Submission, checked_reply
from workspace.audit.actions import audit
from workspace.models import User


def keep_suggestion(actor: User, item: Item, submission: Submission, *, is_correction: bool) -> bool:
    """A step of storing a rating. Returns whether anything changed."""
    text = checked_reply(submission.suggested_reply, item)
    if not (text or (is_correction and submission.withdraw_suggestion)) or text == suggested_reply(actor, item):
        return False
    own = item.corrected_replies.filter(written_by=actor)
    if not is_correction and own.filter(text=text).exists():
        return False  # the first rating, sent again after its suggestion was replaced
    own.filter(withdrawn_at=None).exclude(approved_by=actor).update(withdrawn_at=timezone.now())
    if text:
        item.corrected_replies.create(text=text, written_by=actor)
    audit(actor, "reply.suggested" if text else "suggestion.withdrawn", item.project, item)
    return True
