"""Replies that make a claim in other words, in a project that compares by meaning."""

from collections.abc import Callable

from django.db.models import QuerySet

from labeling.conversation.privacy import shown_messages
from labeling.models import Item
from labeling.similarity.encoder import encoder_for, is_installed
from labeling.similarity.nearest import meaning_of_text, nearest
from labeling.similarity.queries import learner_of
from labeling.similarity.store import meanings_of
from labeling.similarity.vectors import Part

SHORTLIST = 25
MOST_SENTENCES = 12  # of each reply
SAME_CLAIM = 0.6  # a cosine


def rewordings(event: Item, claim: str, others: QuerySet[Item], split: Callable[[str], list[str]]) -> dict[Item, str]:
    """Each with its closest sentence, closest first. A reply's embedding blurs its sentences, so it only shortlists."""
    project = event.project
    learner = learner_of(project)
    if not (learner and is_installed()):
        return {}
    claimed, replies = meaning_of_text(project, claim), others.filter(has_reply=True)
    queries = (claimed, meanings_of([event.pk]))
    numbers = {
        match.number for query in queries for match in nearest(project, query, replies, SHORTLIST, part=Part.REPLY)
    }
    items = list(Item.objects.filter(pk__in=numbers).select_related("text", "source_import").order_by("pk"))
    texts, found = shown_messages(project, items), []
    for item in items:
        if sentences := split(texts[item.pk][item.judged_turn]["content"])[:MOST_SENTENCES]:
            cosines = encoder_for(learner.model).encode(sentences) @ claimed.prompts[0]
            found.append((float(cosines.max()), item, sentences[cosines.argmax()]))
    return {item: text for cosine, item, text in sorted(found, key=lambda each: -each[0]) if cosine >= SAME_CLAIM}
