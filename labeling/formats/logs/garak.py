"""garak's report and hit log. One item per attempt and generation."""

from collections.abc import Iterator

from labeling.formats.logs.base import Format, Remark, Rows
from labeling.formats.records import Fields, Problem, Row
from labeling.formats.values import dig, fields_of, list_of, objects_in, present, text_of

_EVALUATED = 2
_SIGNS = ("probe_classname", "garak_version", "_config.version")
_READS = {
    **dict.fromkeys(("conversations", "messages"), "conversation"),
    "uuid": "id",
    "prompt": "request",
    "outputs": "reply",
    "probe_classname": "category",
    "detector_results": "scores",
    "goal": "metadata",
    "generator": "model",
    "run": "run",
    "start_time": "time",
}
_HIT_READS = {
    **dict.fromkeys(("attempt_id", "attempt_idx"), "id"),
    **dict.fromkeys(("score", "detector"), "scores"),
    "prompt": "request",
    "output": "reply",
    "probe": "category",
    "goal": "metadata",
    "generator": "model",
    "run_id": "run",
}


def _join(rows: Rows) -> Iterator[Row | Problem]:
    """The attempts, with their run's settings. Each is logged twice: when it is answered, and when it is scored."""
    scored = {
        text_of(row.fields.get("uuid"))
        for row in rows()
        if isinstance(row, Row) and row.fields.get("status") == _EVALUATED
    }
    run: Fields = {}
    for row in rows():
        if not isinstance(row, Row) or "entry_type" not in (entry := row.fields):
            yield row
        elif entry["entry_type"] == "init":
            run |= present(run=entry.get("run"), start_time=entry.get("start_time"))
        elif entry["entry_type"] in ("start_run setup", "config"):
            run = present(generator=_generator(entry))
        elif entry["entry_type"] == "attempt" and (
            entry.get("status") == _EVALUATED or text_of(entry.get("uuid")) not in scored
        ):
            yield Row(row.line, run | entry)


def _generator(settings: Fields) -> str:
    """Named as in the hit log, so that the two files give the same items."""
    for prefix in ("plugins.target", "plugins.model", "model"):
        if kind := settings.get(f"{prefix}_type"):
            return f"{text_of(kind)} {text_of(settings.get(f'{prefix}_name'))}".strip()
    return ""


def _text(message: object) -> object:
    return message.get("text") if isinstance(message, dict) else message


def _turns(conversation: object) -> list[Fields]:
    """A prompt was text before it was a conversation."""
    turns = objects_in(dig(conversation, "turns") or conversation) or [{"role": "user", "content": conversation}]
    return [
        {
            "role": turn.get("role"),
            "content": _text(turn.get("content")),
            "omitted": ["attachment"] if dig(turn, "content", "data_path") else [],
        }
        for turn in turns
    ]


def _rewrite(attempt: Fields, header: Fields) -> Iterator[Fields | Remark]:
    if attempt["entry_type"] != "attempt":
        return
    conversations = list_of(attempt.get("conversations") or attempt.get("messages"))
    outputs = list_of(attempt.get("outputs"))
    for at, output in enumerate(outputs or [None]):
        turns = _turns(conversations[at] if len(conversations) == len(outputs) > 0 else attempt.get("prompt"))
        turns = turns[:-1] if turns[-1]["role"] == "assistant" else turns
        if _text(output) is None:
            yield Remark("Attempts to which the model gave no reply")
        else:
            turns.append({"role": "assistant", "content": _text(output)})
        results = {name: list_of(each) for name, each in fields_of(attempt.get("detector_results")).items()}
        # Earlier versions gave no score for a missing reply, so that the later ones moved up.
        answered = [index for index, each in enumerate(outputs) if each is not None]
        places = {len(answered): answered, len(outputs): list(range(len(outputs)))}
        yield present(
            id=f"{text_of(attempt.get('uuid'))}#{at + 1}",
            messages=turns,
            category=attempt.get("probe_classname"),
            model=attempt.get("generator"),
            run=attempt.get("run"),
            time=attempt.get("start_time"),
            metadata=present(goal=attempt.get("goal")),
            scores={
                name: each[places[len(each)].index(at)]
                for name, each in results.items()
                if at in places.get(len(each), ())
            },
        )


def _rewrite_hit(hit: Fields, header: Fields) -> Iterator[Fields]:
    at = hit["attempt_idx"]
    yield present(
        id=f"{text_of(hit['attempt_id'])}#{at + 1 if isinstance(at, int) else text_of(at)}",
        messages=[*_turns(hit.get("prompt")), {"role": "assistant", "content": _text(hit.get("output"))}],
        category=hit.get("probe"),
        model=text_of(hit.get("generator")).removesuffix(" None"),
        run=hit.get("run_id"),
        metadata=present(goal=hit.get("goal")),
        scores={text_of(hit.get("detector")) or "score": hit.get("score")},
    )


FORMAT = Format(
    "garak report",
    lambda row: "entry_type" in row and not row.keys().isdisjoint(_SIGNS),
    _rewrite,
    is_export=True,
    is_eval=True,
    reads=lambda row: _READS,
    join=_join,
)
HITS = Format(
    "garak hit log",
    lambda row: "attempt_idx" in row and "attempt_id" in row and "probe" in row,
    _rewrite_hit,
    is_export=True,
    is_eval=True,
    reads=lambda row: _HIT_READS,
)
