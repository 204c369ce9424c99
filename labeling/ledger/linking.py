"""Finds the cases that imported suite results answer, and hands over what is already known about them."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Q

from labeling.helpers.clock import changing_labels
from labeling.ledger.queries import CASE_FIELD, CASE_PREFIX
from labeling.models import CaseResult, FinalLabel, Import, Item, ItemText, Side, SuiteCase
from labeling.models.items import UNCATEGORISED, hidden_imports
from labeling.settlement.actions import give_labels, settle
from labeling.settlement.queries import final_answers
from rubrics.models import RubricVersion
from rubrics.queries import current_version
from rubrics.schema import AnswerValue, Rubric
from workspace.db import batched, id_batches, let_others_write
from workspace.models import Project

Answers = dict[str, AnswerValue]


class _Case(NamedTuple):
    pk: int
    item_id: int
    prompt_hash: str
    category: str


def link_suite_results(source_import: Import) -> int:
    """An import's last step before its commit. Returns how many items found their case. Safe to repeat."""
    project = source_import.project
    if not SuiteCase.objects.filter(project=project).exists():
        return 0
    version = current_version(project)
    # The XSTest-style file has no column to spare, so there the case is the row's id.
    named = source_import.items.filter(Q(metadata__has_key=CASE_FIELD) | Q(source_id__startswith=CASE_PREFIX))
    linked = 0
    for batch in id_batches(named, 200):
        if cases := _cases_of(project, batch):
            answers = _known_answers(source_import, version.rubric, cases)
            with changing_labels(project):
                _link(version, cases, answers)
            linked += len(cases)
            let_others_write()
    return linked


def pass_on_decision(version: RubricVersion, item: Item, decided: Answers) -> None:
    """A step of deciding a case's item: results that took over an earlier label of it take over the new one."""
    results = list(CaseResult.objects.filter(case__item=item).exclude(item=item).values_list("item", flat=True))
    earlier = set(item.final_labels.exclude(retired_at=None).values_list("question", "value")) if results else set()
    for batch in batched(results, 500):
        replies = _replies([item.pk, *batch])
        copies = FinalLabel.objects.current().filter(item__in=batch, basis=FinalLabel.Basis.IMPORTED)
        answers: dict[int, Answers] = defaultdict(dict)
        for pk, key, value in copies.filter(question__in=decided).values_list("item", "question", "value"):
            same_reply = pk in replies and replies[pk] == replies.get(item.pk)
            if (key, value) in earlier and (same_reply or not version.rubric.question(key).needs_reply):
                answers[pk][key] = decided[key]
        give_labels(version, answers)
        settle(version.project, answers.keys(), version)


def _cases_of(project: Project, item_ids: Collection[int]) -> dict[int, _Case]:
    rows = Item.objects.filter(pk__in=item_ids).values_list("pk", "metadata", "source_id")
    keys = {pk: str(metadata.get(CASE_FIELD) or source_id).strip() for pk, metadata, source_id in rows}
    found = SuiteCase.objects.filter(project=project, key__in=keys.values())
    columns = found.values_list("key", "pk", "item", "item__prompt_hash", "item__category")
    cases = {row[0]: _Case(*row[1:]) for row in columns}
    return {pk: cases[key] for pk, key in keys.items() if key in cases}


def _known_answers(source_import: Import, rubric: Rubric, cases: dict[int, _Case]) -> dict[int, Answers]:
    """The request's labels from the case, and the reply's from an identical reply to it."""
    about_reply = {question.key for question in rubric.questions if question.needs_reply}
    requests = final_answers(rubric, {case.item_id for case in cases.values()})
    own = final_answers(rubric, cases.keys())
    replies = _replies(cases.keys())
    judged = _judged_replies(source_import, rubric, set(cases.values()), set(replies.values()))
    known = {}
    for pk, case in cases.items():
        answers = {key: value for key, value in requests[case.item_id].items() if key not in about_reply}
        same_reply = judged.get((case.pk, replies.get(pk)), {})
        answers |= {key: value for key, value in same_reply.items() if key in about_reply}
        known[pk] = {key: value for key, value in answers.items() if key not in own[pk]}
    return known


def _judged_replies(
    source_import: Import, rubric: Rubric, cases: set[_Case], wanted: set[str]
) -> dict[tuple[int, str | None], Answers]:
    project = source_import.project
    case_of_prompt = {case.prompt_hash: case.pk for case in cases}
    visible = Item.objects.filter(state__in=[Item.State.SETTLED, Item.State.PARTIAL], erased_at=None).exclude(
        source_import__in=hidden_imports(project).exclude(pk=source_import.pk)
    )
    same_prompt = visible.filter(prompt_hash__in=case_of_prompt).values_list("pk", "prompt_hash", "project")
    case_of = {pk: case_of_prompt[prompt] for pk, prompt, owner in same_prompt if owner == project.pk}
    case_of |= dict(
        visible.filter(case_result__case__in=[case.pk for case in cases]).values_list("pk", "case_result__case")
    )
    judged: dict[tuple[int, str | None], Answers] = {}
    for batch in batched(sorted(case_of), 500):
        matching = {pk: reply for pk, reply in _replies(batch).items() if reply in wanted}
        labels = final_answers(rubric, matching.keys())
        for pk in sorted(matching):
            # Of several copies, the earliest of those with the most labels.
            key = case_of[pk], matching[pk]
            judged[key] = max(judged.get(key, {}), labels[pk], key=len)
    return judged


def _replies(item_ids: Collection[int]) -> dict[int, str]:
    texts = ItemText.objects.filter(item__in=item_ids, item__has_reply=True)
    turns = ((pk, messages[turn]) for pk, messages, turn in texts.values_list("pk", "messages", "item__judged_turn"))
    # A reply that calls tools is more than its text.
    return {pk: reply["content"].strip() for pk, reply in turns if not reply.get("tool_calls")}


def _link(version: RubricVersion, cases: dict[int, _Case], answers: dict[int, Answers]) -> None:
    results = [CaseResult(item_id=pk, case_id=case.pk) for pk, case in cases.items()]
    CaseResult.objects.bulk_create(results, ignore_conflicts=True)
    Item.objects.filter(pk__in=cases).update(side=Side.HELDOUT)
    by_category = defaultdict(list)
    for pk, case in cases.items():
        by_category[case.category].append(pk)
    for category, ids in by_category.items():
        Item.objects.filter(pk__in=ids, category=UNCATEGORISED).update(category=category)
    give_labels(version, answers)
    settle(version.project, cases.keys(), version)
