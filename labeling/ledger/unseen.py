"""A score that first arrived after training data had left may have learned from that data."""

from django.db.models import Exists, Max, Min, OuterRef, Q

from labeling.models import ExportedPrompt, Score, Side, TrainingMark
from workspace.models import Project


def mark_training(project: Project) -> None:
    """A step of an export that carried training items, once the ledger has them."""
    prompts = ExportedPrompt.objects.filter(project=project, side=Side.TRAIN).aggregate(last=Max("pk"))
    scores = Score.objects.filter(item__project=project).aggregate(last=Max("pk"))
    TrainingMark.objects.create(project=project, last_prompt_id=prompts["last"] or 0, last_score_id=scores["last"] or 0)


def arrival_of(project: Project, score: str) -> int:
    """Orders scores by when they first arrived."""
    return Score.objects.filter(item__project=project, name=score).aggregate(first=Min("pk"))["first"] or 0


def seen_by(project: Project, score: str) -> Q | None:
    """The items with this score whose prompts had left for training before it arrived. None if nothing had."""
    marks = TrainingMark.objects.filter(project=project)
    if not marks.exists():
        return None
    last = marks.filter(last_score_id__lt=arrival_of(project, score)).aggregate(last=Max("last_prompt_id"))["last"]
    if not last:
        return None
    carried = ExportedPrompt.objects.filter(project=project, side=Side.TRAIN, pk__lte=last)
    is_scored = Exists(Score.objects.filter(item=OuterRef("pk"), name=score))
    return Q(is_scored, Exists(carried.filter(prompt_hash=OuterRef("prompt_hash"))))
