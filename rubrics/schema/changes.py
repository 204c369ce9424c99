"""Classes each difference between two versions of a rubric, and says which answers it puts in doubt."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from rubrics.schema.files import RubricError
from rubrics.schema.model import Option, Question, Rubric, Scope

Kind = Literal["wording", "merge", "meaning", "condition", "new_question", "removed_question"]

_QUESTION_TEXT = ("prompt", "guidance", "tie_break")
_OPTION_MEANING = ("definition", "means")


@dataclass(frozen=True)
class Change:
    """`target` is empty for the rubric's own text, or else `question` or `question.option`.

    `edits` names the fields that differ, or is `added` or `removed`. `options` are keys of the earlier version: those
    that a merge maps, or those whose use a change of meaning reopens, where None stands for every answer.
    """

    target: str
    kind: Kind
    edits: tuple[str, ...]
    options: tuple[str, ...] | None = None
    categories: tuple[str, ...] = ()
    # It cannot be published until the author gives its scope.
    undecided: bool = False

    @property
    def question(self) -> str:
        return self.target.partition(".")[0]

    @property
    def option(self) -> str:
        return self.target.partition(".")[2]

    @property
    def voids_answers(self) -> bool:
        """The answers that it reopens cannot be given any more, so none of them can be carried."""
        return self.kind == "meaning" and ("removed" in self.edits or "answer_shape" in self.edits)

    def reopens(self, chosen: Collection[str], category: str) -> bool:
        if self.kind != "meaning" or (self.categories and category not in self.categories):
            return False
        return self.options is None or any(key in self.options for key in chosen)


def class_changes(before: Rubric, after: Rubric) -> list[Change]:
    """Every change in reading order, as `after.changes` classes it. Raises RubricError if that contradicts itself."""
    if same_text(before, after):
        return []
    _check_targets(before, after)
    changes = []
    if edits := _edits(before, after, ("name", "guidance", "breakdown")) + _reordered(before, after):
        changes.append(Change("", "wording", edits))
    for question in after.questions:
        if question.key in before.question_keys:
            changes += _QuestionChanges(before, after, question.key).all()
        else:
            changes.append(Change(question.key, "new_question", ("added",)))
    removed = [key for key in before.question_keys if key not in after.question_keys]
    changes += [Change(key, "removed_question", ("removed",)) for key in removed]
    if idle := after.changes.scope.keys() - {change.target for change in changes if change.kind == "meaning"}:
        raise RubricError(f"changes.scope names {min(idle)}, which has no change of meaning to scope. Remove it.")
    return changes


def require_decided(changes: Iterable[Change]) -> None:
    if problems := [_what_to_decide(change) for change in changes if change.undecided]:
        raise RubricError("\n".join(problems))


def merges(changes: Iterable[Change], question: str) -> dict[str, str]:
    """Earlier option key -> the key that takes its place."""
    merged = [change for change in changes if change.kind == "merge" and change.question == question]
    return {source: change.option for change in merged for source in change.options or ()}


def same_text(first: Rubric, second: Rubric) -> bool:
    return first.model_copy(update={"changes": second.changes}) == second


def same_meaning(first: Question, second: Question) -> bool:
    """Whether the two differ in nothing but names, examples and the order of options."""

    def essence(question: Question) -> object:
        options = {option.key: (option.definition, option.means) for option in question.options}
        return [getattr(question, field) for field in _QUESTION_TEXT], question.kind.shape, options

    return essence(first) == essence(second)


def is_asked_more_widely(before: Rubric, after: Rubric, key: str) -> bool:
    was, now = _conditions(before, after, key)
    needs_no_reply = before.question(key).needs_reply and not after.question(key).needs_reply
    return needs_no_reply or any(parent not in now or now[parent] - keys for parent, keys in was.items())


def rescaled(old: Question, new: Question, merged: Mapping[str, str]) -> bool:
    """Whether the same answers now lie at other distances from each other, which changes alpha."""
    if len(new.options) < 3 or not (old.kind.is_ranked or new.kind.is_ranked):
        return False
    # An option that is merged into a new one has only changed its key.
    renamed = {key: into for key, into in merged.items() if into not in old.option_keys}
    was = [key for key in dict.fromkeys(renamed.get(key, key) for key in old.option_keys) if key in new.option_keys]
    now = [key for key in new.option_keys if key in was]
    return old.kind.is_ranked != new.kind.is_ranked or was not in (now, now[::-1])


class _QuestionChanges:
    """The changes to one question that both versions have."""

    def __init__(self, before: Rubric, after: Rubric, key: str) -> None:
        self.before, self.after, self.key = before, after, key
        self.old, self.new = before.question(key), after.question(key)
        self.merged = _declared_merges(before, after, key)

    def all(self) -> list[Change]:
        if self.old.kind.shape != self.new.kind.shape:
            return [self._unavoidable(Change(self.key, "meaning", ("answer_shape",))), *self._condition()]
        changes = [*self._own_text(), *self._condition()]
        for option in self.new.options:
            changes += self._option(option)
        for key in self.old.option_keys:
            if key not in self.new.option_keys and key not in self.merged:
                changes.append(self._unavoidable(Change(f"{self.key}.{key}", "meaning", ("removed",), (key,))))
        return changes

    def _own_text(self) -> Iterator[Change]:
        edits = _edits(self.old, self.new, (*_QUESTION_TEXT, "type", "role")) + _reordered(self.old, self.new)
        edits += self._scale() if {"type", "order"} & set(edits) else ()
        scope = self.after.changes.scope.get(self.key)
        if scope and not edits and self.before.guidance != self.after.guidance:
            edits = ("rubric_guidance",)
        if not edits:
            return
        change = Change(self.key, "meaning", edits)
        has_labels = self.new.kind.has_options
        if scope and has_labels:
            yield self._scoped(change, scope)
        elif has_labels and set(edits) & set(_QUESTION_TEXT) and self.key not in self.after.changes.wording:
            yield replace(change, undecided=True)
        else:
            yield replace(change, kind="wording")

    def _scale(self) -> tuple[str, ...]:
        return ("scale",) if rescaled(self.old, self.new, self.merged) else ()

    def _condition(self) -> Iterator[Change]:
        was, now = _conditions(self.before, self.after, self.key)
        edits: tuple[str, ...] = ("when",) if was != now else ()
        edits += ("about",) if self.old.needs_reply != self.new.needs_reply else ()
        if edits:
            yield Change(self.key, "condition", edits)

    def _option(self, option: Option) -> Iterator[Change]:
        target = f"{self.key}.{option.key}"
        scope, is_wording = self.after.changes.scope.get(target), target in self.after.changes.wording
        sources = tuple(key for key, into in self.merged.items() if into == option.key)
        is_new = option.key not in self.old.option_keys
        if sources:
            yield Change(target, "merge", ("merged", *(self._scale() if is_new else ())), sources)
        if is_new:
            added = Change(target, "meaning", ("added",), sources)
            if scope and (scope.draws_from or sources):
                yield self._scoped(added, scope)
            elif not sources:
                yield replace(added, undecided=True)
        elif edits := _edits(self.old.option(option.key), option, ("label", *_OPTION_MEANING, "examples")):
            if scope or (set(edits) & set(_OPTION_MEANING) and not is_wording):
                yield self._scoped(Change(target, "meaning", edits, (option.key, *sources)), scope or Scope())
            else:
                yield Change(target, "wording", edits)

    def _unavoidable(self, change: Change) -> Change:
        scope = self.after.changes.scope.get(change.target, Scope())
        narrows = scope.categories or (scope.draws_from and change.options is None)
        if narrows or change.target in self.after.changes.wording:
            raise RubricError(
                f"The earlier answers to {change.target} cannot be given any more, so the change cannot be wording "
                "or be narrowed. To keep the labels of a removed option, merge it into another."
            )
        return self._scoped(change, scope)

    def _scoped(self, change: Change, scope: Scope) -> Change:
        if unknown := set(scope.draws_from) - set(self.old.option_keys) - set(self.merged.values()):
            raise RubricError(
                f"changes.scope says that {change.target} draws from {min(unknown)!r}, which the earlier version "
                f"does not have. Its options are: {', '.join(self.old.option_keys)}."
            )
        options = change.options
        if scope.draws_from:
            named = {*scope.draws_from, *(options or ())}
            options = tuple(key for key in self.old.option_keys if key in named or self.merged.get(key) in named)
            # Naming every option is how an author also reaches the `multi` answers with nothing ticked.
            options = None if options == self.old.option_keys else options
        return replace(change, options=options, categories=tuple(dict.fromkeys(scope.categories)))


def _conditions(before: Rubric, after: Rubric, key: str) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """The earlier answers that led to the question, and those that lead to it now. A merge alone can widen that.

    An answer that is gone is in neither, since its items are rated again anyway.
    """
    old, new = before.question(key), after.question(key)
    was, now = {parent: set(keys) for parent, keys in old.when.items()}, {}
    for parent, accepted in new.when.items():
        known = before.question(parent).option_keys if parent in before.question_keys else ()
        merged = _declared_merges(before, after, parent) if known else {}
        now[parent] = {each for each in known if merged.get(each, each) in accepted}
        if parent in was:
            was[parent] &= {*after.question(parent).option_keys, *merged}
    return was, now


def _declared_merges(before: Rubric, after: Rubric, key: str) -> dict[str, str]:
    old, new = before.question(key), after.question(key)
    merged: dict[str, str] = {}
    for option in new.option_keys:
        for source in after.changes.merge.get(f"{key}.{option}", ()):
            where = f"changes.merge maps {source!r} to {key}.{option}"
            if source == option:
                continue
            if source not in old.option_keys:
                raise RubricError(f"{where}, but the earlier version has no such option. Is it left from before?")
            if source in new.option_keys:
                raise RubricError(f"{where}, but {source!r} is still an option. Remove it from the question.")
            if merged.setdefault(source, option) != option:
                raise RubricError(f"{where} and to {key}.{merged[source]}. That is a split: give each a scope.")
    return merged


def _check_targets(before: Rubric, after: Rubric) -> None:
    declared, known = after.changes, _targets(before) | _targets(after)
    for name, targets in (("wording", declared.wording), ("scope", declared.scope)):
        if unknown := set(targets) - known:
            raise RubricError(f"changes.{name} names {min(unknown)!r}, which is no question or question.option.")
    for target in declared.merge:
        if "." not in target or target not in _targets(after) or target.partition(".")[0] not in before.question_keys:
            raise RubricError(f"changes.merge names {target!r}, which is no option of a question in both versions.")
    if both := set(declared.wording) & declared.scope.keys():
        raise RubricError(f"{min(both)} is under both changes.wording and changes.scope. Choose one.")


def _targets(rubric: Rubric) -> set[str]:
    options = {f"{question.key}.{key}" for question in rubric.questions for key in question.option_keys}
    return options | set(rubric.question_keys)


def _edits(old: object, new: object, fields: Iterable[str]) -> tuple[str, ...]:
    return tuple(field for field in fields if getattr(old, field) != getattr(new, field))


def _reordered(old: Rubric | Question, new: Rubric | Question) -> tuple[str, ...]:
    first, second = (part.question_keys if isinstance(part, Rubric) else part.option_keys for part in (old, new))
    return ("order",) if [key for key in first if key in second] != [key for key in second if key in first] else ()


def _what_to_decide(change: Change) -> str:
    if change.option:
        return (
            f"{change.target} is a new option. Say which options it may draw items from: "
            f"changes: {{scope: {{{change.target}: {{draws_from: [OPTION, ...]}}}}}}"
        )
    return (
        f"The text or tie-break rule of {change.target} changed. Say what that reopens: nothing, with "
        f"changes: {{wording: [{change.target}]}}; or every answer, with "
        f"changes: {{scope: {{{change.target}: {{}}}}}}, which draws_from and categories can narrow."
    )
