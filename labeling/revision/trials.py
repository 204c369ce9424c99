"""Tries the draft on a fresh random sample, beside the published version on another."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.helpers.clock import changing_labels
from labeling.models import Item, Rating, Round, RoundItem, Trial
from labeling.revision.impact import usual_overlap
from labeling.revision.meanings import changed_questions, unused_meaning
from labeling.revision.publishing import current_draft
from labeling.rounds.actions import close_round, open_round
from labeling.rounds.lending import CAN_BE_LENT, lend_to_trials
from labeling.rounds.places import inherit_places
from labeling.rounds.plan import RoundPlan
from rubrics.models import RubricVersion
from rubrics.queries import current_version
from rubrics.schema import Rubric, rubric_to_data
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import Project, User

USUAL_SIZE = 30
MAX_SIZE = 1000
# Somebody waits for a trial. Its first sample comes first, so that nobody rates it with the draft in mind.
BEFORE_PRIORITY, AFTER_PRIORITY = 3, 2


def fresh_items(project: Project) -> QuerySet[Item]:
    """Those that nobody has rated or has open, and that no round is waiting for but one that can lend them."""
    in_a_trial = Q(round__trial__isnull=False) | Q(round__trial_before__isnull=False)
    is_waiting = (in_a_trial | (~CAN_BE_LENT & Q(places__gt=0))) & ~Q(round__state=Round.State.CLOSED)
    held = RoundItem.objects.filter(Q(taken__gt=0) | is_waiting)
    rated = Rating.objects.filter(item=OuterRef("pk"))
    return Item.objects.of(project).ratable().exclude(Exists(rated)).exclude(Exists(held.filter(item=OuterRef("pk"))))


def usual_settings(project: Project) -> tuple[int, int]:
    """Items in each sample, and reviewers per item."""
    return max(USUAL_SIZE, project.verdict_min_items), max(2, usual_overlap(project))


def start_trial(
    actor: User,
    project: Project,
    rubric: Rubric | None = None,
    *,
    category: str = "",
    size: int | None = None,
    overlap: int | None = None,
    with_before: bool = True,
    seed: int | None = None,
) -> Trial:
    """Freezes `rubric`, by default the draft. `size` is the number of items in each sample."""
    require(actor, Permission.MANAGE, project)
    usual = usual_settings(project)
    size, overlap = usual[0] if size is None else size, usual[1] if overlap is None else overlap
    if not project.verdict_min_items <= size <= max(MAX_SIZE, project.verdict_min_items):
        raise InputError(
            f"A sample needs {project.verdict_min_items} items for a verdict, and takes up to {MAX_SIZE:,}."
        )
    if overlap < 2:
        raise InputError("A trial measures agreement, so it needs at least two reviewers per item.")
    with changing_labels(project):
        base = current_version(project)
        version = _freeze(actor, base, rubric or current_draft(project).rubric)
        _require_enough(project, category, size, with_before)

        def draw(name: str, kind: str, under: RubricVersion, priority: int) -> Round:
            plan = RoundPlan(
                name=f"Trial on {category or 'all categories'}: {name}",
                filters={"category": category} if category else {},
                only_new=False,
                sample_size=size,
                overlap=overlap,
                seed=seed,
                kind=kind,
                version=under,
            )
            round = open_round(actor, project, plan, items=pool)
            round.round_items.update(priority=priority)
            inherit_places(round, list(round.round_items.values_list("item", flat=True)))
            return round

        pool, before = fresh_items(project), None
        if with_before:
            # An ordinary round, so that its ratings give labels whatever becomes of the draft.
            before = draw("before", Round.Kind.REVIEW, base, BEFORE_PRIORITY)
            pool = pool.exclude(round_items__round=before)
        trial = Trial.objects.create(
            project=project,
            category=category,
            base=base,
            version=version,
            before_round=before,
            after_round=draw("after", Round.Kind.TRIAL, version, AFTER_PRIORITY),
            created_by=actor,
        )
        lend_to_trials(project)
        audit(actor, "trial.started", project, trial, category=category, size=size, with_before=with_before)
    return trial


def stop_trial(actor: User, trial: Trial) -> None:
    """Offers no more of its items, and gives back those that it borrowed from other rounds. Its ratings are kept."""
    require(actor, Permission.MANAGE, trial.project)
    rounds = [round for round in (trial.before_round, trial.after_round) if round and round.state != Round.State.CLOSED]
    if not rounds:
        raise ConflictError("This trial has already ended.")
    with changing_labels(trial.project):
        for round in rounds:
            close_round(actor, round)
        audit(actor, "trial.stopped", trial.project, trial)


def _freeze(actor: User, base: RubricVersion, rubric: Rubric) -> RubricVersion:
    """Every edited question gets a meaning of its own, so that its answers enter no figure before it is published."""
    changed = changed_questions(base.rubric, rubric)
    if not any(rubric.question(key).options for key in changed):
        raise InputError(f"No question with options differs from version {base.number}, so there is nothing to try.")
    meanings = {key: base.meanings.get(key) for key in rubric.question_keys}
    meanings |= {key: unused_meaning(base, key) for key in changed}
    return RubricVersion.objects.create(
        project=base.project, content=rubric_to_data(rubric), meanings=meanings, created_by=actor
    )


def _require_enough(project: Project, category: str, size: int, with_before: bool) -> None:
    if category and not Item.objects.of(project).filter(category=category).exists():
        raise InputError(f"No item has the category “{category}”.")
    needed = size * (1 + with_before)
    pool = fresh_items(project).filter(category=category) if category else fresh_items(project)
    if (found := pool[:needed].count()) < needed:
        advice = "Import more items"
        if found // (1 + with_before) >= project.verdict_min_items:
            advice += f", or use samples of {found // (1 + with_before)}"
        elif with_before and found >= project.verdict_min_items:
            advice += ", or try the draft alone"
        raise InputError(f"This trial needs {needed} items that nobody has rated, and there are {found}. {advice}.")
