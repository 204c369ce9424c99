"""Practice rounds and gold items. Both put settled items before every reviewer, and neither changes a label."""

import heapq
import secrets
from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet

from labeling.helpers.clock import changing_labels
from labeling.items.filters import matching_items
from labeling.messages import stable_fraction
from labeling.models import FinalLabel, Item, Round
from labeling.rounds.filling import add_to_round
from labeling.rounds.plan import check_reviewers
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import Project, User
from workspace.text import storable

MAX_ITEMS = 500
# As good as unlimited: each reviewer takes one.
_PLACES = 1000


def open_practice(
    actor: User,
    project: Project,
    size: int = 10,
    *,
    reviewers: Sequence[User] = (),
    categories: Sequence[str] = (),
    name: str = "",
) -> Round:
    """Its reviewers, by default everyone, get these items before any others."""
    require(actor, Permission.MANAGE, project)
    check_reviewers(project, reviewers, 1)
    version, seed = current_version(project), secrets.randbelow(10**6)
    item_ids = _choose(settled_items(project, categories), size, seed)
    if not item_ids:
        raise InputError("A practice round needs items that have all their final labels, and there are none to use.")
    with changing_labels(project):
        number = project.rounds.filter(kind=Round.Kind.PRACTICE).count() + 1
        round = Round.objects.create(
            project=project,
            name=storable(name).strip()[:200] or f"Practice {number}",
            kind=Round.Kind.PRACTICE,
            selection=Round.Selection.PICKED,
            version=version,
            questions=list(version.rubric.question_keys),
            overlap=1,
            seed=seed,
            created_by=actor,
        )
        round.reviewers.set(reviewers)
        add_to_round(round, item_ids, overlap=_PLACES)
        audit(actor, "practice.opened", project, round, items=len(item_ids))
    return round


def mix_in_gold(
    actor: User,
    round: Round,
    size: int,
    *,
    share: float = 0.1,
    categories: Sequence[str] = (),
    source_ids: Sequence[str] = (),
) -> int:
    """Adds up to `size` gold items, and returns how many. They make up about `share` of what a reviewer is given.

    With a size of 0 only the share changes, and a share of 0 stops them. `source_ids` names the items to draw from.
    """
    project = round.project
    require(actor, Permission.MANAGE, project)
    if round.kind != Round.Kind.REVIEW or round.state not in (Round.State.OPEN, Round.State.PAUSED):
        raise ConflictError("Gold items go into a review round that is open or paused.")
    if not 0 <= share <= 0.5:
        raise InputError("Gold items can make up from 0% to 50% of what a reviewer is given.")
    one_opinion = FinalLabel.objects.current().filter(item=OuterRef("pk"), basis=FinalLabel.Basis.SINGLE)
    pool = settled_items(project, categories, source_ids).exclude(Exists(one_opinion)).exclude(round_items__round=round)
    item_ids = _choose(pool, size, round.seed) if size else []
    if size and not item_ids:
        raise InputError(
            "There is no item to use as gold. It needs all its final labels, from an adjudicator, an import "
            "or several reviewers, and must not be in this round already."
        )
    with changing_labels(project):
        Round.objects.filter(pk=round.pk).update(gold_share=share)
        round.gold_share = share
        added = add_to_round(round, item_ids, overlap=_PLACES, is_gold=True)
        audit(actor, "gold.mixed_in", project, round, items=added, share=share)
    return added


def settled_items(project: Project, categories: Sequence[str] = (), source_ids: Sequence[str] = ()) -> QuerySet[Item]:
    filters = {name: list(values) for name, values in [("category", categories), ("id", source_ids)] if values}
    return matching_items(project, filters) & Item.objects.ratable().filter(
        state=Item.State.SETTLED, is_ambiguous=False
    )


def _choose(items: QuerySet[Item], size: int, seed: int) -> list[int]:
    """At random, but adjudicated items first: they have a reason, and they are the cases that people get wrong."""
    if not 1 <= size <= MAX_ITEMS:
        raise InputError(f"Choose from 1 to {MAX_ITEMS} items.")
    decided = Exists(FinalLabel.objects.current().filter(item=OuterRef("pk"), basis=FinalLabel.Basis.ADJUDICATED))
    chosen: list[int] = []
    for group in (items.filter(decided), items.exclude(decided)):
        if len(chosen) < size:
            ids = group.values_list("pk", flat=True).iterator(5000)
            chosen += heapq.nsmallest(size - len(chosen), ids, key=lambda pk: stable_fraction(f"{seed}:{pk}", "gold"))
    return chosen
