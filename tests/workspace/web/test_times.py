import re
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import expect

from exports.models import FrozenReport
from exports.reports.actions import freeze_report
from exports.reports.options import ReportOptions
from workspace.models import AuditEvent

ROOT = Path(__file__).parents[3]
SUMMER_NOON = datetime(2026, 7, 1, 12, tzinfo=UTC)


def test_no_template_or_command_writes_a_time_of_day_without_its_zone():
    """In a template, end the format with `T`. In Python, use `workspace.web.times.moment`."""
    sources = [
        path
        for app in ("doubleread", "exports", "labeling", "rubrics", "workspace")
        for path in (ROOT / app).rglob("*.py")
    ]
    searches = [
        ((ROOT / "templates").rglob("*.*"), r"""\|(?:date|time):["'][^"']*[HG]:i[^"'TeO]*["']"""),
        (sources, r":[%\w -]*%H:%M[^}Zz]*}"),
    ]
    found = [
        (path.name, each) for paths, bare in searches for path in paths for each in re.findall(bare, path.read_text())
    ]
    assert found == []


def test_a_page_and_a_command_give_the_same_local_time(project, lead, page_for, command, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    freeze_report(lead, project, "refusals", ReportOptions())
    for model in (FrozenReport, AuditEvent):
        model.objects.update(created_at=SUMMER_NOON)
    page = page_for(lead)

    page.goto("/p/clinic/audit/")

    expect(page.get_by_role("cell", name="1 Jul 2026, 14:00:00 CEST").first).to_be_visible()
    assert "2026-07-01 14:00 CEST" in command("frozen", "list", "clinic")
