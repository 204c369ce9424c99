"""Enters in the ledger the turns of exports that recorded whole prompts only, as the first release's did."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import orjson
from django.db.models import Exists, OuterRef

from exports.datasets.masking import Masker
from exports.datasets.scratch import scratch_database
from exports.datasets.storage import open_file
from exports.datasets.turns import TurnIndex, longer_prompts, user_turns
from exports.models import Export
from labeling.ledger.actions import bind_turns
from labeling.messages import Message
from labeling.models import ExportedPrompt, Item, Side
from workspace.db import read_snapshot
from workspace.errors import ConflictError
from workspace.models import Project

_SIDES = {"train.jsonl": "train", "validation.jsonl": "train", "heldout.jsonl": "heldout", "suite.jsonl": "heldout"}
_SPEAKER = re.compile(r"(?:\A|\n\n)(System|Developer|User|Assistant|Tool): ")


def bind_earlier_exports(project: Project) -> None:
    """Call before relying on the ledger, and before removing text. It does its work once."""
    unbound = list(project.exports.filter(turns_bound=False).exclude(finished_at=None))
    if not unbound:
        return
    with scratch_database() as scratch:
        with read_snapshot():
            index = TurnIndex(Item.objects.of(project), scratch, Masker(project, enabled=True))
            scratch.execute("CREATE TABLE carried (hash, side, was_asked)")
            # The items have the text as stored. The files have it as masked, also for an import that was undone.
            for side, messages in chain(_bound_items(project), *map(_rows_in_files, unbound)):
                if len(turns := user_turns(messages)) > 1:
                    rows = [(turn, side, asked) for turn, asked in index.entries(turns)]
                    scratch.executemany("INSERT INTO carried VALUES (?, ?, ?)", rows)
        bind_turns(project, scratch.execute("SELECT DISTINCT * FROM carried ORDER BY hash"))
    Export.objects.filter(pk__in=[export.pk for export in unbound]).update(turns_bound=True)


def _bound_items(project: Project) -> Iterator[tuple[str, list[Message]]]:
    for side in Side.values:
        bound = ExportedPrompt.objects.filter(project=project, prompt_hash=OuterRef("prompt_hash"), side=side)
        for item in longer_prompts(Item.objects.filter(Exists(bound), project=project)):
            yield side, item.messages[: item.judged_turn + 1]


def _rows_in_files(export: Export) -> Iterator[tuple[str, list[Message]]]:
    for name in _SIDES.keys() & export.manifest["files"].keys():
        with suppress(ConflictError), open_file(export, name) as stream:  # an erasure has removed it
            yield from ((_SIDES[name], _conversation(orjson.loads(line))) for line in stream)


def _conversation(row: dict[str, Any]) -> list[Message]:
    if "text" in row:
        _, *parts = _SPEAKER.split(row["context"])
        texts = [text for speaker, text in zip(parts[::2], parts[1::2], strict=True) if speaker == "User"]
        return [{"role": "user", "content": text} for text in texts + [row["text"]] * (row["stage"] == "input")]
    turns = row.get("messages") or row.get("prompt") or row["input"]
    return list(turns["messages"] if isinstance(turns, dict) else turns)
