"""Items that share a request wait for its label on one of them. When that one drops out, another takes its place."""

from collections import defaultdict

from django.db.models import Exists, OuterRef, QuerySet

from labeling.helpers.blindness import bar_readers_of_the_request
from labeling.models import Item, RoundItem
from labeling.settlement.actions import reopen_for_adjudication, settle
from labeling.settlement.queries import final_answers
from rubrics.queries import current_version
from rubrics.schema import Rubric
from workspace.db import among, batched
from workspace.models import Project


def hand_on_requests(project: Project, leaving: QuerySet[Item], *, with_their_labels: bool = False) -> None:
    """Call inside `changing_labels`, for items that nobody will rate or decide any more.

    The heir is an item that nobody has started, which is then asked everything. Failing that, an adjudicator decides
    the request on one of the others.
    """
    seats = RoundItem.objects.filter(request_from__in=leaving.values("pk")).exclude(item__in=leaving.values("pk"))
    seats = seats.filter(Exists(Item.objects.ratable().filter(pk=OuterRef("item"))))
    families: dict[tuple[int, int], list[RoundItem]] = defaultdict(list)
    for seat in seats.select_related("round", "item").order_by("pk"):
        families[seat.round_id, seat.request_from or 0].append(seat)
    for (_, first), family in families.items():
        rubric = current_version(project).rubric
        if not with_their_labels and not _unlabelled(rubric, family[0], first):
            continue
        heir = next(filter(_is_untouched, family), family[0])
        RoundItem.objects.filter(pk__in=among(seat.pk for seat in family)).update(request_from=heir.item_id)
        questions = None if _is_untouched(heir) else heir.questions
        RoundItem.objects.filter(pk=heir.pk).update(request_from=None, questions=questions)
        if _is_untouched(heir):
            bar_readers_of_the_request(project, heir.item)
        for batch in batched([seat.item_id for seat in family], 500):
            settle(project, batch)
        if heir.taken and (unlabelled := _unlabelled(rubric, heir, heir.item_id)):
            reopen_for_adjudication(project, heir.item, unlabelled)


def _is_untouched(seat: RoundItem) -> bool:
    return seat.taken == 0 < seat.places


def _unlabelled(rubric: Rubric, seat: RoundItem, item_id: int) -> list[str]:
    """Of the round's questions that the seat leaves to another item, those that apply and have no label on this one."""
    labels = final_answers(rubric, [item_id])[item_id]
    left_out = set(seat.round.questions) - set(seat.asked) - set(labels)
    return [
        question.key
        for question in rubric.questions_with_options
        if question.key in left_out and not question.needs_reply and question.applies(labels, has_reply=True)
    ]
