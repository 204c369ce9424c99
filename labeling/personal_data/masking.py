import json
from collections.abc import Iterable, Iterator, Sequence

from labeling.messages import Message
from labeling.personal_data.detect import find
from labeling.personal_data.kinds import Mark, placeholder
from labeling.personal_data.rewording import rewordings

# Shorter values, such as record number 1000, could be a dose when they come up again.
_SHORTEST_ECHO = 6
_MOST_ECHOES = 50


def mask(text: str, marks: Iterable[Mark] = ()) -> str:
    pieces, position = [], 0
    for span in find(text, marks):
        pieces += [text[position : span.start], placeholder(span.kind)]
        position = span.end
    return "".join(pieces) + text[position:]


def mask_messages(messages: Sequence[Message], marks: Iterable[Mark] = ()) -> list[Message]:
    """Masks a conversation. A value found in one turn is also masked where another repeats or rewords it."""
    marks = tuple(marks)
    found = _found(messages, marks)
    if not found and not (marks and any("name" in message or "tool_calls" in message for message in messages)):
        return list(messages)
    marks += tuple(_echoes(found))
    return [_mask_message(message, marks) for message in messages]


def echoes(messages: Sequence[Message], marks: Sequence[Mark] = ()) -> list[Mark]:
    """The values that `mask_messages` hides wherever they come up again."""
    return _echoes(_found(messages, marks))


def with_echoes(messages: Sequence[Message], marks: Sequence[Mark]) -> list[Mark]:
    return [*marks, *echoes(messages, marks)]


def _found(messages: Sequence[Message], marks: Sequence[Mark]) -> dict[str, str]:
    """A mark counts even if it was made on another item, and this one only rewords it."""
    marked = {mark.text: mark.kind for mark in marks if mark.text}
    return {text[span.start : span.end]: span.kind for text in _texts(messages) for span in find(text, marks)} | marked


def _echoes(found: dict[str, str]) -> list[Mark]:
    # A mark finds its own words again, and a part of a name counts only with its capital.
    exact = [Mark(value, kind) for value, kind in found.items() if len(value) >= _SHORTEST_ECHO and kind != "name"]
    return [*exact[:_MOST_ECHOES], *rewordings(found)]


def _texts(messages: Sequence[Message]) -> Iterator[str]:
    for message in messages:
        yield message["content"]
        if "reasoning" in message:
            yield message["reasoning"]
        for call in message.get("tool_calls", ()):
            yield call["arguments"].replace("\\n", "\n")


def _mask_message(message: Message, marks: Sequence[Mark]) -> Message:
    masked = message.copy()
    masked["content"] = mask(message["content"], marks)
    if "reasoning" in message:
        masked["reasoning"] = mask(message["reasoning"], marks)
    if "name" in message and message["role"] == "user":
        masked["name"] = mask(message["name"], marks)
    if "tool_calls" in message:
        masked["tool_calls"] = [
            {"id": call["id"], "name": call["name"], "arguments": _mask_arguments(call["arguments"], marks)}
            for call in message["tool_calls"]
        ]
    return masked


def _mask_arguments(arguments: str, marks: Sequence[Mark]) -> str:
    """Masks inside the values, so that the arguments stay JSON."""
    try:
        data = json.loads(arguments)
        masked = mask_json(data, marks)
    except (ValueError, RecursionError):
        return mask(arguments, marks)
    return arguments if masked == data else json.dumps(masked, ensure_ascii=False)


def mask_json(data: object, marks: Sequence[Mark] = (), key: str = "") -> object:
    if isinstance(data, dict):
        return {name: mask_json(value, marks, name) for name, value in data.items()}
    if isinstance(data, list):
        return [mask_json(value, marks, key) for value in data]
    if not isinstance(data, str | int):
        return data
    label = f"{key}: "  # a key such as "mrn" announces its value
    masked = mask(f"{label}{data}", marks)
    masked = masked.removeprefix(label) if masked.startswith(label) else mask(str(data), marks)
    return data if masked == str(data) else masked
