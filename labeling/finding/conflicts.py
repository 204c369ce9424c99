"""Near copies whose final labels are opposite: at least one of the two is likely wrong, or the rubric has a gap."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from labeling.finding.excerpts import Excerpt, excerpts_of
from labeling.helpers.blindness import disclose, still_to_rate
from labeling.helpers.values import display
from labeling.learner.fitting import one_thread
from labeling.learner.targets import Target, classes_in, target_of
from labeling.models import FinalLabel, Item
from labeling.similarity.encoder import require_packages
from labeling.similarity.queries import comparable_questions, require_learner
from labeling.similarity.store import meanings_of
from labeling.similarity.vectors import NEAR_COPY, Meanings
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.errors import InputError
from workspace.models import Project, User

MOST_COMPARED = 20_000
MOST_LISTED = 100


@dataclass(frozen=True)
class Labelled:
    item: Excerpt
    label: str


@dataclass(frozen=True)
class Conflict:
    similarity: float
    items: tuple[Labelled, Labelled]


@dataclass(frozen=True)
class Conflicts:
    questions: list[str]
    compared: int  # the items with the newest labels, up to `MOST_COMPARED`
    count: int
    pairs: list[Conflict]  # the closest

    @property
    def numbers(self) -> list[int]:
        return sorted({each.item.number for pair in self.pairs for each in pair.items})


def conflicting_copies(viewer: User, project: Project, question: str = "") -> Conflicts:
    """By default on what the learner learns. It leaves out the items that the viewer could still rate."""
    require(viewer, Permission.MANAGE, project)
    require_packages()
    learner, rubric = require_learner(project), current_version(project).rubric
    keys = [each.key for each in comparable_questions(rubric)]
    if question and question not in keys:
        raise InputError(f"Items cannot be compared on {question!r}. Questions: {', '.join(keys)}.")
    target = Target.of(rubric.question(question)) if question else target_of(learner)
    items = Item.objects.of(project).filter(is_broken=False).exclude(still_to_rate(viewer, project))
    labels = FinalLabel.objects.current().filter(project=project, question__in=target.keys, item__in=items.values("pk"))
    classes = dict(classes_in(target, labels.order_by("-pk")[:MOST_COMPARED]))
    groups = [meanings_of(item for item, its in classes.items() if its == each) for each in range(len(target.classes))]
    found = sorted(
        (pair for two in combinations(groups, 2) for pair in _closest_pairs(*sorted(two, key=len))), reverse=True
    )
    numbers = {number for _, *pair in found[:MOST_LISTED] for number in pair}
    disclose(viewer, project, Item.objects.filter(pk__in=numbers))
    excerpts = excerpts_of(project, numbers)
    shown = {
        item: Labelled(excerpts[item], display(rubric.question(key), value))
        for item, stage, key, value in labels.filter(item__in=numbers).values_list(
            "item", "item__stage", "question", "value"
        )
        if key == target.key_at(stage)
    }
    pairs = [Conflict(similarity, (shown[one], shown[other])) for similarity, one, other in found[:MOST_LISTED]]
    return Conflicts(target.keys, sum(map(len, groups)), len(found), pairs)


def _closest_pairs(fewer: Meanings, more: Meanings) -> list[tuple[float, int, int]]:
    """One pair for each of the rarer label's items, so that a message with many copies does not fill the list."""
    pairs = []
    for start in range(0, len(fewer), 500):
        some = fewer[start : start + 500]
        with one_thread():
            cosines = np.minimum(*some.cosines(more))
        for number, cosine, other in zip(some.ids, cosines.max(axis=1), more.ids[cosines.argmax(axis=1)], strict=True):
            if cosine >= NEAR_COPY:
                pairs.append((min(1.0, round(float(cosine), 4)), int(number), int(other)))
    return pairs
