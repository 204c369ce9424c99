"""What a lead asks of a new round, and whether it makes sense."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from labeling.items.filters import REVEALING, Filters, clean_filters, matching_items
from labeling.models import Item, Round
from labeling.rounds.judge_strata import judged_question
from labeling.similarity.queries import learner_of, require_learner
from rubrics.models import RubricVersion
from rubrics.queries import current_version
from rubrics.schema import Rubric
from workspace.access import REVIEWING_ROLES
from workspace.errors import InputError
from workspace.models import Project, User
from workspace.text import storable

WEEK = timedelta(weeks=1)
MAX_OVERLAP = 20
MAX_SAMPLE = 1_000_000
MAX_SEED = 2**53 - 1  # the largest that every JSON reader keeps exact

# Items chosen by what they say, or by what was said of them, stand for no population.
_PICKING = REVEALING | {
    *("q", "id", "number", "reviewer", "appealed", "reported"),
    *("state", "round", "in_round", "rated", "sample"),
}
# These say no more of an item than "in no round yet" does.
_UNTOUCHED = {"state": ["new"]} | {name: ["false"] for name in ("in_round", "rated", "appealed", "reported")}
# What is not yet known of an item when it arrives.
_NOT_ON_ARRIVAL = REVEALING | {"reviewer", "round", "state", "number", "import", "sample", "checkpoint"}


@dataclass(frozen=True, kw_only=True)
class RoundPlan:
    overlap: int = 2
    name: str = ""
    filters: Mapping[str, object] = field(default_factory=dict)
    only_new: bool = True
    sample_size: int | None = None  # of each stratum
    stratify_by: str = ""
    stratify_score: str = ""
    stratify_judge: str = ""  # as JUDGE:QUESTION, or JUDGE if it answers one question
    seed: int | None = None
    reviewers: Sequence[User] = ()  # by default, every member who may review
    questions: Sequence[str] = ()  # by default, all
    overlap_share: float = 1.0
    second_share: float = 0.0  # on top of `overlap_share`: where the learner doubts the first rating
    pick: str = ""  # what the learner picks `sample_size` items for
    extra_reviewer: bool = False
    standing: bool = False
    standing_share: float = 1.0
    weekly: bool = False
    mix: Sequence[str] = ()  # a group's name for each place that is kept for it
    category_groups: Mapping[str, str] = field(default_factory=dict)  # categories that only one group gets
    due_on: date | None = None
    kind: str = Round.Kind.REVIEW
    version: RubricVersion | None = None  # by default, the current one
    selection: str = ""  # by default, what the filters and the sample imply


def build_round(actor: User, project: Project, plan: RoundPlan) -> Round:
    """The unsaved round that the plan describes. Raises InputError where it makes no sense."""
    filters = clean_filters(plan.filters)
    if plan.pick == Round.Pick.WRONG_BLOCKS:
        filters["blocked"] = ["true"]
    matching_items(project, filters)
    check_overlap(plan.overlap)
    check_reviewers(project, plan.reviewers, plan.overlap)
    _check_sample(plan)
    if "compared_with" in filters and plan.stratify_by == Round.Strata.SCORE:
        raise InputError("A comparison draws prompts, and a score belongs to a reply. Draw at random or by category.")
    _check_schedule(plan, filters)
    _check_learning(project, plan, filters)
    learner = learner_of(project)
    if "compared_with" in filters and plan.stratify_by == Round.Strata.JUDGE:
        raise InputError("A comparison draws prompts, and a judge answers for a reply. Draw at random or by category.")
    version = plan.version or current_version(project)
    return Round(
        project=project,
        name=storable(plan.name).strip()[:200] or _next_name(project),
        kind=plan.kind,
        state=Round.State.PREPARING,
        version=version,
        questions=_questions(version.rubric, plan.questions),
        overlap=plan.overlap,
        overlap_share=plan.overlap_share,
        extra_reviewer=plan.extra_reviewer,
        selection=plan.selection or _selection(plan, filters),
        filters=filters,
        only_new=plan.only_new and plan.pick != Round.Pick.SLIPS,
        pick=plan.pick,
        is_picking=plan.pick in {Round.Pick.BORDERLINE, Round.Pick.WRONG_BLOCKS},
        second_share=plan.second_share,
        shows_precedents=bool(learner and learner.shows_precedents) and plan.kind == Round.Kind.REVIEW,
        seed=secrets.randbelow(10**6) if plan.seed is None else plan.seed,
        sample_size=plan.sample_size,
        stratify_by=plan.stratify_by,
        stratify_score=storable(plan.stratify_score) if plan.stratify_by == Round.Strata.SCORE else "",
        stratify_judge=judged_question(project, plan.stratify_judge) if plan.stratify_by == Round.Strata.JUDGE else "",
        standing_share=plan.standing_share if plan.standing else None,
        repeats_at=timezone.now() + WEEK if plan.weekly else None,
        due_on=plan.due_on,
        keeps_places=bool(plan.mix or plan.category_groups),
        created_by=actor,
    )


def possible_reviewers(project: Project) -> QuerySet[User]:
    members = User.objects.filter(memberships__project=project, memberships__role__in=REVIEWING_ROLES)
    return members.filter(is_active=True).order_by("username")


def usual_overlap(project: Project) -> int:
    return 1 if possible_reviewers(project).count() == 1 else 2


def reviewers_named(project: Project, usernames: Sequence[str]) -> list[User]:
    known = {user.username: user for user in possible_reviewers(project)}
    if unknown := [name for name in usernames if name not in known]:
        raise InputError(f"{unknown[0]!r} is not a reviewer here. Reviewers: {', '.join(known) or 'none yet'}.")
    return [known[name] for name in dict.fromkeys(usernames)]


def check_overlap(overlap: int) -> None:
    if not 1 <= overlap <= MAX_OVERLAP:
        raise InputError(f"Reviewers per item must be from 1 to {MAX_OVERLAP}.")


def check_reviewers(project: Project, reviewers: Sequence[User], overlap: int) -> None:
    if not reviewers:
        return
    allowed = set(possible_reviewers(project))
    for user in reviewers:
        if user.kind == User.Kind.PERSON and user not in allowed:
            raise InputError(f"{user} is not a reviewer in this project.")
    if len(set(reviewers)) < overlap:
        raise InputError(f"Each item needs {overlap} reviewers, so name at least {overlap}, or ask for fewer.")


def _check_sample(plan: RoundPlan) -> None:
    if plan.sample_size is not None and not 1 <= plan.sample_size <= MAX_SAMPLE:
        raise InputError(f"A sample has from 1 to {MAX_SAMPLE:,} items.")
    if plan.seed is not None and not 0 <= plan.seed <= MAX_SEED:
        raise InputError(f"The seed is a whole number from 0 to {MAX_SEED}.")
    if not (0 < plan.overlap_share <= 1 and 0 < plan.standing_share <= 1):
        raise InputError("A share must be above 0 and at most 1, which is 100%.")
    if plan.stratify_by not in {"", *Round.Strata.values}:
        raise InputError("A sample is stratified by category, by score or by judge.")
    if plan.stratify_by and plan.sample_size is None:
        raise InputError("Say how many items to draw from each stratum.")
    if plan.stratify_by == Round.Strata.SCORE and not plan.stratify_score:
        raise InputError("Say which score the bands are for.")


def _check_schedule(plan: RoundPlan, filters: Filters) -> None:
    if plan.weekly and plan.sample_size is None:
        raise InputError("A weekly round needs a sample size: the number of new items each week.")
    if plan.standing and plan.sample_size is not None:
        raise InputError(
            "A standing round has no end, so it takes a share of the items and not a sample of fixed size."
        )
    if plan.standing_share < 1 and not plan.standing:
        raise InputError("Only a standing round takes in a share of the items. For another, give a sample size.")
    if plan.standing and (names := filters.keys() & _NOT_ON_ARRIVAL):
        raise InputError(f"A standing round chooses items as they arrive, so it cannot filter by {min(names)!r}.")


def _check_learning(project: Project, plan: RoundPlan, filters: Filters) -> None:
    if plan.pick not in {"", *Round.Pick.values}:
        raise InputError(f"The learner picks {', '.join(Round.Pick.values)}.")
    if plan.pick and (plan.stratify_by or plan.standing or "compared_with" in filters):
        raise InputError("A picked round is no sample, so it cannot be stratified, standing or a comparison.")
    if plan.pick and plan.sample_size is None:
        raise InputError("Say how many items to pick.")
    if not 0 <= plan.second_share <= 1:
        raise InputError("The share of second readings is from 0 to 1, which is 100%.")
    if plan.second_share and (plan.overlap == 1 or plan.overlap_share + plan.second_share > 1 + 1e-9):
        raise InputError(
            "Second readings go to items that would have one reviewer. Ask for at least two reviewers on a share of "
            "the items, so that the two shares come to 100% at most."
        )
    if plan.pick or plan.second_share:
        require_learner(project)


def _questions(rubric: Rubric, keys: Sequence[str]) -> list[str]:
    if unknown := set(keys) - set(rubric.question_keys):
        raise InputError(f"The rubric has no question {min(unknown)!r}. It has: {', '.join(rubric.question_keys)}.")
    return [key for key in rubric.question_keys if key in keys or not keys]


def _selection(plan: RoundPlan, filters: Filters) -> str:
    if plan.pick:
        return Round.Selection.DISPUTED if plan.pick == Round.Pick.SLIPS else Round.Selection.PICKED
    if filters.keys() & {"confused", "cause"} or Item.State.DISPUTED in filters.get("state", []):
        return Round.Selection.DISPUTED
    if any(name in _PICKING and _UNTOUCHED.get(name) != values for name, values in filters.items()):
        return Round.Selection.PICKED
    if plan.stratify_by:
        return Round.Selection.STRATIFIED
    return Round.Selection.RANDOM if plan.sample_size or plan.standing_share < 1 else Round.Selection.ALL


def _next_name(project: Project) -> str:
    return f"Round {project.rounds.filter(kind=Round.Kind.REVIEW).count() + 1}"
