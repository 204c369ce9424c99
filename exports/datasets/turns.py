"""Which user turns a project's longer prompts hold, on which side, and which of them many conversations share."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from django.db.models import Q, QuerySet

from exports.datasets.masking import Masker
from exports.datasets.reading import Conversation, read_conversations
from labeling.messages import Message, plain_text, text_hash
from labeling.models import Item

# A turn is common once this many conversations reach it, or go on from it, in different words.
COMMON_IN = 5
_BRIEF_WORDS, _BRIEF_BYTES = 3, 24


class Turn(NamedTuple):
    hash: str  # that of the prompt which has this turn alone
    is_brief: bool  # as "Hello there" and "Yes please" are


def user_turns(messages: Sequence[Message]) -> list[Turn]:
    texts = (plain_text(message["content"]) for message in messages if message["role"] == "user")
    return [Turn(text_hash(text), _is_brief(text)) for text in texts if text]


def longer_prompts(items: QuerySet[Item]) -> Iterator[Conversation]:
    """The items with more than one user turn. For the others, the prompt's hash is the turn's."""
    may_be = items.filter(Q(judged_turn__gt=1) | Q(judged_turn=1, has_reply=False), erased_at=None)
    for item in read_conversations(may_be):
        if sum(message["role"] == "user" for message in item.messages[: item.judged_turn + 1]) > 1:
            yield item


class TurnIndex:
    def __init__(self, items: QuerySet[Item], scratch: sqlite3.Connection, masker: Masker) -> None:
        self._scratch = scratch
        scratch.execute("CREATE TABLE turns (hash, side, reached_by, left_by)")
        rows = (row for item in longer_prompts(items) for row in _rows(item, masker))
        self.is_empty = not scratch.executemany("INSERT INTO turns VALUES (?, ?, ?, ?)", rows).rowcount > 0
        scratch.execute("CREATE INDEX turn_side ON turns (hash, side)")
        common = (
            "SELECT hash FROM turns GROUP BY hash HAVING max(count(DISTINCT reached_by), count(DISTINCT left_by)) >= ?"
        )
        self.common = {row[0] for row in scratch.execute(common, [COMMON_IN])}

    def on_side(self, hashes: Iterable[str], side: str) -> set[str]:
        query = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM turns WHERE hash = value AND side = ?)"
        return {row[0] for row in self._scratch.execute(query, [json.dumps(list(hashes)), side])}

    def asked(self, turns: Sequence[Turn]) -> list[Turn]:
        """What sets a prompt apart: its last turn that is not common, or failing that all but the brief ones."""
        own = [turn for turn in turns if turn.hash not in self.common]
        return own[-1:] or [turn for turn in turns if not turn.is_brief] or list(turns)

    def entries(self, turns: Sequence[Turn]) -> set[tuple[str, bool]]:
        """For the ledger: each turn's hash, and whether it was asked."""
        asked = self.asked(turns)
        return {(turn.hash, turn in asked) for turn in turns}


def _rows(item: Conversation, masker: Masker) -> set[tuple[str, str, int, int | None]]:
    """Routes are those of the stored text, so a conversation counts once however many items and forms it has."""
    forms = [[turn.hash for turn in user_turns(form)] for form in masker.forms(item)]
    routes: list[int] = []
    for turn in forms[0]:
        routes.append(hash((turn, *routes[-1:])))
    steps = (step for form in forms for step in zip(form, routes, [*routes[1:], None], strict=False))
    return {(turn, item.side, reached_by, left_by) for turn, reached_by, left_by in steps}


def _is_brief(text: str) -> bool:
    return len(text.encode()) <= _BRIEF_BYTES and text.count(" ") < _BRIEF_WORDS and "?" not in text
