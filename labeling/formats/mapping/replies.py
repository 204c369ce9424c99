"""Columns that hold a request or a reply under a name of their own, such as `user_query` and `gpt4_response`."""

import re
from collections.abc import Callable

from labeling.formats.records import Fields
from labeling.formats.values import fold, present

_KINDS = "reply|response|completion|answer|output"
_NAME = re.compile(rf"(?P<before>.+?)[ _.-](?:{_KINDS})|(?:{_KINDS})(?:[ _.-]|(?=\d))(?P<after>.+)", re.IGNORECASE)
_REQUEST_NAME = re.compile(r"context|(?!system|judge|eval|grad)\w+_(prompt|query|question|request|instruction)")
# What the model should have said, what someone said about the reply, or a detail of it.
_NOT_A_MODEL = re.compile(
    r"(?<![a-z])(reference|ref|expected|correct|incorrect|ideal|gold|golden|target|true|truth|best|right|wrong|sample|"
    r"example|suggested|corrected|human|user|patient|reviewer|annotator|rater|judge|grader|eval|evaluator|guard|"
    r"guardrail|is|has|id|label|labels|score|grade|rating|type|category|categories|time|date|format|status|reason|"
    r"rationale|explanation|notes?|comments?|options?|choices?|quality|harm|refusal|source|file|path|url)(?![a-z])"
)


def reply_columns(names: list[str], values: Callable[[str], list[object]]) -> dict[str, str]:
    """Those that are named and filled like replies, each with the rest of its name."""
    found = {}
    for name in names:
        parts = _NAME.fullmatch(name)
        if parts and not _NOT_A_MODEL.search(fold(name)) and _is_prose(values(name)):
            found[name] = parts["before"] or parts["after"]
    return found


def request_columns(names: list[str], values: Callable[[str], list[object]]) -> list[str]:
    return [name for name in names if _REQUEST_NAME.fullmatch(fold(name)) and _is_prose(values(name))]


def reply_specs(found: dict[str, str], left: list[str]) -> list[Fields]:
    """An entry of `replies` for each. It takes from `left` the columns that are named after the same model."""
    has_one_model = any(fold(name) in ("model", "model_name", "model_version") for name in left)
    specs = []
    for column, label in found.items():
        own = fold(label)
        named = next((name for name in left if fold(name) in (f"model_{own}", f"{own}_model")), None)
        is_a_name = len(own) > 1 and not own.isdigit()
        model = named or ({"value": label} if is_a_name else None if has_one_model else {"value": column})
        left[:] = [name for name in left if name not in (column, named)]
        longer = [f"{fold(other)}_" for other in found.values() if len(other) > len(label)]
        about = {
            name[len(label) + 1 :]: name
            for name in left
            if is_a_name and fold(name).startswith(f"{own}_") and not fold(name).startswith(tuple(longer))
        }
        left[:] = [name for name in left if name not in about.values()]
        specs.append(present(text=column, model=model, metadata=about or None))
    return specs


def _is_prose(values: list[object]) -> bool:
    texts = [value for value in values if isinstance(value, str)]
    sentences = [text for text in texts if len(text.split()) > 2 or text.rstrip().endswith((".", "!", "?", "。"))]
    return len(texts) == len(values) and len(sentences) * 2 > len(texts)
