"""Taking labels back: to the reviewers, or to the adjudicators' queue. The earlier labels stay in the history."""

from collections.abc import Collection

from labeling.adjudication.actions import (
    check_may_decide,
    check_not_held,
    check_unchanged,
    checked_reason,
    refresh_ambiguity,
)
from labeling.helpers.blindness import bar_readers_of_the_request, disclose
from labeling.helpers.clock import changing_labels
from labeling.helpers.values import chosen
from labeling.models import Dispute, FinalLabel, Item, Referral, Round
from labeling.rounds.filling import add_to_round
from labeling.rounds.places import places_on
from labeling.rounds.plan import possible_reviewers
from labeling.settlement.actions import reopen_for_adjudication, settle, withdraw_labels
from rubrics.models import RubricVersion
from rubrics.queries import current_version
from rubrics.schema import Rubric
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import User


def send_back(
    actor: User, item: Item, questions: Collection[str] = (), *, reason: str = "", seen: str | None = None
) -> Round:
    """Has the questions rated afresh, blind, with those that depend on them. By default, the disputed ones.

    `seen` is the item's stamp when it was shown. Asking again, with nothing rated since, does nothing more.
    """
    check_may_decide(actor, item)
    project = item.project
    with changing_labels(project):
        if repeated := _round_of_the_same_request(actor, item, questions, reason):
            return repeated
        check_not_held(actor, item)
        check_unchanged(item, seen)
        dispute = Dispute.objects.filter(item=item).first()
        if dispute and dispute.never_event:
            raise ConflictError("A possible never-event is confirmed or dismissed here. It cannot be sent back.")
        if not Item.objects.ratable().filter(pk=item.pk).exists():
            raise ConflictError("This item is broken or is a worked example, so no round can offer it.")
        version = current_version(project)
        keys = _with_dependents(version.rubric, questions or (dispute.reasons if dispute else _labelled(item)))
        if _confirms_a_never_event(item, version.rubric, keys):
            raise ConflictError("Only a decision can undo a confirmed never-event. Reopen or overrule it.")
        disclose(actor, project, Item.objects.filter(pk=item.pk))
        if not all(version.rubric.question(key).needs_reply for key in keys):
            bar_readers_of_the_request(project, item)
        overlap = _reviewers_for(item)
        for key in keys:
            withdraw_labels([item.pk], key)
        if dispute:
            dispute.reasons = {key: why for key, why in dispute.reasons.items() if key not in keys}
            dispute.claimed_by = dispute.claimed_until = None
            dispute.save()
        round = _round_for(actor, item, version, overlap)
        add_to_round(round, [item.pk], overlap=overlap, questions=keys)
        settle(project, [item.pk], version)
        _record(actor, item, Referral.Kind.SENT_BACK, keys, reason)
    return round


def reopen(
    actor: User, item: Item, questions: Collection[str] = (), *, reason: str = "", seen: str | None = None
) -> None:
    """Takes back final labels, by default all, and queues the item for a decision."""
    require(actor, Permission.ADJUDICATE, item.project)
    if item.erased_at:
        raise ConflictError("This item's text has been erased.")
    with changing_labels(item.project):
        check_unchanged(item, seen)
        labelled = _labelled(item)
        if missing := set(questions) - set(labelled):
            raise ConflictError(f"{min(missing)!r} has no final label to reopen.")
        if not labelled:
            raise ConflictError("This item has no final label to reopen.")
        keys = [key for key in labelled if key in questions or not questions]
        reopen_for_adjudication(item.project, item, keys)
        _record(actor, item, Referral.Kind.REOPENED, keys, reason)


def _round_of_the_same_request(actor: User, item: Item, questions: Collection[str], reason: str) -> Round | None:
    """With the dispute gone, a repeat would go on to take back every other label."""
    last = item.referrals.order_by("pk").last()
    if last is None or (last.kind, last.adjudicator_id) != (Referral.Kind.SENT_BACK, actor.pk):
        return None
    if last.reason != checked_reason(reason) or not set(questions) <= set(last.questions):
        return None
    if any(rows.filter(created_at__gt=last.created_at).exists() for rows in (item.ratings, item.final_labels)):
        return None
    rounds = item.project.rounds.filter(kind=Round.Kind.SENT_BACK, round_items__item=item)
    return rounds.exclude(state=Round.State.CLOSED).order_by("pk").last()


def _labelled(item: Item) -> list[str]:
    labelled = set(FinalLabel.objects.current().filter(item=item).values_list("question", flat=True))
    return [key for key in current_version(item.project).rubric.question_keys if key in labelled]


def _confirms_a_never_event(item: Item, rubric: Rubric, keys: Collection[str]) -> bool:
    labels = FinalLabel.objects.current().filter(item=item, question__in=keys).values_list("question", "value")
    return any(rubric.question(key).keys_meaning("never_event") & set(chosen(value)) for key, value in labels)


def _with_dependents(rubric: Rubric, keys: Collection[str]) -> list[str]:
    if unknown := set(keys) - set(rubric.question_keys):
        raise InputError(f"The rubric has no question {min(unknown)!r}. It has: {', '.join(rubric.question_keys)}.")
    if not keys:
        raise ConflictError("This item has no dispute or final label to send back.")
    found: list[str] = []
    for question in rubric.questions:
        if question.key in keys or question.when.keys() & found:
            found.append(question.key)
    return found


def _reviewers_for(item: Item) -> int:
    """As many as the item had, as far as there are people who have not seen the answers."""
    blind = possible_reviewers(item.project).exclude(pk__in=item.disclosures.values("user"))
    if not blind:
        raise ConflictError("Every reviewer has seen this item's answers, so nobody could rate it afresh.")
    latest = item.round_items.filter(is_gold=False).exclude(round__kind=Round.Kind.PRACTICE).order_by("pk").last()
    overlap = max(1, min(len(blind), latest.overlap if latest else 2))
    able = {each: blind.filter(reviewer_groups=each.group).count() for each in places_on(item)}
    if lacking := next((each.group for each, people in able.items() if not people), None):
        raise ConflictError(f"This item needs someone of {lacking}, and none of them could rate it afresh.")
    if any(people < min(each.places, overlap) for each, people in able.items()):
        return min(overlap, sum(min(each.places, people) for each, people in able.items()))
    return overlap


def _round_for(actor: User, item: Item, version: RubricVersion, overlap: int) -> Round:
    shared = {"kind": Round.Kind.SENT_BACK, "state": Round.State.OPEN, "version": version}
    found = item.project.rounds.filter(**shared, overlap=overlap).exclude(pk__in=item.round_items.values("round"))
    return found.order_by("pk").first() or item.project.rounds.create(
        **shared,
        name="Sent back by adjudicators",
        questions=list(version.rubric.question_keys),
        overlap=overlap,
        selection=Round.Selection.DISPUTED,
        created_by=actor,
    )


def _record(actor: User, item: Item, kind: Referral.Kind, questions: list[str], reason: str) -> None:
    Referral.objects.create(item=item, adjudicator=actor, kind=kind, questions=questions, reason=checked_reason(reason))
    refresh_ambiguity(item)
    audit(actor, f"item.{kind}", item.project, item, questions=questions)
