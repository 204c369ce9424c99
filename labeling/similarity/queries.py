"""Whether a project compares by meaning, and how far it has got. Nothing here loads numpy or the model."""

from django.db.models import Count, Max, QuerySet, Sum

from labeling.models import EmbeddingBlock, Import, Item, Learner
from rubrics.schema import Question, Rubric
from workspace.errors import InputError
from workspace.models import Job, Project

EMBED_JOB = "items.embed"
TURNED_OFF = (
    "This project does not compare items by meaning yet. A lead turns that on under “Find cases”, "
    "or with: doubleread learn {slug}"
)


def learner_of(project: Project) -> Learner | None:
    return Learner.objects.filter(project=project).first()


def require_learner(project: Project) -> Learner:
    if learner := learner_of(project):
        return learner
    raise InputError(TURNED_OFF.format(slug=project.slug))


def comparable_questions(rubric: Rubric) -> list[Question]:
    """Those on which similar items should get the same label. "Reply A is better" says nothing of another pair."""
    return [question for question in rubric.questions_with_options if not question.kind.needs_pair]


def unembedded(project: Project) -> QuerySet[Item]:
    return Item.objects.of(project).filter(erased_at=None, embedding__isnull=True)


def embedded_count(project: Project) -> int:
    return EmbeddingBlock.objects.filter(project=project).aggregate(size=Sum("size"))["size"] or 0


def stock(project: Project) -> str:
    """Changes when an item arrives, and takes no time to read. Read it before the items."""
    last = Item.objects.filter(project=project).aggregate(last=Max("pk"))["last"]
    imports = project.imports.filter(state=Import.State.COMMITTED).aggregate(count=Count("pk"), total=Sum("pk"))
    return f"{last}/{imports['count']}/{imports['total']}"


def is_up_to_date(learner: Learner) -> bool:
    project = learner.project
    if learner.embedded_stock != stock(project):
        return False
    return EmbeddingBlock.objects.filter(project=project).exists() or not unembedded(project).exists()


def waiting_count(learner: Learner) -> int:
    """Items that have no embedding yet."""
    return 0 if is_up_to_date(learner) else unembedded(learner.project).count()


def embedding_jobs(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(kind=EMBED_JOB).order_by("pk")
