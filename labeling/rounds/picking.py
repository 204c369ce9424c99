"""Rounds that the learner feeds: it adds batches of items, and asks for second readings, as ratings arrive."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from labeling.figures.cache import has_more_items
from labeling.helpers.clock import changing_labels
from labeling.learner import picks
from labeling.models import Claim, Item, Round, RoundItem
from labeling.models.rounds import back_of_the_line
from labeling.rounds.filling import add_to_round
from labeling.rounds.sampling import candidates, draw
from labeling.settlement.actions import settle
from labeling.similarity.actions import PAUSE
from labeling.similarity.encoder import is_installed, require_packages
from labeling.similarity.queries import learner_of, waiting_count
from workspace.accounts.actions import command_line_actor
from workspace.db import among, batched
from workspace.errors import InputError
from workspace.jobs.actions import start_job
from workspace.models import Job, Project

PICK_JOB = "round.pick"
# The next batch is picked when this few items are left unopened, so that it is there before they run out.
LOW_WATER = 10
# Lone ratings are weighed against each other this many at a time.
WEIGHED_TOGETHER = 50
# In a project of up to this many items, a reviewer who has run out waits for the pick. In a larger one, a job picks.
PICKED_WHILE_WAITING = 20_000
NOT_EMBEDDED = "None of these items has its embedding yet. Try again when the job under “Find cases” has got further."


def first_items(round: Round, pool: QuerySet[Item]) -> QuerySet[Item]:
    """What a new round chooses among: its candidates, or the learner's first batch of them."""
    if not round.pick:
        return pool
    require_packages()
    if not (batch := picks.next_batch(round, pool)):
        raise InputError(NOT_EMBEDDED if pool.filter(embedding=None).exists() else "The learner found nothing to pick.")
    return pool.filter(pk__in=among(batch))


def fed_rounds() -> QuerySet[Round]:
    fed = Round.objects.filter(Q(is_picking=True) | Q(second_share__gt=0, overlap__gt=1), state=Round.State.OPEN)
    return fed.filter(project__archived_at=None).select_related("project", "version").order_by("pk")


def feed(round: Round) -> dict[str, int]:
    """Does what is due, and says how much that was. Safe to repeat, and to run twice at once."""
    require_packages()
    return {
        "picked": _pick_more(round) if _wants_items(round) else 0,
        "second_readings": _ask_for_second_readings(round) if _wants_weighing(round) else 0,
    }


def feed_in_jobs() -> None:
    """A chore."""
    for round in filter(_is_due, fed_rounds()):
        _start_job(round)


def feed_for_a_reviewer(project: Project) -> bool:
    """For someone who has run out of items. Returns whether there may be more now."""
    due = list(filter(_is_due, fed_rounds().filter(project=project)))
    if due and is_installed() and not has_more_items(project.pk, PICKED_WHILE_WAITING):
        try:
            return any([any(feed(round).values()) for round in due])  # noqa: C419 (every round is fed)
        except InputError:
            pass  # it is for a lead to put right, and the job will say so on the round's page
    for round in due:
        _start_job(round)
    return False


def _is_due(round: Round) -> bool:
    return _wants_items(round) or _wants_weighing(round)


def _start_job(round: Round) -> None:
    jobs = round.project.jobs.filter(kind=PICK_JOB, params__round=round.pk)
    lately = timezone.now() - PAUSE
    # After a failure, or a pick that found nothing while items wait for their embeddings, there is no hurry.
    in_vain = Q(state=Job.State.FAILED, finished_at__gt=lately) | Q(
        result={"picked": 0, "second_readings": 0}, finished_at__gt=timezone.now() - PAUSE / 60
    )
    if not jobs.filter(Q(finished_at=None) | in_vain).exists():
        job = start_job(command_line_actor(), round.project, PICK_JOB, f"Picking for {round}", {"round": round.pk})
        Round.objects.filter(pk=round.pk).update(job=job)


def _seats(round: Round) -> QuerySet[RoundItem]:
    return round.round_items.filter(is_gold=False)


def _unopened(round: Round) -> QuerySet[RoundItem]:
    """An item that was skipped, or that cannot be rated, must not hold the round up."""
    is_passed_over = Exists(Claim.objects.filter(round_item=OuterRef("pk"), state__in=["skipped", "broken"]))
    can_be_rated = Exists(Item.objects.ratable().filter(pk=OuterRef("item")))
    return _seats(round).filter(can_be_rated, ~is_passed_over, taken=0, taken__lt=F("places"))


def _wants_items(round: Round) -> bool:
    return round.is_picking and not _unopened(round)[LOW_WATER:].exists()


def _pick_more(round: Round) -> int:
    held = _seats(round).count()
    batch = picks.next_batch(round, candidates(round))
    learner = learner_of(round.project)
    may_find_more = bool(batch or (learner and waiting_count(learner)))
    with changing_labels(round.project):
        still_picking = Round.objects.filter(pk=round.pk, state=Round.State.OPEN, is_picking=True)
        if not still_picking.exists() or _seats(round).count() != held:
            return 0
        round.refresh_from_db()
        drawn = draw(round, candidates(round).filter(pk__in=among(batch))).values()
        added = sum(add_to_round(round, ids, overlap=k) for each in drawn for k, ids in each.chosen.items())
        round.is_picking = may_find_more and held + added < (round.sample_size or 0)
        still_picking.update(is_picking=round.is_picking)
    return added


def _lone(round: Round) -> QuerySet[RoundItem]:
    return _seats(round).filter(overlap=1, places=1, rated=1)


def _wants_weighing(round: Round) -> bool:
    if not (round.second_share and round.overlap > 1):
        return False
    waiting = _lone(round).filter(is_doubted=None)[:WEIGHED_TOGETHER].count()
    return waiting == WEIGHED_TOGETHER or bool(waiting and not (round.is_picking or _unopened(round).exists()))


def _ask_for_second_readings(round: Round) -> int:
    """The item keeps its label, and its round's K of one: the further places are extra, like a tie-break's."""
    lone = _lone(round).filter(item__in=Item.objects.ratable().exclude(state=Item.State.DISPUTED))
    weighed = list(_lone(round).filter(is_doubted=None).values_list("pk", flat=True))
    asked = _seats(round).filter(is_doubted=True).count()
    room = int(round.second_share * _seats(round).filter(rated__gt=0).count() + 0.5) - asked
    doubted = picks.most_doubted(round, list(lone.values_list("item", flat=True)), room) if room > 0 else []
    with changing_labels(round.project):
        round.refresh_from_db()
        if (
            round.state != Round.State.OPEN
            or round.overlap == 1
            or _seats(round).filter(is_doubted=True).count() != asked
        ):
            return 0
        RoundItem.objects.filter(pk__in=among(weighed), is_doubted=None).update(is_doubted=False)
        raised = lone.filter(item__in=among(doubted))
        count = raised.update(is_doubted=True, places=round.overlap, position=back_of_the_line())
        for batch in batched(doubted, 500):
            settle(round.project, batch)
    return count
