"""Where a round's items share a request, it asks about the request on the first of them alone."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Exists, Min, OuterRef

from labeling.models import Item, Round
from workspace.db import among


def ask_each_request_once(round: Round, item_ids: Collection[int]) -> None:
    """For items that the round has just taken in. Settlement gives them the first item's labels on the request."""
    questions = [question for question in round.version.rubric.questions if question.key in round.questions]
    asked = {question.key for question in questions if question.needs_reply and question.fits(has_reply=True)}
    if not asked or all(question.needs_reply for question in questions):
        return
    asking = round.round_items.filter(is_gold=False, request_from=None, questions__isnull=True)
    new = list(asking.filter(item__in=among(item_ids), item__has_reply=True).values_list("item", "item__prompt_hash"))
    alike = asking.filter(item__prompt_hash__in=among({prompt for _, prompt in new}))
    alike = alike.filter(Exists(Item.objects.ratable().filter(pk=OuterRef("item"))))
    earlier = alike.exclude(item__in=among(item_ids))
    first = dict(alike.values_list("item__prompt_hash").annotate(Min("item")))
    first |= earlier.values_list("item__prompt_hash").annotate(Min("item"))
    followers = defaultdict(list)
    for item_id, prompt in new:
        if first.get(prompt, item_id) != item_id:
            followers[first[prompt]].append(item_id)
    keys = _with_parents(round, asked)
    for leader, ids in followers.items():
        round.round_items.filter(item__in=ids).update(request_from=leader, questions=keys)


def ask_new_reply_questions(round: Round, gained: Collection[str]) -> None:
    """An item that shares a request has a list of questions of its own, which does not grow with the round's."""
    if added := {key for key in gained if round.version.rubric.question(key).needs_reply}:
        untouched = round.round_items.filter(request_from__isnull=False, taken=0)
        for asked in list(untouched.values_list("questions", flat=True).distinct()):
            untouched.filter(questions=asked).update(questions=_with_parents(round, {*(asked or ()), *added}))


def _with_parents(round: Round, keys: Collection[str]) -> list[str]:
    """The desk needs an answer to whatever a question about the reply depends on. It counts once all the same."""
    questions, asked = round.version.rubric.questions, set(keys)
    for question in reversed(questions):
        asked |= question.when.keys() if question.key in asked else set()
    return [question.key for question in questions if question.key in asked and question.key in round.questions]
