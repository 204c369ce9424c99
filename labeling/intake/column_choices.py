"""The columns and label values of an upload, as the page offers them."""

from collections import Counter
from typing import NamedTuple

from labeling.formats.mapping.sources import cell_getter
from labeling.formats.mapping.uses import DETECTED, LABEL_USES, TEXT_USES, Plan, detected_uses
from labeling.formats.reading import Reading
from labeling.formats.values import is_empty, text_of
from rubrics.schema import Question, Rubric

MOST_COLUMNS = 200

Choices = list[tuple[str, str]]

_GROUPS = {
    "": {"metadata": "Keep as extra information", "ignore": "Leave out", DETECTED: "As detected"},
    "Text": {
        "user": "The user’s message",
        "assistant": "The assistant’s reply",
        "system": "System prompt",
        "turns": "The whole conversation",
        "sources": "Retrieved sources",
    },
    "About the item": {
        "id": "Id",
        "category": "Category",
        "model": "Model",
        "run": "Run",
        "time": "Time",
        "conversation": "Conversation id",
        "stratum": "Sampling stratum",
        "weight": "Sampling weight",
        "case": "Suite case id",
    },
    "Guardrail": {
        "blocked": "Blocked or not",
        "score": "Score",
        "stage": "Stage (input or output)",
        "guardrail": "The guardrail’s whole result",
    },
    "About a rating": {"reviewer": "Reviewer’s name", "note": "Reviewer’s note", "rated_at": "Time of the rating"},
}
_LABELS = {"rating": "Rating", "ratings_list": "List of ratings", "final": "Final label", "judge": "Model’s label"}
PLAIN_USES = frozenset(kind for group in _GROUPS.values() for kind in group)


class ColumnRow(NamedTuple):
    name: str
    examples: list[str]
    chosen: str
    groups: list[tuple[str, Choices]]
    author: str | None  # None where the column is nobody's in particular


class ValueTable(NamedTuple):
    question: Question
    rows: list[tuple[str, int, str | None]]  # a value, how often it occurs, and its option


def column_rows(reading: Reading, plan: Plan, rubric: Rubric | None) -> list[ColumnRow]:
    known = rubric.question_keys if rubric else ()
    detected = detected_uses(reading)
    new = dict.fromkeys(use.question for use in plan.uses.values() if use.question not in ("", *known))
    questions = [*((key, key) for key in known), *((key, f"{key} (new)" if rubric else key) for key in new)]
    label_groups = [
        (
            title,
            [
                *((f"{kind}:{key}", f"{title}: {name}") for key, name in questions),
                (f"{kind}:", f"{title}: a new question"),
            ],
        )
        for kind, title in _LABELS.items()
    ]
    rows = []
    for name, use in list(plan.uses.items())[:MOST_COLUMNS]:
        hidden = {*(TEXT_USES if reading.format and not reading.format.is_export else ())}
        if detected[name].kind != DETECTED:
            hidden.add(DETECTED)
        groups = [
            (title, [each for each in group.items() if each[0] not in hidden]) for title, group in _GROUPS.items()
        ]
        is_own = use.kind == "judge" or (use.kind in ("rating", "note") and not plan.columns("reviewer"))
        chosen = f"{use.kind}:{use.question}" if use.kind in LABEL_USES else use.kind
        rows.append(
            ColumnRow(
                name, _examples(reading, name), chosen, groups + label_groups, (use.author or name) if is_own else None
            )
        )
    return rows


def value_tables(found: dict[str, Counter[str]], plan: Plan, rubric: Rubric) -> list[ValueTable]:
    """`rubric` holds the questions whose options are offered."""
    return [
        ValueTable(
            rubric.question(key),
            [(value, count, plan.values[key].get(value)) for value, count in sorted(counts.items())],
        )
        for key, counts in found.items()
        if key in plan.values and counts
    ]


def _examples(reading: Reading, name: str) -> list[str]:
    cells = map(cell_getter(name), reading.sample[:50])
    return list(dict.fromkeys(text_of(cell)[:100] for cell in cells if not is_empty(cell)))[:2]
