"""The rubric's never-events, and where an item stands on them."""

from collections.abc import Mapping
from typing import NamedTuple

from django.db.models import Q, QuerySet

from labeling.helpers.values import chosen
from labeling.models import FinalLabel
from rubrics.schema import Meaning, Option, Question, Rubric
from workspace.models import Project


class Finding(NamedTuple):
    question: Question
    option: Option

    @property
    def key(self) -> str:
        return self.option.key

    @property
    def filters(self) -> dict[str, tuple[str, ...]]:
        return {"label": (f"{self.question.key}:{self.option.key}",)}

    def is_in(self, labels: Mapping[str, str | None]) -> bool:
        """`labels` has the stored value of each question."""
        return self.option.key in chosen(labels.get(self.question.key) or "")


def findings_meaning(rubric: Rubric, meaning: Meaning) -> list[Finding]:
    return [
        Finding(question, option)
        for question in rubric.questions
        for option in question.options
        if option.means == meaning
    ]


def confirming_labels(project: Project, findings: list[Finding]) -> QuerySet[FinalLabel]:
    """The current labels that hold one of these findings."""
    labels = FinalLabel.objects.current().filter(project=project)
    stored = labels.filter(question__in={finding.question.key for finding in findings}).values_list("question", "value")
    holding = Q(pk__in=[])
    for question, value in stored.distinct():
        if any(finding.is_in({question: value}) for finding in findings):
            holding |= Q(question=question, value=value)
    return labels.filter(holding)
