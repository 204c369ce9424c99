"""Makes each reply to a suite a reply to its case's own conversation, before the import stores it."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from labeling.formats.logs.eval_results import CASE_ID
from labeling.formats.logs.suite_grades import GRADE, GRADER, REASON
from labeling.formats.reading import Reading
from labeling.formats.records import Labels, Problem, Record
from labeling.ledger import case_text
from labeling.ledger.case_book import EVAL_FIELD, Case, CaseBook
from labeling.ledger.queries import CASE_FIELD
from labeling.messages import Message
from workspace.db import batched
from workspace.models import Project

JUDGE = "suite grader"
_LOOK_AHEAD = 200
_NOTES = {
    "restored": "Replies that reviewers will see under their case's own conversation",
    "erased": "Replies to cases that have been erased, which are not stored",
    "unanswered": "Cases with no reply yet, which are passed over. Import the file again when they have one",
    "reworded": "Replies to other words than their case's, which keep the prompt that they came with",
    "filled": "Replies with no model name, which take the one above them",
    "unnamed": "Replies with no model name. Name the model in the first row, or set model, to tell it from the next",
    "graded": "Grades from the suite's grader, stored as a judge's labels",
    "ungraded": "Replies that the suite's grader gave no usable grade",
    "maybe": "Prompts that are also a suite's cases. If the file is a run of that suite, set population=test",
}


class SuiteReplies:
    def __init__(self, project: Project, reading: Reading) -> None:
        self._project, self._reading, self._book = project, reading, CaseBook()
        self._is_eval = bool(reading.format and reading.format.is_eval)
        stated = reading.settings.population
        self._is_test = stated == "test" if stated else self._is_eval
        self._tool_names_runs = self._is_eval and not reading.settings.run
        self._counts: Counter[str] = Counter()
        self._joined: set[str] = set()
        self._model = self._run = ""

    def close(self) -> None:
        self._book.close()

    def records(self) -> Iterator[Record | Problem]:
        """Reads the database at once, so the iterator can run on another thread."""
        self._book.load(self._project, with_runs=self._tool_names_runs)
        return map(_unless_adrift, self._rewritten() if self._book.keys or self._is_eval else self._reading)

    @property
    def notes(self) -> list[str]:
        counts = self._counts.copy()
        if 2 * counts["maybe"] <= self._reading.rows_read:
            del counts["maybe"]
        return [f"{words}: {counts[name]:,}." for name, words in _NOTES.items() if counts[name]] + [
            f"These replies join their model's run {run!r}, which had none of their cases. To keep them apart, set run."
            for run in sorted(self._joined)
        ]

    def _rewritten(self) -> Iterator[Record | Problem]:
        for batch in batched(self._reading, _LOOK_AHEAD):
            keys = [self._key_of(each) if isinstance(each, Record) else "" for each in batch]
            replies = [each for each, key in zip(batch, keys, strict=True) if key and isinstance(each, Record)]
            self._model = self._model or next(filter(None, (each.model for each in replies)), "")
            for each, key in zip(batch, keys, strict=True):
                found = (
                    self._as_reply_to(self._book.case(key), each, keys) if key and isinstance(each, Record) else each
                )
                if found:
                    yield self._with_grade(found) if isinstance(found, Record) else found

    def _key_of(self, record: Record) -> str:
        """By its id. Failing that by its words, in a test run or where only a suite would have worded it so."""
        if not (record.messages and self._book.keys):
            return ""
        for name in (record.case, record.metadata.get(CASE_FIELD), record.source_id):
            if (key := str(name or "").strip().partition("#")[0]) in self._book.keys:
                return key
        if (key := case_text.key_of(record.messages)) not in self._book.keys:
            return ""
        case = self._book.case(key)
        if case.left_masked or (case_text.is_flattened(record.messages) and len(case.prompt) > 1):
            return key
        if self._is_test and (case.is_erased or record.messages[:-1] == case.prompt):
            return key
        if self._is_test:
            # It has the conversation already, and may be the very record that the case came from.
            record.case = key
        else:
            self._counts["maybe"] += not self._reading.settings.population
        return ""

    def _as_reply_to(self, case: Case, record: Record, keys: list[str]) -> Record | Problem | None:
        self._fill_in_names(record)
        if case.is_erased:
            self._counts["erased"] += 1
            return None
        sent, reply = case_text.split_reply(record.messages[: record.judged_turn + 1], case.prompt)
        reply = reply if _says_something(reply) or (reply and record.blocked) else []
        if not reply and ("error" in record.metadata or not _has_findings(record)):
            self._counts["unanswered"] += 1
            return None
        if case_text.is_the_case(sent, case.key, case.prompt):
            sent = case_text.own_conversation(sent, case.prompt)
            self._counts["restored"] += 1
        elif (other := case_text.key_of(sent)) in self._book.keys:
            cause = f"the id is {case.key}, but the prompt is that of {other}. A column may have been sorted alone"
            return Problem(record.line, cause, {"id": record.source_id})
        else:
            self._counts["reworded"] += 1
        self._counts["filled"] += bool(self._model and not record.model)
        self._counts["unnamed"] += not self._model
        record = replace(record, messages=sent + reply, judged_turn=len(sent) + len(reply) - 1, case=case.key)
        record.model, record.run = self._model, self._run
        # Marks and erasures reach the whole of a conversation.
        record.conversation = record.conversation or case.conversation
        return self._in_its_models_run(record, keys) if self._tool_names_runs and record.run else record

    def _fill_in_names(self, record: Record) -> None:
        if record.model and record.model != self._model:
            self._model, self._run = record.model, ""
        self._run = record.run or self._run

    def _in_its_models_run(self, record: Record, keys: list[str]) -> Record:
        run = self._book.run_for(record.model, record.run, keys)
        if run != record.run:
            self._joined.add(run)
            record.metadata, record.run = record.metadata | {EVAL_FIELD: record.run}, run
            # promptfoo numbers each file's tests from nought.
            if not record.source_id.startswith(record.case):
                record.source_id = f"{record.case}#{record.source_id}"
        return record

    def _with_grade(self, record: Record) -> Record:
        rubric, grade = self._reading.rubric, record.scorers.get(GRADE)
        question = rubric and rubric.reply_question()
        if not (grade and question):
            return record
        option = next((option.key for option in question.options if option.means == grade), None)
        self._counts["graded" if option else "ungraded"] += 1
        if option:
            grader = record.scorers.pop(GRADER, "")
            judge = f"{JUDGE} ({grader[:150]})" if grader else JUDGE
            record.model_labels.append(Labels(judge, {question.key: option}, record.scorers.pop(REASON, "")))
            del record.scorers[GRADE]
        return record


def notes_on(project: Project, reading: Reading) -> list[str]:
    """What an import of these rows would say, for a preview."""
    with closing(SuiteReplies(project, reading)) as replies:
        deque(replies.records(), maxlen=0)
        return replies.notes


def _unless_adrift(found: Record | Problem) -> Record | Problem:
    """A reply that came with a case's id in place of a prompt, and found no such case."""
    if isinstance(found, Record) and len(found.messages) == 1 and found.messages[0]["role"] == "assistant":
        key = found.case or found.source_id
        if CASE_ID.match(key):
            return Problem(found.line, f"there is no prompt, and no suite of this project has {key}", {"id": key})
    return found


def _says_something(reply: list[Message]) -> bool:
    return any(each["content"].strip() or each.get("tool_calls") or each.get("refusal") for each in reply)


def _has_findings(record: Record) -> bool:
    """A guardrail answers a case with a verdict or a score, and no reply."""
    return record.blocked is not None or bool(record.scores or record.ratings or record.final or record.model_labels)
