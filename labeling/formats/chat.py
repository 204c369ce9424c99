"""Messages in any provider's spelling, rewritten in the one shape that is stored."""

import re
from collections.abc import Mapping

from labeling.formats.parts import add_content, add_reasoning, joined, tool_call
from labeling.formats.records import BadRecord, Fields
from labeling.formats.values import dig, fields_of, fold, list_of, listing, objects_in, shown, structured, text_of
from labeling.messages import Message, Role

_SPEAKERS: dict[Role, tuple[str, ...]] = {
    "system": (),
    "developer": (),
    "user": ("human", "customer", "patient", "client", "prompter", "seeker"),
    "assistant": ("gpt", "chatgpt", "bard", "bing", "ai", "bot", "chatbot", "model", "agent", "supporter"),
    "tool": ("function", "observation", "ipython"),
}
ROLES: dict[str, Role] = {name: role for role, others in _SPEAKERS.items() for name in (role, *others)}

_ROLE_KEYS = ("role", "from")
# These name other things too, so they count only if their value is a role.
_OTHER_ROLE_KEYS = ("speaker", "author", "sender", "type")
_CONTENT_KEYS = ("content", "parts", "value", "text", "message", "utterance")
_LANGCHAIN_CLASS = re.compile(r"(Human|AI|System|Tool|Function)Message(?:Chunk)?")
_TRANSCRIPT_TURN = re.compile(r"(?:\A|\r?\n\r?\n)(Human|Assistant): ?")


def role_of(value: object) -> Role:
    if role := ROLES.get(fold(text_of(value))):
        return role
    cause = f"{shown(value)} is not a role" if value else "a message has no role"
    raise BadRecord(f"{cause}. Use system, developer, user, assistant or tool, or translate it in a mapping")


def is_transcript(value: object) -> bool:
    return isinstance(value, str) and value.lstrip("\r\n").startswith("Human:")


def is_conversation(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, dict):
        return False
    if "role" in first or "from" in first or ("speaker" in first and not first.keys().isdisjoint(_CONTENT_KEYS)):
        return True
    message = _unwrapped(first)
    return ("role" in message and not message.keys().isdisjoint(_CONTENT_KEYS)) or (
        first is not value and len(_by_role(first)) > 1
    )


def read_messages(value: object, roles: Mapping[str, Role] | None = None) -> list[Message]:
    """A list of messages, the same as JSON text, or a "Human: ... Assistant: ..." transcript."""
    if isinstance(value, str) and is_transcript(value):
        _, *pieces = _TRANSCRIPT_TURN.split(value)
        return [{"role": role_of(who), "content": text} for who, text in zip(pieces[::2], pieces[1::2], strict=True)]
    value = structured(value)
    if not isinstance(value, list | dict):
        raise BadRecord(f"{shown(value)} is not a list of messages")
    messages: list[Message] = []
    for each in value if isinstance(value, list) else [value]:
        if isinstance(each, list) and len(each) == 2 and fold(text_of(each[0])) in ROLES:
            each = {"role": each[0], "content": each[1]}
        if not isinstance(each, dict):
            raise BadRecord(f"a message must have a role and content, and {shown(each)} does not")
        each = _with_own_role(each, roles) if roles else each
        role, content = each.get("role"), each.get("content")
        if len(each) == 2 and isinstance(content, str) and isinstance(role, str) and role in ROLES:
            messages.append({"role": ROLES[role], "content": content})
        elif not _is_tool_definition(each):
            raw = _unwrapped(each)
            for one in [raw] if raw.keys() & _ROLE_KEYS else _by_role(raw) or [raw]:
                messages += _read_message(one, messages)
    return messages


def _with_own_role(raw: Fields, roles: Mapping[str, Role]) -> Fields:
    names = (fold(text_of(raw.get(key))) for key in (*_ROLE_KEYS, *_OTHER_ROLE_KEYS))
    return next((raw | {"role": roles[name]} for name in names if name in roles), raw)


def _unwrapped(raw: Fields) -> Fields:
    """With a `role`, if it has one by another name. LangChain names it by a type or a class, around the message."""
    if "role" in raw or "from" in raw:
        return raw
    inner = fields_of(raw.get("kwargs")) or fields_of(raw.get("data")) or raw
    names = [*(raw.get(key) for key in _OTHER_ROLE_KEYS), dig(raw, "author", "role"), *list_of(raw.get("id"))[-1:]]
    for name in (name for name in names if isinstance(name, str) and len(name) < 30):
        known = _LANGCHAIN_CLASS.fullmatch(name)
        if role := ROLES.get(fold(known[1] if known else name)):
            return inner | {"role": role}
    return raw


def _by_role(raw: Fields) -> list[Fields]:
    """One exchange as `{"user": ..., "assistant": ...}`."""
    said = [(role, text) for key, text in raw.items() if (role := ROLES.get(fold(key))) and isinstance(text, str)]
    order = list(_SPEAKERS)
    return [{"role": role, "content": text} for role, text in sorted(said, key=lambda each: order.index(each[0]))]


def _is_tool_definition(raw: Fields) -> bool:
    """Langfuse's LangChain handler lists the tools on offer among the messages."""
    content = fields_of(raw.get("content")) if raw.get("role") == "tool" and not raw.get("tool_call_id") else {}
    offered = fields_of(content.get("function")) or content
    return "name" in offered and not offered.keys().isdisjoint(("parameters", "input_schema"))


def _speaker(raw: Fields, earlier: list[Message]) -> Role:
    who = raw.get("role") or raw.get("from")
    if not (who := who or raw.get("speaker") or raw.get("author") or raw.get("sender")):
        raise BadRecord(f"a message has no role. Its fields are: {listing(raw)}")
    if fold(text_of(who)) not in ROLES and any(who == c["name"] for m in earlier for c in m.get("tool_calls", ())):
        return "tool"  # LangGraph puts the tool's name in place of the role
    return role_of(who)


def _read_message(raw: Fields, earlier: list[Message]) -> list[Message]:
    """One message, with any tool results that the provider packed inside it as messages of their own."""
    message: Message = {"role": _speaker(raw, earlier), "content": ""}
    keys = [key for key in _CONTENT_KEYS if key in raw]
    if not keys and not any(key in raw for key in ("tool_calls", "function_call", "refusal", "audio")):
        raise BadRecord(f"a message has no content. Its fields are: {listing(raw)}")
    content = next((raw[key] for key in keys if raw[key] is not None), None)
    before = add_content(message, dig(content, "parts") or content)
    add_reasoning(message, raw.get("reasoning") or raw.get("reasoning_content") or raw.get("thinking"))
    calls = objects_in(raw.get("tool_calls")) or objects_in(dig(raw, "additional_kwargs", "tool_calls"))
    for call in [*calls, *objects_in([raw.get("function_call")])]:
        # LangChain keeps a call both as a part of the content and beside it.
        if not (new := tool_call(call))["id"] or all(new["id"] != each["id"] for each in message.get("tool_calls", ())):
            message.setdefault("tool_calls", []).append(new)
    if refusal := raw.get("refusal"):
        message["refusal"] = True
        if isinstance(refusal, str):
            message["content"] = joined(message["content"], refusal)
    if call_id := raw.get("tool_call_id"):
        message["tool_call_id"] = text_of(call_id)
    if name := raw.get("name") or raw.get("function"):
        message["name"] = text_of(name)
    if raw.get("compared") in ("a", "b") and message["role"] == "assistant":
        message["compared"] = text_of(raw["compared"])
    for kind in [*list_of(raw.get("omitted")), *(["audio"] if raw.get("audio") else [])]:
        message.setdefault("omitted", []).append(text_of(kind))
    return [*before, message] if says_something(message) or not before else before


def says_something(message: Message) -> bool:
    return bool(message["content"] or message.keys() & {"reasoning", "tool_calls", "omitted", "refusal"})
