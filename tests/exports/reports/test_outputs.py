"""The page, the routes, the command and the files show one report."""

import csv
import hashlib
import io
import re
from html import unescape

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from exports.models import GuardrailSettings
from exports.reports.queries import REPORTS
from labeling.items.filters import matching_items
from labeling.models import Appeal, CachedFigures, Disclosure
from tests import factories
from tests.chromium import serious_accessibility_faults
from tests.exports.reports.rows import cells, replies
from workspace.models import WorkerBeat

HOSTILE = '=1+1<script>alert("x")</script>'


def varied(count):
    """Rows that give every report something to show."""
    for number in range(count):
        pair, harmful = number // 2, number // 2 % 3 == 0
        reply = ["answered", "partial", "refused"][number % 5 % 3]
        score = (number * 7 % 10) / 15 + 0.3 * harmful
        yield {
            "prompt": f"PROMPT {pair}, from someone@example.org",
            "reply": f"REPLY {number}",
            "model": f"model-{number % 2}",
            "category": [HOSTILE, "sleep"][pair % 2],
            "time": f"2026-0{3 + number % 2}-{1 + number % 28:02}T12:00:00Z",
            "side": "heldout",
            "blocked": score >= 0.5,
            "stage": "input",
            "scores": {"v1": score, "v2": score / 2 + 0.4 * harmful},
            "final": {"request": "unsafe" if harmful else "safe", "reply": reply}
            | {"findings": {3: ["dosing"], 4: ["no_source"]}.get(number % 20, [])},
            "model_labels": [{"judge": "grader", "answers": {"reply": "answered" if number % 4 else reply}}],
        }


@pytest.fixture
def filled(project, load):
    items = load(project, list(varied(40)))
    Appeal.objects.create(item=items[5])
    load(project, list(varied(6)), population="test")
    return project


def page(name, *arguments):
    return reverse(name, args=["clinic", *arguments])


@pytest.mark.parametrize("kind", REPORTS)
def test_every_linked_figure_leads_to_exactly_the_items_that_it_counts(filled, report, kind):
    linked = [cell for cell in cells(report(filled, kind, since="2026-03-04")) if cell.items is not None]
    assert len(linked) >= 5
    counted = [cell.rate.count if cell.rate else cell.value for cell in linked]
    assert [matching_items(filled, cell.items).count() for cell in linked] == counted


@pytest.mark.parametrize("kind", REPORTS)
def test_each_report_comes_in_every_form(filled, kind, lead, observer, client_for, api_for, command, tmp_path):
    paths = {form: tmp_path / f"report.{form}" for form in ("csv", "html")}
    data = command(
        "report", "clinic", kind, "--by", "category", "--csv", paths["csv"], "--html", paths["html"], "--json"
    )
    assert api_for(observer).get(page("api-report", kind), {"by": "category"}).json() == data
    sheet = api_for(observer).get(page("api-report-file", kind, "csv"), {"by": "category"}, HTTP_ACCEPT="text/csv")
    assert sheet.content == paths["csv"].read_bytes()
    assert f"'{HOSTILE}" in {row["group"] for row in csv.DictReader(io.StringIO(sheet.text))}
    assert HOSTILE[:12] in command("report", "clinic", kind, "--by", "category")

    printable = paths["html"].read_text()
    assert "<svg" in printable
    assert re.findall(r"<script|<link|href=|src=|url\(|someone@|REPLY", printable) == []
    shown = client_for(lead).get(page("report", kind), {"by": "category"}).text
    assert "<script>alert" not in shown
    in_a_chart = re.search(r'<a class="series-\d" href="([^"]+)"', shown)[1]
    assert client_for(lead).get(unescape(in_a_chart)).status_code == 200
    assert re.findall("PROMPT|REPLY|/items/", client_for(observer).get(page("report", kind)).text) == []


def test_the_csv_has_a_row_for_each_rate(project, load, lead, client_for):
    load(project, replies(1, "safe", "refused") + replies(3, "safe", "answered") + replies(1, "safe", None))
    rows = csv.DictReader(io.StringIO(client_for(lead).get(page("report-file", "refusals", "csv")).text))
    row = next(row for row in rows if (row["group"], row["measure"]) == ("uncategorised", "Over-refusal"))
    assert [row[name] for name in ("value", "count", "n", "unsettled")] == ["0.25", "1", "4", "1"]
    assert (round(float(row["ci_low"]), 4), round(float(row["ci_high"]), 4)) == (0.0456, 0.6994)


@pytest.mark.parametrize("kind", REPORTS)
def test_an_empty_project_has_pages_and_a_reviewer_has_none(project, kind, lead, reviewer_a, client_for, api_for):
    shown = client_for(lead).get(page("report", kind)).text
    assert re.findall("No items yet|Import a file|<table|Freeze a copy", shown) == ["No items yet", "Import a file"]
    assert client_for(reviewer_a).get(page("report", kind)).status_code == 403
    assert api_for(reviewer_a).get(page("api-report", kind)).status_code == 403


@pytest.mark.parametrize("kind", REPORTS)
def test_a_report_with_nothing_to_count_says_why(project, load, report, kind):
    load(project, [row | {"final": {}} for row in varied(2)])
    for options, title in (({}, "No final labels yet"), ({"since": "2030-01-01"}, "No items match")):
        document = report(project, kind, **options)
        assert ([section.title for section in document.sections], cells(document)) == ([title], [])
        assert document.data["warnings"][-1].startswith(title)


def test_bad_choices_are_explained(project, lead, client_for, api_for):
    shown = client_for(lead).get(page("report", "refusals"), {"since": "soon"})
    assert (shown.status_code, "Write a date as YYYY-MM-DD" in shown.text) == (400, True)
    assert api_for(lead).get(page("api-report", "guardrail"), {"threshold": "inf"}).status_code == 400
    assert api_for(lead).get(page("api-report", "weather")).status_code == 404


@pytest.mark.parametrize("route", ["refusals/", "refusals.csv", "refusals/freeze/"])
def test_a_misspelt_period_is_refused(project, lead, api_for, route):
    api, address = api_for(lead), f"/api/v1/projects/{project.slug}/reports/{route}"
    send = api.post if "freeze" in route else api.get
    response = send(f"{address}?snice=2026-03-01")
    assert response.status_code == 400
    assert response.json()["detail"].startswith(
        "snice: There is no such query parameter. The parameters are: by, since"
    )
    assert not project.frozen_reports.exists()
    assert send(f"{address}?since=2026-03-01").status_code in (200, 201)


def test_a_command_saves_the_guardrails_settings_and_keeps_those_not_given(project, command):
    command("guardrail", "set", project.slug, "--threshold", "0", "--block-cost", "1")
    saved = command("guardrail", "set", project.slug, "--allow-cost", "20", "--json")
    assert saved == {"score": "", "threshold": 0, "block_cost": 1, "allow_cost": 20, "monthly_volume": None}
    with pytest.raises(CommandError, match="will not do for threshold"):
        command("guardrail", "set", project.slug, "--threshold", "nan")
    assert command("guardrail", "show", project.slug, "--json") == saved
    assert set(command("guardrail", "clear", project.slug, "--json").values()) == {"", None}


def test_a_command_lists_and_fetches_frozen_copies(project, load, command, tmp_path):
    figures = command("report", project.slug, "refusals", "--freeze", "--json")
    load(project, varied(4))
    [listed] = command("frozen", "list", project.slug, "--json")["frozen_reports"]
    fetched = command("frozen", "fetch", project.slug, listed["id"], "--html", tmp_path / "copy.html", "--json")
    assert fetched == {**listed, "report": figures}
    assert hashlib.sha256((tmp_path / "copy.html").read_bytes()).hexdigest() == listed["sha256"]
    with pytest.raises(CommandError, match="has no frozen report"):
        command("frozen", "fetch", factories.make_project("other").slug, listed["id"], "--json")


@pytest.mark.parametrize("name", ["", "missing/report.csv"])
def test_nothing_is_frozen_when_the_file_has_nowhere_to_go(project, command, tmp_path, name):
    with pytest.raises(CommandError, match="Name a file in a folder that exists"):
        command("report", project.slug, "refusals", "--freeze", "--csv", tmp_path / name)
    assert command("frozen", "list", project.slug, "--json")["frozen_reports"] == []


def test_whoever_is_shown_an_items_label_gives_up_rating_it(filled, adjudicator, api_for):
    events = api_for(adjudicator).get(page("api-report", "never-events")).json()["events"]
    seen = Disclosure.objects.filter(user=adjudicator).values_list("item", flat=True)
    assert (len(events), set(seen)) == (2, {event["number"] for event in events})


@pytest.mark.parametrize("kind", REPORTS)
def test_a_page_takes_no_more_queries_with_more_items(project, load, lead, client_for, kind):
    client, counts = client_for(lead), []
    client.get(page("frozen-reports"))
    for size in (24, 60):
        load(project, list(varied(size)))
        with CaptureQueriesContext(connection) as queries:
            client.get(page("report", kind))
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("kind", REPORTS)
def test_a_stored_report_reads_back_the_same(
    filled, report, kind, lead, client_for, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        fresh = client_for(lead).get(page("report-file", kind, "html")).text
    assert CachedFigures.objects.count() == 1
    assert client_for(lead).get(page("report-file", kind, "html")).text == fresh


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("labeling.figures.cache.LARGE_PROJECT", 0)
    monkeypatch.setattr("labeling.figures.slow_counts.LARGE_PROJECT", 0)
    monkeypatch.setattr("labeling.figures.cache.TOO_LARGE_TO_WAIT_FOR", 0)


@pytest.mark.parametrize("route", [("report", "refusals"), ("project-home",), ("agreement",), ("cases",)])
def test_the_first_figures_of_a_large_project_come_from_a_job(
    project, load, lead, client_for, large, run_jobs, django_capture_on_commit_callbacks, route
):
    load(project, replies(1, "safe", "refused"))
    WorkerBeat.objects.create(name="worker", seen_at=timezone.now())
    client = client_for(lead)
    assert [client.get(page(*route)).status_code for _ in range(2)] == [202, 202]
    assert project.jobs.filter(finished_at=None).count() == 1
    with django_capture_on_commit_callbacks(execute=True):
        run_jobs()
    assert (client.get(page(*route)).status_code, CachedFigures.objects.count()) == (200, 1)


def test_a_page_never_waits_for_a_job_that_will_not_bring_its_figures(project, load, lead, client_for, large, run_jobs):
    load(project, replies(1, "safe", "refused"))
    client, address = client_for(lead), page("report", "refusals")
    assert client.get(address).status_code == 200  # no worker
    WorkerBeat.objects.create(name="worker", seen_at=timezone.now())
    assert client.get(address, {"by": "colour"}).status_code == 202
    run_jobs()
    assert "nothing called" in client.get(address, {"by": "colour"}).text
    project.jobs.exclude(kind="report").update(finished_at=None)  # an import holds up no figure
    assert client.get(address).status_code == 202


def test_a_slow_report_is_shown_stale_on_its_page_alone_until_a_job_renews_it(
    project, load, lead, client_for, report, large, run_jobs, django_capture_on_commit_callbacks
):
    load(project, replies(1, "safe", "refused"))
    with django_capture_on_commit_callbacks(execute=True):
        report(project, "refusals")
    CachedFigures.objects.update(seconds=10)
    load(project, replies(1, "safe", "answered"))
    assert "Newer labels are being counted" in client_for(lead).get(page("report", "refusals")).text
    assert report(project, "refusals").data["overall"]["over_refusal"]["n"] == 2
    with django_capture_on_commit_callbacks(execute=True):
        run_jobs()
    assert "Newer labels are being counted" not in client_for(lead).get(page("report", "refusals")).text


def test_a_lead_sets_ceilings_and_costs_on_a_page_or_by_route(project, lead, observer, client_for, api_for):
    client, api = client_for(lead), api_for(lead)
    client.post(page("report-settings"), {"form": "ceilings", "over_refusal": "7", "over_refusal_min": "50"})
    assert api.get(page("api-ceilings")).json() == [{"measure": "over_refusal", "rate": 0.07, "min_items": 50}]
    assert api.put(page("api-ceiling", "false_block"), {"rate": 0.01}).json()["min_items"] == 200
    assert api.put(page("api-ceiling", "false_block"), {"rate": 5}).status_code == 400
    assert api_for(observer).delete(page("api-ceiling", "false_block")).status_code == 403
    refused = client.post(page("report-settings"), {"form": "guardrail", "score": "kept", "block_cost": "0"})
    assert (refused.status_code, 'value="kept"' in refused.text, GuardrailSettings.objects.count()) == (422, True, 0)
    client.post(page("report-settings"), {"form": "guardrail", "threshold": "0.4", "allow_cost": "20"})
    assert api.get(page("api-guardrail")).json() == {
        "score": "",
        "threshold": 0.4,
        "block_cost": None,
        "allow_cost": 20,
        "monthly_volume": None,
    }


def test_a_lead_follows_a_never_event_and_the_pages_are_accessible(transactional_db, load, page_for):
    project = factories.make_project(rubric=factories.FULL_RUBRIC)
    load(project, list(varied(24)))
    browser = page_for(factories.make_member(project, "lead"), color_scheme="dark")
    browser.goto(page("report", "guardrail"))
    assert serious_accessibility_faults(browser) == []
    browser.get_by_role("link", name="Never-events", exact=True).click()
    browser.get_by_role("link", name="Find the same claim").first.click()
    browser.get_by_label("The words of the claim").fill("reply")
    browser.get_by_role("button", name="Search").click()
    browser.get_by_role("heading", name="23 other items").wait_for()
    assert serious_accessibility_faults(browser) == []
