from dataclasses import dataclass

from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from labeling.helpers.categories import opted_out
from labeling.models import Answer, Appeal, CorrectedReply, Decision, Dispute, Item
from labeling.models.items import hidden_imports
from labeling.settlement.queries import COUNT_LIMIT
from rubrics.queries import published_versions
from workspace.models import Project, User


@dataclass(frozen=True)
class Backlog:
    """Each count stops at `COUNT_LIMIT`."""

    waiting: int
    never_events: int
    held_by_others: int
    rated_by_you: int


def waiting(project: Project) -> QuerySet[Dispute]:
    """Possible never-events first, then the widest disagreement, then the oldest item."""
    disputes = Dispute.objects.filter(
        Q(item__is_broken=False) | Q(never_event=True), project=project, item__erased_at=None
    )
    return disputes.exclude(item__source_import__in=hidden_imports(project)).order_by(
        "-never_event", "-spread", "item_id"
    )


def not_held_against(actor: User) -> Q:
    return Q(claimed_by=None) | Q(claimed_by=actor) | Q(claimed_until__lte=timezone.now())


def free_for(actor: User, project: Project) -> QuerySet[Dispute]:
    free = waiting(project).filter(not_held_against(actor)).exclude(item__category__in=opted_out(actor, project))
    return free if project.allow_own_adjudication else free.filter(~rated_by(actor))


def most_urgent(disputes: QuerySet[Dispute]) -> Dispute | None:
    """The oldest appeal goes ahead of everything but a never-event."""
    first = disputes.first()
    if first is None or first.never_event:
        return first
    appeal = Appeal.objects.filter(Exists(disputes.filter(item=OuterRef("item")))).order_by("pk").first()
    return (appeal and disputes.filter(item=appeal.item_id).first()) or first


def backlog(actor: User, project: Project) -> Backlog:
    disputes = waiting(project).order_by()
    head = disputes[:COUNT_LIMIT]
    held = disputes.filter(claimed_by__isnull=False, claimed_until__gt=timezone.now()).exclude(claimed_by=actor)
    own = Dispute.objects.filter(rated_by(actor), pk__in=head.values("pk"))
    return Backlog(
        waiting=head.count(),
        never_events=disputes.filter(never_event__in=[True])[:COUNT_LIMIT].count(),
        held_by_others=held.count(),
        rated_by_you=0 if project.allow_own_adjudication else own.count(),
    )


def rated_by(actor: User) -> Exists:
    """On items or disputes, which share their key."""
    return Exists(_answers_by(actor).filter(item=OuterRef("pk")))


def is_barred(actor: User, item: Item) -> bool:
    """By default nobody adjudicates their own rating."""
    return not item.project.allow_own_adjudication and _answers_by(actor).filter(item=item).exists()


def stamp(item: Item) -> str:
    """Changes with every rating, label and referral of the item, and with the rubric."""
    rows = (item.ratings, item.final_labels, item.referrals, published_versions(item.project))
    return "-".join(str(related.aggregate(last=Max("pk"))["last"] or 0) for related in rows)


def only_decision_since(item: Item, seen: str) -> Decision | None:
    """The decision that is all that has happened to the item since it had this stamp."""
    then, now = seen.split("-"), stamp(item).split("-")
    if len(then) != len(now) or not then[1].isdecimal() or [then[0], *then[2:]] != [now[0], *now[2:]]:
        return None
    decisions = list(item.decisions.filter(labels__pk__gt=int(then[1][:18])).distinct())
    return decisions[0] if len(decisions) == 1 else None


def approved_reply(item: Item) -> CorrectedReply | None:
    return item.corrected_replies.filter(approved_by__isnull=False).order_by("pk").last()


def _answers_by(actor: User) -> QuerySet[Answer]:
    return Answer.objects.filter(reviewer=actor).exclude(standing__in=[Answer.Standing.PRACTICE, Answer.Standing.GOLD])
