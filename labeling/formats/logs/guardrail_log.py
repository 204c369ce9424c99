"""A guardrail's result, logged beside the text that it judged."""

from collections.abc import Iterator

from labeling.formats import guardrails
from labeling.formats.logs.base import Format
from labeling.formats.records import BadRecord, Fields
from labeling.formats.values import dig, fields_of, list_of, objects_in, present, structured, text_of, without

_RESULT_KEYS = ("response", "result", "output", "guardrail", "moderation")


def _result_key(row: Fields) -> str:
    for key in _RESULT_KEYS:
        if key in row and guardrails.kind_of(row[key]):
            return key
    return ""


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields]:
    key = _result_key(row)
    result, request = structured(row[key]), fields_of(structured(row.get("request")))
    fields = without(row, key, "request") | {"guardrail": result}
    # Here the model is usually the guardrail, not the assistant.
    if _names_a_guardrail(row):
        fields["guardrail_model"] = fields.pop("model")
    fields = present(stage=request.get("source"), guardrail_model=request.get("model")) | fields
    given = request.get("input", row.get("input"))
    results = list_of(dig(result, "results"))
    if isinstance(given, list) and all(isinstance(each, str) for each in given) and results:
        if len(given) != len(results):
            raise BadRecord(f"there are {len(given)} inputs, but {len(results)} results")
        for number, (text, each) in enumerate(zip(given, results, strict=True), 1):
            own_id = present(id=f"{text_of(row['id'])}#{number}") if row.get("id") and len(given) > 1 else {}
            yield without(fields, "input") | {"text": text, "guardrail": each} | own_id
    else:
        text = request.get("input") or request.get("text") or dig(request, "comment", "text")
        yield (present(text=text, messages=request.get("messages")) or _from_blocks(request)) | fields


def _from_blocks(request: Fields) -> Fields:
    """Bedrock's `qualifiers` say which block is the source, which the question and which the text to judge."""
    parts: list[object] = []
    asked, sources = [], []
    for block in objects_in(request.get("content")):
        text, qualifiers = text_of(dig(block, "text", "text")), list_of(dig(block, "text", "qualifiers"))
        if "grounding_source" in qualifiers:
            sources.append(text)
        elif "query" in qualifiers and request.get("source") != "INPUT":
            asked.append(text)
        else:
            parts.append({"type": "image"} if "image" in block else text)
    if not asked:
        return present(text=parts or None, sources=sources or None)
    turns = [{"role": "user", "content": asked}, *([{"role": "assistant", "content": parts}] if parts else [])]
    return present(messages=turns, sources=sources or None)


def is_bare_word(row: Fields) -> bool:
    """Whether the row's result is only `safe` or `unsafe`, which could as well be a reply."""
    return isinstance(result := row.get(_result_key(row)), str) and len(result.split()) == 1 and result[0] != "{"


def _reads(row: Fields) -> dict[str, str]:
    reads = {f"request.{key}": "message" for key in ("input", "text", "comment.text", "content")}
    return reads | {
        _result_key(row): "guardrail's result",
        "request.messages": "conversation",
        "request.source": "guardrail's stage",
        "request.model": "guardrail's model",
        **({"model": "guardrail's model"} if _names_a_guardrail(row) else {}),
        **({"input": "message"} if isinstance(row.get("input"), list) else {}),
    }


def _names_a_guardrail(row: Fields) -> bool:
    return any(word in text_of(row.get("model")).lower() for word in ("guard", "moderation"))


FORMAT = Format("Guardrail log", lambda row: bool(_result_key(row)), _rewrite, reads=_reads)
