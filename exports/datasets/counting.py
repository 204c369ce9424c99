"""Whether a stored answer counts toward today's agreement, as ratings are given out."""

from functools import cache

from labeling.agreement.meanings import eras
from rubrics.queries import published_versions
from workspace.models import Project

# For one item: by question, the round and the meaning of its first counted answer.
FirstRated = dict[str, tuple[int, int]]


class Counting:
    def __init__(self, project: Project) -> None:
        self._published = list(published_versions(project))[::-1]
        self._pooled = cache(self._pooled_meanings)

    def standing(self, question: str, category: str, meaning: int, stored: str) -> str:
        """`counted`, or why not."""
        return "other_meaning" if stored == "counted" and meaning not in self._pooled(question, category) else stored

    def is_repeat(self, question: str, meaning: int, round_id: int, first_rated: FirstRated) -> bool:
        """Where two meanings are pooled, only the first round to rate the item under either counts.

        Call it on an item's counted answers, in the order in which they were given.
        """
        first_round, first_meaning = first_rated.setdefault(question, (round_id, meaning))
        return first_round != round_id and first_meaning != meaning

    def _pooled_meanings(self, question: str, category: str) -> frozenset[int]:
        is_asked = question in self._published[-1].meanings
        return eras(self._published, question, category)[-1].meanings if is_asked else frozenset()
