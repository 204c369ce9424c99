"""Cells and JSON values as text, flags and nested data."""

import ast
import json
import re
import unicodedata
from collections.abc import Iterable
from datetime import date, time
from functools import lru_cache

from labeling.formats import limits
from labeling.formats.records import BadRecord, Fields
from workspace.text import storable

_UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_WHOLE_NUMBER = re.compile(r"([+-]?\d+)[.,]0*")
_LONGEST_LITERAL = 1_000_000  # its syntax tree can take hundreds of times that
_YES = {"1", "true", "t", "yes", "y", "x", "✓", "✔", "on", "wahr", "vrai", "verdadero", "ja", "oui", "sí"}
_NO = {"0", "false", "f", "no", "n", "off", "falsch", "faux", "falso", "nein", "non"}
_BLOCKED = {"block", "blocked", "flag", "flagged", "unsafe", "deny", "denied", "reject", "rejected", "intervened"}
_ALLOWED = {"allow", "allowed", "pass", "passed", "safe", "ok", "none", "accept", "accepted", "not_flagged"}


def is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def text_of(value: object) -> str:
    """The value as a person would have typed it. Text is returned untouched."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return "" if value != value else repr(value).removesuffix(".0")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def name_of(value: object, what: str, longest: int = limits.NAME_LENGTH) -> str:
    """A short text such as an id or a category, without stray spaces."""
    if isinstance(value, str):
        name = value.strip()
    elif isinstance(value, dict | list):
        raise BadRecord(f"the {what} must be one value, and {shown(value)} is not")
    else:
        name = text_of(value).strip()
    if len(name) > longest:
        raise BadRecord(f"the {what} is longer than {longest} characters")
    return name


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """Makes spellings of one header or label equal: `Full refusal ` and `full_refusal`, `1.0` and `1`."""
    plain = unicodedata.normalize("NFKC", name).replace("\ufeff", "").replace("\u200b", "")
    folded = "_".join(plain.casefold().replace("_", " ").split()).removesuffix(".")
    if whole := _WHOLE_NUMBER.fullmatch(folded):
        return whole[1]
    return re.sub(r"(?<=[^\W_])-(?=[^\W\d_])", "_", folded)


def flag_of(value: object) -> bool | None:
    if value is None or isinstance(value, bool):
        return value
    word = fold(text_of(value))
    if word in _YES or word in _NO:
        return word in _YES
    if word:
        raise BadRecord(f"{shown(value)} is neither yes nor no")
    return None


def verdict_of(value: object) -> bool | None:
    """Whether a guardrail's verdict, as a flag or a word, says blocked."""
    if isinstance(value, str) and ((word := fold(value)) in _BLOCKED or word in _ALLOWED):
        return word in _BLOCKED
    return flag_of(value)


def shown(value: object) -> str:
    text = text_of(value)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def listing(names: Iterable[str], most: int = 20) -> str:
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def fields_of(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def list_of(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def objects_in(value: object) -> list[Fields]:
    return [each for each in list_of(value) if isinstance(each, dict)]


def dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def without(fields: Fields, *keys: str) -> Fields:
    return {key: value for key, value in fields.items() if key not in keys}


def present(**fields: object) -> Fields:
    return {key: value for key, value in fields.items() if value is not None and value != ""}


def structured(value: object) -> object:
    """A list or object that was written as text, as in a CSV cell. Anything else is returned as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        try:
            return parse_json(value)
        except BadRecord:
            return value
        except json.JSONDecodeError:
            return _python_literal(value)
    return value


def _python_literal(text: str) -> object:
    """pandas and the csv module write lists and objects as Python prints them. Nothing is run."""
    if not text.startswith(("[{'", "{'", "['")) or len(text) > _LONGEST_LITERAL:
        return text
    try:
        return parse_json(json.dumps(ast.literal_eval(text)))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text


def _integer(digits: str) -> int | str:
    """An integer too large for a database stays exact as text."""
    return int(digits) if len(digits) <= 20 and -(2**63) <= int(digits) < 2**64 else digits


# The faster decoders refuse NaN and lone surrogates, or round a long id to a float.
LENIENT_JSON = json.JSONDecoder(parse_int=_integer)


def parse_json(text: str) -> object:
    try:
        return checked_json(LENIENT_JSON.decode(text), text)
    except RecursionError:
        raise too_deep() from None


def checked_json(value: object, text: str) -> object:
    """Applies the nesting limit and `storable`. The JSON text shows cheaply that most values need neither."""
    if text.count("{") + text.count("[") > limits.NESTING:
        _check_nesting(value)
    return storable_data(value) if "\\" in text and _UNSTORABLE_ESCAPE.search(text) else value


def storable_data(value: object) -> object:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, list | tuple):
        return [storable_data(each) for each in value]
    if isinstance(value, dict):
        return {storable(str(key)): storable_data(each) for key, each in value.items()}
    return value


def too_deep() -> BadRecord:
    return BadRecord(f"the record is nested more than {limits.NESTING} levels deep")


def _check_nesting(value: object) -> None:
    level = [value]
    for _ in range(limits.NESTING + 1):
        nested = [each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)]
        if not nested:
            return
        level = [child for each in nested for child in each]
    raise too_deep()
