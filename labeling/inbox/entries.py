"""What waits for one person, in all their projects. It is worked out when asked for, so nothing stale or erased stays.

An entry can be emailed, so it quotes no transcript, category or post, and names no item.
"""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from django.urls import reverse
from django.utils import timezone

from labeling.adjudication.queries import free_for
from labeling.discussion.access import readable
from labeling.discussion.meetings import is_under_way
from labeling.models import Inbox, Mention, Round
from labeling.review.history import differing_ratings
from labeling.review.queries import waiting_items
from labeling.rounds.pace import forecast
from labeling.rounds.queries import progress_of
from labeling.settlement.queries import COUNT_LIMIT
from rubrics.editor.queries import working_copy
from rubrics.queries import current_version
from workspace.access import Permission, permissions_of
from workspace.models import Project, User

SOON = timedelta(days=3)
# News that was never marked as read drops out after this.
REMEMBERED = timedelta(days=14)


class Entry(NamedTuple):
    kind: str
    project: Project
    text: str
    route: str
    arguments: tuple[object, ...]

    @property
    def url(self) -> str:
        return reverse(self.route, args=self.arguments)


class _Asking(NamedTuple):
    user: User
    project: Project
    granted: frozenset[Permission]
    since: datetime


# Its words, its page, and that page's arguments after the project.
_Found = Iterator[tuple[str, str, tuple[int, ...]]]


def inbox_of(user: User) -> Inbox:
    return Inbox.objects.filter(user=user).first() or Inbox(user=user)


def entries_for(user: User, *, since: datetime | None = None) -> list[Entry]:
    """Without the kinds that they have turned off. `since` leaves out older news."""
    inbox, entries = inbox_of(user), []
    for membership in (
        user.memberships.filter(project__archived_at=None).select_related("project").order_by("project__name")
    ):
        project = membership.project
        start = max(filter(None, [since, inbox.read_at, membership.created_at, timezone.now() - REMEMBERED]))
        asking = _Asking(user, project, permissions_of(user, project), start)
        if Permission.REVIEW in asking.granted:
            for kind, (_, find) in KINDS.items():
                found = () if kind in inbox.muted else find(asking)
                entries += [Entry(kind, project, text, route, (project.slug, *rest)) for text, route, rest in found]
    return entries


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def _work(asking: _Asking) -> _Found:
    items = waiting_items(asking.user, asking.project)
    if items.available:
        yield f"{'At least ' * items.is_partial}{_count(items.available, 'item')} to review", "review", ()
    if Permission.ADJUDICATE in asking.granted and (
        disputes := free_for(asking.user, asking.project).order_by()[:COUNT_LIMIT].count()
    ):
        yield f"{_count(disputes, 'item')} to adjudicate", "adjudicate", ()
    for meeting in asking.project.meetings.filter(ended_at=None, created_at__gt=timezone.now() - timedelta(days=1)):
        if is_under_way(meeting):
            yield "A calibration meeting is under way", "meeting", (meeting.pk,)


def _due(asking: _Asking) -> _Found:
    rounds = list(asking.project.rounds.filter(state=Round.State.OPEN, due_on__isnull=False).order_by("due_on"))
    progress = progress_of(rounds) if rounds else {}
    for round in rounds:
        outlook = forecast(round, progress[round.pk].ratings_left)
        is_soon = round.due_on and round.due_on <= timezone.localdate() + SOON
        if outlook and Permission.MANAGE in asking.granted:
            if outlook.is_late or is_soon:
                yield f"“{round}” is unfinished. {outlook.words}", "round", (round.pk,)
        elif outlook and is_soon and waiting_items(asking.user, asking.project, round.pk).available:
            yield f"“{round}” has items for you. Its date is {round.due_on:%d %b %Y}.", "review", ()


def _mentions(asking: _Asking) -> _Found:
    unread = Mention.objects.filter(user=asking.user, is_read=False, post__thread__project=asking.project)
    numbers = list(unread.values_list("post__thread__item", flat=True))
    if numbers and (count := readable(asking.user, asking.project).filter(pk__in=numbers, erased_at=None).count()):
        yield f"You were mentioned in {_count(count, 'thread')}", "discussion", ()


def _differences(asking: _Asking) -> _Found:
    recent = differing_ratings(asking.user, asking.project).filter(item__decisions__created_at__gt=asking.since)
    if count := recent.order_by().values("item").distinct().count():
        yield f"{_count(count, 'decision')} differed from your rating", "history-differences", ()


def _new_rubric(asking: _Asking) -> _Found:
    version = current_version(asking.project)
    if version.number != 1 and version.created_at > asking.since and version.created_by_id != asking.user.pk:
        yield f"Version {version.number} of the rubric is published", "rubric-version", (version.number or 0,)


def _approval(asking: _Asking) -> _Found:
    may_approve = asking.project.require_second_approval and Permission.MANAGE in asking.granted
    if may_approve and set(working_copy(asking.project).unapproved) - {asking.user}:
        yield "A draft of the rubric waits for your approval", "rubric-draft", ()


KINDS: dict[str, tuple[str, Callable[[_Asking], _Found]]] = {
    "work": ("Work that waits", _work),
    "due": ("A round’s due date", _due),
    "mention": ("A mention", _mentions),
    "difference": ("A decision that differed from mine", _differences),
    "rubric": ("A new rubric version", _new_rubric),
    "approval": ("A draft to approve", _approval),
}
