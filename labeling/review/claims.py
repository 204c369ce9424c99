"""Reads one of a reviewer's claims for a change, with all that the change needs, in one statement."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.http import Http404

from labeling.helpers.blindness import gave_up_rating
from labeling.helpers.clock import changing_labels_of_claim
from labeling.models import Claim, Rating
from rubrics.models import RubricVersion
from workspace.access import Permission, remember_role, require
from workspace.db.prepared import Parameter, Prepared
from workspace.models import Membership, User
from workspace.web.pages import refuse_change_if_archived


class HeldClaim(NamedTuple):
    claim: Claim
    latest_rating_id: int | None  # of this reviewer, for this item in this round
    saw_answers: bool
    rated_elsewhere: bool
    current_version: RubricVersion | None  # where that is the claim's own


@contextmanager
def lock_claim(actor: User, claim_id: int, project_id: int | None) -> Iterator[HeldClaim]:
    """As `changing_labels`, for a caller that knows the claim but not yet its project. Checks the actor's role."""
    with changing_labels_of_claim(claim_id):
        claim = _claim_with_facts(claim=claim_id, reviewer=actor.pk)
        facts = vars(claim) if claim else {}
        if claim is None or facts["role"] is None or project_id not in (None, claim.project_id):
            raise Http404("No such claim.")
        remember_role(claim.project, actor, facts["role"])
        require(actor, Permission.REVIEW, claim.project)
        refuse_change_if_archived("POST", claim.project)
        yield HeldClaim(
            claim,
            facts["latest_rating_id"],
            facts["saw_answers"],
            facts["rated_elsewhere"],
            claim.version if claim.version_id == facts["current_version_id"] else None,
        )


def project_of_claim(actor: User, claim_id: int) -> int:
    if (claim := _own_claim(claim=claim_id, reviewer=actor.pk)) is None:
        raise Http404("No such claim.")
    return claim.project_id


@Prepared
def _own_claim() -> QuerySet[Claim]:
    return Claim.objects.filter(pk=Parameter("claim"), reviewer=Parameter("reviewer"))


@Prepared
def _claim_with_facts() -> QuerySet[Claim]:
    item = OuterRef("round_item__item")
    role = Membership.objects.filter(project=OuterRef("project"), user=OuterRef("reviewer"))
    own_ratings = Rating.objects.filter(round_item=OuterRef("round_item"), reviewer=OuterRef("reviewer"))
    # "+ 0" below keeps the planner from walking the whole table in id order.
    published = RubricVersion.objects.filter(project=OuterRef("project"), number__isnull=False)
    return (
        Claim.objects.filter(pk=Parameter("claim"), reviewer=Parameter("reviewer"))
        .select_related("project", "version", "round_item__round", "round_item__item")
        .select_for_update(of=["self", "round_item"], no_key=True)
        .annotate(
            role=Subquery(role.values("role")),
            latest_rating_id=Subquery(own_ratings.order_by((F("pk") + 0).desc()).values("pk")[:1]),
            saw_answers=gave_up_rating(OuterRef("reviewer"), "round_item__item"),
            rated_elsewhere=Exists(Rating.objects.filter(item=item).exclude(round_item=OuterRef("round_item"))),
            current_version_id=Subquery(published.order_by("-number").values("pk")[:1]),
        )
    )
