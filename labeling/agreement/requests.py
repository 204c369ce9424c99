"""Ratings of one request on several items are not independent, and would narrow alpha's interval falsely."""

from collections import Counter

import numpy as np
from django.db.models import QuerySet

from labeling.agreement.evidence import Answers
from labeling.models import Answer, Item


def each_request_once(answers: Answers, stored: QuerySet[Answer]) -> Answers:
    """Under each meaning, keeps the item with the most answers of those that share a request, or else the first."""
    prompts = dict(Item.objects.filter(pk__in=stored.values("item")).values_list("pk", "prompt_hash"))
    rated = list(zip(answers.items.tolist(), answers.meanings.tolist(), strict=True))
    counts, kept = Counter(rated), {}
    for item, meaning in sorted(counts, key=lambda pair: (counts[pair], -pair[0])):
        kept[prompts.get(item), meaning] = item
    return answers.where(np.array([kept[prompts.get(item), meaning] == item for item, meaning in rated], dtype=bool))
