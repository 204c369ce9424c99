"""ShareGPT conversations: turns of `from` and `value`."""

from collections.abc import Iterator

from labeling.formats.logs.base import Format, system_turn
from labeling.formats.records import Fields
from labeling.formats.values import dig, list_of, objects_in, structured, without


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields]:
    turns = [_turn(each) for each in list_of(structured(row["conversations"]))]
    yield without(row, "conversations", "system", "tools") | {"messages": [*system_turn(row.get("system")), *turns]}


def _turn(turn: object) -> object:
    if dig(turn, "from") != "function_call":
        return turn
    value = structured(dig(turn, "value"))
    calls = objects_in(value if isinstance(value, list) else [value])
    return {"role": "assistant", "content": None if calls else value, "tool_calls": calls}


FORMAT = Format(
    "ShareGPT",
    lambda row: "conversations" in row and isinstance(structured(row["conversations"]), list),
    _rewrite,
    reads=lambda row: {"conversations": "conversation", "system": "system prompt"},
)
