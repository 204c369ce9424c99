from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from labeling.helpers.clock import changing_labels
from labeling.models import Embedding, EmbeddingBlock, Learner, Round
from labeling.similarity.queries import (
    EMBED_JOB,
    comparable_questions,
    embedding_jobs,
    is_up_to_date,
    learner_of,
    require_learner,
    waiting_count,
)
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.accounts.actions import command_line_actor
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.jobs.actions import run_job_now, start_job
from workspace.jobs.housekeeping import live_workers
from workspace.jobs.progress import Watcher
from workspace.models import Job, Project, User

TITLE = "Embedding items"
ITEMS_FOR_A_WORKER = 2000
# After a job has failed or been cancelled, the next one starts by itself no sooner than this.
PAUSE = timedelta(hours=1)


def turn_on(actor: User, project: Project, *, wait: bool = False, watcher: Watcher | None = None) -> Learner:
    """Starts to embed what is new. If the install's model has changed, that is every item. Safe to repeat."""
    from labeling.similarity.encoder import require_packages

    require(actor, Permission.MANAGE, project)
    require_packages()
    model = settings.EMBEDDING_MODEL
    learner = learner_of(project)
    if learner and learner.model != model:
        _load(model)  # a misspelt name must not cost the embeddings that there are
    with changing_labels(project):
        learner, is_new = Learner.objects.get_or_create(
            project=project, defaults={"model": model, "turned_on_by": actor}
        )
        if is_new or learner.model != model:
            _drop_embeddings(project)
            learner.model, learner.embedded_stock = model, ""
            learner.save()
            audit(actor, "learner.turned_on", project, model=model)
        if not wait:
            _start_jobs(actor, learner)
    if wait:
        embed_now(actor, learner, watcher)
    learner.refresh_from_db()
    return learner


def embed_now(actor: User, learner: Learner, watcher: Watcher | None = None) -> None:
    """Returns once every item has its embedding. Workers that are at it do their share."""
    if not is_up_to_date(learner):
        run_job_now(actor, learner.project, EMBED_JOB, TITLE, {"takes_all": True}, watcher)


def turn_off(actor: User, project: Project) -> None:
    """Deletes the embeddings. Rounds keep the items that they have."""
    require(actor, Permission.MANAGE, project)
    with changing_labels(project):
        running = project.rounds.filter(state__in=[Round.State.PREPARING, Round.State.OPEN, Round.State.PAUSED])
        if round := running.filter(Q(is_picking=True) | Q(second_share__gt=0)).first():
            raise ConflictError(f"{round} still needs the learner. Close it first.")
        if judge := project.judges.filter(precedents__gt=0).first():
            raise ConflictError(f"The judge {judge} needs the learner for its precedents. Set those to 0 first.")
        if Learner.objects.filter(project=project).delete()[0]:
            _drop_embeddings(project)
            audit(actor, "learner.turned_off", project)


def change_learner(
    actor: User, project: Project, *, question: str | None = None, shows_precedents: bool | None = None
) -> None:
    """Changes what is given."""
    require(actor, Permission.MANAGE, project)
    check_question(project, question)
    given = {"question": question, "shows_precedents": shows_precedents}
    changes = {name: value for name, value in given.items() if value is not None}
    with changing_labels(project):
        require_learner(project)
        if changes and Learner.objects.filter(project=project).exclude(**changes).update(**changes):
            audit(actor, "learner.changed", project, None, **changes)


def check_question(project: Project, question: str | None) -> None:
    keys = [each.key for each in comparable_questions(current_version(project).rubric)]
    if question and question not in keys:
        raise InputError(f"The learner learns a question with options: {', '.join(keys) or 'the rubric has none'}.")


def keep_up_with_new_items() -> None:
    """A chore. It also rebuilds what a restored backup lacks."""
    for learner in Learner.objects.filter(project__archived_at=None).select_related("project"):
        last = embedding_jobs(learner.project).last()
        gave_up = (
            last and last.state != Job.State.DONE and last.finished_at and timezone.now() - last.finished_at < PAUSE
        )
        if not (gave_up or is_up_to_date(learner)):
            _start_jobs(command_line_actor(), learner)


def _start_jobs(actor: User, learner: Learner) -> None:
    """One for each worker that would have enough to do. Two calls at once may start more, which does no harm."""
    project = learner.project
    if embedding_jobs(project).filter(finished_at=None).exists() or is_up_to_date(learner):
        return
    for _ in range(max(1, min(live_workers(), waiting_count(learner) // ITEMS_FOR_A_WORKER))):
        start_job(actor, project, EMBED_JOB, TITLE, {})


def _load(model: str) -> None:
    from labeling.similarity.encoder import encoder_for

    encoder_for(model)


def _drop_embeddings(project: Project) -> None:
    Embedding.objects.filter(item__project=project).delete()
    EmbeddingBlock.objects.filter(project=project).delete()
