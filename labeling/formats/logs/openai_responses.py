"""A logged call of OpenAI's Responses API."""

from collections.abc import Iterator

from labeling.formats.logs.base import Format, Remark, exchange_in, exchange_reads, response_in, system_turn
from labeling.formats.logs.envelopes import response_turns
from labeling.formats.logs.openai_filters import filter_fields
from labeling.formats.records import Fields
from labeling.formats.values import dig, objects_in, present, without

_REQUEST = {"input": "request", "instructions": "system prompt", "model": "model", "conversation": "conversation id"}
_RESPONSE = {
    **{key: use for key, use in _REQUEST.items() if key != "input"},
    **dict.fromkeys(("moderation", "incomplete_details"), "guardrail's verdict"),
    "id": "id",
    "output": "reply",
    "created_at": "time",
}
_CONTINUES = Remark(
    "Responses that continue an earlier one, whose turns the request does not repeat",
    "Reviewers see only the new turns. To show them more, log the whole input.",
)


def _is_response(value: Fields) -> bool:
    return value.get("object") == "response"


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields | Remark]:
    request, response, rest = exchange_in(row)
    if _is_response(row):
        response, rest = row, without(rest, "object", "output", "conversation", "moderation", "prompt")
    given = request.get("input")
    asked: list[Fields] = [{"role": "user", "content": given}] if isinstance(given, str) else objects_in(given)
    instructions = request.get("instructions") or response.get("instructions")
    system = objects_in(instructions) or system_turn(instructions)
    conversation = response.get("conversation") or request.get("conversation")
    fields = present(
        id=response.get("id"),
        messages=[*system, *response_turns([*asked, *objects_in(response.get("output"))])],
        model=response.get("model") or request.get("model"),
        time=response.get("created_at"),
        conversation=dig(conversation, "id") or conversation,
    )
    if response.get("previous_response_id") or request.get("previous_response_id"):
        yield _CONTINUES
    was_cut = dig(response, "incomplete_details", "reason") == "content_filter"
    yield fields | filter_fields(response, {}, was_cut=was_cut) | rest


def _reads(row: Fields) -> dict[str, str]:
    return exchange_reads(row, _REQUEST, _RESPONSE)


FORMAT = Format(
    "OpenAI Responses", lambda row: _is_response(row) or _is_response(response_in(row)), _rewrite, reads=_reads
)
