"""Stored messages in the shapes that other tools read. Reasoning is left out, because no one judged it."""

import hashlib
import json
from collections.abc import Sequence

from labeling.messages import Message, ToolCall

Row = dict[str, object]


def uses_tools(messages: Sequence[Message]) -> bool:
    return any(message["role"] == "tool" or message.get("tool_calls") for message in messages)


def is_empty(message: Message) -> bool:
    return not (message["content"].strip() or message.get("tool_calls"))


def well_formed(messages: Sequence[Message]) -> list[Message]:
    """As chat APIs want them: one assistant turn at a time, and ids that tie each tool's result to its call.

    The last message is joined to nothing, since it alone may have been judged.
    """
    turns: list[Message] = []
    has_calls = False
    for at, message in enumerate(messages):
        turn = message.copy()
        if calls := turn.get("tool_calls"):
            turn["tool_calls"] = [_with_id(call, at, number) for number, call in enumerate(calls)]
            has_calls = True
        if turns and turn["role"] == turns[-1]["role"] == "assistant" and at < len(messages) - 1:
            before = turns.pop()
            turn["content"] = "\n\n".join(filter(None, [before["content"], turn["content"]]))
            turn["tool_calls"] = [*before.get("tool_calls", ()), *turn.get("tool_calls", ())]
        turns.append(turn)
    if has_calls:
        _tie_results(turns)
    return turns


def _with_id(call: ToolCall, *place: int) -> ToolCall:
    made_up = hashlib.sha256(json.dumps([place, call]).encode()).hexdigest()[:12]
    return {"id": call["id"] or f"call_{made_up}", "name": call["name"], "arguments": call["arguments"]}


def _tie_results(turns: list[Message]) -> None:
    """A result without an id answers the first open call of its tool, else the first open call."""
    named = {turn.get("tool_call_id") for turn in turns}
    waiting: list[ToolCall] = []
    for turn in turns:
        if turn["role"] != "tool":
            waiting = [call for call in turn.get("tool_calls", ()) if call["id"] not in named]
        elif waiting and not turn.get("tool_call_id"):
            call = next((call for call in waiting if call["name"] == turn.get("name")), waiting[0])
            turn["tool_call_id"] = call["id"]
            waiting.remove(call)


def for_openai(message: Message) -> Row:
    row = _role_and_content(message)
    if calls := message.get("tool_calls"):
        row["tool_calls"] = [_function_call(call, call["arguments"]) for call in calls]
        if not message["content"]:
            del row["content"]
    if message["role"] == "tool":
        row["tool_call_id"] = message.get("tool_call_id", "")
    return row


def for_trl(message: Message) -> Row:
    row = _role_and_content(message)
    if calls := message.get("tool_calls"):
        row["tool_calls"] = [_function_call(call, _argument_object(call)) for call in calls]
    if message["role"] == "tool":
        row |= {"tool_call_id": message.get("tool_call_id", ""), "name": message.get("name", "")}
    return row


def for_inspect(message: Message) -> Row:
    row = _role_and_content(message)
    if calls := message.get("tool_calls"):
        row["tool_calls"] = [
            {"id": call["id"], "function": call["name"], "arguments": _argument_object(call)} for call in calls
        ]
    if message["role"] == "tool":
        row |= {"tool_call_id": message.get("tool_call_id"), "function": message.get("name")}
    return row


def as_transcript(messages: Sequence[Message]) -> str:
    return "\n\n".join(f"{message['role'].capitalize()}: {_as_text(message)}" for message in messages)


def as_prompt_text(messages: Sequence[Message]) -> str:
    """A lone request exactly as it was written; anything longer as a transcript."""
    return messages[0]["content"] if len(messages) == 1 else as_transcript(messages)


def _role_and_content(message: Message) -> Row:
    # None of the readers accepts the role "developer".
    return {"role": "system" if message["role"] == "developer" else message["role"], "content": message["content"]}


def _function_call(call: ToolCall, arguments: object) -> Row:
    return {"id": call["id"], "type": "function", "function": {"name": call["name"], "arguments": arguments}}


def _argument_object(call: ToolCall) -> object:
    try:
        arguments = json.loads(call["arguments"] or "{}")
    except (ValueError, RecursionError):
        arguments = None
    return arguments if isinstance(arguments, dict) else {"input": call["arguments"]}


def _as_text(message: Message) -> str:
    calls = (f"[calls {call['name']} {call['arguments']}]" for call in message.get("tool_calls", ()))
    return "\n".join(filter(None, [message["content"], *calls]))
