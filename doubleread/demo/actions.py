"""Simulated reviewers stand in for the colleagues that a lone visitor lacks."""

from collections.abc import Callable, Collection
from functools import partial
from itertools import chain, count
from random import Random

from django.core.exceptions import PermissionDenied
from django.db.models import F

from doubleread.demo.cases import CLINIC, GUARDRAIL, PAIRS, Case, cases_of
from doubleread.demo.preferences import cases_in, preference_of
from doubleread.demo.simulation import Opinion, fit_to, opinion_of, reviewer_name, reviewers_of
from labeling.helpers.claims import release_claims
from labeling.helpers.clock import changing_labels
from labeling.models import Claim, Rating, Round, RoundItem
from labeling.ratings.actions import store_rating
from rubrics.queries import current_version
from rubrics.schema import AnswerValue
from workspace.access import Permission, require
from workspace.accounts.actions import imported_reviewer
from workspace.audit.actions import audit
from workspace.errors import ConflictError
from workspace.models import User


def simulate_ratings(
    actor: User, round: Round, *, only: Collection[int] | None = None, per_item: int | None = None
) -> int:
    """Fills the round's open places, on the demo's own items, and returns how many. `only` narrows it to some items."""
    project = round.project
    require(actor, Permission.MANAGE, project)
    if not project.is_demo or project.slug not in {CLINIC, GUARDRAIL, PAIRS}:
        raise PermissionDenied("Simulated reviewers work only in the demo's projects.")
    seats = round.round_items.filter(is_gold=False, item__erased_at=None, item__is_broken=False, item__is_example=False)
    seats = seats.filter(rated__lt=F("places"), **({} if only is None else {"item__in": only}))
    stored, written = 0, cases_of(CLINIC if project.slug == PAIRS else project.slug)
    with changing_labels(project):
        if not Round.objects.filter(pk=round.pk, state=Round.State.OPEN).exists():
            raise ConflictError("This round is not open.")
        release_claims(Claim.objects.filter(round=round))
        for seat in seats.select_related("item").order_by("pk"):
            seat.round = round
            if seat.item.is_pair:
                if both := cases_in(seat.item):
                    stored += _fill(seat, both[0], per_item, partial(preference_of, a=both[0], b=both[1]))
            elif case := written.get((seat.item.source_id, seat.item.model)):
                stored += _fill(seat, case, per_item, partial(opinion_of, case=case, rubric=round.version.rubric))
        audit(actor, "ratings.simulated", project, round, ratings=stored)
    return stored


def _fill(seat: RoundItem, case: Case, most: int | None, opinion_by: Callable[[int], Opinion]) -> int:
    project, version = seat.round.project, seat.round.version
    done = set(seat.ratings.values_list("reviewer", flat=True))
    regulars, stored = reviewers_of(case), 0
    for number in chain(regulars, count(len(regulars))):
        if seat.rated >= seat.places or stored == most:
            break
        reviewer = imported_reviewer(project, reviewer_name(number), simulated=True)
        if reviewer.pk in done:
            continue
        opinion = opinion_by(number)
        answers = fit_to(version.rubric, opinion.answers, has_reply=seat.item.has_reply, is_pair=seat.item.is_pair)
        asked: dict[str, AnswerValue] = {key: answer for key, answer in answers.items() if key in seat.asked}
        rating = Rating(project=project, item=seat.item, round_item=seat, reviewer=reviewer, version=version)
        rating.note, rating.seconds = opinion.note, Random(f"{case.id}:{number}").uniform(15, 50)
        store_rating(rating, asked, current=current_version(project))
        stored += 1
        if seat.round.extra_reviewer:
            seat.refresh_from_db(fields=["places"])
    return stored
