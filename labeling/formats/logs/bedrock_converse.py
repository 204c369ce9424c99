"""A logged call of Bedrock's Converse API, and Bedrock's own log of model invocations."""

from collections.abc import Iterator

from labeling.formats.logs.base import Format, Remark, exchange_in, exchange_reads, response_in
from labeling.formats.logs.envelopes import turns_of
from labeling.formats.records import BadRecord, Fields
from labeling.formats.values import dig, fields_of, list_of, listing, objects_in, present, structured, text_of

_REQUEST = {"messages": "conversation", "system": "system prompt", "modelId": "model"}
_RESPONSE = {"output": "reply", "stopReason": "guardrail's verdict", "trace.guardrail": "guardrail's result"}
_INVOCATION = {
    "input.inputBodyJson": "conversation",
    "output.outputBodyJson": "reply",
    "requestId": "id",
    "modelId": "model",
    "timestamp": "time",
}


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields]:
    request, response, rest = exchange_in(row)
    if not request.get("messages"):
        raise BadRecord(f"the response has no request with messages beside it. The fields are: {listing(row)}")
    yield _item(request, response) | rest


def _item(request: Fields, response: Fields) -> Fields:
    trace = fields_of(dig(response, "trace", "guardrail"))
    of_input = list(fields_of(trace.get("inputAssessment")).values())
    of_output = [each for listed in fields_of(trace.get("outputAssessments")).values() for each in list_of(listed)]
    blocked = response.get("stopReason") in ("guardrail_intervened", "content_filtered")
    stage = "output" if of_output or response.get("stopReason") == "content_filtered" else "input" if of_input else None
    reply = turns_of(response, "assistant")
    if blocked and trace:
        # The output is the guardrail's notice. What it judged is the request, or the reply in the trace.
        reply = [turn for said in list_of(trace.get("modelOutput"))[:1] for turn in turns_of(said, "assistant")]
    result = {"action": "GUARDRAIL_INTERVENED" if blocked else "NONE", "assessments": of_input + of_output}
    return present(
        messages=[*turns_of(request, "user"), *reply],
        model=request.get("modelId"),
        guardrail=result if trace else None,
        blocked=blocked or None,
        stage=stage,
    )


def _rewrite_invocation(row: Fields, header: Fields) -> Iterator[Fields | Remark]:
    request, response = (structured(dig(row, side, f"{side}BodyJson")) for side in ("input", "output"))
    if not request or not isinstance(request, dict):
        raise BadRecord("the log has no input.inputBodyJson. Bedrock keeps a large body in S3, and only names it here")
    if isinstance(response, list):  # the chunks of a stream
        text = "".join(text_of(dig(chunk, "delta", "text")) for chunk in objects_in(response))
        response = {"role": "assistant", "content": text}
    fields = _item(request, response) if isinstance(response, dict) else {"messages": turns_of(request, "user")}
    yield fields | present(id=row.get("requestId"), model=row.get("modelId"), time=row.get("timestamp"))


FORMAT = Format(
    "Bedrock Converse",
    lambda row: "stopReason" in response_in(row),
    _rewrite,
    reads=lambda row: exchange_reads(row, _REQUEST, _RESPONSE),
)
INVOCATIONS = Format(
    "Bedrock invocation log",
    lambda row: row.get("schemaType") == "ModelInvocationLog",
    _rewrite_invocation,
    reads=lambda row: _INVOCATION,
)
