"""Revealing masked text, and marking words as personal data."""

from django.db.models import Q
from django.shortcuts import get_object_or_404

from labeling.models import Claim, Disclosure, Item, MeetingCase, PersonalDataMark
from labeling.personal_data import KINDS
from labeling.review.submissions import Words, checked_words
from labeling.revision.requoting import changing_marks
from workspace.access import Permission, can, require
from workspace.audit.actions import audit
from workspace.errors import InputError
from workspace.models import Project, User


def readable_item(actor: User, project: Project, item_id: int) -> Item:
    """Any item for an adjudicator or a lead. For a reviewer, one that the queue, a thread or a meeting has shown."""
    items = Item.objects.of(project).select_related("text")
    if not can(actor, Permission.ADJUDICATE, project):
        require(actor, Permission.REVIEW, project)
        given = Claim.objects.filter(round_item__item=item_id, reviewer=actor)
        seen = Disclosure.objects.filter(item=item_id, user=actor).values("item")
        in_meeting = MeetingCase.objects.filter(item=item_id, meeting__people=actor).values("item")
        items = items.filter(Q(pk__in=given.values("round_item__item")) | Q(pk__in=seen) | Q(pk__in=in_meeting))
    return get_object_or_404(items, pk=item_id)


def reveal(actor: User, project: Project, item_id: int) -> Item:
    """Call before showing an item unmasked."""
    item = readable_item(actor, project, item_id)
    audit(actor, "personal_data.revealed", project, item)
    return item


def mark_personal_data(actor: User, project: Project, item_id: int, words: Words, kind: str) -> PersonalDataMark:
    """Every occurrence of these words in the item is then masked, in exports and wherever the project masks."""
    item = readable_item(actor, project, item_id)
    if kind not in KINDS:
        raise InputError(f"{kind!r} is not a kind of personal data. Use one of: {', '.join(KINDS)}.")
    (words,) = checked_words([words], item)
    text = item.text.messages[words["turn"]]["content"][words["start"] : words["end"]]
    if not 0 < len(text.strip()) <= 200:
        raise InputError("Select only the personal words themselves, up to 200 characters.")
    with changing_marks(project):
        if repeated := item.personal_data_marks.filter(**words, kind=kind, marked_by=actor).first():
            return repeated
        item.personal_data_marks.filter(**words).delete()
        mark = item.personal_data_marks.create(**words, kind=kind, marked_by=actor)
        audit(actor, "personal_data.marked", project, item, kind=kind)
    return mark


def unmark_personal_data(actor: User, project: Project, item_id: int, mark_id: int) -> None:
    """Reviewers take back their own marks, and leads anyone's."""
    item = readable_item(actor, project, item_id)
    mark = get_object_or_404(item.personal_data_marks, pk=mark_id)
    if mark.marked_by_id != actor.pk:
        require(actor, Permission.MANAGE, project)
    with changing_marks(project):
        mark.delete()
        audit(actor, "personal_data.unmarked", project, item)
