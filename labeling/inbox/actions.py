import logging
from collections.abc import Collection
from datetime import datetime, time
from itertools import groupby
from smtplib import SMTPException, SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from labeling.inbox.entries import KINDS, Entry, entries_for
from labeling.models import Inbox
from workspace.audit.actions import audit
from workspace.errors import InputError
from workspace.models import User
from workspace.web.links import absolute_url

logger = logging.getLogger(__name__)

MORNING = time(7)


def can_send_mail() -> bool:
    return "dummy" not in settings.EMAIL_BACKEND


@transaction.atomic
def choose(actor: User, kinds: Collection[str], *, daily_email: bool) -> None:
    if unknown := set(kinds) - KINDS.keys():
        raise InputError(f"{min(unknown)!r} is not one of: {', '.join(KINDS)}.")
    if daily_email and not actor.email:
        raise InputError("Add an email address to your account first.")
    muted = [kind for kind in KINDS if kind not in kinds]
    Inbox.objects.update_or_create(user=actor, defaults={"muted": muted, "daily_email": daily_email})
    audit(actor, "inbox.chosen", None, actor, muted=muted, daily_email=daily_email)


def mark_read(actor: User, until: datetime) -> None:
    """`until` is when they looked, so that later news stays."""
    Inbox.objects.get_or_create(user=actor)
    until = min(until, timezone.now())
    Inbox.objects.filter(Q(read_at=None) | Q(read_at__lt=until), user=actor).update(read_at=until)


def send_daily_emails() -> None:
    """At most one a day to each person, from the morning on, and none if nothing waits."""
    now = timezone.localtime()
    if now.time() < MORNING or not can_send_mail():
        return
    due = (
        Inbox.objects.filter(daily_email=True, user__is_active=True)
        .exclude(user__email="")
        .exclude(emailed_on=now.date())
    )
    for inbox in due.select_related("user").order_by("pk"):
        # Whichever worker takes the row sends the message.
        if due.filter(pk=inbox.pk).update(emailed_on=now.date()):
            since = datetime.combine(inbox.emailed_on, MORNING, now.tzinfo) if inbox.emailed_on else None
            try:
                _send(inbox.user, entries_for(inbox.user, since=since))
            except SMTPRecipientsRefused:  # one dead address must not keep everyone after it waiting
                logger.warning("The mail server refused the address of account %s", inbox.pk)
            except (OSError, SMTPException) as error:
                logger.warning("The daily email could not be sent (%s), and will be tried again", type(error).__name__)
                Inbox.objects.filter(pk=inbox.pk).update(emailed_on=inbox.emailed_on)
                return


def _send(user: User, entries: list[Entry]) -> None:
    lines = []
    for project, own in groupby(entries, lambda entry: entry.project):
        lines += [project.name, *(f"- {each.text}\n  {absolute_url(each.route, *each.arguments)}" for each in own), ""]
    if lines:
        body = "\n".join([*lines, f"Choose what you are told, or stop these emails: {absolute_url('inbox')}"])
        send_mail("What waits for you in Doubleread", body, None, [user.email])
