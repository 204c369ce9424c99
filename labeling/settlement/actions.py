"""The only writer of final labels, disputes and `Item.state`.

These are steps of other actions, which check permission and write the audit row. Call them inside
`changing_labels`, with up to about 500 items at a time.
"""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import NamedTuple

from django.db import connection
from django.db.models import F, QuerySet
from django.utils import timezone

from labeling.helpers.clock import changing_labels
from labeling.helpers.values import encode
from labeling.models import Answer, Decision, Dispute, FinalLabel, Item, Referral, RoundItem
from labeling.models.rounds import back_of_the_line
from labeling.settlement.evidence import Before, load_evidence
from labeling.settlement.plan import Plan, plan_item
from labeling.settlement.rules import Reason
from rubrics.models import RubricVersion
from rubrics.queries import current_version
from rubrics.schema import AnswerValue
from workspace.db import among, id_batches, insert_rows, let_others_write, raw_rows
from workspace.models import Project

Outcomes = dict[Hashable, tuple[Plan, Before]]
_MOST_OUTCOMES = 1000


class _NewLabel(NamedTuple):
    item_id: int
    question: str
    value: str
    basis: str


def settle(project: Project, item_ids: Collection[int], version: RubricVersion | None = None) -> None:
    """Brings these items' labels, disputes and states in line with their votes. Safe to repeat.

    `version` is the project's current one; pass it to save a query.
    """
    version = version or current_version(project)
    # A label is shared one step, so the followers have none of their own to pass on.
    if followers := _settle(project, version, item_ids):
        _settle(project, version, followers)


def settle_new_items(
    project: Project, version: RubricVersion, votes: Mapping[int, Hashable], outcomes: Outcomes | None = None
) -> None:
    """For items with no past: all they have is one imported round's ratings, which `votes` sums up.

    Equal votes end alike, so only one item of each kind is weighed. `outcomes` carries that to the next batch.
    """
    if project.deciding_groups.exists():  # then it matters whose the votes are
        settle(project, votes.keys(), version)
        return
    if outcomes is None:
        outcomes = {}
    if len(outcomes) > _MOST_OUTCOMES:
        outcomes.clear()
    shapes = raw_rows(
        Item.objects.filter(pk__in=among(votes)).values_list("pk", "has_reply", "is_pair"), streamed=False
    )
    kinds = {pk: (has_reply, is_pair, votes[pk]) for pk, has_reply, is_pair in shapes}
    examples = {kind: pk for pk, kind in kinds.items() if kind not in outcomes}
    evidence, before = load_evidence(examples.values())
    for kind, pk in examples.items():
        outcomes[kind] = plan_item(version.rubric, evidence[pk], accept_majority=project.accept_majority), before[pk]
    plans = {pk: outcomes[kind][0] for pk, kind in kinds.items()}
    _carry_out(project, version, plans, {pk: outcomes[kind][1] for pk, kind in kinds.items()})


def settling_rules(project: Project) -> Hashable:
    """What decides a label, besides the rubric and the votes, as it is stored now."""
    rules = ("accept_majority", "deciding_groups__question", "deciding_groups__group__members")
    return frozenset(Project.objects.filter(pk=project.pk).values_list(*rules))


def _settle(project: Project, version: RubricVersion, item_ids: Collection[int]) -> set[int]:
    """Returns the items that take their labels on the request from these."""
    evidence, before = load_evidence(item_ids)
    plans = {
        item_id: plan_item(version.rubric, found, accept_majority=project.accept_majority)
        for item_id, found in evidence.items()
    }
    _carry_out(project, version, plans, before)
    return {follower for found in evidence.values() for follower in found.followers}


def _carry_out(project: Project, version: RubricVersion, plans: dict[int, Plan], before: dict[int, Before]) -> None:
    added = [_NewLabel(item_id, key, *new) for item_id, plan in plans.items() for key, new in plan.add.items()]
    _replace_labels(version, [label_id for plan in plans.values() for label_id in plan.retire], added)
    if growing := [seat_id for plan in plans.values() for seat_id in plan.ask_one_more]:
        RoundItem.objects.filter(pk__in=growing).update(places=F("overlap") + 1, position=back_of_the_line())
    _store_disputes(project, plans, before)
    moved: dict[str, list[int]] = defaultdict(list)
    for item_id, plan in plans.items():
        if plan.state != before[item_id].state:
            moved[plan.state].append(item_id)
    for state, ids in moved.items():
        # PostgreSQL plans `among` as a join, which one rating's item is not worth.
        Item.objects.filter(pk__in=among(ids) if len(ids) > 1 else ids).update(state=state)


def settle_in_batches(project: Project, items: QuerySet[Item]) -> None:
    """For any number of items, in short transactions of its own."""
    for batch in id_batches(items):
        with changing_labels(project):
            settle(project, batch)
        let_others_write()


def mark_in_review(item_ids: Collection[int]) -> None:
    """For items that a round has just taken in. It gives the state that `settle` would, without reading votes."""
    Item.objects.filter(pk__in=among(item_ids)).exclude(state=Item.State.DISPUTED).update(state=Item.State.IN_REVIEW)


def drop_disputes(project: Project, items: QuerySet[Item]) -> None:
    """For items that are leaving the project."""
    Dispute.objects.filter(project=project, item__in=items).delete()


def settle_after_decision(project: Project, item: Item, version: RubricVersion) -> None:
    """A decision also ends the reasons that no vote could end, such as a lead's referral."""
    Dispute.objects.filter(item=item).update(reasons={})
    settle(project, [item.pk], version)


def give_labels(
    version: RubricVersion,
    answers_by_item: Mapping[int, Mapping[str, AnswerValue]],
    decision: Decision | None = None,
) -> int:
    """Stores checked answers as adjudicated labels (with a decision) or imported ones, and returns how many.

    An imported label never replaces an adjudicated one, nor returns after a change of meaning reopened it or an
    adjudicator took it back. Call `settle` afterwards.
    """
    basis = FinalLabel.Basis.ADJUDICATED if decision else FinalLabel.Basis.IMPORTED
    existing = {
        (label.item_id, label.question): label
        for label in FinalLabel.objects.current().filter(item__in=answers_by_item.keys())
    }
    outdated = set() if decision else _imported_under_earlier_meanings(version, answers_by_item.keys())
    outdated |= set() if decision else _taken_back(answers_by_item.keys())
    retired, added = [], []
    for item_id, answers in answers_by_item.items():
        for question, answer in answers.items():
            new, old = _NewLabel(item_id, question, encode(answer), basis.value), existing.get((item_id, question))
            if old and not decision and (old.basis == "adjudicated" or (old.value, old.basis) == (new.value, basis)):
                continue
            if (item_id, question, new.value) in outdated:
                continue
            retired += [old.pk] if old else []
            added.append(new)
    _replace_labels(version, retired, added, decision)
    if decision and (dispute := Dispute.objects.filter(item=decision.item_id).first()):
        decided = answers_by_item[decision.item_id]
        dispute.reasons = {key: reason for key, reason in dispute.reasons.items() if key not in decided}
        dispute.save(update_fields=["reasons"])
    return len(added)


def take_back_imported_labels(project: Project, label_ids: Collection[int]) -> None:
    """Deletes the labels of an undone import. An imported label that one replaced returns, else the votes decide."""
    labels = FinalLabel.objects.filter(pk__in=among(label_ids), basis=FinalLabel.Basis.IMPORTED)
    leaving = list(labels.order_by("-pk").values_list("item", "question", "created_at", "retired_at"))
    labels.delete()
    item_ids = {item_id for item_id, *_ in leaving}
    ends = {(item_id, question, given_at): retired_at for item_id, question, given_at, retired_at in leaving}
    replaced = FinalLabel.objects.filter(item__in=among(item_ids), basis=FinalLabel.Basis.IMPORTED)
    retired = replaced.exclude(retired_at=None).values_list("pk", "item", "question", "retired_at")
    for pk, item_id, question, at in retired:
        if at and (item_id, question, at) in ends:
            FinalLabel.objects.filter(pk=pk).update(retired_at=ends[item_id, question, at])
    settle(project, item_ids)


def withdraw_labels(item_ids: Collection[int], question: str) -> None:
    """Takes back the question's labels and the votes behind them, so that it is rated afresh. Then call `settle`."""
    items = among(item_ids)
    FinalLabel.objects.current().filter(item__in=items, question=question).update(retired_at=timezone.now())
    Answer.objects.filter(item__in=items, question=question, votes=True).update(votes=False)


def reopen_for_adjudication(project: Project, item: Item, questions: Iterable[str]) -> None:
    """Takes back these labels, keeps the votes, and holds the item until an adjudicator decides."""
    reopened = dict.fromkeys(questions, Reason.REOPENED.value)
    FinalLabel.objects.current().filter(item=item, question__in=reopened).update(retired_at=timezone.now())
    dispute = Dispute.objects.filter(item=item).first() or Dispute(item=item, project=project, reasons={})
    dispute.reasons |= reopened
    dispute.save()
    settle(project, [item.pk])


def _imported_under_earlier_meanings(version: RubricVersion, item_ids: Collection[int]) -> set[tuple[int, str, str]]:
    if version.number == 1:
        return set()
    retired = FinalLabel.objects.filter(item__in=item_ids, basis=FinalLabel.Basis.IMPORTED, retired_at__isnull=False)
    return {
        (item_id, question, value)
        for item_id, question, value, meanings in retired.values_list("item", "question", "value", "version__meanings")
        if meanings.get(question) != version.meanings.get(question)
    }


def _taken_back(item_ids: Collection[int]) -> set[tuple[int, str, str]]:
    referrals = Referral.objects.filter(item__in=item_ids).values_list("item", "questions")
    referred = {(item_id, question) for item_id, questions in referrals for question in questions}
    retired = FinalLabel.objects.filter(item__in={item_id for item_id, _ in referred}, retired_at__isnull=False)
    return {label for label in retired.values_list("item", "question", "value") if label[:2] in referred}


def _replace_labels(
    version: RubricVersion, retired: list[int], added: list[_NewLabel], decision: Decision | None = None
) -> None:
    now = timezone.now()
    if retired:
        FinalLabel.objects.filter(pk__in=retired).update(retired_at=now)
    insert_rows(
        FinalLabel,
        _NewLabel._fields,
        added,
        project=version.project_id,
        version=version.pk,
        decision=decision and decision.pk,
        created_at=connection.ops.adapt_datetimefield_value(now),
    )


def _store_disputes(project: Project, plans: dict[int, Plan], before: dict[int, Before]) -> None:
    if ended := [
        item_id for item_id, plan in plans.items() if not plan.reasons and before[item_id].reasons is not None
    ]:
        Dispute.objects.filter(item__in=ended).delete()
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    new, changed = [], []
    for item_id, plan in ((item_id, plan) for item_id, plan in plans.items() if plan.reasons):
        never_event, old = Reason.NEVER_EVENT in plan.reasons.values(), before[item_id]
        if old.reasons is None:
            new.append((item_id, project.pk, json.dumps(plan.reasons), plan.spread, never_event, now))
        elif plan.reasons != old.reasons or not math.isclose(plan.spread, old.spread or 0):
            changed.append(
                Dispute(
                    item_id=item_id, project=project, reasons=plan.reasons, spread=plan.spread, never_event=never_event
                )
            )
    insert_rows(Dispute, ("item", "project", "reasons", "spread", "never_event", "created_at"), new)
    Dispute.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["item"], update_fields=["reasons", "spread", "never_event"]
    )
