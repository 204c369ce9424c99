"""Inspect's samples, from a `.eval` or a `.json` log. One item per sample and epoch."""

import re
from collections.abc import Iterator

from labeling.formats.logs.base import Format
from labeling.formats.logs.eval_results import case_fields, flat_results
from labeling.formats.logs.suite_grades import with_inspect_grade
from labeling.formats.records import Fields
from labeling.formats.values import dig, fields_of, list_of, objects_in, present, text_of

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_REFERENCE = "attachment://"
_READS = {
    **dict.fromkeys(("id", "epoch"), "id"),
    **dict.fromkeys(("messages", "input", "output", "attachments"), "conversation"),
    **dict.fromkeys(("metadata", "target", "error"), "metadata"),
    "scores": "scores",
    "started_at": "time",
}


def _rewrite(sample: Fields, header: Fields) -> Iterator[Fields]:
    run = fields_of(header.get("eval"))
    given = sample.get("messages") or sample.get("input")
    turns = [{"role": "user", "content": given}] if isinstance(given, str) else list_of(given)
    choices = objects_in(dig(sample, "output", "choices"))
    # A solver may set the output without adding it to the messages, and a log may be written without them.
    if choices and dig(choices[0], "message", "content") and all(dig(turn, "role") != "assistant" for turn in turns):
        turns = [*turns, choices[0]["message"]]
    messages = list_of(_resolved(turns, fields_of(sample.get("attachments"))))
    for message in objects_in(messages):
        if not message.get("content") and (error := dig(message, "error", "message")):
            message["content"] = error
    filtered = bool(choices) and choices[0].get("stop_reason") == "content_filter"
    graded = fields_of(sample.get("scores"))
    results = flat_results({name: dig(score, "value") for name, score in graded.items()})
    explanations = {f"{name}.explanation": dig(score, "explanation") for name, score in graded.items()}
    has_epochs = sample["epoch"] != 1 or dig(run, "config", "epochs") not in (None, 1)
    # The traceback is left out: it holds paths of the machine that ran the eval.
    details = present(epoch=sample["epoch"], target=sample.get("target"), error=dig(sample, "error", "message"))
    fields = case_fields(details | fields_of(sample.get("metadata"))) | present(
        id=f"{text_of(sample['id'])}#{text_of(sample['epoch'])}" if has_epochs else sample["id"],
        messages=messages,
        model=run.get("model") or dig(sample, "output", "model"),
        run="-".join(text_of(part) for part in (run.get("task"), run.get("eval_id") or run.get("run_id")) if part),
        time=sample.get("started_at") or run.get("created"),
        blocked=filtered or None,
        stage="output" if filtered else None,
        scores={name: score for name, value in results.items() if (score := _score(value)) is not None},
        scorers=results | fields_of(_resolved(present(**explanations), fields_of(sample.get("attachments")))),
    )
    yield with_inspect_grade(fields, sample, run)


def _score(value: object) -> object:
    if isinstance(value, int | float) or re.fullmatch(r"-?[0-9]{1,9}(\.[0-9]+)?", text_of(value)):
        return value
    return _GRADES.get(text_of(value))


def _resolved(value: object, attachments: Fields) -> object:
    """Follows each reference once. One that leads nowhere is text that happens to look like a reference."""
    if isinstance(value, str) and value.startswith(_REFERENCE):
        return attachments.get(value.removeprefix(_REFERENCE), value)
    if isinstance(value, list):
        return [_resolved(each, attachments) for each in value]
    if isinstance(value, dict):
        return {key: _resolved(each, attachments) for key, each in value.items()}
    return value


FORMAT = Format(
    "Inspect log",
    lambda row: "epoch" in row and {"id", "input", "target"} <= row.keys() and isinstance(row.get("output"), dict),
    _rewrite,
    is_export=True,
    is_eval=True,
    header_keys=frozenset({"eval"}),
    reads=lambda row: _READS,
)
