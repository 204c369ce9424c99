from collections import defaultdict
from collections.abc import Iterator

from django.db.models import QuerySet

from labeling.formats.records import Fields
from labeling.helpers.values import decode
from labeling.models import FinalLabel, Item, Score
from rubrics.queries import current_version
from workspace.db import id_batches
from workspace.models import Project

PAGE = 500
_FIELDS = {
    "id": "source_id",
    "model": "model",
    "run": "run",
    "category": "category",
    "side": "side",
    "time": "occurred_at",
    "conversation": "conversation_id",
    "messages": "text__messages",
    "judged_turn": "judged_turn",
    "metadata": "metadata",
    "sources": "text__sources",
    "blocked": "blocked",
    "stage": "stage",
    "guardrail_categories": "flagged_categories",
    "stratum": "stratum",
    "weight": "weight",
    "occurrences": "occurrences",
}


def item_documents(project: Project, items: QuerySet[Item]) -> Iterator[Fields]:
    """The items in import order, in the shape that imports without a mapping."""
    questions = {question.key: question for question in current_version(project).rubric.questions}
    for batch in id_batches(items, PAGE):
        final: dict[int, Fields] = defaultdict(dict)
        labels = FinalLabel.objects.current().filter(item__in=batch).order_by("question")
        for pk, key, value in labels.values_list("item", "question", "value"):
            if key in questions:
                final[pk][key] = decode(questions[key], value)
        scores: dict[int, Fields] = defaultdict(dict)
        for pk, name, score in (
            Score.objects.filter(item__in=batch).order_by("name").values_list("item", "name", "value")
        ):
            scores[pk][name] = score
        for pk, *values in Item.objects.filter(pk__in=batch).order_by("pk").values_list("pk", *_FIELDS.values()):
            yield dict(zip(_FIELDS, values, strict=True)) | {"scores": scores[pk], "final": final[pk]}
