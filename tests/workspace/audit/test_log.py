import csv
import io
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from workspace.audit.actions import audit
from workspace.audit.queries import actions_in
from workspace.models import AuditEvent, Project, User


@pytest.fixture
def api(lead, api_for):
    return api_for(lead)


@pytest.fixture
def events(project, lead, reviewer_a, api):
    other = Project.objects.create(slug="other", name="Other")
    AuditEvent.objects.all().delete()
    rows = [
        (project, reviewer_a, "item.rated", "item:1"),
        (project, lead, "answers.viewed", "item:1"),
        (project, lead, "export.downloaded", "export:1"),
        (other, lead, "item.decided", "item:1"),
    ]
    return AuditEvent.objects.bulk_create(
        AuditEvent(project=where, actor=who, action=did, target=to, created_at=datetime(2020, 3, day, 23, tzinfo=UTC))
        for day, (where, who, did, to) in enumerate(rows, 1)
    )


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, [2, 1, 0]),
        ({"actor": "Reviewer_A"}, [0]),
        ({"actor": "nobody"}, []),
        ({"action": "answers.viewed"}, [1]),
        ({"target": "item:1"}, [1, 0]),
        ({"target": "Item 1"}, [1, 0]),
        ({"since": "2020-03-02", "until": "2020-03-02"}, [1]),
        ({"since": "0001-01-01", "until": "9999-12-31"}, [2, 1, 0]),
    ],
)
def test_page_api_and_command_find_the_same_entries(events, project, lead, client_for, api, command, filters, expected):
    wanted = [events[index].pk for index in expected]
    page = client_for(lead).get(reverse("audit-log", args=[project.slug]), filters)
    assert [row[0].pk for row in page.context["rows"]] == wanted
    found = api.get(reverse("api-audit-log", args=[project.slug]), filters).json()["events"]
    assert [event["id"] for event in found] == wanted
    printed = command("audit", project.slug, *(f"--{name}={value}" for name, value in filters.items()), "--json")
    assert [event["id"] for event in printed if event["action"] != "audit_log.downloaded"] == wanted


def test_the_actions_on_offer_are_the_projects_own(events, project):
    assert actions_in(project) == ["answers.viewed", "export.downloaded", "item.rated"]


@pytest.mark.parametrize("filters", [{"actor__password__startswith": "m"}, {"since": "soon"}, {"before": "999999"}])
def test_an_unknown_filter_or_a_bad_value_is_refused(events, project, lead, api_for, filters):
    assert api_for(lead).get(reverse("api-audit-log", args=[project.slug]), filters).status_code == 400


def test_paging_misses_nothing_among_entries_of_one_moment_and_costs_the_same(events, project, lead, api):
    same = {"project": project, "actor": lead, "action": "item.rated", "created_at": events[1].created_at}
    AuditEvent.objects.bulk_create(AuditEvent(**same) for _ in range(250))
    seen, costs, filters = [], [], {}
    while filters.get("before", 0) is not None:
        with CaptureQueriesContext(connection) as queries:
            page = api.get(reverse("api-audit-log", args=[project.slug]), filters).json()
        seen += [event["id"] for event in page["events"]]
        costs.append(len(queries))
        filters = {"before": page["next_before"]}
    assert (len(seen), len(set(seen))) == (253, 253)
    assert costs[1] == costs[2]


def test_the_download_follows_the_search_is_safe_in_a_spreadsheet_and_is_logged(events, project, lead, client_for):
    User.objects.filter(username="reviewer_a").update(display_name="=1+1")
    response = client_for(lead).get(
        reverse("audit-log", args=[project.slug]), {"action": "item.rated", "download": "csv"}
    )
    assert list(csv.reader(io.StringIO(response.getvalue().decode()))) == [
        ["id", "time", "actor", "actor_name", "action", "target", "details"],
        [str(events[0].pk), "2020-03-01T23:00:00+00:00", "reviewer_a", "'=1+1", "item.rated", "item:1", "{}"],
    ]
    assert project.audit_events.latest("pk").action == "audit_log.downloaded"


def test_the_page_is_in_plain_words(project, lead, reviewer_a, client_for):
    AuditEvent.objects.all().delete()
    audit(lead, "member.set", project, reviewer_a, role="reviewer")
    audit(lead, "rubric.published", project, project.rubric_versions.get(), number=1, reopened_items=1200)
    audit(lead, "project.changed", project, project, accept_majority=False)
    audit(lead, "ceiling.set", project, rate=0.07)
    audit(lead, "export.requested", project, include_unreliable=False, mask=True, categories=[], since=None)
    audit(lead, "later.thing_done", project, some_detail="as_typed")
    rows = client_for(lead).get(reverse("audit-log", args=[project.slug])).context["rows"]
    assert [row[1:] for row in reversed(rows)] == [
        ("Gave someone a role", str(reviewer_a), "As reviewer"),
        ("Published the rubric", "Version 1", "1,200 items reopened"),
        ("Changed the project’s settings", "This project", "A majority settles an item: off"),
        ("Set a ceiling", None, "At most 7%"),
        ("Asked for an export", None, "Personal data masked"),
        ("Later thing done", None, "Some detail: as_typed"),
    ]
