"""The parts of a message's content, in any provider's spelling."""

from labeling.formats.records import BadRecord, Fields
from labeling.formats.values import dig, fields_of, listing, objects_in, text_of, without
from labeling.messages import Message, ToolCall

_TEXT_KEYS = ("text", "content", "value")
_TEXT_PARTS = {"text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal"}
_REASONING_PARTS = {"reasoning", "thinking", "Microsoft.Extensions.AI.TextReasoningContent"}
_CALL_PARTS = {"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call", "server_tool_call"}
_RESULT_ENDINGS = ("tool_result", "tool_call_response", "tool-result")
# Gemini and Bedrock give a part no type, and name it by its one key.
_KEYED_PARTS = {
    **dict.fromkeys(("functionCall", "function_call", "toolUse"), "tool_call"),
    **dict.fromkeys(("functionResponse", "function_response", "toolResult"), "tool_result"),
}
_KEYED_FILES = ("inlineData", "inline_data", "fileData", "file_data")


def add_content(message: Message, content: object) -> list[Message]:
    """Fills `message`, and returns the messages that come before it.

    Those are the tool results packed inside it. Where the provider ran a tool itself, what the assistant said up to
    the call comes before the result too.
    """
    before: list[Message] = []
    last_text: Fields | None = None
    for raw in content if isinstance(content, list) else [content]:
        if not isinstance(raw, dict):
            message["content"] = joined(message["content"], text_of(raw))
            continue
        kind, part = _typed(raw)
        if kind in _TEXT_PARTS:
            # A citation cuts a sentence into blocks.
            goes_on = last_text is not None and (part.get("citations") or last_text.get("citations"))
            text = _text(part, kind, "refusal") if kind == "refusal" else _text(part, kind)
            message["content"] = message["content"] + text if goes_on else joined(message["content"], text)
            if kind == "refusal" or part.get("refusal"):
                message["refusal"] = True
        elif kind in _REASONING_PARTS and not part.get("redacted"):
            add_reasoning(message, _text(part, kind, kind, "summary"))
        elif kind in _CALL_PARTS:
            message.setdefault("tool_calls", []).append(tool_call(part))
            if "result" in part:  # Inspect's record of a tool that the provider ran
                before += [_cut(message), _tool_result(part | {"result": part["result"] or part.get("error")})]
        elif kind.endswith(_RESULT_ENDINGS):
            before += [_cut(message)] if message.get("tool_calls") else []
            before.append(_tool_result(part))
        elif message["role"] == "tool" and (text := _result_text(kind, part)):
            message["content"] = joined(message["content"], text)
        elif "cachePoint" not in part:
            add_reasoning(message, part.get("summary") if kind == "reasoning" else None)
            message.setdefault("omitted", []).append(_omitted_kind(kind, part))
        last_text = part if kind in _TEXT_PARTS else None
    return before


def add_reasoning(message: Message, reasoning: object) -> None:
    if reasoning:
        message["reasoning"] = joined(message.get("reasoning", ""), text_of(reasoning))


def tool_call(call: Fields) -> ToolCall:
    function = fields_of(call.get("function")) or fields_of(call.get("custom")) or call
    arguments = next((function[key] for key in ("arguments", "input", "args") if key in function), {})
    name = function.get("name") or call.get("toolName") or call.get("function")
    return {"id": _call_id(call), "name": text_of(name), "arguments": text_of({} if arguments is None else arguments)}


def joined(before: str, after: str) -> str:
    return f"{before}\n\n{after}" if before and after else before or after


def _typed(part: Fields) -> tuple[str, Fields]:
    if kind := text_of(part.get("type")):
        return kind, part
    for key, kind in _KEYED_PARTS.items():
        if isinstance(part.get(key), dict):
            return kind, fields_of(part[key])
    if "toolCallId" in part and "toolName" in part:
        return "tool_result" if part.keys() & {"output", "result"} else "tool_call", part
    if thought := fields_of(part.get("reasoningContent")):
        return "reasoning", fields_of(thought.get("reasoningText")) or {"redacted": True}
    if cited := objects_in(dig(part, "citationsContent", "content")):
        return "text", {"text": "".join(text_of(each.get("text")) for each in cited), "citations": True}
    if guarded := fields_of(dig(part, "guardContent", "text")):
        return "text", guarded
    if file := next((part[key] for key in _KEYED_FILES if part.get(key)), None):
        return text_of(dig(file, "mimeType") or dig(file, "mime_type")).partition("/")[0] or "file", part
    if "text" in part and (part["text"] is not None or not any(part.values())):
        return "reasoning" if part.get("thought") else "text", part
    return "", part


def _text(part: Fields, kind: str, *own_keys: str) -> str:
    keys = [key for key in (*own_keys[:1], *_TEXT_KEYS, *own_keys[1:]) if key in part]
    if not keys and kind in _TEXT_PARTS and (others := without(part, "type")):
        raise BadRecord(f"a part of type {kind!r} has no text, content or value. Rename one of: {listing(others)}")
    text = next((part[key] for key in keys if part[key] or part[key] == 0), None)
    if isinstance(text, dict):  # OpenAI's Assistants API wraps it once more
        return text_of(next((text[key] for key in _TEXT_KEYS if key in text), text))
    if (pieces := objects_in(text)) and all("text" in each for each in pieces):
        return "\n\n".join(text_of(each["text"]) for each in pieces)
    return text_of(text)


def _cut(message: Message) -> Message:
    """What has been said so far, as a message of its own."""
    so_far = message.copy()
    for key in ("reasoning", "tool_calls", "omitted", "refusal"):
        message.pop(key, None)  # type: ignore[misc]
    message["content"] = ""
    return so_far


def _call_id(part: Fields) -> str:
    keys = ("tool_use_id", "toolUseId", "toolCallId", "id")
    return text_of(next((part[key] for key in keys if part.get(key)), None))


def _tool_result(part: Fields) -> Message:
    message: Message = {"role": "tool", "content": ""}
    if "content" in part:
        add_content(message, part["content"])
    else:
        message["content"] = text_of(next((part[key] for key in ("response", "result", "output") if key in part), None))
    if call_id := _call_id(part):
        message["tool_call_id"] = call_id
    return message


def _result_text(kind: str, part: Fields) -> str:
    """What a tool returned, where that is data or a page and not a file."""
    if not kind:
        return "" if part.keys() & {"image", "document", "video"} else text_of(part.get("json", part))
    if kind in ("web_search_result", "search_result", "web_fetch_result"):
        source = fields_of(dig(part, "content", "source"))
        texts = [source.get("data")] if source.get("type") == "text" else []
        texts += [each.get("text") for each in objects_in(part.get("content"))]
        return "\n".join(
            text_of(each) for each in (part.get("title"), part.get("url", part.get("source")), *texts) if each
        )
    if kind.endswith(("_result", "_error")):
        return text_of({key: value for key, value in part.items() if not key.startswith("encrypted")})
    return ""


def _omitted_kind(kind: str, part: Fields) -> str:
    if kind == "redacted_thinking" or kind in _REASONING_PARTS:
        return "redacted reasoning"
    kind = kind or next((key for key in ("image", "document", "video", "audio") if key in part), "")
    name = text_of(part.get("modality")) or kind.removeprefix("input_").removesuffix("_url").replace("_", " ")
    return name[:40] or "data"
