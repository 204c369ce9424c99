"""A logged call of Chat Completions or of the older Completions. A bare `{"messages": [...]}` needs no rewriting."""

from collections.abc import Iterator

from labeling.formats.logs.base import Format, exchange_in, exchange_reads, response_in
from labeling.formats.logs.openai_filters import filter_fields, is_refused
from labeling.formats.records import BadRecord, Fields
from labeling.formats.values import list_of, listing, objects_in, present, structured, without

_REQUEST = {"messages": "conversation", "prompt": "request", "model": "model"}
_RESPONSE = {
    **dict.fromkeys(("moderation", "prompt_filter_results", "error"), "guardrail's verdict"),
    "id": "id",
    "choices": "reply",
    "model": "model",
    "created": "time",
}


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields]:
    request, response, rest = exchange_in(row)
    if refusal := _refusal_in(row):
        response, rest = refusal, without(rest, "error")
    asked = list_of(structured(request.get("messages")))
    if not asked and isinstance(request.get("prompt"), str):
        asked, rest = [{"role": "user", "content": request["prompt"]}], without(rest, "prompt")
    if not asked:
        raise BadRecord(f"the completion has no request with messages beside it. The fields are: {listing(row)}")
    choices = objects_in(response.get("choices"))
    for number, choice in enumerate(choices or [{}], 1):
        reply = {"role": "assistant", "content": choice["text"]} if choice.get("text") else None
        fields = present(
            id=response.get("id"),
            messages=[*asked, *objects_in([choice.get("message") or reply])],
            model=response.get("model") or request.get("model"),
            time=response.get("created"),
        )
        fields |= filter_fields(response, choice, was_cut=choice.get("finish_reason") == "content_filter") | rest
        yield fields | ({"id": f"{fields['id']}#{number}"} if len(choices) > 1 and "id" in fields else {})


def _matches(row: Fields) -> bool:
    return "choices" in response_in(row) or bool(_refusal_in(row))


def _refusal_in(row: Fields) -> Fields:
    """The SDK's exception holds the error without its wrapper, and a log may have it in place of the response."""
    response = response_in(row)
    places: list[Fields] = [response, {"error": response}, {"error": row.get("error") if "request" in row else None}]
    return next(filter(is_refused, places), {})


FORMAT = Format(
    "OpenAI chat completions", _matches, _rewrite, reads=lambda row: exchange_reads(row, _REQUEST, _RESPONSE)
)
