"""Changes that threads and meetings want in the rubric."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from labeling.conversation.privacy import screen_marks_by_item, shown_text
from labeling.discussion.access import readable
from labeling.models import Item, Proposal
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import InputError
from workspace.models import Project, User


def propose(actor: User, item: Item, text: str, join: Proposal | None = None) -> Proposal:
    """A step of other actions, which check permission."""
    if not (join or text):
        raise InputError("Say what should change in the rubric.")
    proposal = join or Proposal.objects.create(project=item.project, text=text, proposed_by=actor)
    proposal.items.add(item)
    audit(actor, "proposal.made", item.project, proposal, item=item.pk)
    return proposal


@transaction.atomic
def deal_with(actor: User, proposal: Proposal) -> None:
    require(actor, Permission.MANAGE, proposal.project)
    if Proposal.objects.filter(pk=proposal.pk, dealt_with_at=None).update(dealt_with_at=timezone.now()):
        audit(actor, "proposal.dealt_with", proposal.project, proposal)


def waiting_proposals(viewer: User, project: Project) -> list[dict[str, Any]]:
    """Its words show to everyone who edits the rubric, and its cases only to those who may read their threads."""
    waiting = list(project.proposals.filter(dealt_with_at=None).prefetch_related("items__text", "proposed_by"))
    if not waiting:
        return []
    cases = [item for proposal in waiting for item in proposal.items.all()]
    marks = screen_marks_by_item(project, cases)
    shown = set(readable(viewer, project).filter(pk__in=[item.pk for item in cases]).values_list("pk", flat=True))
    documents = []
    for proposal in sorted(waiting, key=lambda each: each.pk):
        text, numbers = proposal.text, sorted(item.pk for item in proposal.items.all())
        for number in numbers:
            text = shown_text(text, marks[number])
        about = {"id": proposal.pk, "by": str(proposal.proposed_by), "at": proposal.created_at}
        documents.append(about | {"text": text, "items": [number for number in numbers if number in shown]})
    return documents
