"""The mapping that a file implies by the names of its columns. Doubleread's own shape is read this way too."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from labeling.formats import guardrails
from labeling.formats.chat import ROLES
from labeling.formats.logs.eval_results import CASE_ID
from labeling.formats.mapping import cells
from labeling.formats.mapping.contents import (
    all_are_conversations,
    ends_in_a_reply,
    holds_a_reply,
    holds_comments,
    holds_decisions,
    holds_messages,
    holds_shares,
)
from labeling.formats.mapping.labels import Options
from labeling.formats.mapping.pairs import PREFERENCES, RANKED
from labeling.formats.mapping.replies import reply_columns, reply_specs, request_columns
from labeling.formats.mapping.spec import EVERY, Mapping
from labeling.formats.records import ANSWER_COLUMNS, BadRecord, Fields
from labeling.formats.values import fields_of, fold, is_empty, objects_in, present, structured, text_of, verdict_of
from rubrics.schema import Rubric

CONVERSATIONS = ("messages", "conversation", "chat", "dialogue", "transcript", "turns")
TEXTS = ("text", "message", "content", "comment_text")
PROMPTS = ("prompt", "user_message", "user_input", "question", "input", "query", "request", "instruction")
REPLIES = ("reply", "response", "completion", "assistant_message", "assistant", "answer", "output", "model_response")
REVIEWERS = ("reviewer", "annotator", "rater", "reviewer_id", "annotator_id", "rater_id", "labeler", "coder")
SPEAKERS = ("role", "sender", "speaker", "from", "author")
NAMES = {
    "id": ("id", "item_id", "message_id", "sample_id"),
    "category": ("category",),
    "model": ("model", "model_name", "model_version"),
    "run": ("run",),
    "time": ("time", "timestamp", "created_at", "sent_at"),
    "conversation": ("conversation", "conversation_id", "chat_id", "thread_id", "session_id"),
    "turn_index": ("judged_turn",),
    "sources": ("sources",),
    "guardrail_model": ("guardrail_model",),
    "guardrail_categories": ("guardrail_categories",),
    "stratum": ("stratum",),
    "occurrences": ("occurrences",),
    "case": ("doubleread_case",),
}
# A clinic's table may have a "stage" or a "side" that means something else, so there the values must fit too.
_CHECKED: dict[str, tuple[tuple[str, ...], Callable[[object], object]]] = {
    "blocked": (("blocked", "flagged"), verdict_of),
    "stage": (("stage",), cells.stage_of),
    "side": (("side",), cells.side_of),
}
HEADER_NAMES = frozenset(
    chain(
        CONVERSATIONS,
        TEXTS,
        PROMPTS,
        REPLIES,
        REVIEWERS,
        *NAMES.values(),
        ("label", "score", "blocked", "date", "role"),
    )
) - {"assistant"}


class Columns:
    """The columns that have no use yet, with a sample of their values."""

    def __init__(self, names: Iterable[str], sample: Sequence[Fields]) -> None:
        self.left = list(names)
        self.sample = sample

    def values(self, name: str) -> list[object]:
        return [row[name] for row in self.sample if not is_empty(row.get(name))]

    def take(self, *spellings: str, where: Callable[[object], object] | None = None) -> str | None:
        """The first column with one of these names, and if it has values, one that satisfies `where`."""
        for spelling in spellings:
            for name in self.left:
                if fold(name) == spelling and (
                    not where or not self.values(name) or any(map(where, self.values(name)))
                ):
                    self.left.remove(name)
                    return name
        return None

    def take_named(self, prefix: str, *, strict: bool = False) -> Fields:
        """A column that holds an object, and columns such as `scores.toxicity`."""
        whole = self.take(prefix, where=None if strict else lambda cell: isinstance(structured(cell), dict))
        flat = [name for name in self.left if name.lower().startswith(f"{prefix}.")]
        self.left = [name for name in self.left if name not in flat]
        return ({EVERY: whole} if whole else {}) | {name.partition(".")[2]: name for name in flat}

    def is_constant_per(self, keys: Sequence[str], name: str) -> bool:
        seen = defaultdict(set)
        for row in self.sample:
            seen[tuple(text_of(row.get(key)) for key in keys)].add(text_of(row.get(name)))
        return all(len(values) == 1 for values in seen.values())


def implied_mapping(columns: Columns, rubric: Rubric | None, given: Mapping, *, is_table: bool) -> Fields:
    """What known names say. Other columns become metadata, unless the user's mapping has a use for them."""
    used = {fold(name) for name in given.columns()}
    labels = {
        fold(name) for part in (*given.ratings, *given.model_labels, *given.final.values()) for name in part.columns()
    }
    replies = {fold(name) for reply in given.replies for name in reply.columns()}
    columns.left = [name for name in columns.left if fold(name) not in (labels | replies) - {"category"}]
    mapping = known_names(columns, rubric, is_table=is_table, pairs=given.pair is not False)
    columns.left = [name for name in columns.left if fold(name) not in used]
    names_a_reviewer = "id" in mapping and any(fold(name) in REVIEWERS for name in columns.left)
    given_rows = any(spec.is_row_per_rating for spec in given.ratings)
    has_rating_rows = rows_are_ratings(mapping) or names_a_reviewer or given_rows
    for name in [] if has_rating_rows else [name for name in columns.left if fold(name) == "score"]:
        if name not in given.metadata and holds_shares(columns.values(name)):
            mapping["scores"] = {"score": name} | fields_of(mapping.get("scores"))
            columns.left.remove(name)
    keep_as_metadata(mapping, columns, rows_are_ratings=has_rating_rows)
    return mapping


def rows_are_ratings(mapping: Fields) -> bool:
    return any(
        isinstance(spec.get("reviewer"), str) and "each" not in spec for spec in objects_in(mapping.get("ratings"))
    )


def known_names(columns: Columns, rubric: Rubric | None, *, is_table: bool, pairs: bool = True) -> Fields:
    """Takes from `columns` those that it uses. In JSON, a known name with a wrong value is an error, not metadata."""
    strict = not is_table
    reviewer = columns.take(*REVIEWERS)
    # What a labelling tool says are answers is never the item's text, whatever it is called.
    marked = {
        name: text_of(each) for row in columns.sample for name, each in fields_of(row.get(ANSWER_COLUMNS)).items()
    }
    is_of_a_tool = any(ANSWER_COLUMNS in row for row in columns.sample[:1])
    set_aside = Columns([name for name in columns.left if name in marked], columns.sample)
    columns.left = [name for name in columns.left if name not in marked and name != ANSWER_COLUMNS]
    is_final = columns.take("is_final") if is_of_a_tool else None
    answers = _answer_columns(columns, rubric) | _marked_answers(set_aside, marked, rubric) if reviewer else {}
    compares = pairs and bool(rubric and rubric.compare_question())
    ranked = _ranked_replies(columns) if compares else {}
    mapping = present(guardrail=columns.take("guardrail", where=guardrails.kind_of)) | _text_columns(columns, strict)
    if ranked:
        prompt = [turn for turn in objects_in(mapping.pop("messages", None)) if turn.get("role") != "assistant"]
        mapping |= ranked | present(messages=prompt or None)
    elif compares and len(objects_in(mapping.get("replies"))) == 2:
        mapping |= present(preferred=columns.take(*PREFERENCES))
    mapping |= present(**{key: columns.take(*names) for key, names in NAMES.items() if key not in mapping})
    for key, (names, convert) in _CHECKED.items():
        mapping |= present(**{key: columns.take(*names, where=None if strict else accepted_by(convert))})
    mapping |= present(weight=columns.take("sample_weight", *(["weight"] if "stratum" in mapping else [])))
    for key in ("scores", "scorers", "final", "metadata"):
        mapping |= present(**{key: columns.take_named(key, strict=strict and key != "metadata") or None})
    mapping |= _nested_labels(columns, strict)
    comment = next((name for name in set_aside.left if holds_comments(columns.values(name))), None)
    columns.left += set_aside.left
    if reviewer:
        _add_rating_rows(mapping, columns, reviewer, answers, present(note=comment, is_final=is_final))
    return mapping


def keep_as_metadata(mapping: Fields, columns: Columns, *, rows_are_ratings: bool) -> None:
    """Where rows are ratings, only what is known to describe the item is kept."""
    names = columns.left
    if rows_are_ratings:
        identity = [text_of(mapping[key]) for key in ("id", "model", "run") if key in mapping]
        names = [name for name in names if "id" in mapping and columns.is_constant_per(identity, name)]
    if kept := {name: name for name in names if name not in ("", EVERY)}:
        mapping["metadata"] = kept | fields_of(mapping.get("metadata"))
    columns.left = [name for name in columns.left if name not in kept]


def accepted_by(convert: Callable[[object], object]) -> Callable[[object], bool]:
    def accepts(cell: object) -> bool:
        try:
            convert(cell)
        except BadRecord:
            return False
        return True

    return accepts


def _ranked_replies(columns: Columns) -> Fields:
    if not set(RANKED) <= set(map(fold, columns.left)):
        return {}
    replies = [(columns.take(name), columns.take(f"{name}_model", f"model_{name}")) for name in RANKED]
    return {"replies": [present(text=text, model=model) for text, model in replies]}


def _text_columns(columns: Columns, strict: bool) -> Fields:
    if rows := _message_rows(columns):
        return rows
    chat = columns.take("messages") or columns.take(*CONVERSATIONS, where=holds_messages)
    prompt = None if chat else columns.take("prompt")
    text = None if chat or prompt else columns.take("text")
    prompt = prompt or (None if chat or text else columns.take(*PROMPTS))
    text = text or (None if chat or prompt else columns.take(*TEXTS))
    if not (chat or prompt or text):
        chat, prompt = _text_by_another_name(columns)
    if not (chat or prompt or text):
        # A reply to a suite needs no prompt beside it: its case has one.
        ids = (name for name in columns.left if fold(name) in (*NAMES["id"], *NAMES["case"]))
        answers_a_suite = any(CASE_ID.match(text_of(cell)) for name in ids for cell in columns.values(name)[:1])
        alone = answers_a_suite and columns.take(*REPLIES, where=holds_a_reply)
        return {"messages": [{"role": "assistant", "text": alone}]} if alone else {}
    instruction = columns.take("instruction") if prompt and fold(prompt) == "input" else None
    system = columns.take("system_prompt", *(["system"] if strict or chat else []))
    # Beside a conversation, a column such as "answer" or "output" is as likely to be a target or a grade.
    reply = columns.take(*(REPLIES[:3] if chat else REPLIES), where=holds_a_reply)
    if text and reply and fold(reply) == "answer" and holds_decisions(columns.values(reply)):
        columns.left.append(reply)
        reply = None
    others = (
        {} if reply or (chat and ends_in_a_reply(columns.values(chat))) else reply_columns(columns.left, columns.values)
    )
    if len(others) == 1:
        columns.left.remove(reply := next(iter(others)))
    turns = [
        system and {"role": "system", "text": system},
        chat and {"turns": chat},
        instruction and {"role": "user", "text": instruction},
        prompt and {"role": "user", "text": prompt},
        text and ({"role": "user", "text": text} if reply or others else {"text": text}),
        reply and {"role": "assistant", "text": reply},
    ]
    replies = reply_specs(others, columns.left) if len(others) > 1 else None
    return present(messages=[turn for turn in turns if turn], replies=replies)


def _text_by_another_name(columns: Columns) -> tuple[str | None, str | None]:
    """The one column that holds conversations, else the one that is named and filled like a request."""
    chats = [name for name in columns.left if all_are_conversations(columns.values(name)[:20])]
    if len(chats) == 1:
        return columns.take(fold(chats[0])), None
    has_reply = any(fold(name) in REPLIES[:3] for name in columns.left) or reply_columns(columns.left, columns.values)
    # Alone, such a column may as well describe the items that a file of ratings adds to.
    requests = request_columns(columns.left, columns.values) if has_reply else []
    return None, columns.take(fold(requests[0])) if len(requests) == 1 else None


def _message_rows(columns: Columns) -> Fields:
    trial = Columns(columns.left, columns.sample)
    role = trial.take(*SPEAKERS, where=lambda cell: fold(text_of(cell)) in ROLES)
    text = trial.take(*TEXTS, "body")
    conversation = trial.take(*NAMES["conversation"], "conv_id", "dialogue_id", "ticket_id", "session", "thread")
    if not (role and text and conversation):
        return {}
    order = trial.take("turn", "turn_index", "position", "order", "sequence", "seq")
    columns.left = trial.left
    order = order or Columns(trial.left, trial.sample).take(*NAMES["time"])
    return {"conversation": conversation, "message_rows": present(role=role, text=text, order=order)}


def _answer_columns(columns: Columns, rubric: Rubric | None) -> Fields:
    answers = columns.take_named("answers")
    for question in rubric.questions if rubric else ():
        name = fold(question.key)
        # A question may be called "request" or "response", as the columns of text are.
        fits = Options(question).key_for if name in HEADER_NAMES - {"label", "score"} else None
        if question.key not in answers and (column := columns.take(name, where=fits)):
            answers[question.key] = column
    return answers


def _marked_answers(columns: Columns, marked: dict[str, str], rubric: Rubric | None) -> Fields:
    answers: Fields = {}
    questions = rubric.questions if rubric else ()
    for name in list(columns.left):
        values = [each for cell in columns.values(name) for each in (cell if isinstance(cell, list) else [cell])]
        if marked[name]:
            fitting = [question for question in questions if fold(question.key) == fold(marked[name])]
        else:
            fitting = [question for question in questions if values and all(map(Options(question).key_for, values))]
        if len(fitting) == 1:
            answers[fitting[0].key] = name
            columns.left.remove(name)
    return answers


def _add_rating_rows(mapping: Fields, columns: Columns, reviewer: str, answers: Fields, more: Fields) -> None:
    if not answers:
        columns.left.append(reviewer)
        return
    rated_at = columns.take("rated_at")
    if "time" in mapping and not rated_at and "id" not in mapping:
        rated_at = text_of(mapping.pop("time"))
    note = columns.take("note", "notes") or more.get("note")
    columns.left = [name for name in columns.left if name != note]
    mapping["ratings"] = [
        *objects_in(mapping.get("ratings")),
        present(reviewer=reviewer, answers=answers, note=note, time=rated_at, is_final=more.get("is_final")),
    ]


def _nested_labels(columns: Columns, strict: bool) -> Fields:
    def holds_objects(cell: object) -> bool:
        value = structured(cell)
        return isinstance(value, dict) or value == [] or bool(objects_in(value))

    def holds_predictions(cell: object) -> bool:
        return cell == [] or any("judge" in each for each in objects_in(cell))

    found: Fields = {}
    if ratings := columns.take("ratings", where=holds_objects):
        found["ratings"] = [
            {"each": ratings, "reviewer": "reviewer", "answers": "answers", "note": "note", "time": "rated_at"}
        ]
    of_a_judge = {key: key for key in ("judge", "answers", "rationale", "confidence")}
    if judged := columns.take("model_labels", where=None if strict else holds_objects):
        found["model_labels"] = [{"each": judged, **of_a_judge}]
    elif judged := columns.take("predictions", where=holds_predictions):
        found["model_labels"] = [{"each": judged, **of_a_judge, "skip_unknown": "true"}]
    return found
