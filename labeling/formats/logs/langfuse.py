"""Langfuse's table exports, trace downloads and observations API."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

from labeling.formats.logs.base import Format, Remark
from labeling.formats.logs.envelopes import turns_of
from labeling.formats.records import BadRecord, Fields
from labeling.formats.values import fields_of, list_of, objects_in, present, structured, text_of, without

_LISTS_THAT_ARE_NOT_SCORES = ("tags", "comments", "input", "output", "metadata", "toolCalls", "toolCallNames")
_OF_A_GENERATION = {
    **dict.fromkeys(("model", "providedModelName"), "model"),
    **dict.fromkeys(("startTime", "timestamp"), "time"),
    **dict.fromkeys(("sessionId", "traceId"), "conversation id"),
    **dict.fromkeys(("name", "environment", "tags", "metadata"), "metadata"),
    "id": "id",
    "input": "request",
    "output": "reply",
}


def _matches(row: Fields) -> bool:
    if "traceId" in row:
        return "startTime" in row and "type" in row
    if "observations" in row:
        is_download = isinstance(row.get("scores"), list) or isinstance(row.get("trace"), dict)
        return is_download and isinstance(row["observations"], list)
    return "sessionId" in row and {"input", "output", "timestamp", "release"} <= row.keys()


def _is_trace(row: Fields) -> bool:
    return "observations" in row and "traceId" not in row


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields | Remark]:
    if _is_trace(row):
        yield from _from_trace(fields_of(row.get("trace")) | without(row, "trace"))
    elif row.get("type", "GENERATION") == "GENERATION":
        yield _item(row, _score_columns(row))


def _score_columns(row: Fields) -> dict[str, list[object]]:
    columns = without(row, *_LISTS_THAT_ARE_NOT_SCORES)
    return {name: found for name, cell in columns.items() if (found := list_of(structured(cell)))}


def _reads(row: Fields) -> dict[str, str]:
    if not _is_trace(row):
        return _OF_A_GENERATION | dict.fromkeys(_score_columns(row), "score")
    has_generations = any(each.get("type") == "GENERATION" for each in objects_in(row["observations"]))
    trace = "trace." if "trace" in row else ""
    reads = {("observations." if has_generations else trace) + key: use for key, use in _OF_A_GENERATION.items()}
    return reads | {f"{trace}scores": "scores", "scores": "scores", f"{trace}sessionId": "conversation id"}


def _from_trace(trace: Fields) -> Iterator[Fields | Remark]:
    every = [each for each in objects_in(trace["observations"]) if each.get("type") == "GENERATION"]
    with_text = [each for each in every if each.get("input") or each.get("output")]
    if every and not with_text:
        raise BadRecord("the trace has no text. Langfuse leaves it out of large downloads, so export the table instead")
    yield from [Remark("Generations with no input or output, which were passed over")] * (len(every) - len(with_text))
    # Two libraries may each record one call, the one inside the other.
    outer = {text_of(each.get("parentObservationId")) for each in with_text} - {""}
    generations = [each for each in with_text if text_of(each.get("id")) not in outer]
    repeats = Remark("Generations that repeat a call inside them, and were passed over")
    yield from [repeats] * (len(with_text) - len(generations))
    generations.sort(key=lambda each: text_of(each.get("startTime")))
    if not every and (trace.get("input") or trace.get("output")):
        generations = [trace]
    held = [text_of(each.get("id")) for each in generations if each.get("id")]
    for generation in generations:
        results = defaultdict(list)
        for score in objects_in(trace.get("scores")):
            # A score of the whole trace, or of a step that is no item, belongs to the last reply.
            owner = text_of(score.get("observationId"))
            if owner == text_of(generation.get("id")) != "" or (generation is generations[-1] and owner not in held):
                is_word = score.get("dataType") == "CATEGORICAL" and score.get("stringValue")
                results[text_of(score.get("name"))].append(score.get("stringValue" if is_word else "value"))
        yield _item(present(sessionId=trace.get("sessionId")) | present(**generation), results)


def _item(row: Fields, results: dict[str, list[object]]) -> Fields:
    numbers = {
        name: [each for each in values if isinstance(each, int | float) and abs(each) < 1e300]
        for name, values in results.items()
    }
    details = present(
        name=row.get("name"), environment=row.get("environment"), tags=structured(row.get("tags")) or None
    )
    return present(
        id=row.get("id"),
        messages=turns_of(row.get("input"), "user") + turns_of(row.get("output"), "assistant"),
        model=row.get("model") or row.get("providedModelName"),
        time=row.get("startTime") or row.get("timestamp"),
        conversation=row.get("sessionId") or row.get("traceId"),
        metadata=details | fields_of(structured(row.get("metadata"))),
        scores={name: fmean(values) for name, values in numbers.items() if values},
        scorers={name: values[-1] for name, values in results.items()},
    )


FORMAT = Format("Langfuse export", _matches, _rewrite, is_export=True, reads=_reads)
