"""Prodigy's `db-out`, rewritten as a row per decision with a column per question."""

from collections.abc import Iterator

from labeling.formats.logs.base import Format, Remark, Rows
from labeling.formats.records import ANSWER_COLUMNS, Fields, Problem, Row
from labeling.formats.values import fields_of, fold, list_of, objects_in, present, text_of, without

_OF_THE_DECISION = ("answer", "accept", "label", "options", "spans", "tokens", "relations", "user_input", "flagged")
_OF_THE_TOOL = ("meta", "config", "versions", "sessions", "default", "view_id", "priority")
_SEVERAL_LABELS = "doubleread.several_labels"
_READS = {
    **dict.fromkeys(("_annotator_id", "_session_id"), "reviewer"),
    **dict.fromkeys(("label", "options"), "question"),
    "_timestamp": "time of the rating",
    "_input_hash": "id",
    "meta": "metadata",
    "user_input": "note",
    "versions": "ratings",
}


def _matches(row: Fields) -> bool:
    return "answer" in row and ("_input_hash" in row or "_task_hash" in row)


def _join(rows: Rows) -> Iterator[Row | Problem]:
    """Where a file asks about several labels, each is a question, and so needs a column of its own."""
    labels = {text_of(row.fields.get("label")) for row in rows() if isinstance(row, Row)}
    for row in rows():
        yield Row(row.line, row.fields | {_SEVERAL_LABELS: True}) if len(labels) > 1 and isinstance(row, Row) else row


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields | Remark]:
    item = {key: value for key, value in without(row, *_OF_THE_DECISION, *_OF_THE_TOOL).items() if key[:1] != "_"}
    item.pop(_SEVERAL_LABELS, None)
    asked = {} if _SEVERAL_LABELS in row else present(label=row.get("label"))
    item = present(id=row.get("_input_hash"), metadata=asked | fields_of(row.get("meta")) or None) | item
    if row["answer"] == "ignore":
        yield Remark("Decisions that were ignore, which is no answer")
    if row.get("spans") or row.get("relations"):
        yield Remark("Decisions whose marked spans were left out", "A rating is of a whole message.")
    versions = objects_in(row.get("versions"))
    decisions = [(session, version) for version in versions for session in list_of(version.get("sessions"))]
    decisions.append((row.get("_annotator_id") or row.get("_session_id") or "Prodigy", row))
    question = fold(text_of(row.get("label")))
    for who, decision in decisions:
        column = question if question and _SEVERAL_LABELS in row else "answer"
        answer = None if decision.get("answer") == "ignore" else decision.get("answer")
        if "options" in row:
            chosen = list_of(decision.get("accept"))
            column, answer = "accept", (chosen[0] if len(chosen) == 1 else chosen) if answer == "accept" else None
        column = f"{column} (answer)" if column in item else column
        yield item | {
            column: answer,
            ANSWER_COLUMNS: {column: "" if "options" in row else question or "answer"},
            "reviewer": who,
            "rated_at": decision.get("_timestamp"),
            "note": decision.get("user_input"),
            # The review recipe's own answer settles those of the sessions that it compared.
            "is_final": bool(versions) and decision is row,
        }


FORMAT = Format("Prodigy", _matches, _rewrite, is_export=True, keeps_names=True, reads=lambda row: _READS, join=_join)
