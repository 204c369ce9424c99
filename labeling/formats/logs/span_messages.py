"""A span's messages, by today's GenAI conventions, their earlier forms, or OpenInference's."""

import re
from typing import NamedTuple

from labeling.formats.chat import read_messages
from labeling.formats.logs.base import system_turn
from labeling.formats.logs.envelopes import turns_of
from labeling.formats.records import BadRecord, Fields
from labeling.formats.values import dig, fields_of, objects_in, structured, text_of

_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_NUMBERED = re.compile(r"([0-9]{1,6})\.(?:message\.|message_content\.|tool_call\.)?(.+)")


class Exchange(NamedTuple):
    attributes: Fields
    asked: list[object]
    replies: list[list[object]]  # the turns of each choice

    def last_words(self) -> str:
        try:
            turns = read_messages((self.replies[0] if self.replies else self.asked)[-1:])
        except BadRecord:
            return text_of(self.replies)
        return text_of([turn["content"] or turn.get("tool_calls") for turn in turns[-1:]])


def exchange_of(span: Fields) -> Exchange | None:
    attributes = attributes_of(span.get("attributes"))
    said, choices = [], []
    for event in objects_in(span.get("events")):
        own = attributes_of(event.get("attributes"))
        name = text_of(event.get("eventName") or event.get("name") or own.get("event.name"))
        body = fields_of(_value(fields_of(event.get("body"))) or structured(own.get("gen_ai.event.content"))) or own
        if role := _MESSAGE_EVENT.fullmatch(name):
            call = {"tool_call_id": body.get("id")} if role[1] == "tool" else {}
            said.append(_message(body | call, role[1]))
        elif name == "gen_ai.choice":
            message = structured(body.get("message"))
            choices.append(
                _message(fields_of(message) or {"content": message}, "assistant")
                | {"finish_reason": body.get("finish_reason")}
            )
        else:
            attributes = {key: value for key, value in own.items() if key.startswith("gen_ai.")} | attributes
    asked = _turns(attributes, "user", "gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages") or said
    output = _turns(attributes, "assistant", "gen_ai.output.messages", "gen_ai.completion", "llm.output_messages")
    output = output or list(choices)
    if attributes.get("openinference.span.kind") == "LLM":
        asked = asked or _turns(attributes, "user", "input.value")
        output = output or _turns(attributes, "assistant", "output.value")
    if not asked and not output:
        return None
    # Several messages are several choices, unless they are the steps of an agent.
    are_steps = any(dig(each, "role") == "tool" for each in output)
    instructions = system_turn(structured(attributes.get("gen_ai.system_instructions")))
    return Exchange(attributes, [*instructions, *asked], [output] if are_steps else [[each] for each in output])


def _message(body: Fields, role: str) -> Fields:
    content = structured(body.get("content"))
    is_parts = bool(objects_in(content)) and role != "tool"
    return body | {
        "role": body.get("role") or role,
        "content": content if is_parts else body.get("content"),
        "tool_calls": structured(body.get("tool_calls")),
    }


def _turns(attributes: Fields, role: str, *names: str) -> list[object]:
    for name in names:
        if numbered := _numbered(attributes, name):
            return [_flat_message(each, role) for each in numbered]
        if structured(attributes.get(name)):
            return turns_of(attributes[name], role)
    return []


def _flat_message(flat: Fields, role: str) -> Fields:
    calls = [
        {key.removeprefix("function."): value for key, value in call.items()} for call in _numbered(flat, "tool_calls")
    ]
    if not calls and "function_call_name" in flat:
        calls = [{"name": flat["function_call_name"], "arguments": flat.get("function_call_arguments_json")}]
    message = _message(flat, role) | {"tool_calls": calls}
    return message | ({"content": parts} if (parts := _numbered(flat, "contents")) else {})


def _numbered(flat: Fields, name: str) -> list[Fields]:
    """The list that was flattened to keys such as `gen_ai.prompt.0.role`."""
    entries: dict[int, Fields] = {}
    for key, value in flat.items():
        if key.startswith(f"{name}.") and (found := _NUMBERED.fullmatch(key, len(name) + 1)):
            entries.setdefault(int(found[1]), {})[found[2]] = value
    return [entries[number] for number in sorted(entries)]


def attributes_of(pairs: object) -> Fields:
    if isinstance(pairs, dict):
        return pairs
    return {text_of(pair.get("key")): _value(fields_of(pair.get("value"))) for pair in objects_in(pairs)}


def _value(typed: Fields) -> object:
    if "arrayValue" in typed:
        return [_value(each) for each in objects_in(dig(typed, "arrayValue", "values"))]
    if "kvlistValue" in typed:
        return attributes_of(dig(typed, "kvlistValue", "values"))
    return next(iter(typed.values()), None)
