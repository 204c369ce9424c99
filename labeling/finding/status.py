"""Where comparing by meaning stands in a project."""

from dataclasses import dataclass, field

from django.conf import settings

from labeling.learner.fitting import FEWEST_LABELS
from labeling.learner.targets import read_examples, target_of, teaching_items
from labeling.similarity.encoder import NOT_INSTALLED, is_installed
from labeling.similarity.queries import comparable_questions, embedded_count, learner_of, waiting_count
from rubrics.queries import current_version
from workspace.models import Project


@dataclass(frozen=True)
class Status:
    is_on: bool
    model: str
    missing: str  # what the install lacks, in words
    embedded: int = 0
    waiting: int = 0
    question: str = ""
    shows_precedents: bool = False
    labels: int = 0  # that the learner learns from
    classes: dict[str, int] = field(default_factory=dict)
    can_learn: bool = False

    @property
    def learning_in_words(self) -> str:
        classes = ", ".join(f"{count:,} {name}" for name, count in self.classes.items() if count)
        if self.can_learn:
            return f"The learner learns from {self.labels:,} labelled items: {classes}."
        return (
            f"The learner needs {FEWEST_LABELS} labelled training items, with two different labels, and has "
            f"{self.labels:,}. Until then, picks start from scores near the threshold, or from a spread of topics."
        )


def status_of(project: Project) -> Status:
    learner, missing = learner_of(project), "" if is_installed() else NOT_INSTALLED
    if learner is None:
        return Status(False, settings.EMBEDDING_MODEL, missing)
    facts = (True, learner.model, missing, embedded_count(project), waiting_count(learner))
    if not comparable_questions(current_version(project).rubric):
        return Status(*facts)
    target = target_of(learner)
    examples = read_examples(project, target, teaching_items(project))
    classes = {name: round(total) for name, total in zip(target.classes, examples.shares.sum(axis=0), strict=True)}
    return Status(*facts, learner.question, learner.shows_precedents, len(examples), classes, examples.are_enough)
