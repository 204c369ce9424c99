"""Sends alerts by email and webhook. A message names the project and the kind, and never quotes the item."""

import hashlib
import hmac
import json
import logging
import time
from datetime import timedelta
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMessage
from django.db.models import F
from django.utils import timezone

from exports.models import Alert, Delivery, Webhook
from workspace.models import Role, User
from workspace.web.links import absolute_url

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5
RETRY_MINUTES = (1, 5, 30, 120, 720)


class UndeliveredError(Exception):
    pass


def deliver_due() -> None:
    """Each message is sent at least once: a worker that dies while sending leaves it due again."""
    started = time.monotonic()
    due = Delivery.objects.filter(due_at__lte=timezone.now()).select_related("alert__project").order_by("due_at")
    for delivery in due[:20]:
        wait = RETRY_MINUTES[min(delivery.attempts, len(RETRY_MINUTES) - 1)]
        unclaimed = Delivery.objects.filter(pk=delivery.pk, attempts=delivery.attempts)
        if unclaimed.update(attempts=F("attempts") + 1, due_at=timezone.now() + timedelta(minutes=wait)):
            _attempt(delivery)
        if time.monotonic() - started > TIMEOUT_SECONDS:
            return  # other chores share this thread


def signature(secret: str, timestamp: int, body: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), b"%d.%b" % (timestamp, body), hashlib.sha256).hexdigest()


def _attempt(delivery: Delivery) -> None:
    stored = Delivery.objects.filter(pk=delivery.pk)
    try:
        (_send_email if delivery.channel == Delivery.Channel.EMAIL else _post)(delivery.alert)
    except (UndeliveredError, OSError, HTTPException, ValueError) as error:
        reason = (
            str(error) if isinstance(error, UndeliveredError) else f"It could not be sent ({type(error).__name__})."
        )
        logger.warning("The %s for alert %s failed: %s", delivery.channel, delivery.alert_id, reason)
        stored.update(error=reason, **({"due_at": None} if delivery.attempts >= len(RETRY_MINUTES) else {}))
    else:
        stored.update(sent_at=timezone.now(), due_at=None, error="")


def _send_email(alert: Alert) -> None:
    leads = User.objects.filter(memberships__project=alert.project, memberships__role=Role.LEAD, is_active=True)
    addresses = sorted(leads.exclude(email="").values_list("email", flat=True))
    if not (settings.EMAIL_HOST and addresses):
        raise UndeliveredError("No lead has an email address." if settings.EMAIL_HOST else "No mail server is set.")
    subject = " ".join(f"Possible never-event in {alert.project.name}".split())
    body = (
        f"A reviewer reported “{alert.label}” at {timezone.localtime(alert.created_at):%Y-%m-%d %H:%M %Z}.\n"
        f"It is not confirmed until an adjudicator has decided.\n\n{_link(alert)}\n"
    )
    EmailMessage(subject, body, to=addresses).send()


def _post(alert: Alert) -> None:
    webhook = Webhook.objects.filter(project=alert.project).first()
    if webhook is None:
        raise UndeliveredError("The webhook was removed.")
    payload = {
        "event": "never_event.reported",
        "alert": alert.pk,
        "project": alert.project.slug,
        "kind": alert.option,
        "reported_at": alert.created_at.isoformat(),
        "url": _link(alert),
        "text": f"Possible never-event in {alert.project.name}: {alert.label}. {_link(alert)}",
    }
    body, now, url = json.dumps(payload).encode(), int(time.time()), urlsplit(webhook.url)
    headers = {
        "Content-Type": "application/json",
        "Doubleread-Timestamp": str(now),
        "Doubleread-Signature": signature(webhook.secret, now, body),
    }
    # http.client follows no redirect, so the message goes to the address that was set and nowhere else.
    connection = (HTTPSConnection if url.scheme == "https" else HTTPConnection)(url.netloc, timeout=TIMEOUT_SECONDS)
    try:
        connection.request("POST", (url.path or "/") + f"?{url.query}" * bool(url.query), body, headers)
        status = connection.getresponse().status
    finally:
        connection.close()
    if not 200 <= status < 300:
        raise UndeliveredError(f"The receiver answered {status}.")


def _link(alert: Alert) -> str:
    return absolute_url("alerts", alert.project.slug)
