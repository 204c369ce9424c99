"""Rows from the server as frames with fixed columns and types, and frames as records to send."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from doubleread.client.connection import Json, as_json
from rubrics.schema.types import question_types

TIME = "datetime64[ns, UTC]"
QUESTIONS = "doubleread_questions"

_ITEM = {"number": "int64", **dict.fromkeys(["id", "model", "run", "category", "side"], "string")}
_ANSWER = {"rubric_version": "Int64", "question": "string", "answer": "string"}

ITEMS = {
    **_ITEM,
    **{"messages": "object", "judged_turn": "int64", "state": "string", "time": TIME, "conversation": "string"},
    **{"blocked": "boolean", "stage": "string", "guardrail_categories": "object", "stratum": "string"},
    **{"weight": "Float64", "occurrences": "int64", "scores": "object", "metadata": "object", "sources": "object"},
    "signals_hidden": "bool",
}
RATINGS = {
    **_ITEM,
    **{"reviewer": "string", "round": "string", **_ANSWER, "counted": "bool", "standing": "string", "given": "string"},
    **{"unsure": "bool", "note": "string", "rated_at": TIME, "simulated": "bool"},
}
LABELS = {**_ITEM, **_ANSWER, "basis": "string"}
MODEL_LABELS = {**_ITEM, "judge": "string", **_ANSWER, "judge_model": "string", "judged_at": TIME, "stale": "bool"}

# What the server works out, and an import would take for metadata.
_DERIVED = ["number", "state", "signals_hidden"]


def frame_of(rows: Iterable[Json], columns: Mapping[str, str]) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows), columns=list(columns), dtype=object)
    for name in (name for name, kind in columns.items() if kind == TIME):
        frame[name] = pd.to_datetime(frame[name], utc=True, format="ISO8601")
    return frame.astype(dict(columns))


def with_options(frame: pd.DataFrame, questions: Sequence[Json]) -> pd.DataFrame:
    """Answers outside today's options, such as several ticks or written words, come after them."""
    options = (option["key"] for question in questions for option in question.get("options", ()))
    answers = list(dict.fromkeys([*options, *sorted(frame["answer"].unique())]))
    keys = list(dict.fromkeys([*(question["key"] for question in questions), *frame["question"].unique()]))
    is_scale = len(questions) == 1 and question_types()[questions[0]["type"]].is_ranked
    frame = frame.astype(
        {"question": pd.CategoricalDtype(keys), "answer": pd.CategoricalDtype(answers, ordered=is_scale)}
    )
    # pandas passes `attrs` on to a selection of rows, so `agreement` can tell one question's options from the others'.
    frame.attrs[QUESTIONS] = {
        each["key"]: {"type": each["type"], "options": [option["key"] for option in each.get("options", ())]}
        for each in questions
    }
    return frame


def records_of(frame: pd.DataFrame) -> list[Json]:
    """A frame with `number` and no `messages` adds to known items. Any other is read like an imported table."""
    if in_the_index := [name for name in frame.index.names if name and name not in frame]:
        frame = frame.reset_index(in_the_index)
    if "number" not in frame or "messages" in frame:
        return _whole_items(frame)
    return _additions(frame)


def _whole_items(frame: pd.DataFrame) -> list[Json]:
    if "signals_hidden" in frame and (hidden := frame["signals_hidden"].sum()):
        raise ValueError(
            f"The model and run are hidden in {hidden:,} of these rows, which would come in as other items. "
            "To add to known items, keep only `number` and the new columns."
        )
    return _plain(frame.drop(columns=_DERIVED, errors="ignore") if "number" in frame else frame)


def _additions(frame: pd.DataFrame) -> list[Json]:
    gives_answers = {"question", "answer"} <= set(frame)
    if gives_answers and len({"reviewer", "judge"} & set(frame)) != 1:
        raise ValueError("Say who gave these answers, in a column `reviewer` for people or `judge` for a model.")
    if "standing" in frame:
        raise ValueError("These ratings came from Doubleread, and would count twice. To add them, drop `standing`.")
    added = [name for name in frame if str(name).partition(".")[0] in {"scores", "metadata", "final"}]
    unknown = [name for name in frame if name not in {*added, *ITEMS, *RATINGS, *LABELS, *MODEL_LABELS}]
    if unknown or not (gives_answers or added):
        raise ValueError(
            f"A frame with `number` adds to known items{f', and has no use for {unknown[0]!r}' if unknown else ''}. "
            "Give it columns such as `scores.NAME`, `metadata.NAME` or `final.QUESTION`, or `question` and `answer`. "
            "For new items, drop `number`."
        )
    frame = frame.assign(number=frame["number"].convert_dtypes())  # a join can have made them floats
    records: dict[Any, Json] = {}
    for row in _plain(frame):
        record = records.setdefault(row.get("number"), {"item_number": row.get("number")})
        record.update(_only(row, added))
        if gives_answers and "answer" in row:
            _add_answer(record, row)
    return list(records.values())


def _add_answer(record: Json, row: Json) -> None:
    key, who = ("model_labels", "judge") if "judge" in row else ("ratings", "reviewer")
    about = _only(row, [who] if who == "judge" else [who, "note", "rated_at"])
    entries = record.setdefault(key, [])
    entry = next((each for each in entries if _only(each, [who, "rated_at"]) == _only(about, [who, "rated_at"])), None)
    if entry is None or row.get("question") in entry["answers"]:
        entries.append(entry := {"answers": {}})
    entry.update(about)
    # The importer takes an empty cell for no answer, and a list for no ticks.
    entry["answers"][row.get("question")] = [] if row["answer"] == "" else row["answer"]


def _only(row: Json, names: Collection[Any]) -> Json:
    return {name: value for name, value in row.items() if name in names}


def _plain(frame: pd.DataFrame) -> list[Json]:
    """Without missing values. pandas' own JSON would round numbers."""
    return [
        as_json({str(name): value for name, value in row.items() if not _is_missing(value)})
        for row in frame.to_dict("records")
    ]


def _is_missing(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))
