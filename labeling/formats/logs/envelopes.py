"""The turns inside whatever an application logged as a model's input or output: any provider's request or response."""

import re
from collections.abc import Iterator

from labeling.formats.chat import is_conversation
from labeling.formats.logs.base import system_turn
from labeling.formats.records import Fields
from labeling.formats.values import dig, fields_of, list_of, objects_in, structured, text_of

_SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")
_TURN_KEYS = {
    "user": (
        "messages",
        "contents",
        "input",
        "prompt",
        "args",
        "message",
        "query",
        "question",
        "text",
        "content",
        "inputText",
    ),
    "assistant": (
        "choices",
        "candidates",
        "generations",
        "message",
        "output",
        "content",
        "completion",
        "generation",
        "text",
    ),
}
# OpenLIT writes a request's messages as lines of one text.
_FLAT_TURN = re.compile(r"(?:\A|\n)(system|developer|user|assistant|tool): ")
_FIRST_ONLY = ("choices", "candidates", "generations", "args")
# The Responses API's tools that the provider runs, with the keys of their arguments and their result.
_HOSTED_TOOLS = {
    "mcp_call": ("arguments", "output"),
    "code_interpreter_call": ("code", "outputs"),
    "file_search_call": ("queries", "results"),
}


def turns_of(logged: object, role: str) -> list[object]:
    """`role` is whose turn plain text is. What is not understood stays as it was logged, as one turn."""
    if logged in (None, ""):
        return []
    found = _found(structured(logged), role)
    return [{"role": role, "content": text_of(logged)}] if found is None else found


def _found(value: object, role: str) -> list[object] | None:
    if isinstance(value, str):
        if role == "user" and value.startswith(("system: ", "developer: ", "user: ")):
            _, *pieces = _FLAT_TURN.split(value)
            return [{"role": who, "content": text} for who, text in zip(pieces[::2], pieces[1::2], strict=True)]
        return [{"role": role, "content": value}]
    if isinstance(value, list):
        return _in_list(value, role)
    if not isinstance(value, dict):
        return None
    if is_conversation(value):
        return [value]
    if "parts" in value:
        return [value | {"role": role}]
    if "tool_calls" in value and role == "assistant":
        return [value | {"role": role}]
    for key in (*_TURN_KEYS[role], *(["messages"] if role == "assistant" else [])):
        inner = value.get(key)
        if key in _FIRST_ONLY or (key, role) == ("messages", "assistant"):
            # An agent's output may be its whole state, which ends with the reply.
            inner = next(iter(list_of(inner)[-1:] if key == "messages" else list_of(inner)), None)
        # A model's own JSON answer may have a field called "text", beside others that matter as much.
        if isinstance(inner, str) and role == "assistant" and len(value) > 1 and not _is_envelope(value):
            continue
        if inner and (turns := _found(inner, role)) is not None:
            return [*_system_turns(value), *turns] if role == "user" else turns
    return None


def _is_envelope(value: Fields) -> bool:
    return not value.keys().isdisjoint(("finish_reason", "finishReason", "stop_reason", "usage", "generation_info"))


def _in_list(values: list[object], role: str) -> list[object] | None:
    if len(values) == 1 and isinstance(values[0], list):
        return _in_list(values[0], role)
    items = objects_in(values)
    if not values or len(items) < len(values):
        return None
    if any(_is_response_item(each) for each in items):
        return list(response_turns(items))
    if is_conversation(items):
        return list(items)
    if all(each.keys() & {"type", "toolCallId"} or each.keys() == {"text"} for each in items):
        return [{"role": role, "content": items}]
    return _found(items[0], role) if len(items) == 1 else None


def _system_turns(request: Fields) -> list[object]:
    found = (holder.get(key) for holder in (request, fields_of(request.get("config"))) for key in _SYSTEM_KEYS)
    given = next(filter(None, found), None)
    return system_turn(dig(given, "parts") or given)


def _is_response_item(item: Fields) -> bool:
    kind = text_of(item.get("type"))
    is_step = kind.endswith(("_call", "_call_output")) and kind != "tool_call"
    return "role" not in item and (is_step or (kind == "reasoning" and isinstance(item.get("summary"), list)))


def response_turns(items: list[Fields]) -> Iterator[Fields]:
    """In the Responses API, reasoning and tool calls are items of their own. They join the assistant's turn."""
    pending: list[object] = []
    for item in items:
        kind = text_of(item.get("type")) or "message"
        if kind != "message" and not kind.endswith("_output"):
            pending += _parts(kind, item)
        elif item.get("role") == "assistant":
            content = list_of(item.get("content")) or [item.get("content")]
            yield {"role": "assistant", "content": [*pending, *content]}
            pending = []
        else:
            if pending:
                yield {"role": "assistant", "content": pending}
                pending = []
            result = {"role": "tool", "content": item.get("output"), "tool_call_id": item.get("call_id")}
            yield item if kind == "message" else result
    if pending:
        yield {"role": "assistant", "content": pending}


def _parts(kind: str, item: Fields) -> list[Fields]:
    if kind == "reasoning":
        texts = objects_in(item.get("summary")) + objects_in(item.get("content"))
        return [{"type": "reasoning", "text": each.get("text")} for each in texts]
    if kind in ("function_call", "custom_tool_call"):
        return [item | {"type": "tool_call", "id": item.get("call_id")}]
    call: Fields = {"type": "tool_call", "name": item.get("name") or kind.removesuffix("_call")}
    if kind in _HOSTED_TOOLS:
        arguments, result = (item.get(key) for key in _HOSTED_TOOLS[kind])
        return [call | {"id": item.get("id"), "arguments": arguments, "result": result, "error": item.get("error")}]
    if item.get("call_id"):
        return [call | {"id": item["call_id"], "arguments": item.get("action") or item.get("operation")}]
    return [{"type": kind}]
