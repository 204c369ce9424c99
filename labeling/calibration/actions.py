"""Practice rounds and gold items. Both put settled items before every reviewer, and neither changes a label."""

import heapq
import secrets
from collections.abc import Sequence
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.calibration.gold import is_running_gold, practice_seats, unknown_to
from labeling.helpers.clock import changing_labels
from labeling.items.filters import matching_items
from labeling.messages import stable_fraction
from labeling.models import FinalLabel, Item, Round
from labeling.rounds.filling import add_to_round
from labeling.rounds.plan import check_reviewers
from labeling.rounds.queries import reviewers_of
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.db import stream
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
    """Its reviewers, by default everyone, get these items before any others. It leaves running gold alone."""
    require(actor, Permission.MANAGE, project)
    check_reviewers(project, reviewers, 1)
    version, seed = current_version(project), secrets.randbelow(10**6)
    settled = settled_items(project, categories)
    item_ids = _choose([settled.exclude(is_running_gold())], size, seed)
    if not item_ids and settled.exists():
        raise InputError(
            "Every settled item is in use as gold, and practice would give its label away. "
            "Stop the gold, or settle more items."
        )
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
    share: float | None = None,
    categories: Sequence[str] = (),
    source_ids: Sequence[str] = (),
) -> int:
    """Adds up to `size` gold items, and returns how many. They make up about `share` of what a reviewer is given.

    With no share, the round keeps its own. With a size of 0 only the share changes, and a share of 0 stops them.
    `source_ids` names the items to draw from.
    """
    project = round.project
    require(actor, Permission.MANAGE, project)
    if round.kind != Round.Kind.REVIEW or round.state not in (Round.State.OPEN, Round.State.PAUSED):
        raise ConflictError("Gold items go into a review round that is open or paused.")
    if share is not None and not 0 <= share <= 0.5:
        raise InputError("Gold items can make up from 0% to 50% of what a reviewer is given.")
    one_opinion = FinalLabel.objects.current().filter(item=OuterRef("pk"), basis=FinalLabel.Basis.SINGLE)
    pool = settled_items(project, categories, source_ids).exclude(Exists(one_opinion)).exclude(round_items__round=round)
    # An item from practice comes last, and only if it is still new to someone.
    new_to_someone = reduce(or_, (unknown_to(user, project) for user in reviewers_of(round)), Q(pk__in=[]))
    practised = Exists(practice_seats())
    pools = [pool.exclude(practised), pool.filter(practised).filter(new_to_someone)]
    item_ids = _choose(pools, size, round.seed) if size else []
    if size and not item_ids:
        raise InputError(
            "There is no item to use as gold. It needs all its final labels, from an adjudicator, an import "
            "or several reviewers, and must not be in this round already, or spent on practice."
        )
    with changing_labels(project):
        if share is not None:
            Round.objects.filter(pk=round.pk).update(gold_share=share)
        round.refresh_from_db(fields=["gold_share"])
        added = add_to_round(round, item_ids, overlap=_PLACES, is_gold=True)
        audit(actor, "gold.mixed_in", project, round, items=added, share=round.gold_share)
    return added


def settled_items(project: Project, categories: Sequence[str] = (), source_ids: Sequence[str] = ()) -> QuerySet[Item]:
    filters = {name: list(values) for name, values in [("category", categories), ("id", source_ids)] if values}
    return matching_items(project, filters) & Item.objects.ratable().filter(
        state=Item.State.SETTLED, is_ambiguous=False
    )


def _choose(pools: Sequence[QuerySet[Item]], size: int, seed: int) -> list[int]:
    """From each pool in turn, at random but adjudicated items first: they have a reason, and people get them wrong."""
    if not 1 <= size <= MAX_ITEMS:
        raise InputError(f"Choose from 1 to {MAX_ITEMS} items.")
    decided = Exists(FinalLabel.objects.current().filter(item=OuterRef("pk"), basis=FinalLabel.Basis.ADJUDICATED))
    chosen: list[int] = []
    for group in (part for items in pools for part in (items.filter(decided), items.exclude(decided))):
        if len(chosen) < size:
            ids = stream(group.values_list("pk", flat=True), 5000)
            chosen += heapq.nsmallest(size - len(chosen), ids, key=lambda pk: stable_fraction(f"{seed}:{pk}", "gold"))
    return chosen
