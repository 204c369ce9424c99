"""The job that gives every item its embedding. Several can run at once: each holds one block at a time."""

from collections.abc import Callable, Sequence

import numpy as np
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from labeling.helpers.clock import changing_labels
from labeling.messages import Message
from labeling.models import EmbeddingBlock, Item, Learner
from labeling.similarity.encoder import encoder_for
from labeling.similarity.queries import embedded_count, learner_of, stock, unembedded
from labeling.similarity.store import BLOCK, in_block, meanings_of, save_embeddings
from labeling.similarity.vectors import Ids, Vectors, pack
from workspace.db import batched, let_others_write
from workspace.jobs.progress import JobStoppedError, Progress
from workspace.models import Job

BATCH = 512


def judged_texts(messages: Sequence[Message], judged_turn: int) -> tuple[str, str | None]:
    """The message that is judged, and for a reply, the last user message before it: the prompt, then the reply."""
    judged = messages[judged_turn]
    if judged["role"] != "assistant":
        return judged["content"], None
    asked = [message["content"] for message in messages[:judged_turn] if message["role"] == "user"]
    calls = (f"{call['name']} {call['arguments']}" for call in judged.get("tool_calls", ()))
    reply = " ".join([judged["content"], *calls])
    return (asked[-1] if asked else reply), reply


def prompt_vectors(learner: Learner, items: QuerySet[Item]) -> tuple[Ids, Vectors]:
    """For a check that may miss nothing: a prompt that has no embedding yet is read now, and not stored."""
    stored = meanings_of(items)
    missing = items.filter(erased_at=None, embedding__isnull=True).values_list("pk", "text__messages", "judged_turn")
    prompts = {pk: judged_texts(messages, turn)[0] for pk, messages, turn in missing}
    if not prompts:
        return stored.ids, stored.prompts
    read = encoder_for(learner.model).encode(list(prompts.values()))
    return np.append(stored.ids, list(prompts)), np.vstack([stored.prompts.reshape(-1, read.shape[1]), read])


def embed_missing(job: Job, progress: Progress, *, takes_all: bool = False) -> int:
    """Returns how many it embedded. It leaves blocks to the jobs that hold them, unless it `takes_all`."""
    project, learner = job.project, learner_of(job.project)
    if learner is None:
        return 0
    progress(0, None, "Loading the model")
    encoder_for(learner.model)
    Learner.objects.filter(pk=learner.pk).update(embedded_stock="")
    seen, missing = stock(project), unembedded(project)
    total, added = embedded_count(project) + missing.count(), 0
    numbers = sorted(missing.annotate(block=F("pk") / BLOCK).order_by().values_list("block", flat=True).distinct())

    def report() -> None:
        progress(min(embedded_count(project), total), total, "Embedding items")

    held_by_others = []
    for number in numbers:
        if _hold(job, number):
            added += _embed_block(learner, number, report)
        else:
            held_by_others.append(number)
    for number in held_by_others if takes_all else ():
        added += _embed_block(learner, number, report)
    report()
    if not missing.exists():
        Learner.objects.filter(pk=learner.pk, model=learner.model).update(embedded_stock=seen)
    return added


def _hold(job: Job, number: int) -> bool:
    block, _ = EmbeddingBlock.objects.get_or_create(project=job.project, number=number)
    at_work = Job.objects.filter(state=Job.State.RUNNING, lease_until__gt=timezone.now()).exclude(pk=job.pk)
    is_free = Q(held_by=None) | ~Q(held_by__in=at_work)
    return bool(EmbeddingBlock.objects.filter(is_free, pk=block.pk, held_by=block.held_by_id).update(held_by=job))


def _embed_block(learner: Learner, number: int, report: Callable[[], None]) -> int:
    project, added = learner.project, 0
    missing = in_block(project, number) & unembedded(project)
    for batch in batched(list(missing.order_by("pk").values_list("pk", flat=True)), BATCH):
        report()
        rows = missing.filter(pk__in=batch).values_list("pk", "text__messages", "judged_turn")
        texts = {pk: judged_texts(messages, turn) for pk, messages, turn in rows}
        distinct = list(dict.fromkeys(text for pair in texts.values() for text in pair if text is not None))
        packed = dict(zip(distinct, pack(encoder_for(learner.model).encode(distinct)), strict=True)) if texts else {}
        embeddings = [
            (pk, packed[prompt], b"" if reply is None else packed[reply]) for pk, (prompt, reply) in texts.items()
        ]
        with changing_labels(project):
            # A lead may have turned it off, or changed the model, while this batch was read.
            if not Learner.objects.filter(pk=learner.pk, model=learner.model).exists():
                raise JobStoppedError
            added += save_embeddings(project, embeddings)
        let_others_write()
    return added
