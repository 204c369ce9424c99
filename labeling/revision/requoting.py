"""Keeps worked examples masked as their items are, in the draft and in every version."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import F

from labeling.conversation.privacy import stored_marks
from labeling.helpers.clock import changing_labels
from labeling.models import WorkedExample
from labeling.personal_data import mask
from labeling.revision.examples import quote
from rubrics.models import RubricDraft, RubricVersion
from rubrics.schema import Question
from workspace.models import Project


@contextmanager
def changing_marks(project: Project) -> Iterator[None]:
    """The transaction for any change to marks or to the list of names.

    An example that nobody has edited is quoted again, so that taking a mark back restores its words.
    """
    worked = WorkedExample.objects.filter(item__project=project, item__erased_at=None).select_related("item__text")
    if not worked.exists():
        with transaction.atomic():
            yield
        return
    with changing_labels(project):
        examples, versions = list(worked), list(RubricVersion.objects.filter(project=project).order_by("pk"))
        draft = RubricDraft.objects.select_for_update().filter(project=project).first()
        rubrics = [each.rubric for each in (*versions, draft) if each]
        questions = {question.key: question for rubric in rubrics for question in rubric.questions}
        unedited = {each.pk for each in examples if _is_unedited(each, questions)}
        yield
        marks = stored_marks({each.item_id: each.item.text.messages for each in examples}, project)
        replacements = {}
        for each in examples:
            is_quote = each.pk in unedited
            text = quote(each.item, questions[each.question]) if is_quote else mask(each.text, marks[each.item_id])
            if text != each.text:
                replacements[each.text] = text
                WorkedExample.objects.filter(pk=each.pk).update(text=text)
        RubricVersion.objects.bulk_update(
            [each for each in versions if _replace(each.content, replacements)], ["content"]
        )
        if draft and _replace(draft.content, replacements):
            RubricDraft.objects.filter(pk=draft.pk).update(content=draft.content, edit=F("edit") + 1)


def _is_unedited(example: WorkedExample, questions: Mapping[str, Question]) -> bool:
    question = questions.get(example.question)
    asks = any(turn["role"] == "user" for turn in example.item.text.messages[: example.item.judged_turn + 1])
    return question is not None and asks and example.text == quote(example.item, question)


def _replace(content: dict[str, Any], replacements: Mapping[str, str]) -> bool:
    options = (option for question in content["questions"] for option in question.get("options", ()))
    holders = [option for option in options if not replacements.keys().isdisjoint(option.get("examples", ()))]
    for option in holders:
        option["examples"] = [replacements.get(text, text) for text in option["examples"]]
    return bool(holders)
