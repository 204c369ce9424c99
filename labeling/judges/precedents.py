"""People's decisions on similar items, to show a judge beside the one that it is asked about."""

from collections import defaultdict
from collections.abc import Sequence

from labeling.helpers.values import decode
from labeling.models import FinalLabel, Item, Judge, Side
from labeling.similarity.nearest import closest
from labeling.similarity.queries import require_learner
from labeling.similarity.store import meanings_of
from labeling.similarity.vectors import Part
from rubrics.schema import AnswerValue, Question
from workspace.db import among

MOST_COMPARED = 10_000  # the newest


class Precedents:
    """From the training side only, and never the item's own conversation, its prompt, or a near copy of that."""

    def __init__(self, judge: Judge, questions: Sequence[Question]) -> None:
        require_learner(judge.project)
        self._count, self._questions = judge.precedents, {question.key: question for question in questions}
        labelled = FinalLabel.objects.current().filter(project=judge.project, question__in=self._questions)
        decided = Item.objects.of(judge.project).ratable().filter(pk__in=labelled.values("item"))
        self._usable = decided.filter(side=Side.TRAIN, is_ambiguous=False, dispute=None)
        rows = list(self._usable.order_by("-pk").values_list("pk", "prompt_hash", "conversation_id")[:MOST_COMPARED])
        self._pool = meanings_of(row[0] for row in rows)
        self._relatives: dict[str, list[int]] = defaultdict(list)
        for pk, prompt, conversation in rows:
            for name in _kinships(prompt, conversation):
                self._relatives[name].append(pk)

    def of(self, items: Sequence[Item]) -> dict[int, list[Item]]:
        """Closest first. They are read afresh, since one may have been erased or reopened."""
        chosen = {item.pk: self._closest(item) for item in items}
        found = self._usable.select_related("text").in_bulk({pk for pks in chosen.values() for pk in pks})
        return {item: [found[pk] for pk in pks if pk in found] for item, pks in chosen.items()}

    def answers(self, item_ids: Sequence[int]) -> dict[int, dict[str, AnswerValue]]:
        labels = FinalLabel.objects.current().filter(item__in=among(item_ids), question__in=self._questions)
        answers: dict[int, dict[str, AnswerValue]] = defaultdict(dict)
        for item, key, value in labels.order_by("pk").values_list("item", "question", "value"):
            answers[item][key] = decode(self._questions[key], value)
        return answers

    def _closest(self, item: Item) -> list[int]:
        if not len(self._pool):
            return []
        relatives = [pk for name in _kinships(item.prompt_hash, item.conversation_id) for pk in self._relatives[name]]
        matches = closest(meanings_of([item.pk]), self._pool, 20 * self._count, part=Part.PROMPT, without=relatives)
        return [match.number for match in matches if not match.is_near_copy][: self._count]


def _kinships(prompt: str, conversation: str) -> list[str]:
    return [f"prompt:{prompt}", *([f"conversation:{conversation}"] if conversation else [])]
