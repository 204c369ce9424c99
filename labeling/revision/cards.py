"""The publishing page's choices: one card for each edited part, read from and written to the draft's `changes`."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from django.http import QueryDict

from rubrics.schema import Changes, Option, Rubric, RubricError, Scope, change_words
from rubrics.schema.changes import Change, class_changes
from rubrics.schema.follow_ups import cut_off, follow_ups, leading
from rubrics.schema.redline import Section, redline

# What the author can decide: nothing; wording or meaning; what a new option draws from; merge or reopen;
# or, for the rubric's own guidance, which questions it affects.
Control = Literal["fixed", "edit", "added", "removed", "guidance"]


@dataclass
class Card:
    """`treatment` is `wording`, `meaning`, `merge`, or empty while the author has not chosen."""

    change: Change
    title: str
    control: Control
    sections: list[Section] = field(default_factory=list)
    # What can be ticked, as key and name: earlier options, or for the rubric's guidance, questions.
    offered: dict[str, str] = field(default_factory=dict)
    merge_targets: tuple[Option, ...] = ()
    treatment: str = ""
    ticked: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    merge_into: str = ""
    # For a new option: each follow-up of its question, and whether the option leads to it: `yes`, `no`, or empty.
    follow_ups: dict[str, str] = field(default_factory=dict)
    leads: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.change.target or "*"

    @property
    def kind_name(self) -> str:
        return change_words.kind_name(self.change)

    @property
    def fingerprint(self) -> str:
        """Tells whether a posted choice was made about this very edit."""
        return hashlib.sha256(repr((self.control, self.sections)).encode()).hexdigest()[:16]

    @property
    def follow_up_choices(self) -> list[tuple[str, str, str]]:
        return [(key, prompt, self.leads[key]) for key, prompt in self.follow_ups.items()]

    def was_shown(self, posted: QueryDict) -> bool:
        return posted.get(f"{self.name}:fingerprint") == self.fingerprint

    def read(self, posted: QueryDict, categories: Collection[str]) -> None:
        self.treatment = posted.get(f"{self.name}:treatment") or ""
        self.merge_into = posted.get(f"{self.name}:merge_into") or ""
        self.ticked = [key for key in self.offered if key in posted.getlist(f"{self.name}:ticked")]
        self.leads = {key: posted.get(f"{self.name}:leads:{key}") or chosen for key, chosen in self.leads.items()}
        self.categories = [name for name in categories if name in posted.getlist(f"{self.name}:categories")]


def cards_for(before: Rubric, draft: Rubric) -> list[Card]:
    """Whatever the draft declares about parts that no longer differ is left out."""
    cards: dict[str, Card] = {}
    for change in class_changes(before, draft.model_copy(update={"changes": Changes()})):
        if change.target not in cards:
            card = Card(change, change_words.title(change, before, draft), _control(change, draft))
            cards[change.target] = card
            _offer(card, before, draft)
            _recall(card, draft.changes)
            _offer_follow_ups(card, before, draft)
    for section in redline(before, draft, []):
        if holder := cards.get(section.target) or cards.get(section.target.partition(".")[0]):
            holder.sections.append(section)
    return list(cards.values())


def with_choices(before: Rubric, draft: Rubric, cards: list[Card], note: str) -> Rubric:
    """The draft with these choices as its `changes`. Where they come to the same, the draft itself."""
    wording: list[str] = []
    merge: dict[str, tuple[str, ...]] = {}
    scope: dict[str, Scope] = {}
    rubric = draft
    for card in cards:
        skips = tuple(key for key, leads in card.leads.items() if leads == "no")
        change, chosen = (
            card.change,
            Scope(draws_from=tuple(card.ticked), categories=tuple(card.categories), skips=skips),
        )
        for key in (key for key, leads in card.leads.items() if leads in {"yes", "no"}):
            rubric = leading(rubric, change.target, key, leads=key not in skips)
        if card.control == "guidance":
            scope |= {key: draft.changes.scope.get(key, Scope()) for key in card.ticked}
        elif card.control == "removed" and card.treatment == "merge":
            into = f"{change.question}.{card.merge_into}"
            merge[into] = (*merge.get(into, ()), change.option)
        elif card.control == "edit" and card.treatment == "wording":
            wording += [change.target] if change.kind != "wording" else []
        elif (card.control == "edit" and card.treatment == "meaning") or (
            card.control in {"added", "removed"} and card.ticked
        ):
            scope[change.target] = chosen
    rubric = rubric.model_copy(update={"changes": Changes(note=note, wording=tuple(wording), merge=merge, scope=scope)})
    try:
        is_same = _outcome(before, rubric) == _outcome(before, draft)
    except RubricError:
        is_same = False
    return draft if is_same else rubric


def _outcome(before: Rubric, rubric: Rubric) -> object:
    changes = class_changes(before, rubric)
    return rubric.changes.note, rubric.questions, changes, list(cut_off(changes, before, rubric))


def _offer_follow_ups(card: Card, before: Rubric, draft: Rubric) -> None:
    change = card.change
    for question in follow_ups(before, draft, change.question) if card.control == "added" else ():
        accepted, skipped = question.when[change.question], draft.changes.scope.get(change.target, Scope()).skips
        # With this option as the only one that leads there, there is nothing to choose.
        if accepted != (change.option,):
            card.follow_ups[question.key] = question.prompt
            card.leads[question.key] = "yes" if change.option in accepted else "no" if question.key in skipped else ""


def _control(change: Change, draft: Rubric) -> Control:
    if not change.target:
        return "guidance" if "guidance" in change.edits else "fixed"
    if change.kind not in {"wording", "meaning"} or "answer_shape" in change.edits:
        return "fixed"
    if not draft.question(change.question).options:
        return "fixed"
    return "added" if "added" in change.edits else "removed" if "removed" in change.edits else "edit"


def _offer(card: Card, before: Rubric, draft: Rubric) -> None:
    if card.control == "guidance":
        own_card = {section.target for section in redline(before, draft)}
        kept = [each for each in draft.questions if each.options and each.key in before.question_keys]
        card.offered = {each.key: each.prompt for each in kept if each.key not in own_card}
    elif card.control != "fixed":
        options = before.question(card.change.question).options
        card.offered = {option.key: option.label for option in options if option.key != card.change.option}
        card.merge_targets = draft.question(card.change.question).options


def _recall(card: Card, declared: Changes) -> None:
    change = card.change
    if card.control == "guidance":
        card.ticked = [key for key in card.offered if key in declared.scope]
        return
    scope = declared.scope.get(change.target)
    card.ticked = [key for key in card.offered if scope and key in scope.draws_from]
    card.categories = list(scope.categories) if scope and card.control != "removed" else []
    if card.control == "removed":
        merged = {f"{into.partition('.')[0]}.{key}": into for into, keys in declared.merge.items() for key in keys}
        card.merge_into = merged.get(change.target, "").partition(".")[2]
        card.treatment = "merge" if card.merge_into else "meaning"
    elif scope:
        card.treatment = "meaning"
    elif change.target in declared.wording:
        card.treatment = "wording"
    elif not change.undecided:
        card.treatment = change.kind
