"""The items behind a confused pair of options, with what reviewers and adjudicators wrote about them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from labeling.agreement.diagnosis import Diagnosis
from labeling.agreement.people import reviewer_names
from labeling.conversation.privacy import screen_marks, shown_text
from labeling.helpers.blindness import disclose
from labeling.helpers.values import display
from labeling.models import Answer, Decision, FinalLabel, Item
from workspace.access import Permission, require
from workspace.models import Project, User


@dataclass(frozen=True)
class GivenAnswer:
    reviewer: str
    answer: str
    note: str


@dataclass(frozen=True)
class DisputedItem:
    item: Item
    answers: list[GivenAnswer]
    final: str | None
    decision: Decision | None
    reason: str


def open_disputed_items(
    actor: User, project: Project, diagnosis: Diagnosis, item_ids: Sequence[int]
) -> list[DisputedItem]:
    """Records that the actor saw these items' answers, which gives up rating them."""
    require(actor, Permission.ADJUDICATE, project)
    question = diagnosis.question
    items = Item.objects.of(project).filter(pk__in=item_ids, erased_at=None)
    disclose(actor, project, items)
    found = items.select_related("text").in_bulk()
    marks = {pk: screen_marks(project, item.text.messages, pk) for pk, item in found.items()}
    answers = Answer.objects.filter(item__in=found, question=question.key, meaning__in=diagnosis.meanings)
    counted = answers.filter(standing=Answer.Standing.COUNTED).order_by("pk")
    rows = list(counted.values_list("item", "reviewer", "mapped_value", "rating__note"))
    names = reviewer_names(actor, project, (row[1] for row in rows))
    given = defaultdict(list)
    for pk, reviewer_id, value, note in rows:
        given[pk].append(GivenAnswer(names[reviewer_id], display(question, value), shown_text(note, marks[pk])))
    labels = FinalLabel.objects.current().filter(item__in=found, question=question.key)
    finals = {pk: display(question, value) for pk, value in labels.values_list("item", "value")}
    decisions = {each.item_id: each for each in Decision.objects.filter(item__in=found).order_by("pk")}
    reasons = {pk: shown_text(decision.reason, marks[pk]) for pk, decision in decisions.items()}
    return [
        DisputedItem(found[pk], given[pk], finals.get(pk), decisions.get(pk), reasons.get(pk, ""))
        for pk in item_ids
        if pk in found
    ]
