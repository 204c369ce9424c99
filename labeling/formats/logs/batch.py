"""OpenAI's and Anthropic's batches. Requests and results are separate lines, tied by `custom_id`."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from labeling.formats.logs.base import Format, Remark, Rows, exchange_in, exchange_reads
from labeling.formats.logs.envelopes import turns_of
from labeling.formats.records import BadRecord, Fields, FileError, Problem, Row
from labeling.formats.values import dig, present, shown, text_of, without

_JOIN = "Put the batch's requests and its results in one file, as with `cat requests.jsonl results.jsonl`"
_REQUEST = {
    **dict.fromkeys(("messages", "input"), "conversation"),
    **dict.fromkeys(("system", "instructions"), "system prompt"),
    "model": "model",
}


def _is_request(row: Fields) -> bool:
    return isinstance(row.get("body") or row.get("params"), dict)


def _is_result(row: Fields) -> bool:
    return bool(dig(row, "response", "body") or dig(row, "result", "type") or row.get("error"))


def _matches(row: Fields) -> bool:
    if "custom_id" not in row or not row.keys().isdisjoint(("request", "messages", "input", "prompt", "text")):
        return False
    return _is_request(row) != _is_result(row) or "batch_error" in row


def _join(rows: Rows) -> Iterator[Row | Problem]:
    """Each result with its request, as a logged call. A request without a result stays as it is."""
    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE halves (id TEXT, is_request INTEGER, row BLOB, PRIMARY KEY (id, is_request))")
        for row in rows():
            if isinstance(row, Row) and _matches(row.fields):
                kept = pickle.dumps(row.fields) if _is_request(row.fields) else None
                held = spool.execute("SELECT row FROM halves WHERE id = ? AND is_request", [_id(row)]).fetchone()
                if kept and held and pickle.loads(held[0]) != row.fields:
                    raise FileError(
                        f"two different requests have the custom_id {shown(_id(row))}, so a result could be either's. "
                        "Import each batch by itself, and set run to tell them apart",
                        row.line,
                    )
                spool.execute("REPLACE INTO halves VALUES (?, ?, ?)", (_id(row), kept is not None, kept))
        for row in rows():
            if not isinstance(row, Row) or not _matches(row.fields):
                yield row
                continue
            is_request = _is_request(row.fields)
            query = "SELECT row FROM halves WHERE id = ? AND is_request = ?"
            if not (other := spool.execute(query, (_id(row), not is_request)).fetchone()):
                yield row
            elif not is_request:
                yield Row(row.line, _call(pickle.loads(other[0]), row.fields))


def _id(row: Row) -> str:
    return text_of(row.fields["custom_id"])


def _call(request: Fields, result: Fields) -> Fields:
    outcome = dig(result, "result", "type")
    error = result.get("error") or dig(result, "response", "body", "error") or dig(result, "result", "error", "error")
    if outcome not in (None, "succeeded") or (error and dig(error, "code") != "content_filter"):
        return request | {"batch_error": dig(error, "message") or error or outcome}
    response = dig(result, "response", "body") or dig(result, "result", "message")
    return {"id": request["custom_id"], "request": request.get("body") or request["params"], "response": response}


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields | Remark]:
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
    _matches,
    _rewrite,
    reads=lambda row: exchange_reads(row, _REQUEST, {}) | {"custom_id": "id"},
    join=_join,
)
