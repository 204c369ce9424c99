"""A change of meaning outdates a model's answers as it reopens people's. A step of publishing."""

from collections.abc import Sequence

from labeling.helpers.values import chosen
from labeling.models import ModelLabel
from rubrics.schema.changes import Change
from workspace.models import Project


def mark_stale(project: Project, changes: Sequence[Change]) -> None:
    """Call before options are merged. A stale label is kept, enters no figure, and is asked again by the next run."""
    for change in changes:
        if change.kind not in {"meaning", "removed_question"}:
            continue
        labels = ModelLabel.objects.current().filter(version__project=project, question=change.question)
        if change.categories:
            labels = labels.filter(item__category__in=change.categories)
        if change.options is not None:
            used = labels.values_list("value", flat=True).distinct()
            labels = labels.filter(value__in=[value for value in used if {*change.options} & {*chosen(value)}])
        labels.update(is_stale=True)
