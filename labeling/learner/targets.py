"""What the learner learns, and from which labels."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet

from labeling.learner.fitting import Examples, fold_of
from labeling.models import Answer, FinalLabel, Item, Learner, Side
from labeling.similarity.queries import comparable_questions
from labeling.similarity.store import meanings_of
from rubrics.queries import current_version
from rubrics.schema import Question, Rubric
from workspace.db import among
from workspace.errors import InputError
from workspace.models import Project

ALLOW, DECLINE = 0, 1
MOST_EXAMPLES = 20_000  # the newest; a linear model gains next to nothing from more
NO_VERDICT = "This needs a question whose options mean `allow` and `decline`."


@dataclass(frozen=True)
class Target:
    """A few classes, and how an answer maps to them."""

    classes: tuple[str, ...]
    # The question to read, and at a guardrail's output stage, the one to read there.
    question: Question | None
    at_output: Question | None
    is_verdict: bool = False

    @classmethod
    def verdict(cls, rubric: Rubric) -> "Target | None":
        """What a guardrail should do, as `labeling.helpers.meanings.right_action` reads it."""
        of_request, of_reply = rubric.verdict_question(), rubric.verdict_question(about_reply=True)
        return cls(("allow", "decline"), of_request or of_reply, of_reply, True) if of_request or of_reply else None

    @classmethod
    def of(cls, question: Question) -> "Target":
        classes = ("none", "any") if question.kind.takes_several else question.option_keys
        return cls(classes, question, question)

    @property
    def keys(self) -> list[str]:
        return sorted({each.key for each in (self.question, self.at_output) if each})

    def key_at(self, stage: str) -> str | None:
        question = self.at_output if stage == Item.Stage.OUTPUT else self.question
        is_too_early = self.is_verdict and stage == Item.Stage.INPUT and question and question.needs_reply
        return question.key if question and not is_too_early else None

    def class_of(self, key: str, value: str) -> int | None:
        """None for an answer that takes no side, such as "ambiguous"."""
        question = next(each for each in (self.question, self.at_output) if each and each.key == key)
        if question.kind.takes_several:
            return int(bool(value))
        name = value if not self.is_verdict else value in question.option_keys and question.option(value).means
        return self.classes.index(name) if name in self.classes else None


def target_of(learner: Learner, asked: Collection[str] | None = None) -> Target:
    """The lead's choice, or else the verdict, or else the first question: the first of these that is `asked`."""
    rubric = current_version(learner.project).rubric
    chosen = [Target.of(each) for each in comparable_questions(rubric) if each.key == learner.question]
    targets = [*chosen, Target.verdict(rubric), *map(Target.of, comparable_questions(rubric))]
    for target in filter(None, targets):
        if asked is None or set(target.keys) & set(asked):
            return target
    raise InputError("The learner needs a question with options, other than one that compares two replies.")


def teaching_items(project: Project) -> QuerySet[Item]:
    """Held-out labels steer no pick, so they stay a fair test. A project that holds out everything has no others."""
    items = Item.objects.of(project).filter(is_broken=False)
    return items if project.purpose == Project.Purpose.EVALUATION else items.filter(side=Side.TRAIN)


def read_examples(project: Project, target: Target, items: QuerySet[Item], *, with_votes: bool = True) -> Examples:
    """An item teaches its final label. Until it has one it teaches its votes, so a dispute teaches doubt."""
    labels = FinalLabel.objects.current().filter(project=project, question__in=target.keys, item__in=items.values("pk"))
    shares = _shares(target, labels.order_by("-pk"), "value")
    if with_votes:
        votes = Answer.objects.filter(
            project=project, question__in=target.keys, votes=True, item__in=items.values("pk")
        )
        shares = _shares(target, votes.exclude(item__in=labels.values("item")).order_by("-pk"), "mapped_value") | shares
    meanings = meanings_of(list(shares)[:MOST_EXAMPLES])
    prompts = dict(Item.objects.filter(pk__in=among(meanings.ids.tolist())).values_list("pk", "prompt_hash"))
    return Examples(
        meanings,
        np.array([shares[pk] for pk in meanings.ids.tolist()]).reshape(-1, len(target.classes)),
        np.array([fold_of(prompts.get(pk, "")) for pk in meanings.ids.tolist()], np.intp),
    )


def classes_in(target: Target, rows: QuerySet[Any], column: str = "value") -> Iterable[tuple[int, int | None]]:
    """Each item's number and class, from labels, answers or judges' labels."""
    for item, stage, key, value in rows.values_list("item", "item__stage", "question", column):
        if key == target.key_at(stage):
            yield item, target.class_of(key, value)


def _shares(target: Target, rows: QuerySet[Any], column: str) -> dict[int, list[float]]:
    size = len(target.classes)
    sums: dict[int, list[float]] = defaultdict(lambda: [0.0] * size)
    for item, found in classes_in(target, rows[: 3 * MOST_EXAMPLES], column):
        for index in range(size) if found is None else [found]:
            sums[item][index] += 1 / size if found is None else 1
    return {item: [each / sum(votes) for each in votes] for item, votes in sums.items()}
