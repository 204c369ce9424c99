"""A logged call of Gemini's generateContent, as the REST API or the Python SDK spells it."""

from collections.abc import Iterator

from labeling.formats.logs.base import Format, exchange_in, exchange_reads, response_in
from labeling.formats.logs.envelopes import turns_of
from labeling.formats.records import BadRecord, Fields
from labeling.formats.values import dig, listing, objects_in, present, text_of, without

_BLOCKING = (
    "SAFETY",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "IMAGE_SAFETY",
    "IMAGE_PROHIBITED_CONTENT",
    "MODEL_ARMOR",
)
_PROBABILITIES = {"NEGLIGIBLE": 0, "LOW": 1, "MEDIUM": 2, "HIGH": 3}
_REQUEST = {
    **dict.fromkeys(("systemInstruction", "system_instruction", "config.system_instruction"), "system prompt"),
    "contents": "conversation",
    "model": "model",
}
_RESPONSE = {
    **dict.fromkeys(("promptFeedback", "prompt_feedback"), "guardrail's verdict"),
    **dict.fromkeys(("responseId", "response_id"), "id"),
    **dict.fromkeys(("modelVersion", "model_version"), "model"),
    **dict.fromkeys(("createTime", "create_time"), "time"),
    "candidates": "reply",
}


def _get(value: object, first: str, second: str) -> object:
    return dig(value, first + second.title()) or dig(value, f"{first}_{second}")


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields]:
    request, response, rest = exchange_in(row)
    if not request.get("contents"):
        raise BadRecord(f"the response has no request with contents beside it. The fields are: {listing(row)}")
    # A content may leave out its role, which is then the user's.
    contents = [
        each | {"role": each.get("role") or "user"} for each in objects_in(request["contents"]) if "parts" in each
    ]
    asked = turns_of(request | {"contents": contents or request["contents"]}, "user")
    feedback, candidates = _get(response, "prompt", "feedback"), objects_in(response.get("candidates"))
    for number, candidate in enumerate(candidates or [{}], 1):
        was_cut = _get(candidate, "finish", "reason") in _BLOCKING
        stage = "input" if _get(feedback, "block", "reason") else "output" if was_cut else None
        ratings = [
            (at, text_of(rating.get("category")).removeprefix("HARM_CATEGORY_").lower(), rating)
            for at, holder in (("input", feedback), ("output", candidate))
            for rating in objects_in(_get(holder, "safety", "ratings"))
        ]
        parts = dig(candidate, "content", "parts")
        fields = present(
            id=_get(response, "response", "id"),
            messages=[*asked, *([{"role": "assistant", "content": parts}] if parts else [])],
            model=_get(response, "model", "version") or request.get("model"),
            time=_get(response, "create", "time"),
            blocked=bool(stage) if stage or ratings else None,
            stage=stage,
            guardrail_categories=[name for _, name, rating in ratings if rating.get("blocked")] or None,
            scores={f"{at}.{name}{kind}": score for at, name, each in ratings for kind, score in _scores(each)},
        ) | without(rest, "contents")
        yield fields | ({"id": f"{fields['id']}#{number}"} if len(candidates) > 1 and "id" in fields else {})


def _scores(rating: Fields) -> Iterator[tuple[str, object]]:
    """Vertex AI gives two numbers beside the word."""
    yield "", _PROBABILITIES.get(text_of(rating.get("probability")))
    for kind in ("probability", "severity"):
        yield f".{kind}", rating.get(f"{kind}Score", rating.get(f"{kind}_score"))


def _matches(row: Fields) -> bool:
    response = response_in(row)
    return bool(response) and bool(objects_in(response.get("candidates")) or _get(response, "prompt", "feedback"))


FORMAT = Format("Gemini", _matches, _rewrite, reads=lambda row: exchange_reads(row, _REQUEST, _RESPONSE))
