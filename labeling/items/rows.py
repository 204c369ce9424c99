"""A page of items as the lines of the list."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from labeling.helpers.values import display, encode
from labeling.items.serializers import listed_items
from labeling.messages import Message
from labeling.models import Item
from rubrics.queries import current_version
from workspace.models import Project, User

SNIPPET = 140


class Snippet(NamedTuple):
    before: str
    found: str = ""
    after: str = ""


class Row(NamedTuple):
    item: dict[str, Any]
    state: Item.State
    snippet: Snippet | None  # None behind a content warning
    labels: list[tuple[str, str]]  # prompt, answer


def rows_of(viewer: User, project: Project, numbers: Sequence[int], *, with_labels: bool, phrase: str) -> list[Row]:
    questions = current_version(project).rubric.questions
    rows = []
    for item in listed_items(viewer, project, numbers, with_labels=with_labels):
        final, is_blurred = item["final"] or {}, item["category"] in project.blurred_categories
        labels = [(q.prompt, display(q, encode(final[q.key]))) for q in questions if final.get(q.key)]
        text = None if is_blurred else snippet(item["messages"], item["judged_turn"], phrase)
        rows.append(Row(item, Item.State(item["state"]), text, labels))
    return rows


def snippet(messages: Sequence[Message], judged_turn: int, phrase: str) -> Snippet:
    """The words around the phrase, or else the start of the last thing that the user said."""
    for text in (message["content"] for message in messages if phrase):
        if match := re.search(re.escape(phrase), text, re.IGNORECASE):
            reach = match.start() - SNIPPET // 3
            start = 0 if reach <= 0 else max(reach, text.find(" ", reach, match.start()) + 1)
            return Snippet("…" * bool(start) + text[start : match.start()], match[0], _start_of(text[match.end() :]))
    so_far = messages[: judged_turn + 1]
    asked = [message for message in so_far if message["role"] == "user"] or so_far
    return Snippet(_start_of(asked[-1]["content"]) if asked else "")


def _start_of(text: str) -> str:
    return text[:SNIPPET] + "…" * (len(text) > SNIPPET)
