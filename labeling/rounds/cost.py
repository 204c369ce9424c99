"""What a round will take from its reviewers, and what that will buy."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from django.db.models import QuerySet

from labeling.helpers.samples import BY_HAND
from labeling.items.controls import known_values
from labeling.models import Item, Rating, Round, Side
from labeling.rounds.outlook import Figure, Outlook
from labeling.rounds.sampling import candidates, draws_prompts, stratum_sizes
from labeling.similarity.queries import require_learner, waiting_count
from workspace.models import Project

ASSUMED_SECONDS = 45
FEWEST_TIMED = 20
LONG_HOURS = 40
FEW_ITEMS = 10
PROPOSED_SAMPLE = 400  # gives a rate to within five points
SAMPLED_SHARE = 1 / 3  # of a budget that is split


class Split(NamedTuple):
    """Picks teach a model but measure nothing, so part of their budget is better spent on a test."""

    picked: int  # on the training side
    sampled: int  # at random, on the held-out side


@dataclass(frozen=True)
class Estimate:
    strata: dict[str, tuple[int, int]]  # population, and items drawn
    matching: int
    items: int
    ratings: int
    seconds_per_rating: float
    is_measured: bool
    hours: float
    proposed_sample: int | None
    heldout: int = 0  # expected, in a sample
    figures: Sequence[Figure] = ()
    is_informed: bool = False  # whether the figures rest on earlier labels
    warnings: Sequence[str] = ()
    proposed_split: Split | None = None


def measured_seconds(project: Project) -> float | None:
    """The median time of the project's latest ratings, once there are enough."""
    latest = Rating.objects.order_by("-pk").values("pk")[:5000]
    timed = Rating.objects.filter(pk__in=latest, seconds__isnull=False).values_list("project", "seconds")
    seconds = [taken for project_id, taken in timed if project_id == project.pk and taken]
    return median(seconds) if len(seconds) >= FEWEST_TIMED else None


def hours_for(project: Project, ratings: float) -> float:
    return ratings * (measured_seconds(project) or ASSUMED_SECONDS) / 3600


def estimate(round: Round) -> Estimate:
    """For a round that is not yet filled. It leaves out the extra reviewers that disagreements may ask for."""
    pool = candidates(round)
    outlook = Outlook(round, pool)
    sizes = stratum_sizes(round, pool) if draws_prompts(round) or not outlook.sizes else outlook.sizes
    strata = {
        name: (size, min(size, round.sample_size or int(size * (round.standing_share or 1) + 0.5)))
        for name, size in sorted(sizes.items())
    }
    # A stratum's size is in prompts where the round draws those.
    drawn = {name: outlook.sizes[name] * taken / (size or 1) for name, (size, taken) in strata.items()}
    items, heldout = int(sum(drawn.values()) + 0.5), outlook.heldout(drawn)
    figures = [] if round.selection in BY_HAND else outlook.figures(drawn)
    ratings = items + int(items * (round.overlap_share + round.second_share) * (round.overlap - 1) + 0.5)
    measured = measured_seconds(round.project)
    hours = ratings * (measured or ASSUMED_SECONDS) / 3600
    return Estimate(
        strata=strata,
        matching=outlook.sizes.total(),
        items=items,
        ratings=ratings,
        seconds_per_rating=measured or ASSUMED_SECONDS,
        is_measured=measured is not None,
        hours=hours,
        proposed_sample=PROPOSED_SAMPLE if hours > LONG_HOURS and items > PROPOSED_SAMPLE else None,
        heldout=heldout,
        figures=figures,
        is_informed=outlook.is_informed,
        warnings=_warnings_of_picks(round) if round.pick else _warnings(round, items, heldout, figures),
        proposed_split=_split(round, pool, items),
    )


def margin_in_words(margin: float | None) -> str:
    return "no figure" if margin is None else f"±{100 * margin:.{int(margin < 0.095)}f} points"


def _split(round: Round, pool: QuerySet[Item], budget: int) -> Split | None:
    if not round.is_picking or "side" in round.filters:
        return None
    sampled = pool.filter(side=Side.HELDOUT)[: int(budget * SAMPLED_SHARE)].count()
    picked = pool.filter(side=Side.TRAIN)[: budget - sampled].count()
    return Split(picked, sampled) if picked and sampled else None


def _warnings_of_picks(round: Round) -> list[str]:
    waiting = waiting_count(require_learner(round.project))
    return [f"Items that cannot be picked until they have their embedding: {waiting:,}."] if waiting else []


def _warnings(round: Round, items: int, heldout: int, figures: Sequence[Figure]) -> list[str]:
    warnings = [
        f"{figure.label} would rest on about {figure.n:,} of these items, too few to say much."
        for figure in figures
        if items and figure.n < FEW_ITEMS
    ]
    if 2 * heldout < items and len(known_values(round.project).scores) > 1:
        warnings.append(
            "Two scores are compared on held-out items only, so such a comparison could use about "
            f"{heldout:,} of these {items:,}. For that, filter by the side “Held out” (side=heldout)."
        )
    return warnings


def in_words(hours: float) -> str:
    if not hours:
        return "no time"
    if hours < 1.5:
        minutes = max(1, round(hours * 60))
        return f"about {minutes} minute{'s' * (minutes > 1)}"
    return f"about {hours:,.1f} hours" if hours < 10 else f"about {hours:,.0f} hours"
