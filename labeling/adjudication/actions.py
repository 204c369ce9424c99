from collections.abc import Collection, Mapping
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from labeling.adjudication import queries
from labeling.adjudication.answers import labels_to_give
from labeling.conversation.privacy import shown_messages
from labeling.helpers.blindness import disclose
from labeling.helpers.clock import changing_labels
from labeling.items.history import can_be_a_reply
from labeling.ledger.linking import pass_on_decision
from labeling.messages import repeats_reply
from labeling.models import CorrectedReply, Decision, Dispute, FinalLabel, Item
from labeling.settlement.actions import give_labels, settle_after_decision, withdraw_labels
from labeling.settlement.queries import final_answers
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import Project, User
from workspace.text import storable

MAX_REASON = 10_000
MAX_REPLY = 100_000
_WITHDRAWN = "Its author has replaced or withdrawn that suggestion. Load the item again."


def claim_next(actor: User, project: Project, skip: Collection[int] = ()) -> Dispute | None:
    """Holds the next dispute for this adjudicator. Asking again returns the same one, unless it is in `skip`."""
    require(actor, Permission.ADJUDICATE, project)
    free = queries.free_for(actor, project).exclude(item__in=skip)
    # Another adjudicator can win the row between reading and updating it.
    while dispute := free.filter(claimed_by=actor).first() or queries.most_urgent(free):
        if _hold(actor, project, dispute.pk):
            return Dispute.objects.select_related("item").filter(pk=dispute.pk).first()
    release(actor, project)
    return None


def claim(actor: User, item: Item) -> None:
    """Holds this item's dispute, if it has one."""
    check_may_decide(actor, item)
    if not _hold(actor, item.project, item.pk):
        check_not_held(actor, item)


def release(actor: User, project: Project) -> None:
    Dispute.objects.filter(project=project, claimed_by=actor).update(claimed_by=None, claimed_until=None)


def decide(
    actor: User,
    item: Item,
    answers: Mapping[str, object],
    *,
    reason: str = "",
    cause: str = "",
    corrected_reply: str = "",
    approved_answer: int | None = None,
    approved_reply: int | None = None,
    overrule: bool = False,
    seen: str | None = None,
    sent_before: Collection[tuple[str, str]] = (),
) -> Decision:
    """Answers every disputed question. Changing a label that is not in dispute takes `overrule` and a reason.

    `seen` is the item's `queries.stamp` when it was shown, so that nobody decides on stale evidence. `sent_before`
    holds the reason and cause of earlier tries that got no answer. If one of them was stored, this takes its place.
    """
    check_may_decide(actor, item)
    reason = checked_reason(reason)
    if cause not in {"", *Decision.Cause.values}:
        raise InputError(f"The cause is one of: {', '.join(Decision.Cause.values)}.")
    project = item.project
    with changing_labels(project):
        version = current_version(project)
        settled = final_answers(version.rubric, [item.pk])[item.pk]
        dispute = Dispute.objects.filter(item=item).first()
        disputed = set(dispute.reasons) if dispute else set()
        given, ruled_out = labels_to_give(version.rubric, item, answers, settled, disputed)
        changed = {key for key in given.keys() - disputed if given[key] != settled.get(key)}
        if not (dispute or changed) and (repeated := _same_decision(actor, item, reason, cause)):
            _keep_reply(actor, item, corrected_reply, approved_answer, approved_reply)
            return repeated
        check_not_held(actor, item)
        if amended := _questions_of_stored_try(actor, item, seen, sent_before):
            disputed, changed = disputed | amended, changed - amended
        else:
            check_unchanged(item, seen)
        if not overrule and (not (dispute or amended) or changed & settled.keys()):
            raise ConflictError("That is not waiting for a decision. To replace a final label, overrule it.")
        if changed & settled.keys() and not reason:
            raise InputError("Give a reason for overruling a final label.")
        # A label that is left as it was keeps its basis, unless confirming it is the whole decision.
        decided = {key: value for key, value in given.items() if key in disputed | changed} or given
        if not decided:
            raise InputError("Answer at least one question.")
        decision = Decision.objects.create(item=item, adjudicator=actor, reason=reason, cause=cause)
        give_labels(version, {item.pk: decided}, decision)
        for key in ruled_out:
            withdraw_labels([item.pk], key)
        settle_after_decision(project, item, version)
        pass_on_decision(version, item, decided)
        refresh_ambiguity(item)
        _keep_reply(actor, item, corrected_reply, approved_answer, approved_reply)
        disclose(actor, project, Item.objects.filter(pk=item.pk))
        overruled = sorted(changed & settled.keys())
        audit(actor, "item.decided", project, item, questions=sorted(decided), overruled=overruled, cause=cause)
    return decision


def set_corrected_reply(actor: User, item: Item, text: str, answer_id: int | None) -> CorrectedReply:
    """The adjudicator's own text if there is any, or else a reviewer's."""
    if answer_id and not text.strip():
        return approve_written_answer(actor, item, answer_id)
    return write_corrected_reply(actor, item, text)


def write_corrected_reply(actor: User, item: Item, text: str, *, author: User | None = None) -> CorrectedReply:
    """An adjudicator's own text needs no further approval. The newest approved reply is the one exported."""
    check_may_correct(actor, item)
    if not text.strip() or len(text) > MAX_REPLY:
        raise InputError(f"A corrected reply has from 1 to {MAX_REPLY:,} characters.")
    _check_differs(item, text)
    with changing_labels(item.project):
        current = queries.approved_reply(item)
        if current and current.text == storable(text):
            return current
        reply = item.corrected_replies.create(text=storable(text), written_by=author or actor, approved_by=actor)
        audit(actor, "reply.approved" if author else "reply.written", item.project, item)
    return reply


def approve_written_answer(actor: User, item: Item, answer_id: int) -> CorrectedReply:
    """Takes what a reviewer wrote for a text question about the reply as the corrected reply."""
    check_may_correct(actor, item)
    answer = item.answers.filter(pk=answer_id).select_related("reviewer", "rating__version").first()
    if answer is None or not can_be_a_reply(answer.rating.version.rubric.question(answer.question)):
        raise InputError("That is not a reviewer's written answer about this item's reply.")
    if item.ratings.filter(supersedes=answer.rating_id).exists():
        raise ConflictError(_WITHDRAWN)
    return write_corrected_reply(actor, item, answer.value, author=answer.reviewer)


def approve_corrected_reply(actor: User, reply: CorrectedReply, *, approved: bool = True) -> None:
    """Makes this the item's one approved reply, or takes its approval back."""
    check_may_correct(actor, reply.item)
    with changing_labels(reply.item.project):
        reply.refresh_from_db(fields=["approved_by", "withdrawn_at"])
        if approved:
            _check_differs(reply.item, reply.text)
            if reply.withdrawn_at and not reply.approved_by_id:
                raise ConflictError(_WITHDRAWN)
        if approved or reply == queries.approved_reply(reply.item):
            reply.item.corrected_replies.update(approved_by=None)
        reply.approved_by = actor if approved else None
        reply.save(update_fields=["approved_by"])
        audit(actor, "reply.approved" if approved else "reply.withdrawn", reply.item.project, reply.item)


def _check_differs(item: Item, text: str) -> None:
    forms = (item.text.messages, shown_messages(item.project, [item])[item.pk])
    if any(repeats_reply(text, messages, item.judged_turn) for messages in forms):
        raise InputError("That says the same as the assistant’s reply, so it corrects nothing.")


def check_may_decide(actor: User, item: Item) -> None:
    require(actor, Permission.ADJUDICATE, item.project)
    if item.erased_at:
        raise ConflictError("This item's text has been erased.")
    if queries.is_barred(actor, item):
        raise PermissionDenied("You rated this item, so someone else decides it. A lead can allow it in the settings.")


def check_may_correct(actor: User, item: Item) -> None:
    require(actor, Permission.ADJUDICATE, item.project)
    if item.erased_at:
        raise ConflictError("This item's text has been erased.")
    if not item.has_reply:
        raise InputError("This item has no reply to correct.")


def check_not_held(actor: User, item: Item) -> None:
    held = Dispute.objects.filter(item=item, claimed_until__gt=timezone.now(), claimed_by__isnull=False)
    if dispute := held.exclude(claimed_by=actor).first():
        raise ConflictError(f"{dispute.claimed_by} has this item open. Take another, or try again later.")


def check_unchanged(item: Item, seen: str | None) -> None:
    if seen is not None and seen != queries.stamp(item):
        raise ConflictError("This item changed while you had it open. Load it again before you decide.")


def checked_reason(reason: str) -> str:
    if len(reason) > MAX_REASON:
        raise InputError(f"A reason has at most {MAX_REASON:,} characters.")
    return storable(reason).strip()


def refresh_ambiguity(item: Item) -> None:
    """An item is ambiguous for as long as one of its labels comes from a decision that said so."""
    doubted = FinalLabel.objects.current().filter(item=OuterRef("pk"), decision__cause=Decision.Cause.AMBIGUOUS)
    Item.objects.filter(pk=item.pk).update(is_ambiguous=Exists(doubted))


@transaction.atomic
def _hold(actor: User, project: Project, item_id: int) -> bool:
    until = timezone.now() + timedelta(minutes=project.claim_minutes)
    if not Dispute.objects.filter(queries.not_held_against(actor), pk=item_id).update(
        claimed_by=actor, claimed_until=until
    ):
        return False
    others = Dispute.objects.filter(project=project, claimed_by=actor).exclude(pk=item_id)
    others.update(claimed_by=None, claimed_until=None)
    return True


def _same_decision(actor: User, item: Item, reason: str, cause: str) -> Decision | None:
    latest = item.decisions.filter(labels__isnull=False, labels__retired_at=None).order_by("pk").last()
    is_same = latest and (latest.adjudicator_id, latest.reason, latest.cause) == (actor.pk, reason, cause)
    return latest if is_same else None


def _questions_of_stored_try(actor: User, item: Item, seen: str | None, tries: Collection[tuple[str, str]]) -> set[str]:
    stored = queries.only_decision_since(item, seen) if seen and tries else None
    tried = {(actor.pk, storable(reason).strip(), cause) for reason, cause in tries}
    if stored is None or (stored.adjudicator_id, stored.reason, stored.cause) not in tried:
        return set()
    return set(stored.labels.values_list("question", flat=True))


def _keep_reply(actor: User, item: Item, text: str, answer_id: int | None, reply_id: int | None) -> None:
    if text.strip() or answer_id:
        set_corrected_reply(actor, item, text, answer_id)
    elif reply_id:
        suggested = item.corrected_replies.filter(pk=reply_id).first()
        if suggested is None:
            raise InputError("That is not a reply that was suggested for this item.")
        approve_corrected_reply(actor, suggested)
