"""Where a round's items share a request, it asks about the request on the first of them alone."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Min

from labeling.models import Round
from workspace.db import among


def ask_each_request_once(round: Round, item_ids: Collection[int]) -> None:
    """For items that the round has just taken in. Settlement gives them the first item's labels on the request."""
    questions = [question for question in round.version.rubric.questions if question.key in round.questions]
    asked = {question.key for question in questions if question.needs_reply}
    if not asked or len(asked) == len(questions):
        return
    # The desk needs an answer to whatever a question about the reply depends on. It counts once all the same.
    for question in reversed(questions):
        asked |= question.when.keys() if question.key in asked else set()
    asking = round.round_items.filter(is_gold=False, request_from=None, questions__isnull=True)
    new = list(asking.filter(item__in=among(item_ids), item__has_reply=True).values_list("item", "item__prompt_hash"))
    alike = asking.filter(item__prompt_hash__in=among({prompt for _, prompt in new}), item__erased_at=None)
    earlier = alike.exclude(item__in=among(item_ids))
    first = dict(alike.values_list("item__prompt_hash").annotate(Min("item")))
    first |= earlier.values_list("item__prompt_hash").annotate(Min("item"))
    followers = defaultdict(list)
    for item_id, prompt in new:
        if first.get(prompt, item_id) != item_id:
            followers[first[prompt]].append(item_id)
    keys = [question.key for question in questions if question.key in asked]
    for leader, ids in followers.items():
        round.round_items.filter(item__in=ids).update(request_from=leader, questions=keys)
