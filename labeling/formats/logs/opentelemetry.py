"""OpenTelemetry spans and log records that hold a model's messages. Other spans are passed over."""

from collections.abc import Iterator

from labeling.formats.logs.base import Format, Remark, Rows
from labeling.formats.logs.span_messages import Exchange, attributes_of, exchange_of
from labeling.formats.records import Fields, Problem, Row
from labeling.formats.values import dig, list_of, objects_in, present, text_of

_REPEATS = "doubleread.repeats"
_AGENT_OPERATIONS = ("invoke_agent", "invoke_workflow")
_MODEL_KEYS = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
_NO_MESSAGES = Remark(
    "Spans of a model's call that hold no messages",
    "They belong in gen_ai.input.messages and gen_ai.output.messages. Turn on the capture of message content.",
)


def _spans(row: Fields) -> Iterator[tuple[Fields, object]]:
    """Each with its service. The log records of one span are that span's events."""
    if "context" in row and "attributes" in row:  # as the SDK's console exporter writes it
        yield row, attributes_of(dig(row, "resource", "attributes")).get("service.name")
        return
    for resource in objects_in(row.get("resourceSpans") or row.get("resourceLogs")) or [row]:
        service = attributes_of(dig(resource, "resource", "attributes")).get("service.name")
        for scope in objects_in(resource.get("scopeSpans")):
            yield from ((span, service) for span in objects_in(scope.get("spans")))
        logged: dict[str, list[Fields]] = {}
        for record in (
            each for scope in objects_in(resource.get("scopeLogs")) for each in objects_in(scope.get("logRecords"))
        ):
            logged.setdefault(text_of(record.get("spanId")), []).append(record)
        for first, *others in logged.values():
            yield first | {"events": [first, *others], "startTimeUnixNano": first.get("timeUnixNano")}, service


def _ids(span: Fields) -> tuple[str, str, str]:
    """Of its trace, itself and its parent."""
    return (
        text_of(span.get("traceId") or dig(span, "context", "trace_id")),
        text_of(span.get("spanId") or dig(span, "context", "span_id")),
        text_of(span.get("parentSpanId") or span.get("parent_id")),
    )


def _exchanges(row: Row | Problem) -> Iterator[tuple[Fields, Exchange]]:
    for span, _ in _spans(row.fields) if isinstance(row, Row) else ():
        if exchange := exchange_of(span):
            yield span, exchange


def _is_agent(exchange: Exchange) -> bool:
    kind = exchange.attributes.get("openinference.span.kind")
    return exchange.attributes.get("gen_ai.operation.name") in _AGENT_OPERATIONS or kind in ("AGENT", "CHAIN")


def _join(rows: Rows) -> Iterator[Row | Problem]:
    """Marks the spans that only repeat the reply of a call inside them. Those may lie in different batches."""
    inner = set()
    for row in rows():
        for span, exchange in _exchanges(row):
            (trace, _, parent), reply = _ids(span), exchange.last_words()
            inner |= {hash((trace, parent, reply)), *([] if _is_agent(exchange) else [hash((trace, reply))])}
    for row in rows():
        for span, exchange in _exchanges(row):
            (trace, own, _), reply = _ids(span), exchange.last_words()
            if (own and hash((trace, own, reply)) in inner) or (_is_agent(exchange) and hash((trace, reply)) in inner):
                span[_REPEATS] = True
        yield row


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields | Remark]:
    for span, service in _spans(row):
        if _REPEATS in span:
            yield Remark("Spans that repeat a model's call inside them, and were passed over")
        elif exchange := exchange_of(span):
            yield from _items(span, exchange, service)
        elif not attributes_of(span.get("attributes")).keys().isdisjoint((*_MODEL_KEYS, "gen_ai.system")):
            yield _NO_MESSAGES


def _items(span: Fields, exchange: Exchange, service: object) -> Iterator[Fields]:
    attributes, (trace, own, _) = exchange.attributes, _ids(span)
    reasons = list_of(attributes.get("gen_ai.response.finish_reasons"))
    for at, reply in enumerate(exchange.replies or [[]]):
        reason = reasons[at] if at < len(reasons) else dig(reply[-1], "finish_reason") if reply else None
        yield present(
            id=f"{own}#{at + 1}" if at and own else own,
            messages=[*exchange.asked, *reply],
            model=next(filter(None, map(attributes.get, _MODEL_KEYS)), None),
            time=span.get("startTimeUnixNano") or span.get("start_time"),
            conversation=attributes.get("gen_ai.conversation.id") or attributes.get("session.id") or trace,
            metadata=present(service=service, finish_reason=reason),
            blocked=reason == "content_filter" or None,
            stage="output" if reason == "content_filter" else None,
        )


def _matches(row: Fields) -> bool:
    if "context" in row and "attributes" in row:
        return dig(row, "context", "span_id") is not None
    return "resourceSpans" in row or "scopeSpans" in row or "resourceLogs" in row or "scopeLogs" in row


def _reads(row: Fields) -> dict[str, str]:
    of_a_span = {
        **dict.fromkeys(("attributes", "events"), "conversation and model"),
        **dict.fromkeys(("spanId", "context"), "id"),
        **dict.fromkeys(("startTimeUnixNano", "start_time"), "time"),
        "traceId": "conversation id",
    }
    places = ("", "scopeSpans.spans.", "resourceSpans.scopeSpans.spans.")
    return {place + key: use for place in places for key, use in of_a_span.items()} | {
        **dict.fromkeys(("resource", "resourceSpans.resource"), "metadata"),
        **dict.fromkeys(("resourceLogs", "scopeLogs"), "conversation and model"),
    }


FORMAT = Format("OpenTelemetry GenAI traces", _matches, _rewrite, is_export=True, reads=_reads, join=_join)
