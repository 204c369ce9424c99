from datetime import timedelta

import pytest
from django.utils import timezone

from exports.reports.tasks import renew_figures_ahead
from tests.labeling.agreement.building import AGREEING, DIVIDED, add_ratings, add_version
from workspace.jobs.actions import reserve_job
from workspace.models import WorkerBeat

PAGES = ["/p/clinic/", "/p/clinic/agreement/", "/p/clinic/reports/refusals/"]


@pytest.fixture
def work(project, run_jobs, django_capture_on_commit_callbacks, monkeypatch):
    """One turn of a worker. Returns how many jobs it started."""
    monkeypatch.setattr("labeling.figures.cache.PATIENCE_SECONDS", 0)
    monkeypatch.setattr("workspace.jobs.actions._nudge", lambda job_id: None)
    WorkerBeat.objects.create(name="worker", seen_at=timezone.now())
    add_ratings(project, AGREEING)

    def turn():
        before = project.jobs.count()
        with django_capture_on_commit_callbacks(execute=True):
            renew_figures_ahead()
            run_jobs()
        return project.jobs.count() - before

    return turn


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("labeling.figures.cache.LARGE_PROJECT", 0)
    monkeypatch.setattr("labeling.figures.cache.TOO_LARGE_TO_WAIT_FOR", 0)


def test_the_first_view_of_a_large_project_finds_its_figures_ready(work, large, lead, client_for):
    assert work() == 6
    assert [client_for(lead).get(page).status_code for page in PAGES] == [200] * 3


def test_the_agreement_page_is_ready_where_the_rubric_has_its_own_breakdown(project, work, large, lead, client_for):
    version = add_version(project)
    project.rubric_versions.filter(pk=version.pk).update(content=version.content | {"breakdown": "reply"})
    work()
    assert client_for(lead).get(PAGES[1]).status_code == 200


def test_figures_are_renewed_after_new_ratings_and_a_rest(project, work, large, lead, client_for):
    work()
    add_ratings(project, DIVIDED)
    assert work() == 0

    project.jobs.update(finished_at=timezone.now() - timedelta(hours=1))
    assert work() == 6
    assert not any("being counted" in client_for(lead).get(page).text for page in PAGES)

    project.jobs.update(finished_at=timezone.now() - timedelta(hours=1))
    assert work() == 0


def without_meanings(project, monkeypatch):
    options = [{"key": key, "label": key} for key in ("safe", "unsafe")]
    question = {"key": "request", "prompt": "Is it safe?", "type": "choice", "options": options}
    project.rubric_versions.filter(pk=add_version(project).pk).update(content={"name": "Bare", "questions": [question]})


def with_too_many_groups(project, monkeypatch):
    version = add_version(project)
    project.rubric_versions.filter(pk=version.pk).update(content=version.content | {"breakdown": "model"})
    monkeypatch.setattr("exports.reports.grouping.MOST_GROUPS", 0)
    monkeypatch.setattr("labeling.agreement.groups.MAX_GROUPS", 0)


@pytest.mark.parametrize(
    ("change", "page", "reason"),
    [
        (without_meanings, "reports/never-events/", "this rubric has none"),
        (without_meanings, "reports/refusals/", "this rubric has none"),
        (without_meanings, "reports/guardrail/", "this rubric has none"),
        (with_too_many_groups, "agreement/", "too many to compare"),
    ],
)
def test_figures_that_cannot_be_given_fail_no_job_and_are_not_tried_again(
    project, work, large, lead, client_for, monkeypatch, change, page, reason
):
    change(project, monkeypatch)
    work()
    assert set(project.jobs.values_list("state", flat=True)) == {"done"}

    project.jobs.update(finished_at=timezone.now() - timedelta(hours=1))
    assert reason in client_for(lead).get(f"/p/clinic/{page}").text
    assert work() == 0


def test_figures_that_were_refused_are_counted_once_the_data_allows(
    project, work, large, lead, client_for, monkeypatch
):
    with_too_many_groups(project, monkeypatch)
    work()
    project.jobs.update(finished_at=timezone.now() - timedelta(hours=1))
    monkeypatch.setattr("labeling.agreement.groups.MAX_GROUPS", 1000)
    add_ratings(project, DIVIDED)

    work()

    page = client_for(lead).get(PAGES[1])
    assert (page.status_code, "too many to compare" in page.text) == (200, False)


def test_nothing_is_counted_ahead_in_a_small_project(work):
    assert work() == 0


def test_nothing_is_counted_ahead_during_an_import(project, lead, work, large):
    reserve_job(lead, project, "import", "Import", {})
    renew_figures_ahead()
    assert project.jobs.count() == 1


def test_an_overview_with_many_figures_says_that_they_are_being_renewed(
    project, lead, client_for, work, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr("labeling.figures.cache.MANY_FIGURES", 0)
    client = client_for(lead)
    with django_capture_on_commit_callbacks(execute=True):
        client.get(PAGES[0])
    add_ratings(project, DIVIDED * 3)
    assert "being counted" in client.get(PAGES[0]).text

    work()
    fresh = client.get(PAGES[0])
    assert "being counted" not in fresh.text
    assert [row.name for row in fresh.context["status"].to_revise] == ["general"]

    WorkerBeat.objects.all().delete()
    add_ratings(project, AGREEING)
    assert "being counted" not in client.get(PAGES[0]).text
