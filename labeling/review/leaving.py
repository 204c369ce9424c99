"""Someone who can no longer work on an item does not keep it from their colleagues."""

from collections.abc import Collection

from django.dispatch import receiver

from labeling.helpers.claims import release_claims
from labeling.helpers.clock import changing_labels
from labeling.models import Claim, Dispute
from workspace.access import Permission
from workspace.access.signals import rights_ending
from workspace.models import Project, User


@receiver(rights_ending)
def give_back_held_items(user: User, project: Project, kept: Collection[Permission], **_: object) -> None:
    claims = Claim.objects.filter(project=project, reviewer=user, state=Claim.State.LIVE)
    if Permission.REVIEW not in kept and claims.exists():
        with changing_labels(project):
            release_claims(claims)
    if Permission.ADJUDICATE not in kept:
        Dispute.objects.filter(project=project, claimed_by=user).update(claimed_by=None, claimed_until=None)
