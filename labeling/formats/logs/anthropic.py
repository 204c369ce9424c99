"""A logged call of Anthropic's Messages API."""

from collections.abc import Iterator

from labeling.formats.logs.base import Format, exchange_in, exchange_reads, response_in, system_turn
from labeling.formats.records import BadRecord, Fields
from labeling.formats.values import dig, list_of, listing, objects_in, present, structured, text_of

_REQUEST = {"messages": "conversation", "system": "system prompt", "model": "model"}
_RESPONSE = {
    **dict.fromkeys(("content", "stop_reason"), "reply"),
    "id": "id",
    "model": "model",
    "stop_details": "guardrail's categories",
}


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields]:
    request, response, rest = exchange_in(row)
    if not (asked := list_of(structured(request.get("messages")))):
        raise BadRecord(f"the response has no request with messages beside it. The fields are: {listing(row)}")
    reply = {"role": "assistant", "content": response.get("content"), "refusal": response["stop_reason"] == "refusal"}
    category = dig(response, "stop_details", "category")
    fields = present(
        id=response.get("id"),
        messages=[*system_turn(request.get("system")), *asked, reply],
        model=response.get("model") or request.get("model"),
        guardrail_categories=[category] if category else None,
        sources=list(_documents(asked)) or None,
    )
    yield fields | rest


def _documents(messages: list[object]) -> Iterator[Fields]:
    """The text documents and search results that the model was given to answer from."""
    for block in (block for message in messages for block in objects_in(dig(message, "content"))):
        if block.get("type") not in ("document", "search_result"):
            continue
        source = block.get("source")
        pieces = objects_in(block.get("content") or dig(source, "content"))
        text = "\n\n".join(text_of(each.get("text")) for each in pieces)
        if text := text_of(dig(source, "data")) if dig(source, "type") == "text" else text:
            yield present(text=text, title=block.get("title"), url=source if isinstance(source, str) else None)


FORMAT = Format(
    "Anthropic Messages",
    lambda row: "stop_reason" in response_in(row),
    _rewrite,
    reads=lambda row: exchange_reads(row, _REQUEST, _RESPONSE),
)
