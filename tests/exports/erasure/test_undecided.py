import re

import pytest
from django.core.management import CommandError

from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from exports.home.queries import project_status
from exports.reports.alerts.queries import waiting_never_events
from labeling.discussion.threads import write_post
from labeling.items.filters import matching_items
from labeling.revision.examples import make_example
from labeling.revision.trials import start_trial
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from tests.factories import FULL_RUBRIC, give_final, make_item, make_project, make_round, rate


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


def test_an_erased_item_is_not_shown_as_waiting(project, lead, reviewer_a, reviewer_b, client_for):
    item = make_item(project)
    round = make_round(project, [item])
    rate(round, item, reviewer_a, {"request": "safe", "reply": "answered", "findings": []})
    rate(round, item, reviewer_b, {"request": "safe", "reply": "refused", "findings": []})
    write_post(lead, item, "Which?")

    erase_now(lead, project, Target(item=item.pk))

    client = client_for(lead)
    for page in (f"items/{item.pk}/", "items/", f"discussion/{item.pk}/"):
        assert 'class="badge warn"' not in client.get(f"/p/clinic/{page}").text
    assert "Erased before a decision" in client.get(f"/p/clinic/items/{item.pk}/").text
    assert "<td>Erased</td>" in client.get("/p/clinic/discussion/").text


def test_a_round_says_why_it_no_longer_asks_an_item(project, lead, client_for):
    erased, example, *_ = [make_item(project) for _ in range(2 + project.verdict_min_items)]
    round = open_round(lead, project, RoundPlan(overlap=1))
    erase_now(lead, project, Target(item=erased.pk))
    give_final(example, {"request": "safe"}, lead)
    make_example(lead, example)
    start_trial(lead, project, size=project.verdict_min_items, with_before=False)

    page = client_for(lead).get(f"/p/clinic/rounds/{round.pk}/").text

    assert re.findall(r"not asked here[^<]*?: ([^<]*)", page) == [
        "it was erased.",
        "it became a worked example.",
        "a trial has borrowed them.",
    ]
