from datetime import datetime
from typing import Any

from django.core.management.base import CommandParser
from django.http import Http404

from exports.models import Delivery
from exports.reports.alerts.queries import PAGE_SIZE, recent_alerts, waiting_never_events
from exports.reports.document.cells import plural
from exports.reports.document.terminal import printable
from exports.reports.never_events.tracing import Trace, trace_claim
from exports.reports.serializers import NeverEventAlertSerializer, SameClaimSerializer
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand, table
from workspace.web import times


class Command(BaseDoublereadCommand):
    help = "List never-event alerts, or find who else was shown a confirmed event's claim."

    def add_options(self, parser: CommandParser) -> None:
        listing = self.subcommand("list", f"The newest {PAGE_SIZE} alerts, and whether their messages were sent.")
        listing.add_argument("slug")
        listing.add_argument("--before", type=int, metavar="ALERT", help="only alerts older than this one")
        search = self.subcommand("same-claim", "Find the replies that make the same claim as a confirmed never-event.")
        search.add_argument("slug")
        search.add_argument(
            "number", type=int, help="the item's number, as `alerts list` or the report's JSON gives it"
        )
        search.add_argument("--claim", default="", metavar="WORDS", help="default: the words that a reviewer marked")

    def run_list(self, slug: str, before: int | None, **options: Any) -> None:
        project = self.project(slug)
        alerts = recent_alerts(project, before)
        rows = [
            (
                *(entry.alert.pk, _time(entry.alert.created_at), entry.alert.label, entry.status, entry.alert.item_id),
                "\n".join(map(_describe, entry.alert.deliveries.all())) or "In the app only",
            )
            for entry in alerts
        ]
        text = table(["Alert", "Reported", "Kind", "Status", "Item", "Messages"], rows) if rows else "No alerts."
        self.emit({"alerts": NeverEventAlertSerializer(alerts, many=True).data}, text)
        if len(alerts) == PAGE_SIZE:
            self.note(f"For older ones, add --before {alerts[-1].alert.pk}.")
        if waiting := waiting_never_events(project).count():
            self.note(f"Waiting for an adjudicator: {plural(waiting, 'possible never-event')}.")

    def run_same_claim(self, slug: str, number: int, claim: str, **options: Any) -> None:
        try:
            trace = trace_claim(self.actor, self.project(slug), number, claim)
        except Http404 as error:
            raise InputError(str(error)) from error
        if not trace.claim:
            sentences = "".join(f"\n  {printable(sentence)}" for sentence in trace.suggestions)
            raise InputError(
                f"No reviewer marked the claim, so give its words with --claim. The reply says:{sentences}"
            )
        self.emit(SameClaimSerializer(trace).data, _as_text(trace))


def _time(moment: datetime | None) -> str | None:
    return times.moment(moment) if moment else None


def _describe(delivery: Delivery) -> str:
    return f"{delivery.get_channel_display()}: {delivery.status}. {delivery.error}".strip()


def _as_text(trace: Trace) -> str:
    period = f", from {_time(trace.first_seen)} to {_time(trace.last_seen)}" if trace.first_seen else ""
    shown = f"{plural(trace.times_shown, 'time')} in {plural(trace.conversations, 'conversation')}{period}"
    lines = [f"Claim: {printable(trace.claim)}", f"Shown {shown}. That includes the event itself, and no test run."]
    rows = [
        (match.number, printable(match.id), _time(match.time), "test run" * match.is_test, printable(match.text))
        for match in trace.matches
    ]
    title = f"{len(rows):,} of {plural(trace.other_items, 'other item')}"
    found = table(["Item", "Id", "Time", "", "Reply"], rows, title) if rows else "No other reply holds all these words."
    reworded = [(match.number, printable(match.id), printable(match.text)) for match in trace.rewordings]
    similar = [table(["Item", "Id", "Reply"], reworded, "Perhaps the same claim in other words")] if reworded else []
    return "\n".join([*lines, found, *similar])
