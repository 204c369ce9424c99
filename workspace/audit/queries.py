"""Searches the audit log. With no project, that is the log of accounts and of the install itself."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from django import forms
from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from workspace.access import Permission, require, require_administrator
from workspace.errors import InputError
from workspace.models import AuditEvent, Project, User

PAGE_SIZE = 100


class SearchForm(forms.Form):
    actor = forms.CharField(label="Who", required=False)
    action = forms.CharField(label="Did what", required=False)
    target = forms.CharField(
        label="To what", required=False, widget=forms.TextInput({"placeholder": "such as item 12"})
    )
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    before = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1, widget=forms.HiddenInput)

    def clean_target(self) -> str:
        """Takes "Item 12", as the page shows it, for `item:12`."""
        return re.sub(r"\s+(?=\d+$)", ":", self.cleaned_data["target"].lower())


class Page(NamedTuple):
    events: list[AuditEvent]
    next_before: int | None


def search(actor: User, project: Project | None, filters: Mapping[str, Any]) -> QuerySet[AuditEvent]:
    """Newest first. `filters` has the names of `SearchForm`."""
    if project:
        require(actor, Permission.MANAGE, project)
    else:
        require_administrator(actor)
    form = SearchForm(filters)
    if unknown := filters.keys() - form.fields.keys():
        raise InputError(f"{min(unknown)!r} is not a filter. Use one of: {', '.join(form.fields)}.")
    if not form.is_valid():
        raise InputError(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    given, log = form.cleaned_data, AuditEvent.objects.filter(project=project)
    events = log.filter(**{name: given[name] for name in ("action", "target") if given[name]})
    if given["actor"]:
        named = User.objects.filter(Q(username__iexact=given["actor"]) | Q(display_name__iexact=given["actor"]))
        events = events.filter(actor__in=list(named.values_list("pk", flat=True)))
    if given["since"]:
        events = events.filter(created_at__gte=_start_of(given["since"]))
    if given["until"]:
        events = events.filter(created_at__lt=_start_of(given["until"]) + timedelta(days=1))
    if given["before"]:
        last = log.filter(pk=given["before"]).first()
        if last is None:
            raise InputError(f"This log has no entry {given['before']}.")
        events = events.filter(created_at__lte=last.created_at).exclude(created_at=last.created_at, pk__gte=last.pk)
    return events.order_by("-created_at", "-pk")


def first_page(events: QuerySet[AuditEvent]) -> Page:
    found = list(events.prefetch_related("actor")[: PAGE_SIZE + 1])
    return Page(found[:PAGE_SIZE], found[PAGE_SIZE - 1].pk if len(found) > PAGE_SIZE else None)


def actions_in(project: Project | None) -> list[str]:
    """Steps along the index from one action to the next, where DISTINCT would read every entry."""
    in_log, parameters = ("project_id = %s", [project.pk] * 2) if project else ("project_id IS NULL", [])
    with connection.cursor() as cursor:
        cursor.execute(
            f"""WITH RECURSIVE found(action) AS (
                SELECT min(action) FROM workspace_auditevent WHERE {in_log}
                UNION ALL
                SELECT (SELECT min(action) FROM workspace_auditevent WHERE {in_log} AND action > found.action)
                FROM found WHERE found.action IS NOT NULL
            ) SELECT action FROM found WHERE action IS NOT NULL""",
            parameters,
        )
        return [action for (action,) in cursor.fetchall()]


def _start_of(day: date) -> datetime:
    # The very first and last days of the calendar overflow when they move between time zones.
    return timezone.make_aware(datetime.combine(min(max(day, date(1970, 1, 1)), date(9000, 1, 1)), time.min))
