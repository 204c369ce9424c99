import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError
from playwright.sync_api import expect

from exports.reports.actions import freeze_report, set_ceiling
from exports.reports.options import ReportOptions
from labeling.intake.actions import upload_file
from labeling.revision.publishing import publish
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from rubrics.editor.actions import save_draft
from tests import factories
from tests.html_forms import find_form
from tests.labeling.revision.revising import edited
from workspace.members.actions import invite
from workspace.models import AuditEvent, Job, Project


def test_a_lead_removes_an_empty_project(project, lead, page_for):
    page = page_for(lead)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/p/clinic/settings/")

    page.get_by_role("button", name="Remove the project").click()

    expect(page.get_by_text("Small has been removed.")).to_be_visible()
    assert not Project.objects.exists()


def test_all_that_was_set_up_goes_and_the_audit_log_stays(project, lead, api_for, django_capture_on_commit_callbacks):
    factories.make_item(factories.make_project("other"))
    publish(lead, project, edited(project, {"": {"guidance": "Read it twice."}}))
    save_draft(lead, project, edited(project, {"": {"guidance": "Thrice."}}), started_from=edited(project))
    open_round(lead, project, RoundPlan(standing=True, overlap=1))
    invite(lead, project, "reviewer")
    set_ceiling(lead, project, "over_refusal", 0.05)
    upload = upload_file(lead, project, ContentFile(b'{"text": "Hello?"}'), "a.jsonl").upload
    api, logged = api_for(lead, project), project.audit_events.count()

    with django_capture_on_commit_callbacks(execute=True):
        assert api.delete("/api/v1/projects/clinic/").status_code == 204

    assert Project.objects.get().slug == "other"
    assert not default_storage.exists(upload)
    assert AuditEvent.objects.filter(project=None, details__removed_project="clinic").count() == logged + 1
    assert factories.make_project("clinic").audit_events.count() == 2


def test_an_old_page_cannot_remove_a_project_that_has_items_by_now(project, lead, client_for):
    client = client_for(lead)
    old = find_form(client.get("/p/clinic/settings/"), "project-remove")
    factories.make_item(project)

    assert old.send(client).status_code == 409

    assert "Remove the project" not in client.get("/p/clinic/settings/").text


def test_an_old_page_does_not_remove_a_rubric_that_a_colleague_has_written_since(project, lead, client_for):
    client, colleague = client_for(lead), factories.make_member(project, "lead")
    old = find_form(client.get("/p/clinic/settings/"), "project-remove")
    save_draft(colleague, project, edited(project, {"": {"guidance": "Hours of work."}}), started_from=edited(project))

    assert "has changed since you opened the page" in old.send(client).text

    assert Project.objects.exists()


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda lead, project: freeze_report(lead, project, "refusals", ReportOptions()), "has frozen reports"),
        (lambda lead, project: Job.objects.create(project=project, actor=lead, title="Importing"), "“Importing”"),
    ],
)
def test_a_refusal_leaves_everything(project, lead, command, add, message):
    add(lead, project)
    logged = project.audit_events.count()

    with pytest.raises(CommandError, match=message):
        command("project", "remove", "clinic")

    assert (project.audit_events.count(), project.rubric_versions.count()) == (logged, 1)
