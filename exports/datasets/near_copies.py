"""Keeps other wordings of a test case out of training, in a project that compares by meaning."""

from collections.abc import Sequence
from functools import cached_property

from django.db.models import Q

from exports.datasets.reading import Candidate
from exports.datasets.turns import user_turns
from labeling.models import FinalLabel, Item, Learner, Side, SuiteCase
from labeling.similarity.embedding import prompt_vectors
from labeling.similarity.vectors import NEAR_COPY, Vectors
from workspace.db import among

REASON = "near_copy_of_case"
MOST_FUTURE_CASES = 20_000


class NearCopies:
    """A case is an item that a suite has carried, or a labelled, held-out one that the next suite may carry."""

    def __init__(self, learner: Learner) -> None:
        self._learner, self._future_cases = learner, 0

    def screen(self, candidates: Sequence[Candidate]) -> None:
        training = {each.pk: each for each in candidates if each.side == Side.TRAIN and not _only_goes_on(each)}
        if not (training and len(self._cases)):
            return
        ids, prompts = prompt_vectors(self._learner, Item.objects.filter(pk__in=among(training)))
        for start in range(0, len(self._cases) if len(ids) else 0, 5000):
            for pk in ids[(prompts @ self._cases[start : start + 5000].T).max(axis=1) >= NEAR_COPY].tolist():
                training[pk].reason = REASON

    def warnings(self) -> list[str]:
        words = f"Near copies were looked for of every suite's cases, and of the newest {MOST_FUTURE_CASES:,} held out."
        return [words] if self._future_cases == MOST_FUTURE_CASES else []

    @cached_property
    def _cases(self) -> Vectors:
        project = self._learner.project
        labelled = FinalLabel.objects.current().filter(project=project).values("item")
        held_out = Item.objects.of(project).ratable().filter(side=Side.HELDOUT, pk__in=labelled)
        future = list(held_out.order_by("-pk").values_list("pk", flat=True)[:MOST_FUTURE_CASES])
        self._future_cases = len(future)
        carried = SuiteCase.objects.filter(project=project).values("item")
        return prompt_vectors(self._learner, Item.objects.filter(Q(pk__in=among(future)) | Q(pk__in=carried)))[1]


def _only_goes_on(candidate: Candidate) -> bool:
    """A last turn such as "Yes please" says nothing of what a conversation asks."""
    turns = user_turns(candidate.stored[: candidate.judged_turn + 1])
    return len(turns) > 1 and turns[-1].is_brief
