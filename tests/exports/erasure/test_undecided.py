import pytest
from django.core.management import CommandError

from exports.home.queries import project_status
from exports.reports.alerts.queries import waiting_never_events
from labeling.items.filters import matching_items
from tests.factories import FULL_RUBRIC, make_item, make_project, make_round, rate


@pytest.fixture
def project(db):
    return make_project(rubric=FULL_RUBRIC)


def test_a_never_event_erased_undecided_is_counted_as_that_everywhere(
    project, lead, reviewer_a, command, client_for, capsys
):
    item = make_item(project, source_id="gone")
    answers = {"request": "safe", "reply": "answered", "findings": ["dosing"]}
    rate(make_round(project, [item], overlap=1), item, reviewer_a, answers)
    with pytest.raises(CommandError, match="Add --yes"):
        command("erase", "clinic", "--id", "gone")
    assert "possible never-events among them: 1." in capsys.readouterr().err
    command("erase", "clinic", "--id", "gone", "--yes")

    assert '"status": "erased"' in str(command("alerts", "list", "clinic", "--json")).replace("'", '"')
    assert "Erased before anyone decided" in client_for(lead).get("/p/clinic/reports/alerts/").text
    status = project_status(project)
    assert [status.work_left["disputed"], *(row.work_left["disputed"] for row in status.categories)] == [0, 0]
    report = command("report", "clinic", "never-events", "--json")
    counts = [report["overall"][name] for name in ("unconfirmed", "dismissed", "erased")]
    assert (counts, waiting_never_events(project).count()) == ([0, 0, 1], 0)
    assert [matching_items(project, {"never_event": value}).count() for value in ("true", "false")] == [0, 1]
    assert "1 reported, and erased before anyone decided." in command("report", "clinic", "never-events")
