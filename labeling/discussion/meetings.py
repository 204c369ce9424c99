"""A calibration meeting: everyone answers one case blind, the lead reveals the answers, and records the outcome."""

from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from labeling.adjudication.actions import check_unchanged, decide
from labeling.adjudication.queries import is_barred
from labeling.discussion.access import give_up_rating
from labeling.discussion.proposals import propose
from labeling.discussion.threads import checked_text, write_post
from labeling.helpers.categories import opted_out
from labeling.helpers.clock import changing_labels
from labeling.helpers.values import encode
from labeling.models import Item, Meeting, MeetingCase
from rubrics.queries import current_version
from rubrics.schema import AnswerError, Rubric, clean_answers
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.db import among
from workspace.errors import ConflictError, InputError
from workspace.models import Project, User
from workspace.text import storable

MOST_CASES = 50

Outcome = MeetingCase.Outcome


@transaction.atomic
def start_meeting(
    actor: User, project: Project, *, name: str = "", numbers: Sequence[int] = (), size: int = 10
) -> Meeting:
    """On the items with these numbers, or else on the `size` most disputed."""
    require(actor, Permission.MANAGE, project)
    numbers = list(dict.fromkeys(numbers))
    if not 1 <= (len(numbers) or size) <= MOST_CASES:
        raise InputError(f"A meeting has 1 to {MOST_CASES} cases.")
    items = Item.objects.of(project).filter(erased_at=None, is_broken=False)
    found = set(items.filter(pk__in=among(each for each in numbers if 0 < each < 2**63)).values_list("pk", flat=True))
    if missing := [number for number in numbers if number not in found]:
        raise InputError(f"There is no item {missing[0]}, or it is erased or set aside.")
    # The lead's page would not show such a case, so nobody could move the meeting on.
    unwanted = opted_out(actor, project)
    if barred := items.filter(pk__in=found, category__in=unwanted).first():
        raise InputError(f"Item {barred.pk} is in a category that you have opted out of.")
    if not (numbers := numbers or _most_disputed(items.exclude(category__in=unwanted), size)):
        raise InputError("No item is in dispute. Give the numbers of the items to discuss.")
    name = storable(name).strip()[:200] or f"Meeting of {timezone.localdate():%Y-%m-%d}"
    meeting = project.meetings.create(name=name, version=current_version(project), created_by=actor)
    MeetingCase.objects.bulk_create(MeetingCase(meeting=meeting, item_id=number) for number in numbers)
    if actor.kind == User.Kind.PERSON:
        meeting.people.add(actor)
    audit(actor, "meeting.started", project, meeting, cases=len(numbers))
    return meeting


def _most_disputed(items: QuerySet[Item], size: int) -> list[int]:
    disputed = items.filter(dispute__isnull=False).order_by("-dispute__spread", "pk")
    return list(disputed.values_list("pk", flat=True)[:size])


def current_case(meeting: Meeting) -> MeetingCase | None:
    """None once the meeting is over. An item that was erased meanwhile is passed over."""
    cases = meeting.cases.filter(outcome="", item__erased_at=None, item__source_import__state="committed")
    return None if meeting.ended_at else cases.select_related("item__text", "item__project").order_by("pk").first()


def is_under_way(meeting: Meeting) -> bool:
    return not meeting.ended_at and current_case(meeting) is not None


@transaction.atomic
def join(actor: User, meeting: Meeting) -> None:
    """From now on the actor is shown the revealed answers, and gives up rating those items in rounds."""
    require(actor, Permission.REVIEW, meeting.project)
    if not meeting.people.filter(pk=actor.pk).exists():
        meeting.people.add(actor)
        audit(actor, "meeting.joined", meeting.project, meeting)


def answer(actor: User, meeting: Meeting, case_id: int, answers: Mapping[str, object]) -> bool:
    """Returns whether it counts as a first answer. One that arrives after the reveal is kept apart."""
    require(actor, Permission.REVIEW, meeting.project)
    with transaction.atomic():
        case = _locked(meeting, case_id)
        if not meeting.people.filter(pk=actor.pk).exists() or case.item.category in opted_out(actor, meeting.project):
            raise ConflictError("Join the meeting first. You cannot answer a case whose category you opted out of.")
        is_blind = case.revealed_at is None
        cleaned = _cleaned(meeting.version.rubric, case.item, answers)
        case.answers.update_or_create(user=actor, is_blind=is_blind, defaults={"answers": cleaned})
        audit(actor, "meeting.answered", meeting.project, case.item, meeting=meeting.pk, is_blind=is_blind)
    return is_blind


@transaction.atomic
def reveal(actor: User, meeting: Meeting, case_id: int) -> None:
    require(actor, Permission.MANAGE, meeting.project)
    case = _locked(meeting, case_id)
    if case.revealed_at is None:
        case.revealed_at = timezone.now()
        case.save(update_fields=["revealed_at"])
        audit(actor, "meeting.revealed", meeting.project, case.item, meeting=meeting.pk)


def record_outcome(
    actor: User,
    meeting: Meeting,
    case_id: int,
    outcome: str,
    note: str = "",
    answers: Mapping[str, object] | None = None,
    *,
    seen: str | None = None,
) -> None:
    """Moves the meeting on. A decision is an adjudication like any other, of the item as its stamp `seen` found it."""
    project, note = meeting.project, checked_text(note)
    require(actor, Permission.MANAGE, project)
    if outcome not in Outcome.values:
        raise InputError(f"The outcome is one of: {', '.join(Outcome.values)}.")
    with changing_labels(project):
        case = _locked(meeting, case_id)
        if case.revealed_at is None:
            raise ConflictError("Reveal the answers first.")
        give_up_rating(actor, case.item)
        if outcome == Outcome.DECISION:
            if is_barred(actor, case.item):
                raise ConflictError("You rated this item, so someone else decides it. You can leave it open for them.")
            check_unchanged(case.item, seen)
            case.decided = _cleaned(current_version(project).rubric, case.item, answers or {})
            decide(actor, case.item, answers or {}, reason=note or f"Agreed in {meeting}.", overrule=True, seen=seen)
        elif outcome == Outcome.OPEN:
            write_post(actor, case.item, note)
        elif outcome == Outcome.PROPOSAL:
            propose(actor, case.item, note, project.proposals.filter(text=note, dealt_with_at=None).first())
        case.outcome, case.note = outcome, note
        case.save(update_fields=["outcome", "note", "decided"])
        audit(actor, "meeting.outcome", project, case.item, meeting=meeting.pk, outcome=outcome)
        if current_case(meeting) is None:
            end_meeting(actor, meeting)


@transaction.atomic
def end_meeting(actor: User, meeting: Meeting) -> None:
    require(actor, Permission.MANAGE, meeting.project)
    if Meeting.objects.filter(pk=meeting.pk, ended_at=None).update(ended_at=timezone.now()):
        audit(actor, "meeting.ended", meeting.project, meeting)


def _locked(meeting: Meeting, case_id: int) -> MeetingCase:
    """The meeting's row orders an answer against the reveal."""
    meeting.ended_at = Meeting.objects.select_for_update().get(pk=meeting.pk).ended_at
    case = current_case(meeting)
    if case is None or case.pk != case_id:
        raise ConflictError("The meeting has moved on from that case.")
    return case


def _cleaned(rubric: Rubric, item: Item, answers: Mapping[str, object]) -> dict[str, str]:
    asked = [question.key for question in rubric.questions_with_options]
    try:
        cleaned = clean_answers(rubric, answers, has_reply=item.has_reply, is_pair=item.is_pair, asked=asked)
    except AnswerError as error:
        raise InputError(str(error)) from error
    return {key: encode(value) for key, value in cleaned.items()}
