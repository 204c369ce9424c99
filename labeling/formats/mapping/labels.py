"""Ratings, model labels and final labels, checked against the rubric."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime

from labeling.formats import limits
from labeling.formats.findings import Findings
from labeling.formats.mapping.sources import Getter, cell_getter, describe, getter, translator
from labeling.formats.mapping.spec import EVERY, LabelsSpec, ModelLabelsSpec, RatingsSpec, Source
from labeling.formats.records import Answers, BadRecord, Fields, FileError, Labels
from labeling.formats.values import flag_of, fold, is_empty, listing, name_of, shown, structured, text_of
from rubrics.schema import AnswerValue, Question, Rubric
from rubrics.schema.answers import MAX_TEXT_ANSWER

_SAME_FLAG = {"true": ("yes", "1"), "false": ("no", "0"), "yes": ("true",), "no": ("false",)}
_SAME_FLAG |= {"accept": ("yes", "true"), "reject": ("no", "false")}
_NO_ANSWER = {"n/a", "#n/a", "na", "n.a", "n_a", "not_applicable", "nan", "null", "-", "–", "—"}
_NO_ANSWER |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}  # a spreadsheet's formula failed


def is_no_answer(cell: object) -> bool:
    """What people and programs write where there is no answer. An option that is spelt so is still an option."""
    return cell != cell or (isinstance(cell, str) and fold(cell) in _NO_ANSWER)


def split_cell(cell: object, *, on_spaces: bool = False) -> list[object]:
    """The values in a cell such as `a, b`, `a|b`, `["a", "b"]`, `['a', 'b']` or `[0. 1. 1.]`."""
    value = structured(cell)
    if isinstance(value, list) or not isinstance(value, str):
        return value if isinstance(value, list) else [] if value is None else [value]
    text = value.strip()
    bracketed = text[:1] in "[(" and text[-1:] in "])"
    text = text[1:-1] if bracketed else text
    if re.search(r"[,;|\n]", text):
        pieces = re.split(r"[,;|\n]", text)
    else:
        pieces = text.split() if bracketed or (on_spaces and re.fullmatch(r"[\d. -]+", text)) else [text]
    return [piece.strip().strip("'\"") for piece in pieces] if text else []


class Options:
    """A question's options, by key or by label, in any letter case."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self._keys = frozenset(question.option_keys)
        self._spellings = {fold(option.label): option.key for option in question.options}
        self._spellings |= {fold(key): key for key in question.option_keys}

    def key_for(self, value: object) -> str | None:
        text = text_of(value)
        if text in self._keys:
            return text
        spellings = (fold(text), *_SAME_FLAG.get(fold(text), ()))
        return next((self._spellings[each] for each in spellings if each in self._spellings), None)

    def read(self, cell: object, translate: Callable[[object], object]) -> AnswerValue | None:
        if self.question.kind.is_free_text:
            if len(text := text_of(translate(cell))) > MAX_TEXT_ANSWER:
                raise BadRecord(f"the answer is longer than {MAX_TEXT_ANSWER:,} characters")
            return text
        whole = translate(cell)
        if not self.question.kind.takes_several:
            whole = whole[0] if isinstance(whole, list) and len(whole) == 1 else whole
            return None if is_empty(whole) or whole == [] else self._known(whole)
        if not isinstance(cell, list) and not re.search(r"[,;|\n\[]", text_of(cell)):
            is_nothing = is_empty(whole) or (fold(text_of(whole)) == "none" and not self.key_for(whole))
            return [] if is_nothing else [self._known(whole)]
        if isinstance(cell, str) and (key := self.key_for(cell)):
            return [key]
        return sorted({self._known(each) for each in map(translate, split_cell(cell)) if not is_empty(each)})

    def _known(self, value: object) -> str:
        if key := self.key_for(value):
            return key
        options = listing(self.question.option_keys)
        raise BadRecord(f"{shown(value)} is not an option of {self.question.key!r}. Its options are: {options}")


class AnswersReader:
    """Without a rubric, as when one is being drafted from the file, answers are kept as they are written."""

    def __init__(
        self,
        sources: dict[str, Source],
        rubric: Rubric | None,
        *,
        skip_unknown: bool = False,
        findings: Findings | None = None,
    ) -> None:
        self._findings = findings or Findings()
        self._rubric = rubric
        self._skip_unknown = skip_unknown
        questions = rubric.questions if rubric else ()
        self._options = {spelling: Options(q) for q in questions for spelling in (fold(q.key), q.key)}
        # Most answers are an option's key as it stands, and need none of the reading below.
        self._plain = {(q.key, key) for q in questions if not q.kind.takes_several for key in q.option_keys}
        self._sources = [
            (
                question,
                source,
                cell_getter(source.column) if source.column else getter(source),
                translator(source.values),
            )
            for question, source in sources.items()
        ]
        for question in sources.keys() - {EVERY}:
            if rubric and fold(question) not in self._options:
                raise FileError(f"the mapping names the question {question!r}, but {self._questions()}")

    def __call__(self, fields: Fields) -> Answers:
        answers: Answers = {}
        for question, source, get, translate in self._sources:
            try:
                cell = get(fields)
                if question == EVERY and type(cell) is dict and not source.values and self._are_plain(cell):
                    answers |= cell
                else:
                    self._add(answers, question, cell, translate)
            except BadRecord as error:
                raise BadRecord(f"{describe(source)}: {error}") from None
        return answers

    def by_position(self, fields: Fields) -> list[Answers]:
        """For cells that each hold a list of ratings: the first of every cell, then the second, and so on."""
        everyone: list[Answers] = []
        for question, source, get, translate in self._sources:
            try:
                for position, value in enumerate(split_cell(get(fields), on_spaces=True)):
                    everyone += [{}] if position == len(everyone) else []
                    self._add(everyone[position], question, value, translate)
            except BadRecord as error:
                raise BadRecord(f"{describe(source)}: {error}") from None
        return everyone

    def _are_plain(self, answers: Fields) -> bool:
        try:
            return self._plain.issuperset(answers.items())
        except TypeError:  # a list or an object among them
            return False

    def _add(self, answers: Answers, question: str, cell: object, translate: Callable[[object], object]) -> None:
        if type(cell) is str and (question, cell) in self._plain and translate(cell) == cell:
            answers[question] = cell
        elif is_empty(cell):
            return
        elif question == EVERY:
            if not isinstance(given := structured(cell), dict):
                raise BadRecord(f"{shown(cell)} must be an object of questions and answers")
            for key, value in given.items():
                self._add(answers, key if key != EVERY else "every", value, translate)
        elif self._is_no_answer(question, translate(cell)):
            self._findings.add(f"Answers to {question!r} such as n/a, which count as no answer")
        elif self._rubric is None:
            value = translate(cell)
            answers[question] = [text_of(each) for each in value] if isinstance(value, list) else text_of(value)
        elif options := self._options.get(question) or self._options.get(fold(question)):
            if (answer := options.read(cell, translate)) is not None:
                answers[options.question.key] = answer
        elif not self._skip_unknown:
            raise BadRecord(f"there is an answer to {shown(question)}, but {self._questions()}")
        else:
            way_out = "To keep them, add that question to the rubric and import the file again."
            self._findings.add(f"Answers to {shown(question)} that were left out, as it is no question", way_out)

    def _is_no_answer(self, question: str, cell: object) -> bool:
        if not is_no_answer(cell):
            return False
        options = self._options.get(question) or self._options.get(fold(question))
        return not options or not (options.question.kind.is_free_text or options.key_for(cell))

    def _questions(self) -> str:
        return f"the rubric's questions are: {listing(self._rubric.question_keys if self._rubric else ())}"


class LabelsReader:
    def __init__(
        self,
        spec: RatingsSpec | ModelLabelsSpec,
        rubric: Rubric | None,
        read_time: Callable[[Source], Callable[[Fields], datetime | None]],
        read_number: Callable[[Source], Callable[[Fields], float | None]] | None = None,
        findings: Findings | None = None,
    ) -> None:
        self._spec: LabelsSpec = spec
        self._answers = AnswersReader(spec.answers, rubric, skip_unknown=spec.skip_unknown, findings=findings)
        ratings = spec if isinstance(spec, RatingsSpec) else None
        author = spec.reviewer if isinstance(spec, RatingsSpec) else spec.judge
        self._kind = "reviewer" if ratings else "judge"
        self._author: Getter = getter(author) if author else lambda fields: None
        note = spec.note if isinstance(spec, RatingsSpec) else spec.rationale
        self._note: Getter = getter(note) if note else lambda fields: None
        confidence = None if isinstance(spec, RatingsSpec) else spec.confidence
        self._confidence = read_number(confidence) if read_number and confidence else lambda fields: None
        self._is_final: Getter = getter(ratings.is_final) if ratings and ratings.is_final else lambda fields: None
        self._time = read_time(ratings.time) if ratings and ratings.time else lambda fields: None
        self._list_in_cell = bool(ratings and ratings.list_in_cell)
        self._is_anonymous = author is None or author.value is not None
        self._each = cell_getter(spec.each)
        every = spec.answers.get(EVERY)
        self._needed = {every.column} if every and every.column and "." not in every.column else set()

    def __call__(self, row: Fields) -> Iterator[Labels]:
        for fields in self._entries(row):
            if self._list_in_cell:
                yield from self._listed(fields)
            elif answers := self._answers(fields):
                is_final = bool(flag_of(self._is_final(fields)))
                author = "" if is_final else self._name(self._author(fields))
                note = text_of(self._note(fields))
                yield Labels(author, answers, note, self._time(fields), self._confidence(fields), is_final)

    def _entries(self, row: Fields) -> list[Fields]:
        if not self._spec.each:
            return [row]
        entries = structured(self._each(row))
        if isinstance(entries, dict):
            return [{self._kind: name, "answers": answers} for name, answers in entries.items()]
        if is_empty(entries):
            return []
        needed = self._needed
        if not isinstance(entries, list) or not all(isinstance(e, dict) and needed <= e.keys() for e in entries):
            raise BadRecord(f"{self._spec.each!r} must be a list of objects, each with a {self._kind} and answers")
        return entries

    def _listed(self, fields: Fields) -> Iterator[Labels]:
        everyone = self._answers.by_position(fields)
        if self._is_anonymous:
            prefix = text_of(self._author(fields)) or "rater"
            names: list[object] = [f"{prefix}-{number}" for number in range(1, len(everyone) + 1)]
        else:
            names = split_cell(self._author(fields))
        if len(names) < len(everyone):
            raise BadRecord(f"there are {len(everyone)} ratings, but {len(names)} reviewers are named")
        for name, answers in zip(names, everyone, strict=False):
            if answers:
                yield Labels(self._name(name), answers)

    def _name(self, value: object) -> str:
        if name := name_of(value, self._kind, limits.REVIEWER_LENGTH):
            return name
        raise BadRecord(f"there are answers, but no {self._kind} is named")
