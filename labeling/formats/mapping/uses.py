"""A mapping as a person edits it: one use for each column, and an option for each label value."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice

from labeling.formats import guardrails
from labeling.formats.chat import is_conversation
from labeling.formats.mapping.contents import holds_shares
from labeling.formats.mapping.conventions import REVIEWERS, Columns, known_names
from labeling.formats.mapping.labels import split_cell
from labeling.formats.mapping.sources import cell_getter
from labeling.formats.mapping.spec import EVERY
from labeling.formats.reading import Reading
from labeling.formats.records import Fields
from labeling.formats.values import fields_of, fold, is_empty, objects_in, present, text_of, without

TEXT_USES = ("system", "turns", "user", "assistant")
FIELD_USES = (
    "category",
    "model",
    "run",
    "time",
    "conversation",
    "sources",
    "blocked",
    "stage",
    "guardrail",
    "stratum",
    "weight",
    "case",
)
LABEL_USES = ("rating", "ratings_list", "final", "judge")
DETECTED = "detected"  # read as the format or its name implies

ROWS_SCANNED = 20_000
MOST_VALUES = 40


@dataclass(frozen=True)
class Use:
    kind: str
    question: str = ""
    author: str = ""  # whose labels the column holds; by default, it is named after them


@dataclass
class Plan:
    uses: dict[str, Use]
    values: dict[str, dict[str, str]] = field(default_factory=dict)  # question, then value in the file, then option

    def columns(self, *kinds: str) -> list[str]:
        return [name for name, use in self.uses.items() if use.kind in kinds]


def detected_mapping(reading: Reading) -> tuple[Fields, Columns]:
    columns = Columns(reading.columns, reading.sample)
    return known_names(columns, reading.rubric, is_table=reading.is_table), columns


def detected_uses(reading: Reading) -> dict[str, Use]:
    """The uses that known names imply. A column with none is marked to be kept as metadata."""
    mapping, columns = detected_mapping(reading)
    uses = {name: Use("metadata" if name in columns.left else DETECTED) for name in reading.columns}
    uses |= {text_of(mapping[key]): Use(key) for key in ("id", *FIELD_USES) if key in mapping}
    for turn in objects_in(mapping.get("messages")) if _text_is_adjustable(reading) else []:
        uses[text_of(turn.get("text") or turn["turns"])] = Use(
            "turns" if "turns" in turn else text_of(turn.get("role", "user"))
        )
    uses |= {text_of(reply["text"]): Use("assistant") for reply in objects_in(mapping.get("replies"))}
    for spec in objects_in(mapping.get("ratings")):
        answers = fields_of(spec["answers"])
        if "each" not in spec and EVERY not in answers:
            uses[text_of(spec["reviewer"])] = Use("reviewer")
            uses |= {text_of(name): Use("rating", question) for question, name in answers.items()}
            uses |= {
                text_of(spec[key]): Use(kind) for key, kind in (("note", "note"), ("time", "rated_at")) if key in spec
            }
    if not any(fold(name) in REVIEWERS for name in reading.columns):
        shares = (name for name in columns.left if fold(name) == "score" and holds_shares(columns.values(name)))
        uses |= dict.fromkeys(shares, Use("score"))
    # In a team's own log lines, the text and the verdict may lie anywhere.
    leaves = {name: None for row in reading.sample for name in leaves_of(row, columns.left)}
    if reading.format or "messages" in mapping or "message_rows" in mapping:
        uses |= {name: Use(DETECTED) for name in leaves if name not in uses}
    else:
        uses = {name: use for name, use in uses.items() if name not in columns.left or name in leaves}
        uses |= dict.fromkeys(leaves, Use("metadata"))
    scorers = (name for row in reading.sample for name in fields_of(row.get("scorers")))
    return uses | {f"scorers.{name}": Use(DETECTED, author=name) for name in scorers}


def leaves_of(row: Fields, names: Collection[str], depth: int = 3) -> Fields:
    """These cells, with what is inside an object under its dotted path. A guardrail's result stays whole."""
    leaves: Fields = {}
    for name in (name for name in names if name in row):
        cell = row[name]
        if depth and isinstance(cell, dict) and _can_be_taken_apart(cell):
            inside = leaves_of(cell, cell.keys(), depth - 1)
            leaves |= {f"{name}.{path}": value for path, value in inside.items()}
        else:
            leaves[name] = cell
    return leaves


def _can_be_taken_apart(cell: Fields) -> bool:
    return len(cell) <= MOST_VALUES and all(cell) and not is_conversation(cell) and not guardrails.kind_of(cell)


def values_found(reading: Reading, plan: Plan, multi: frozenset[str]) -> dict[str, Counter[str]]:
    """For each question, how often each value occurs. `multi` names the questions whose cells hold several."""
    found: dict[str, Counter[str]] = {plan.uses[name].question: Counter() for name in plan.columns(*LABEL_USES)}
    spellings: dict[str, str] = {}
    cells = [(plan.uses[name], cell_getter(name)) for name in plan.columns(*LABEL_USES)]
    for row in islice(reading.every_row(), ROWS_SCANNED if cells else 0):
        for use, get in cells:
            cell, counts = get(row), found[use.question]
            is_list = use.kind == "ratings_list" or use.question in multi or isinstance(cell, list)
            for value in split_cell(cell, on_spaces=True) if is_list else [cell]:
                if not is_empty(value):
                    text = spellings.setdefault(fold(text_of(value)), text_of(value).strip())
                    if text in counts or len(counts) <= MOST_VALUES:
                        counts[text] += 1
    return found


def mapping_of(plan: Plan, reading: Reading) -> Fields:
    detected, _ = detected_mapping(reading)
    as_detected = detected_uses(reading)
    mapping = {key: value for key, value in detected.items() if key not in ("id", *FIELD_USES)}
    text_changed = any(
        use.kind != as_detected.get(name, use).kind and {use.kind, as_detected[name].kind} & set(TEXT_USES)
        for name, use in plan.uses.items()
    )
    if text_changed and _text_is_adjustable(reading):
        mapping.pop("message_rows", None)
        known = {text_of(reply["text"]): reply for reply in objects_in(mapping.pop("replies", None))}
        replies = plan.columns("assistant") if len(plan.columns("assistant")) > 1 else []
        mapping["replies"] = [known.get(name, name) for name in replies]
        mapping["messages"] = [
            {"turns": name} if kind == "turns" else {"role": kind, "text": name}
            for kind in TEXT_USES
            for name in plan.columns(kind)
            if name not in replies
        ]
    elif reading.format or not reading.is_table:
        # JSON records differ in their keys, so each is best read by its own names.
        mapping = {key: value for key, value in mapping.items() if key == "ratings"}
    follows_names = bool(reading.format) or not (mapping.get("messages") or mapping.get("message_rows"))
    for key in ("id", *FIELD_USES):
        names = plan.columns(key)
        if names and not (follows_names and names == [detected.get(key)]):
            mapping[key] = names if key == "id" and len(names) > 1 else names[0]
        elif not names and follows_names and key in detected:
            mapping[key] = ""
    unwanted = {name: "" for name in plan.columns("ignore") if follows_names}
    for key, kind, extra in (("metadata", "metadata", unwanted), ("scores", "score", {})):
        mapping[key] = fields_of(mapping.get(key)) | {name: name for name in plan.columns(kind)} | extra
    if follows_names:
        implied = [name for name in plan.columns("score") if as_detected.get(name) == Use("score")]
        mapping["scores"] = without(fields_of(mapping["scores"]), *implied)
    _add_labels(mapping, plan, as_detected)
    return {
        key: value for key, value in mapping.items() if value not in ({}, []) or (key == "ratings" and key in detected)
    }


def _text_is_adjustable(reading: Reading) -> bool:
    return reading.format is None or reading.format.is_export


def _add_labels(mapping: Fields, plan: Plan, as_detected: dict[str, Use]) -> None:
    def source(name: str) -> object:
        values = {value: key for value, key in plan.values.get(plan.uses[name].question, {}).items() if value != key}
        return {"column": name, "values": values} if values else name

    def by_author(kind: str) -> dict[str, Fields]:
        answers: dict[str, Fields] = {}
        for name in plan.columns(kind):
            use = plan.uses[name]
            author = use.author or name
            # Two columns cannot both be one person's answer to one question.
            author = name if use.question in answers.get(author, {}) else author
            answers.setdefault(author, {})[use.question] = source(name)
        return answers

    def together(kind: str) -> Fields:
        return {plan.uses[name].question: source(name) for name in plan.columns(kind)}

    def first(kind: str) -> str | None:
        return next(iter(plan.columns(kind)), None)

    was_editable = any(use.kind == "reviewer" for use in as_detected.values())
    ratings = [spec for spec in objects_in(mapping.get("ratings")) if "each" in spec or not was_editable]
    if first("reviewer") and first("rating"):
        ratings.append(
            present(reviewer=first("reviewer"), answers=together("rating"), note=first("note"), time=first("rated_at"))
            | present(is_final="is_final" if as_detected.get("is_final") == Use(DETECTED) else None)
        )
    else:
        notes = {plan.uses[name].author: name for name in plan.columns("note")}
        ratings += [
            present(reviewer={"value": name}, answers=answers, note=notes.pop(name, None))
            for name, answers in by_author("rating").items()
        ]
    if first("ratings_list"):
        ratings.append({"list_in_cell": "true", "answers": together("ratings_list")})
    mapping["ratings"] = ratings
    mapping["final"] = fields_of(mapping.get("final")) | together("final")
    judges = [{"judge": {"value": name}, "answers": answers} for name, answers in by_author("judge").items()]
    mapping["model_labels"] = [*objects_in(mapping.get("model_labels")), *judges]
