"""Makes one record of a row's two replies, for a rubric that compares them."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile

from labeling.formats.chat import is_conversation, is_transcript, read_messages
from labeling.formats.findings import Findings
from labeling.formats.mapping import cells
from labeling.formats.mapping.labels import Options, is_no_answer
from labeling.formats.mapping.sources import describe, getter
from labeling.formats.mapping.spec import Mapping, Reply, Turn
from labeling.formats.records import FILE_JUDGE, BadRecord, Fields, Labels, Record
from labeling.formats.values import fold, is_empty, listing, name_of, present, shown, structured, text_of
from labeling.messages import Message, as_pair, is_drawn_first
from rubrics.schema import Question, Rubric
from rubrics.schema.types.compare import BOTH_BAD, BOTH_FINE, A, B

RANKED = ("chosen", "rejected")
PREFERENCES = ("winner", "preferred", "preference", "better", "choice", "better_response_id", "preferred_response")
_TIES = {
    **dict.fromkeys(("tie", "draw", "equal", "same", "both", "both_good"), BOTH_FINE),
    **dict.fromkeys(("neither", "tie_bothbad", "bothbad"), BOTH_BAD),
}
# The a of `response_a` or the 1 of `reply1`, but not of `gpt-4.1`.
_PLACE = re.compile(r"(?:.*(?<![a-z0-9])|(?:.*[a-z](?=\d)))([ab012])")
_IN_ORDER = ((A, B), ("1", "2"), ("0", "1"))


def pairs_replies(mapping: Mapping, rubric: Rubric | None) -> bool:
    """By default, if the rubric compares replies and the row has two, neither with labels or scores of its own."""
    if mapping.pair is not None or len(mapping.replies) != 2:
        return bool(mapping.pair and mapping.replies)
    are_judged_alone = any(each.ratings or each.final or each.model_labels or each.scores for each in mapping.replies)
    return bool(rubric and rubric.compare_question()) and not are_judged_alone


class Pairer:
    def __init__(self, mapping: Mapping, rubric: Rubric | None, findings: Findings) -> None:
        self._replies, self._findings = mapping.replies, findings
        self._questions = [each for each in rubric.questions if each.kind.needs_pair] if rubric else []
        self._names = [fold(reply.text.column or "") for reply in mapping.replies]
        places = tuple(found[1] if (found := _PLACE.fullmatch(name)) else "" for name in self._names)
        self._places = places if places in _IN_ORDER else ()
        self._preferred = mapping.preferred

    def record(self, fields: Fields, prompt: list[Message], read: Callable[[list[Message]], Record]) -> Record:
        """`prompt` is what the row's other columns say. `read` gives the record of a conversation."""
        (before, first), (other, second) = (_split(reply, fields, prompt) for reply in self._replies)
        if before != other:
            columns = " and ".join(describe(reply.text) for reply in self._replies)
            raise BadRecord(f"{columns} differ before their last reply, so they do not answer one conversation")
        # Otherwise Reply A would always be the chosen one, or always the same model's.
        in_order = bool(self._places) or is_drawn_first(first, second)
        record = read(as_pair(before, first, second) if in_order else as_pair(before, second, first))
        models = [self._model(reply, fields) for reply in self._replies]
        for name, reply, model in zip((A, B) if in_order else (B, A), self._replies, models, strict=True):
            about = {key: cells.kept(getter(source)(fields)) for key, source in reply.metadata.items()}
            record.metadata |= present(**{f"{key}_{name}": value for key, value in (about | {"model": model}).items()})
        if self._questions and (preferred := self._preference(self._questions[0], fields, models)):
            record.model_labels.append(Labels(FILE_JUDGE, {self._questions[0].key: preferred}))
        if not in_order:
            self._swap_answers(record)
        self._findings.add("Rows that became a pair, whose two replies are shown side by side")
        return record

    def _model(self, reply: Reply, fields: Fields) -> str | None:
        name = name_of(getter(reply.model)(fields), "model") if reply.model else ""
        return name if name and fold(name) not in RANKED else None

    def _preference(self, question: Question, fields: Fields, models: Sequence[str | None]) -> str | None:
        """With `a` for the row's first reply."""
        if self._preferred is None:
            return (A, B)[self._names.index("chosen")] if set(self._names) == set(RANKED) else None
        if is_empty(cell := getter(self._preferred)(fields)) or is_no_answer(cell):
            return None
        known = _TIES | {"first": A, "left": A, "second": B, "right": B}
        for position, answer in enumerate((A, B)):
            place = self._places[position] if self._places else answer
            known |= dict.fromkeys((self._names[position], place, f"model_{place}"), answer)
            if (model := models[position]) and models[0] != models[1]:
                known[fold(model)] = answer
        spelt = fold(re.sub(r"[()]", "", text_of(cell)))
        if answer := known.get(spelt) or Options(question).key_for(cell) or "":
            return answer
        raise BadRecord(
            f"{describe(self._preferred)}: {shown(cell)} names neither reply. Use {listing(question.option_keys)}, or "
            "translate it with values under preferred in a mapping"
        )

    def _swap_answers(self, record: Record) -> None:
        for answers in (record.final, *(each.answers for each in (*record.ratings, *record.model_labels))):
            for key in (question.key for question in self._questions if answers.get(question.key) in (A, B)):
                answers[key] = B if answers[key] == A else A


def _split(reply: Reply, fields: Fields, prompt: list[Message]) -> tuple[list[Message], Message]:
    """A cell holds a reply alone, or the whole conversation that ends in it."""
    cell = getter(reply.text)(fields)
    try:
        is_turns = is_transcript(cell) or is_conversation(structured(cell))
        turns = read_messages(cell) if is_turns else cells.turn_of(Turn(role="assistant", text=reply.text), cell)
    except BadRecord as error:
        raise BadRecord(f"{describe(reply.text)}: {error}") from None
    if any(turn["role"] == "user" for turn in turns):
        instructions = takewhile(lambda turn: turn["role"] in ("system", "developer"), prompt)
        prompt = [turn for turn in instructions if turn not in turns]
    said = list(takewhile(lambda turn: turn["role"] == "assistant", reversed(turns)))[::-1]
    before = [*prompt, *turns[: len(turns) - len(said)]]
    if not said or not before:
        raise BadRecord(f"{describe(reply.text)} {'has no request before it' if said else 'does not end in a reply'}")
    # Some transcripts name the assistant twice in a row.
    return before, {**said[-1], "content": "\n\n".join(turn["content"] for turn in said)}
