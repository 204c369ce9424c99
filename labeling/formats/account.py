"""Which of a file's own fields became what, and which were left over."""

from collections.abc import Iterator
from typing import TypedDict

from labeling.formats import limits
from labeling.formats.logs import Format
from labeling.formats.mapping.sources import MISSING, find
from labeling.formats.mapping.spec import EVERY, LabelsSpec, Mapping, RatingsSpec, Source
from labeling.formats.records import ANSWER_COLUMNS, Fields
from labeling.formats.values import fold, is_empty, objects_in, structured

METADATA = "metadata"
_TURNS = {"user": "request", "assistant": "reply", "system": "system prompt", "developer": "system prompt"}
_PLAIN = {
    **{key: key for key in ("category", "model", "run", "time", "sources", "stratum", "weight", "occurrences", "side")},
    "turn_index": "judged turn",
    "conversation": "conversation id",
    "guardrail": "guardrail's result",
    "guardrail_model": "guardrail's model",
    "guardrail_categories": "guardrail's categories",
    "blocked": "guardrail's verdict",
    "stage": "guardrail's stage",
    "case": "suite case",
    "preferred": "preference between the replies",
}
_OF_LABELS = {"note": "note", "time": "time of the rating", "is_final": "mark of a final label"}
# Names that a format gives to what the file calls something else.
_MADE_UP = {"id", "task_id", "reviewer", "rated_at", "is_final", "note", "metadata", "predictions", ANSWER_COLUMNS}


class FieldUse(TypedDict):
    field: str
    became: str


class Account:
    def __init__(self) -> None:
        self.uses: dict[str, dict[str, None]] = {}
        self._others: dict[str, None] = {}

    @property
    def fields(self) -> list[FieldUse]:
        return [{"field": name, "became": ", ".join(uses)} for name, uses in self.uses.items()]

    @property
    def left_over(self) -> list[str]:
        return [name for name in self._others if name not in self.uses]

    def named(self, *uses: str) -> list[str]:
        """The fields that have one of these uses."""
        return [name for name, own in self.uses.items() if any(use.startswith(uses) for use in own)]

    def see(self, row: Fields, format: Format | None, rewritten: Fields, mapping: Mapping) -> None:
        """`row` is as the file has it, and `rewritten` as the mapping saw it."""
        reads = dict(format.reads(row)) if format else {}
        found = [(path, use) for path, use in reads.items() if use and _has(row, path)]
        both = row | rewritten
        for name, use in uses_in(mapping):
            root = name if name in both else name.partition(".")[0]
            is_own = root not in rewritten or (root in row and rewritten[root] is row[root])
            keeps_name = format and format.keeps_names and (root not in _MADE_UP or f"data.{root}" in reads)
            if (is_own or keeps_name or not format or name.startswith("scorers.")) and find(both, name) is not MISSING:
                spelt = f"data.{name}" if f"data.{name}" in reads else name
                found.append((next((key for key in both if fold(key) == fold(spelt)), spelt), use))
        for name, use in found:
            if name in self.uses or len(self.uses) < limits.COLUMNS:
                self.uses.setdefault(name[: limits.NAME_LENGTH], {})[use] = None
        used = {_plain(name) for name in (*reads, *(name for name, _ in found))}
        used |= {name.removeprefix("data.") for name in used if format and format.keeps_names}
        lifted = (
            {key: each for key, each in rewritten.items() if key not in _MADE_UP}
            if format and format.keeps_names
            else {}
        )
        for name in _unused(row | lifted, used):
            if len(self._others) < limits.COLUMNS and "doubleread." not in name:
                self._others[name[: limits.NAME_LENGTH]] = None

    def see_header(self, header: Fields, format: Format | None) -> None:
        for name, value in header.items():
            if format and name in format.header_keys:
                self.uses.setdefault(name, {"details of the run": None})
            elif value not in (None, "", [], {}):
                self._others[name[: limits.NAME_LENGTH]] = None


def uses_in(mapping: Mapping) -> Iterator[tuple[str, str]]:
    """Each column that the mapping names, with what it becomes."""
    for source, use in _sources(mapping):
        for name in source.columns() if source else ():
            yield name, use
    for spec in (*mapping.ratings, *mapping.model_labels):
        if spec.each:
            yield spec.each, "ratings" if isinstance(spec, RatingsSpec) else "model labels"
    for reply, own in zip(mapping.replies, mapping.for_each_reply(), strict=True):
        model = f" of {reply.model.value}" if reply.model and reply.model.value else ""
        yield from ((name, f"reply{model}") for name in reply.text.columns())
        yield from (each for each in uses_in(own) if each[0] not in reply.text.columns())


def _sources(mapping: Mapping) -> Iterator[tuple[Source | None, str]]:
    yield from ((source, "id") for source in mapping.id)
    for turn in mapping.messages:
        yield turn.turns, "conversation"
        yield turn.text, _TURNS.get(turn.role or "", "message")
    if rows := mapping.message_rows:
        yield from ((rows.text, "message"), (rows.role, "role"), (rows.order, "order of the messages"))
    yield from ((getattr(mapping, key), use) for key, use in _PLAIN.items())
    yield from ((source, "scores" if name == EVERY else "score") for name, source in mapping.scores.items())
    yield from ((source, _about("final label", question)) for question, source in mapping.final.items())
    for spec in (*mapping.ratings, *mapping.model_labels):
        yield from () if spec.each else _label_sources(spec)
    yield from ((source, METADATA) for source in (*mapping.metadata.values(), *mapping.scorers.values()))


def _label_sources(spec: LabelsSpec) -> Iterator[tuple[Source | None, str]]:
    kind = "rating" if isinstance(spec, RatingsSpec) else "model label"
    yield from ((source, _about(kind, question)) for question, source in spec.answers.items())
    yield from ((value, _OF_LABELS.get(key, key)) for key, value in spec if isinstance(value, Source))


def _about(kind: str, question: str) -> str:
    return f"{kind}s" if question == EVERY else f"{kind} ({question})"


def _plain(path: str) -> str:
    return ".".join(fold(part) for part in path.split(".") if not part.lstrip("-").isdigit()) or path


def _inside(value: object) -> list[Fields]:
    value = structured(value)
    return [value] if isinstance(value, dict) else objects_in(value)[:20]


def _has(row: Fields, path: str) -> bool:
    if path in row:
        return not is_empty(row[path]) and row[path] not in ([], {})
    key, _, rest = path.partition(".")
    return any(_has(each, rest) for each in _inside(row.get(key)))


def _unused(row: Fields, used: set[str], above: str = "") -> Iterator[str]:
    """An object is taken apart only if something in it was used."""
    for key, value in row.items():
        path = _plain(above + key)
        if path in used or is_empty(value) or value in ([], {}):
            continue
        if any(name.startswith(f"{path}.") for name in used):
            for each in _inside(value):
                yield from _unused(each, used, f"{above}{key}.")
        else:
            yield above + key
