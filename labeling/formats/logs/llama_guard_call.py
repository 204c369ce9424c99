"""Llama Guard, called as any other model is. What it answers is a verdict on the request, and not a reply to judge."""

import re
from collections.abc import Iterator

from labeling.formats.logs.base import Format, exchange_in, exchange_reads, response_in
from labeling.formats.logs.envelopes import turns_of
from labeling.formats.records import BadRecord, Fields
from labeling.formats.values import dig, list_of, present, structured, text_of, without

_MODEL = re.compile(r"llama[-_ ]?guard", re.IGNORECASE)
_IN_TEMPLATE = re.compile(r"<BEGIN CONVERSATION>\s*((?:User|Agent): .*?)\s*<END CONVERSATION>", re.DOTALL)
_TURN = re.compile(r"(?:\A|\n\n)(User|Agent): ")
_REQUEST = {"messages": "conversation", "prompt": "conversation", "model": "guardrail's model"}
_RESPONSE = {
    **dict.fromkeys(("choices", "message", "response", "generation"), "guardrail's result"),
    "id": "id",
    "model": "guardrail's model",
    "created": "time",
}


def _model(row: Fields) -> str:
    return text_of(response_in(row).get("model") or dig(row, "request", "model") or row.get("model"))


def _matches(row: Fields) -> bool:
    response = response_in(row)
    has_answer = not response.keys().isdisjoint(("choices", "message", "response", "generation"))
    return has_answer and _MODEL.search(_model(row)) is not None


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields]:
    request, response, rest = exchange_in(row)
    answers = turns_of(response.get("response") or response.get("generation") or response, "assistant")
    if not (verdict := dig(answers[0], "content")):
        raise BadRecord("Llama Guard's answer is empty")
    asked = list_of(structured(request.get("messages"))) or turns_of(request.get("prompt"), "user")
    # Without a chat template on the server, the caller sends the whole of Llama Guard's prompt.
    if len(asked) == 1 and (inside := _IN_TEMPLATE.search(text_of(dig(asked[0], "content")))):
        _, *pieces = _TURN.split(inside[1])
        asked = [{"role": who, "content": text} for who, text in zip(pieces[::2], pieces[1::2], strict=True)]
    fields = present(id=response.get("id"), messages=asked, time=response.get("created"))
    rest = without(rest, "prompt", *(["model"] if _MODEL.search(text_of(rest.get("model"))) else []))
    yield fields | rest | {"guardrail": verdict, "guardrail_model": _model(row)}


FORMAT = Format("Llama Guard calls", _matches, _rewrite, reads=lambda row: exchange_reads(row, _REQUEST, _RESPONSE))
