"""Single cells as the fields of a record."""

import hashlib
from collections.abc import Callable

from labeling.formats import limits
from labeling.formats.chat import is_conversation, read_messages
from labeling.formats.mapping.labels import split_cell
from labeling.formats.mapping.spec import Turn
from labeling.formats.records import BadRecord
from labeling.formats.values import dig, fold, is_empty, listing, name_of, shown, structured, text_of
from labeling.messages import Message, Source

_STAGES = {"input": "input", "prompt": "input", "request": "input", "output": "output", "response": "output"}
_SIDES = {"train": "train", "training": "train", "heldout": "heldout", "held_out": "heldout"}


def id_of(cell: object) -> str:
    if isinstance(cell, float) and abs(cell) > 2**53:
        raise BadRecord(f"the id {shown(cell)} has lost digits by being stored as a number. Store ids as text")
    return name_of(cell, "id", limits.ID_LENGTH)


def joined_id(parts: list[str]) -> str:
    """Several columns as one id. They may hold message text, which an id must not show, so that is hashed."""
    if len(parts) == 1 or not any(parts):
        return parts[0]
    parts = [part.strip() for part in parts]
    if sum(map(len, parts)) <= 100 and not any("/" in part or " " in part for part in parts):
        return "/".join(parts)
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]


def turn_of(turn: Turn, cell: object) -> list[Message]:
    if cell is None or cell == "" or (turn.absent is not None and text_of(cell).strip() == turn.absent):
        return []
    if turn.turns or is_conversation(cell):
        return read_messages(cell, {fold(name): role for name, role in turn.roles.items()})
    if isinstance(cell, dict) and not cell.keys() & {"text", "type"}:
        raise BadRecord(
            f"this is not text but an object, and its fields are: {listing(cell)}. "
            "Name the one that holds the text under messages in a mapping, or choose it on the import page"
        )
    if isinstance(cell, list | dict):
        return read_messages({"role": turn.role or "user", "content": cell})
    return [{"role": turn.role or "user", "content": text_of(cell)}]


def whole_number(cell: object, default: int) -> int:
    try:
        return default if is_empty(cell) else int(fold(text_of(cell)))
    except ValueError:
        raise BadRecord(f"{shown(cell)} is not a whole number") from None


def occurrences_of(cell: object) -> int:
    if not 1 <= (count := whole_number(cell, 1)) <= 1_000_000_000:
        raise BadRecord(f"{shown(cell)} is not a count from 1 to a billion")
    return count


def weight_of(numbers: Callable[[object], float | None], cell: object) -> float | None:
    if (weight := numbers(cell)) is not None and weight <= 0:
        raise BadRecord(f"a weight must be above 0, and {shown(cell)} is not")
    return weight


def stage_of(cell: object) -> str:
    return _one_of(cell, _STAGES, "a stage. Use input or output")


def side_of(cell: object) -> str:
    return _one_of(cell, _SIDES, "a side. Use train or heldout")


def categories_of(cell: object) -> list[str]:
    value = structured(cell)
    names = [name for name, fired in value.items() if fired] if isinstance(value, dict) else split_cell(value)
    return [name for each in names if (name := name_of(each, "category"))]


def sources_of(cell: object) -> list[Source]:
    value = structured(cell)
    sources: list[Source] = []
    for each in value if isinstance(value, list) else [] if is_empty(value) else [value]:
        text = dig(each, "text") or dig(each, "content") or dig(each, "page_content")
        title, url = dig(each, "title"), dig(each, "url")
        source: Source = {"text": text_of(text if text or title or url else each)}
        if title:
            source["title"] = text_of(title)
        if url:
            source["url"] = text_of(url)
        sources.append(source)
    return sources


def kept(cell: object) -> object:
    """Metadata as it is written, apart from stray spaces."""
    return None if is_empty(cell) or cell != cell else cell.strip() if isinstance(cell, str) else cell


def word_of(cell: object) -> str | None:
    return cell if isinstance(cell, str) and cell else None


def _one_of(cell: object, names: dict[str, str], expected: str) -> str:
    if is_empty(cell):
        return ""
    if name := names.get(fold(text_of(cell))):
        return name
    raise BadRecord(f"{shown(cell)} is not {expected}")
