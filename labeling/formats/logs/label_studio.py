"""Label Studio's exports, rewritten as a row per annotation with a column per question."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from labeling.formats.logs.base import Format, Remark, Rows
from labeling.formats.records import ANSWER_COLUMNS, Fields, Problem, Row
from labeling.formats.values import dig, fields_of, list_of, objects_in, present, structured, text_of, without

_VALUE_KEYS = ("choices", "rating", "number", "taxonomy", "datetime", "selected", "text")
_BOOKKEEPING = ("annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")
_WHOLE_MESSAGE = "A rating is of a whole message. To keep them, make each part a task of its own."
_TASK_READS = {
    "id": "id",
    "annotations": "ratings",
    "completions": "ratings",
    "predictions": "model labels",
}


def _annotations_in(task: Fields) -> object:
    """Before version 1.0 they were called completions."""
    return task.get("annotations", task.get("completions"))


def _changed_at(annotation: Fields) -> object:
    return annotation.get("updated_at") or annotation.get("created_at")


def _rewrite_task(task: Fields, header: Fields) -> Iterator[Fields | Remark]:
    data = fields_of(task["data"])
    item = data | present(**{"id" if data.get("id") in (None, "") else "task_id": task.get("id")})
    predictions = [
        {"judge": each.get("model_version") or "Label Studio prediction", "answers": _answers(each, [])}
        | present(confidence=each.get("score"))
        for each in objects_in(task.get("predictions"))
    ]
    if len(predictions) < len(list_of(task.get("predictions"))):
        yield Remark("Tasks whose predictions are only ids", "To keep them, export a snapshot with whole predictions.")
    every = objects_in(_annotations_in(task))
    annotations = [each for each in every if not each.get("was_cancelled")]
    yield from [Remark("Cancelled annotations, which are no answer")] * (len(every) - len(annotations))
    for annotation in sorted(annotations, key=lambda each: text_of(_changed_at(each))) or [{}]:
        remarks: list[Remark] = []
        answers = _answers(annotation, remarks)
        yield from remarks
        # A question and a field of the task may share a name, as in a question called "response".
        columns = {f"answers.{name}" if name in item else name: name for name in answers}
        yield (
            {column: answers[name] for column, name in columns.items()}
            | item
            | {
                ANSWER_COLUMNS: columns,
                "reviewer": _reviewer(annotation.get("completed_by")),
                "rated_at": _changed_at(annotation),
                "is_final": annotation.get("ground_truth") is True,
                "predictions": predictions,
            }
        )
        predictions = []


def _task_reads(task: Fields) -> dict[str, str]:
    reads = _TASK_READS | {f"data.{name}": "" for name in fields_of(task["data"])}
    return reads | ({"id": "metadata", "data.id": "id"} if dig(task, "data", "id") not in (None, "") else {})


def _join_annotations(rows: Rows) -> Iterator[Row | Problem]:
    """Each task's annotations in order of time. A flat row does not say which fields are answers, but they vary."""
    varying: dict[str, str] = {}
    for own in _by_task(rows):
        fields = [without(row.fields, *_BOOKKEEPING) for row in own if isinstance(row, Row)]
        varying |= {key: key for each in fields for key in each if any(each[key] != one.get(key) for one in fields)}
    for own in _by_task(rows):
        yield from (row for row in own if isinstance(row, Problem))
        for row in sorted((row for row in own if isinstance(row, Row)), key=lambda r: text_of(_changed_at(r.fields))):
            # JSON_MIN lists the task's own fields, its id, the answers and then the annotator.
            keys = list(row.fields)
            at = [keys.index(key) if key in keys else 0 for key in ("id", "answer", "annotator")]
            columns = varying | ({"answer": "answer"} if 0 < at[0] < at[1] < at[2] else {})
            yield Row(row.line, row.fields | {ANSWER_COLUMNS: columns})


def _by_task(rows: Rows) -> Iterator[list[Row | Problem]]:
    def task(row: Row | Problem) -> object:
        return row.fields.get("id", object()) if isinstance(row, Row) else object()

    return (list(own) for _, own in groupby(rows(), key=task))


def _rewrite_annotation(row: Fields, header: Fields) -> Iterator[Fields | Remark]:
    fields = without(row, *_BOOKKEEPING)
    remarks: list[Remark] = []
    for name, cell in fields.items():
        value = structured(cell)
        results = objects_in(value if isinstance(value, list) else [value])
        is_wrapped = len(results) == 1 and len(results[0]) == 1 and results[0].keys() & _VALUE_KEYS
        if name != ANSWER_COLUMNS and (is_wrapped or (results and all(map(_is_region, results)))):
            fields[name] = _one_answer(name, results, remarks)
    yield from remarks
    yield fields | {"reviewer": _reviewer(row["annotator"]), "rated_at": _changed_at(row)}


def _reviewer(who: object) -> str:
    name = text_of((who.get("email") or who.get("id")) if isinstance(who, dict) else who)
    return f"annotator-{name}" if name.isdigit() else name


def _answers(annotation: Fields, remarks: list[Remark]) -> Fields:
    by_control = defaultdict(list)
    for each in objects_in(annotation.get("result")):
        by_control[text_of(each.get("from_name") or each.get("type"))].append(fields_of(each.get("value")))
    answers = {name: _one_answer(name, values, remarks) for name, values in by_control.items()}
    return {name: answer for name, answer in answers.items() if answer is not None}


def _is_region(value: Fields) -> bool:
    return "start" in value and "end" in value and not value.keys().isdisjoint(("choices", "rating", "labels"))


def _one_answer(control: str, values: list[Fields], remarks: list[Remark]) -> object:
    """A control that is asked of each region, or each message, gives an annotation several results."""
    first, *others = answers = [_answer(value) for value in values]
    if None in answers:
        remarks.append(Remark(f"Annotations whose spans or other marks in {control!r} were left out", _WHOLE_MESSAGE))
    elif any(each != first for each in others):
        remarks.append(Remark(f"Annotations that hold several answers to {control!r}, all left out", _WHOLE_MESSAGE))
    else:
        return first
    return None


def _answer(value: Fields) -> object:
    # A marked span's `text` is the message's own words.
    if any(key.endswith("labels") for key in value):
        return None
    key = next((key for key in _VALUE_KEYS if key in value), "")
    answer = dig(value, key)
    if not isinstance(answer, list):
        return answer
    if key == "text":
        return "\n".join(map(text_of, answer))
    chosen = [each[-1] if isinstance(each, list) and each else each for each in answer]
    return chosen[0] if len(chosen) == 1 else chosen


TASKS = Format(
    "Label Studio export",
    lambda row: isinstance(_annotations_in(row), list) and isinstance(row.get("data"), dict),
    _rewrite_task,
    is_export=True,
    keeps_names=True,
    reads=_task_reads,
)
ANNOTATIONS = Format(
    "Label Studio export",
    lambda row: "annotation_id" in row and "annotator" in row and "lead_time" in row,
    _rewrite_annotation,
    is_export=True,
    keeps_names=True,
    reads=lambda row: {
        "annotator": "reviewer",
        "updated_at" if row.get("updated_at") else "created_at": "time of the rating",
    },
    join=_join_annotations,
)
