"""Writing in a thread, and ending it."""

import re

from django.db import transaction
from django.utils import timezone

from labeling.discussion.access import discussable, readable
from labeling.discussion.proposals import propose
from labeling.helpers.clock import changing_labels
from labeling.models import Item, Mention, Post, Proposal, Thread
from labeling.revision.examples import make_example
from labeling.rounds.plan import possible_reviewers
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import User
from workspace.text import storable

LONGEST_POST = 10_000

_MENTION = re.compile(r"(?<!\w)@([\w.@+-]*\w)")


def checked_text(text: str) -> str:
    if len(text := storable(text).strip()) > LONGEST_POST:
        raise InputError(f"That is {len(text):,} characters, and the most is {LONGEST_POST:,}.")
    return text


def write_post(actor: User, item: Item, text: str) -> Post:
    """Opens the thread if need be. It shows the author nothing, so they can ask before they have rated."""
    if not discussable(actor, item.project).filter(pk=item.pk).exists():
        raise ConflictError("You cannot discuss this item.")
    if not (text := checked_text(text)):
        raise InputError("Write something first.")
    return _add(actor, item, text)


def names_of_nobody(post: Post) -> list[str]:
    """What looks like a mention, and called no one."""
    known = {user.username.casefold() for user in possible_reviewers(post.thread.project)}
    return [name for name in dict.fromkeys(_MENTION.findall(post.text)) if name.casefold() not in known]


def end_thread(
    actor: User, item: Item, outcome: str, text: str = "", *, last_post: int | None = None, join: Proposal | None = None
) -> Post:
    """`last_post` is the newest that its author saw. A proposal is new, in the words of `text`, unless it joins one."""
    project, text = item.project, checked_text(text)
    require(actor, Permission.ADJUDICATE, project)
    if outcome not in Thread.Outcome.values:
        raise InputError(f"A thread ends in one of: {', '.join(Thread.Outcome.values)}.")
    with changing_labels(project):
        thread = Thread.objects.filter(item=item, outcome="", item__in=readable(actor, project)).first()
        if thread is None:
            raise ConflictError("There is no open thread on this item that you have read.")
        if last_post is not None and thread.posts.filter(pk__gt=last_post).exists():
            raise ConflictError("Someone has written since. Read that first.")
        if outcome == Thread.Outcome.DECISION and not item.final_labels.current().exclude(decision=None).exists():
            raise InputError("Decide the item first. The thread can then end in that decision.")
        if outcome == Thread.Outcome.EXAMPLE:
            make_example(actor, item)
        if outcome == Thread.Outcome.PROPOSAL:
            propose(actor, item, text, join)
        return _add(actor, item, text, outcome)


def _add(actor: User, item: Item, text: str, outcome: str = "") -> Post:
    project = item.project
    with transaction.atomic():
        # An erasure takes this row too, so that no words slip in behind it.
        if not Item.objects.select_for_update().filter(pk=item.pk, erased_at=None).exists():
            raise ConflictError("This item has been erased.")
        state = {"project": project, "outcome": outcome, "active_at": timezone.now()}
        post = Thread.objects.update_or_create(item=item, defaults=state)[0].posts.create(
            author=actor, text=text, outcome=outcome
        )
        names = {name.casefold() for name in _MENTION.findall(text)}
        called = [user for user in possible_reviewers(project) if user.username.casefold() in names and user != actor]
        Mention.objects.bulk_create(Mention(post=post, user=user) for user in called)
        audit(actor, "thread.ended" if outcome else "thread.posted", project, item, outcome=outcome or None)
    return post
