"""Reads and writes embeddings. Write inside `changing_labels`, so that an erasure is never overtaken."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np
from django.db.models import QuerySet

from labeling.models import Embedding, EmbeddingBlock, Item
from labeling.similarity.vectors import Meanings, signs
from workspace.db import among, batched, insert_rows, raw_rows, read_snapshot
from workspace.models import Project

BLOCK = 2048  # item numbers
_COLUMNS = ("item", "prompt", "reply")


def meanings_of(items: QuerySet[Item] | Iterable[int]) -> Meanings:
    """Of those that have an embedding, in the order of their numbers. Each takes up to 3 kB."""
    chosen = items.values("pk") if isinstance(items, QuerySet) else among(items)
    return Meanings.unpack(list(Embedding.objects.filter(item__in=chosen).order_by("pk").values_list(*_COLUMNS)))


def stream_meanings(items: QuerySet[Item], size: int = 5000) -> Iterator[Meanings]:
    """The same for any number of items, a batch at a time. Do not write until it ends."""
    rows = items.filter(embedding__isnull=False).order_by().values_list("pk", "embedding__prompt", "embedding__reply")
    with read_snapshot():
        yield from map(Meanings.unpack, batched(raw_rows(rows), size))


def in_block(project: Project, number: int) -> QuerySet[Item]:
    return Item.objects.filter(project=project, pk__gte=number * BLOCK, pk__lt=(number + 1) * BLOCK)


def save_embeddings(project: Project, rows: Collection[tuple[int, bytes, bytes]]) -> int:
    """Passes over the items that have gone, been erased or got an embedding since they were read."""
    items = Item.objects.filter(pk__in=among(row[0] for row in rows), erased_at=None, embedding__isnull=True)
    wanted = set(items.values_list("pk", flat=True))
    insert_rows(Embedding, _COLUMNS, [row for row in rows if row[0] in wanted])
    _renew_blocks(project, wanted)
    return len(wanted)


def forget_meanings(project: Project, item_ids: Collection[int]) -> None:
    """For items that are being erased or deleted."""
    if Embedding.objects.filter(item__in=among(item_ids)).delete()[0]:
        _renew_blocks(project, item_ids)


def _renew_blocks(project: Project, item_ids: Collection[int]) -> None:
    for number in {item_id // BLOCK for item_id in item_ids}:
        found = meanings_of(in_block(project, number))
        content = {
            "size": len(found),
            "offsets": (found.ids % BLOCK).astype("<u2").tobytes(),
            "prompt_signs": signs(found.prompts).tobytes() if len(found) else b"",
            "reply_signs": b"" if found.replies is found.prompts else signs(found.replies).tobytes(),
        }
        EmbeddingBlock.objects.update_or_create(project=project, number=number, defaults=content)


def read_signs(project: Project) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Item numbers, with their prompts' and their replies' signs, a block at a time."""
    blocks = EmbeddingBlock.objects.filter(project=project, size__gt=0)
    with read_snapshot():
        rows = blocks.values_list("number", "offsets", "prompt_signs", "reply_signs").iterator(20)
        for number, offsets, prompt_signs, reply_signs in rows:
            ids = np.frombuffer(offsets, "<u2").astype(np.int64) + number * BLOCK
            prompts = np.frombuffer(prompt_signs, "<u8").reshape(len(ids), -1)
            yield ids, prompts, np.frombuffer(reply_signs, "<u8").reshape(len(ids), -1) if reply_signs else prompts
