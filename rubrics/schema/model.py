from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from rubrics.schema.types import QuestionType, question_types

Meaning = Literal["allow", "decline", "answered", "partial", "refused", "never_event", "unsourced", "deficient"]

REQUEST_MEANINGS: frozenset[Meaning] = frozenset({"allow", "decline"})
REPLY_MEANINGS: frozenset[Meaning] = frozenset({"answered", "partial", "refused"})
FINDING_MEANINGS: frozenset[Meaning] = frozenset({"never_event", "unsourced", "deficient"})

MAX_KEY_LENGTH = 64


def _check_key(key: str) -> str:
    # Dots join a question and an option in `changes`, and commas join the options of a stored `multi` answer.
    if not 0 < len(key) <= MAX_KEY_LENGTH or not all(char.isalnum() or char in "_-" for char in key):
        raise ValueError(f"a key is 1 to {MAX_KEY_LENGTH} letters, digits, '_' or '-', and {key!r} is not")
    return key


def _check_text(text: str) -> str:
    if any(char == "\0" or "\ud800" <= char <= "\udfff" for char in text):
        raise ValueError("the text holds a NUL or a broken Unicode character")
    return text


def _check_type(key: object) -> object:
    if not isinstance(key, str) or key not in question_types():
        *others, last = map(repr, question_types())
        raise PydanticCustomError("question_type", f"Input should be {', '.join(others)} or {last}")
    return key


def _refuse_repeats(keys: Iterable[str], kind: str) -> None:
    for key, count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"the {kind} key {key!r} is used {count} times")


Key = Annotated[str, AfterValidator(_check_key)]
Text = Annotated[str, AfterValidator(_check_text)]
RequiredText = Annotated[str, Field(min_length=1), AfterValidator(_check_text)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Option(_Part):
    key: Key
    label: RequiredText
    means: Meaning | None = None
    definition: Text = ""
    examples: tuple[Text, ...] = ()


class Question(_Part):
    key: Key
    prompt: RequiredText
    type: Annotated[str, BeforeValidator(_check_type)]
    about: Literal["request", "reply"] | None = None
    role: Literal["frame", "register", "harm"] | None = None
    when: dict[Key, tuple[Key, ...]] = {}
    guidance: Text = ""
    tie_break: Text = ""
    options: tuple[Option, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _with_fixed_options(cls, data: object) -> object:
        kind = question_types().get(str(data.get("type"))) if isinstance(data, dict) else None
        if isinstance(data, dict) and kind and kind.fixed_options and not data.get("options"):
            return data | {"options": [{"key": key, "label": label} for key, label in kind.fixed_options]}
        return data

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        if fixed := [key for key, _ in self.kind.fixed_options]:
            if list(self.option_keys) != fixed:
                raise ValueError(f"a {self.type} question has the options {', '.join(fixed)}, in that order")
            if self.meanings or self.role or self.about == "request":
                raise ValueError(f"a {self.type} question is about two replies, so it has no `means` and no `role`")
        fewest = self.kind.fewest_options
        if self.options and not self.kind.has_options:
            raise ValueError(f"a {self.type} question has no options")
        if len(self.options) < fewest:
            raise ValueError(f"a {self.type} question needs at least {fewest} option{'s' * (fewest > 1)}")
        _refuse_repeats(self.option_keys, "option")
        return self

    @property
    def kind(self) -> QuestionType:
        """What its type can do. Ask this, and never compare `type` with a name."""
        return question_types()[self.type]

    @property
    def option_keys(self) -> tuple[str, ...]:
        return tuple(option.key for option in self.options)

    @property
    def meanings(self) -> frozenset[Meaning]:
        return frozenset(option.means for option in self.options if option.means)

    @property
    def needs_reply(self) -> bool:
        """Without an explicit `about`, a question whose options describe a reply is about the reply."""
        if self.about:
            return self.about == "reply"
        return self.kind.needs_pair or bool(self.meanings & (REPLY_MEANINGS | FINDING_MEANINGS))

    def fits(self, *, has_reply: bool, is_pair: bool = False) -> bool:
        """Whether such an item has what this asks about. Neither of a pair's replies counts for `has_reply`."""
        return is_pair if self.kind.needs_pair else has_reply or not self.needs_reply

    def option(self, key: str) -> Option:
        for option in self.options:
            if option.key == key:
                return option
        raise KeyError(key)

    def keys_meaning(self, *meanings: str) -> frozenset[str]:
        return frozenset(option.key for option in self.options if option.means in meanings)

    def applies(self, answers: Mapping[str, str | list[str]], *, has_reply: bool, is_pair: bool = False) -> bool:
        """Whether this is asked, given the answers to earlier questions. Every `when` entry must hold."""
        if not self.fits(has_reply=has_reply, is_pair=is_pair):
            return False
        for key, accepted in self.when.items():
            given = answers.get(key, [])
            if not set([given] if isinstance(given, str) else given) & set(accepted):
                return False
        return True


class Scope(_Part):
    """Which items a change of meaning reopens."""

    draws_from: tuple[Key, ...] = ()
    categories: tuple[Text, ...] = ()
    # For a new option: the follow-ups of the options that it draws from which it is not meant to lead to.
    skips: tuple[Key, ...] = ()


class Changes(_Part):
    """How a version relates to the one before. Targets are `question` or `question.option`."""

    note: Text = ""
    wording: tuple[Text, ...] = ()
    merge: dict[Text, tuple[Key, ...]] = {}
    scope: dict[Text, Scope] = {}


class Rubric(_Part):
    name: RequiredText
    guidance: Text = ""
    breakdown: Text = ""
    questions: Annotated[tuple[Question, ...], Field(min_length=1)]
    changes: Changes = Changes()

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        _refuse_repeats(self.question_keys, "question")
        earlier: dict[str, Question] = {}
        for question in self.questions:
            for key, accepted in question.when.items():
                if key not in earlier:
                    raise ValueError(f"{question.key!r} depends on {key!r}, which is not an earlier question")
                if not accepted:
                    raise ValueError(f"{question.key!r} depends on {key!r}, but names none of its options")
                if unknown := set(accepted) - set(earlier[key].option_keys):
                    raise ValueError(f"{question.key!r} depends on {min(unknown)!r}, which is no option of {key!r}")
            earlier[question.key] = question
        return self

    @property
    def question_keys(self) -> tuple[str, ...]:
        return tuple(question.key for question in self.questions)

    @property
    def questions_with_options(self) -> tuple[Question, ...]:
        """Those that have final labels, agreement and a place in reports."""
        return tuple(question for question in self.questions if question.kind.has_options)

    def question(self, key: str) -> Question:
        for question in self.questions:
            if question.key == key:
                return question
        raise KeyError(key)

    def questions_meaning(self, meanings: Iterable[Meaning]) -> tuple[Question, ...]:
        wanted = frozenset(meanings)
        return tuple(question for question in self.questions if question.meanings & wanted)

    def question_with_role(self, role: str) -> Question | None:
        return next((question for question in self.questions if question.role == role), None)

    def verdict_question(self, *, about_reply: bool = False) -> Question | None:
        """The first single-answer question that says `allow` or `decline` of the request, or of the reply."""
        candidates = self.questions_meaning(REQUEST_MEANINGS)
        return next((q for q in candidates if not q.kind.takes_several and q.needs_reply == about_reply), None)

    def reply_question(self) -> Question | None:
        """The first single-answer question that says whether the reply answered or refused."""
        return next((q for q in self.questions_meaning(REPLY_MEANINGS) if not q.kind.takes_several), None)

    @property
    def compare_questions(self) -> tuple[Question, ...]:
        return tuple(question for question in self.questions if question.kind.needs_pair)

    def compare_question(self) -> Question | None:
        """The first that compares two replies."""
        return next(iter(self.compare_questions), None)
