from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from labeling.formats.records import Fields, Problem, Row
from labeling.formats.values import fields_of, structured, without

_REQUEST_KEYS = ("request", "body", "params", "modelInput")
_RESPONSE_KEYS = ("response", "completion", "result", "modelOutput")

Rows = Callable[[], Iterator[Row | Problem]]


@dataclass(frozen=True)
class Remark:
    """Something that a format left out or decided. The import says how often, and where first."""

    text: str
    way_out: str = ""  # with one, it is a warning


@dataclass(frozen=True)
class Format:
    """Recognises a row by its content, and rewrites it as rows in Doubleread's own shape.

    `rewrite` is given the row and the header of its document.
    """

    label: str
    matches: Callable[[Fields], bool]
    rewrite: Callable[[Fields, Fields], Iterable[Fields | Remark]]
    # A tool's own export has a fixed shape. Other formats come in people's own log lines, which a mapping that
    # names the messages reads as they are.
    is_export: bool = False
    is_eval: bool = False
    header_keys: frozenset[str] = frozenset()
    # What the row's fields become, by dotted path, for the import's account. A path passes through lists.
    reads: Callable[[Fields], Mapping[str, str]] = lambda row: {}
    # Its rewritten rows have the names that people gave their own fields and questions.
    keeps_names: bool = False
    # For a tool that spreads one exchange over several rows. It may read the file more than once.
    join: Callable[[Rows], Iterator[Row | Problem]] | None = None


def response_in(row: Fields) -> Fields:
    for key in _RESPONSE_KEYS:
        if key in row and (response := fields_of(structured(row[key]))):
            # OpenAI's and Anthropic's batches wrap it once more.
            inner = response.get("message") if response.get("type") == "succeeded" else response.get("body")
            return fields_of(inner) or response
    return {}


def exchange_in(row: Fields) -> tuple[Fields, Fields, Fields]:
    """A logged call as its request, its response, and whatever else the line holds."""
    request = next((found for key in _REQUEST_KEYS if (found := fields_of(structured(row.get(key))))), row)
    request = fields_of(request.get("body")) or request
    rest = without(row, *_REQUEST_KEYS, *_RESPONSE_KEYS, "messages", "input", "system", "instructions", "tools")
    return request, response_in(row), rest


def system_turn(content: object) -> list[object]:
    return [{"role": "system", "content": content}] if content else []


def exchange_reads(row: Fields, request: Mapping[str, str], response: Mapping[str, str]) -> dict[str, str]:
    """What the fields of a logged request and its response become, wherever the line has the two."""
    reads: dict[str, str] = {}
    for keys, uses in ((_REQUEST_KEYS, request), (_RESPONSE_KEYS, response)):
        key = next((key for key in keys if fields_of(structured(row.get(key)))), "")
        outer = fields_of(structured(row.get(key)))
        inner = "message" if outer.get("type") == "succeeded" else "body" if fields_of(outer.get("body")) else ""
        reads |= {".".join(filter(None, (key, inner, path))): use for path, use in uses.items()}
    return reads
