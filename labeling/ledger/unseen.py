"""A score that arrived, or was given new values, after training data had left may have learned from that data."""

from collections.abc import Collection

from django.db.models import Exists, Max, Min, OuterRef, Q

from labeling.models import ExportedPrompt, Score, Side, TrainingMark
from workspace.models import Project


def mark_training(project: Project) -> None:
    """A step of an export that carried training items, once the ledger has them."""
    prompts = ExportedPrompt.objects.filter(project=project, side=Side.TRAIN).aggregate(last=Max("pk"))
    scores = Score.objects.filter(item__project=project).aggregate(last=Max("pk"))
    TrainingMark.objects.create(project=project, last_prompt_id=prompts["last"] or 0, last_score_id=scores["last"] or 0)


def mark_rescored(project: Project, scores: Collection[str]) -> None:
    """A step of an import that changes values of these scores. Those that stay may be the new model's too."""
    mark = TrainingMark.objects.filter(project=project).order_by("pk").last() if scores else None
    if mark and not {*scores} <= {*mark.rescored}:
        mark.rescored = sorted({*mark.rescored, *scores})
        mark.save(update_fields=["rescored"])


def arrival_of(project: Project, score: str) -> int:
    """Orders scores by when they first arrived."""
    return Score.objects.filter(item__project=project, name=score).aggregate(first=Min("pk"))["first"] or 0


def seen_by(project: Project, score: str) -> Q | None:
    """The items with this score whose prompts had left for training before it arrived. None if nothing had."""
    marks = list(TrainingMark.objects.filter(project=project))
    arrival = arrival_of(project, score) if marks else 0
    earlier = (mark for mark in marks if mark.last_score_id < arrival or score in mark.rescored)
    last = max((mark.last_prompt_id for mark in earlier), default=0)
    if not last:
        return None
    carried = ExportedPrompt.objects.filter(project=project, side=Side.TRAIN, pk__lte=last)
    is_scored = Exists(Score.objects.filter(item=OuterRef("pk"), name=score))
    return Q(is_scored, Exists(carried.filter(prompt_hash=OuterRef("prompt_hash"))))
