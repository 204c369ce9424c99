"""OpenAI's and Anthropic's batches. Requests and results are separate lines, tied by `custom_id`."""

from collections.abc import Iterator

from labeling.formats.logs.base import Format, Remark, Rows, exchange_in, exchange_reads
from labeling.formats.logs.envelopes import turns_of
from labeling.formats.logs.halves import Halves
from labeling.formats.records import BadRecord, Fields, Problem, Row
from labeling.formats.values import dig, objects_in, present, shown, without

_JOIN = "Put the batch's requests and its results in one file, one a line, as with `cat requests.jsonl results.jsonl`"
_REQUEST = {
    **dict.fromkeys(("messages", "input"), "conversation"),
    **dict.fromkeys(("system", "instructions"), "system prompt"),
    "prompt": "request",
    "model": "model",
}


def _is_request(row: Fields) -> bool:
    return isinstance(row.get("body") or row.get("params"), dict)


def _is_result(row: Fields) -> bool:
    return bool(dig(row, "response", "body") or dig(row, "result", "type") or row.get("error"))


def _is_half(row: Fields) -> bool:
    if "custom_id" not in row or not row.keys().isdisjoint(("request", "messages", "input", "prompt", "text")):
        return False
    return _is_request(row) != _is_result(row) or "batch_error" in row


def _requests_in(row: Fields) -> list[Fields]:
    """Anthropic's batch is created from one object, which lists them all."""
    listed = objects_in(row.get("requests")) if len(row) == 1 else []
    return listed if all(map(_is_half, listed)) else []


def _join(rows: Rows) -> Iterator[Row | Problem]:
    def singly() -> Iterator[Row | Problem]:
        for row in rows():
            if isinstance(row, Row) and (listed := _requests_in(row.fields)):
                yield from (Row(row.line, each) for each in listed)
            else:
                yield row

    return Halves("custom_id", _is_half, _is_request, _call).join(singly)


def _call(request: Fields, result: Fields) -> Fields:
    outcome = dig(result, "result", "type")
    error = result.get("error") or dig(result, "response", "body", "error") or dig(result, "result", "error", "error")
    if outcome not in (None, "succeeded") or (error and dig(error, "code") != "content_filter"):
        return request | {"batch_error": dig(error, "message") or error or outcome}
    response = dig(result, "response", "body") or dig(result, "result", "message")
    return {"id": request["custom_id"], "request": request.get("body") or request["params"], "response": response}


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields | Remark]:
    if listed := _requests_in(row):  # among another format's records, and so not joined
        yield from (fields for each in listed for fields in _rewrite(each, header))
        return
    if not _is_request(row):
        raise BadRecord(f"this is the result for custom_id {shown(row['custom_id'])}, without its request. {_JOIN}")
    request, _, rest = exchange_in(row)
    if "batch_error" in row:
        yield Remark("Requests that failed in the batch, and have no reply")
    else:
        yield Remark("Requests of a batch without their result", f"To review the replies: {_JOIN.lower()}.")
    fields = present(id=row["custom_id"], messages=turns_of(request, "user"), model=request.get("model"))
    yield fields | without(rest, "custom_id", "method", "url")


FORMAT = Format(
    "Batch",
    lambda row: _is_half(row) or bool(_requests_in(row)),
    _rewrite,
    reads=lambda row: exchange_reads(row, _REQUEST, {}) | {"custom_id": "id"},
    join=_join,
)
