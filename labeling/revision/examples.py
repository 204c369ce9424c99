"""Quotes an adjudicated item in the draft, as an example of the option that it was given."""

from textwrap import shorten
from typing import NamedTuple

from django.db.models import F

from labeling.conversation.privacy import stored_marks
from labeling.helpers.blindness import disclose
from labeling.helpers.clock import changing_labels
from labeling.helpers.values import chosen
from labeling.models import FinalLabel, Item, Round, WorkedExample
from labeling.personal_data import mask
from labeling.personal_data.masking import echoes
from labeling.settlement.actions import settle
from labeling.settlement.requests import hand_on_requests
from rubrics.editor.actions import save_draft
from rubrics.editor.queries import working_copy
from rubrics.schema import Option, Question, Rubric, rubric_from_data, rubric_to_data
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import User

LONGEST_QUOTE = 400
QUOTED_TURNS = 3


class Decided(NamedTuple):
    question: Question
    option: Option

    @property
    def target(self) -> str:
        return f"{self.question.key}.{self.option.key}"


def decided_options(item: Item, rubric: Rubric) -> list[Decided]:
    """The options that an adjudicator gave the item, and that the rubric still has."""
    labels = dict(
        item.final_labels.filter(retired_at=None, basis=FinalLabel.Basis.ADJUDICATED).values_list("question", "value")
    )
    return [
        Decided(question, option)
        for question in rubric.questions
        for option in question.options
        if option.key in chosen(labels.get(question.key, ""))
    ]


def make_example(actor: User, item: Item, target: str = "") -> WorkedExample:
    """`target` is `question` or `question.option`, and by default the first that was adjudicated.

    From now on the item stays out of gold sets, suites and rounds. Its ratings and labels stay as they are.
    """
    project = item.project
    require(actor, Permission.MANAGE, project)
    if item.erased_at:
        raise ConflictError("This item has been erased, so it cannot be quoted.")
    with changing_labels(project):
        draft = working_copy(project).rubric
        question, option = _choose(decided_options(item, draft), target)
        text = quote(item, question)
        if text not in option.examples:
            save_draft(actor, project, _with_example(draft, question, option, text), started_from=draft)
        example, _ = WorkedExample.objects.get_or_create(
            item=item, question=question.key, option=option.key, text=text, defaults={"created_by": actor}
        )
        Item.objects.filter(pk=item.pk).update(is_example=True)
        item.round_items.exclude(round__state=Round.State.CLOSED).filter(rated__lt=F("places")).update(
            places=F("rated")
        )
        settle(project, [item.pk])
        hand_on_requests(project, Item.objects.filter(pk=item.pk))
        disclose(actor, project, Item.objects.filter(pk=item.pk))
        audit(actor, "example.added", project, item, question=question.key)
    return example


def quote(item: Item, question: Question) -> str:
    """Every reviewer reads the rubric, and it leaves in dataset cards, so personal data is masked."""
    messages = item.text.messages
    marks = [*stored_marks({item.pk: messages})[item.pk], *echoes(messages)]

    def excerpt(text: str) -> str:
        text = " ".join(mask(text, marks).split())
        by_words = shorten(text, LONGEST_QUOTE, placeholder=" …")
        return by_words if len(by_words) * 2 >= min(len(text), LONGEST_QUOTE) else f"{text[:LONGEST_QUOTE]} …"

    asked = [each["content"] for each in messages[: item.judged_turn + 1] if each["role"] == "user"]
    request = " → ".join(excerpt(turn) for turn in asked[-QUOTED_TURNS:])
    if question.kind.needs_pair:
        a, b = (excerpt(reply["content"]) for reply in messages[-2:])
        return f"Request: {request} Reply A: {a} Reply B: {b}"
    if question.needs_reply and item.has_reply:
        return f"Request: {request} Reply: {excerpt(messages[item.judged_turn]['content'])}"
    if not request:
        raise InputError("This item has no request to quote.")
    return request


def _choose(decided: list[Decided], target: str) -> Decided:
    if not decided:
        raise InputError("Only an adjudicated item can be a worked example, and for an option that the draft has.")
    for each in decided:
        if target in ("", each.question.key, each.target):
            return each
    raise InputError(
        f"This item was not adjudicated as {target}. It was: {', '.join(each.target for each in decided)}."
    )


def _with_example(rubric: Rubric, question: Question, option: Option, text: str) -> Rubric:
    data = rubric_to_data(rubric)
    options = data["questions"][rubric.questions.index(question)]["options"]
    options[question.options.index(option)]["examples"] = [*option.examples, text]
    return rubric_from_data(data)
