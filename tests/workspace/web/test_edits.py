"""Every page of settings, opened before a colleague's change and saved after it."""

import pytest
from playwright.sync_api import expect

from exports.models import GuardrailSettings, Webhook
from exports.reports.actions import describe_guardrail, set_ceiling
from exports.reports.alerts.actions import set_webhook
from labeling.projects.actions import update_settings
from labeling.rounds.actions import change_round, close_round, pause_round
from tests import factories
from tests.html_forms import find_form, forms_in
from workspace.accounts.actions import change_profile
from workspace.members.actions import set_member
from workspace.models import Project
from workspace.projects.actions import set_archived

SETTINGS, REPORT_SETTINGS = "/p/clinic/settings/", "/p/clinic/reports/settings/"


@pytest.fixture
def client(lead, client_for):
    return client_for(lead)


def test_an_old_settings_page_leaves_second_approval_on(project, lead, page_for):
    page = page_for(lead)
    page.goto(SETTINGS)
    update_settings(lead, project, {"require_second_approval": True})

    page.get_by_label("Minutes that a reviewer can hold an item").fill("45")
    page.get_by_role("button", name="Save the settings").click()

    expect(page.get_by_text("The settings are saved.")).to_be_visible()
    expect(page.get_by_label("A second lead must approve")).to_be_checked()
    project.refresh_from_db()
    assert (project.claim_minutes, project.require_second_approval) == (45, True)


def test_an_old_page_turns_nothing_back_on(project, lead, client):
    update_settings(lead, project, {"show_reviewer_names": True, "reliable_alpha": 0.9})
    old = find_form(client.get(SETTINGS))
    update_settings(lead, project, {"show_reviewer_names": False, "reliable_alpha": 0.85, "name": "Renamed"})

    old.send(client, mask_personal_data="on", reliable_alpha="0.90")

    project.refresh_from_db()
    assert (project.show_reviewer_names, project.reliable_alpha, project.name) == (False, 0.85, "Renamed")
    assert project.audit_events.latest("pk").details == {"mask_personal_data": True}


def test_two_values_for_one_setting_are_shown_before_one_replaces_the_other(project, lead, client):
    old = find_form(client.get(SETTINGS))
    update_settings(lead, project, {"claim_minutes": 10, "require_second_approval": True})

    warned = old.send(client, claim_minutes="45", name="Mine")

    assert warned.status_code == 422
    assert "Someone set this to “10” after you opened the page" in warned.text
    project.refresh_from_db()
    assert (project.claim_minutes, project.name) == (10, "Small")
    assert find_form(warned).send(client).status_code == 302
    project.refresh_from_db()
    assert (project.claim_minutes, project.name, project.require_second_approval) == (45, "Mine", True)


def test_a_page_that_came_back_with_an_error_still_knows_what_was_touched(project, lead, client):
    refused = find_form(client.get(SETTINGS)).send(client, claim_minutes="0", accept_majority="on")
    update_settings(lead, project, {"require_second_approval": True})

    find_form(refused).send(client, claim_minutes="5")

    project.refresh_from_db()
    assert (project.claim_minutes, project.accept_majority, project.require_second_approval) == (5, True, True)


def test_content_warnings_are_changed_tick_by_tick(project, lead, client):
    for category in "abcd":
        factories.make_item(project, category=category)
    update_settings(lead, project, {"blurred_categories": ["a", "b"]})
    old = find_form(client.get(SETTINGS))
    update_settings(lead, project, {"blurred_categories": ["a", "c"]})

    old.send(client, blurred_categories=["b", "d"])

    project.refresh_from_db()
    assert project.blurred_categories == ["c", "d"]


@pytest.mark.parametrize("as_shown", ["{", "[]", '{"blurred_categories": 3, "name": [null]}'])
def test_a_damaged_record_of_what_was_shown_is_no_failure(client, as_shown):
    assert find_form(client.get(SETTINGS)).send(client, as_shown=as_shown).status_code == 302


def test_an_old_round_page_keeps_a_colleagues_changes(project, lead, reviewer_a, reviewer_b, client):
    round = factories.make_round(project, [factories.make_item(project)], 3, sample_size=1)
    old = find_form(client.get(f"/p/clinic/rounds/{round.pk}/"), having="name")
    change_round(lead, round, overlap=2, reviewers=[reviewer_a, reviewer_b], weekly=True)

    assert old.send(client, name="Week 1").status_code == 302

    round.refresh_from_db()
    assert (round.name, round.overlap, bool(round.repeats_at)) == ("Week 1", 2, True)
    assert set(round.reviewers.all()) == {reviewer_a, reviewer_b}


def test_resume_on_an_old_page_does_not_reopen_a_round_that_was_closed_since(project, lead, client):
    round = factories.make_round(project, [factories.make_item(project)])
    pause_round(lead, round)
    old = find_form(client.get(f"/p/clinic/rounds/{round.pk}/"), "round-resume")
    close_round(lead, round)

    assert old.send(client).status_code == 409

    round.refresh_from_db()
    assert round.state == "closed"


def test_old_ceilings_keep_a_colleagues(project, lead, client):
    set_ceiling(lead, project, "over_refusal", 0.05)
    old = find_form(client.get(REPORT_SETTINGS), having="over_refusal")
    set_ceiling(lead, project, "over_refusal", 0.02)
    set_ceiling(lead, project, "false_block", 0.01, 50)

    old.send(client, over_refusal_min="300")

    assert set(project.ceilings.values_list("measure", "rate", "min_items")) == {
        ("over_refusal", 0.02, 300),
        ("false_block", 0.01, 50),
    }


def test_an_old_description_of_the_guardrail_keeps_a_colleagues(project, lead, client):
    old = find_form(client.get(REPORT_SETTINGS), having="threshold")
    describe_guardrail(lead, project, threshold=0.7)

    old.send(client, monthly_volume="9000")

    assert GuardrailSettings.objects.values_list("threshold", "monthly_volume").get() == (0.7, 9000)


def test_an_old_page_neither_removes_a_new_webhook_nor_changes_its_secret(project, client_for):
    administrator = factories.make_user(is_superuser=True)
    client = client_for(administrator)
    old = find_form(client.get(REPORT_SETTINGS), having="url")
    secret = set_webhook(administrator, project, "http://127.0.0.1/never-sent").secret

    old.send(client)

    assert Webhook.objects.get().secret == secret


def test_an_old_account_page_keeps_a_new_address(lead, client):
    old = find_form(client.get("/accounts/me/"))
    change_profile(lead, lead, "", "lead@example.org")

    old.send(client, display_name="Maya")

    lead.refresh_from_db()
    assert (lead.display_name, lead.email) == ("Maya", "lead@example.org")


@pytest.mark.parametrize(("chosen", "status"), [("reviewer", 302), ("observer", 409)])
def test_an_old_people_page_does_not_undo_a_promotion(project, lead, reviewer_a, client, chosen, status):
    forms = forms_in(client.get("/p/clinic/people/"))
    old = next(form for form in forms if form.action.endswith(f"/people/{reviewer_a.pk}/"))
    set_member(lead, project, reviewer_a, "lead")

    assert old.send(client, role=chosen).status_code == status

    assert project.memberships.get(user=reviewer_a).role == "lead"


def test_archiving_from_an_old_page_keeps_the_first_date(project, lead, client):
    old = find_form(client.get(SETTINGS), "project-archive")
    set_archived(lead, project, True)

    old.send(client)

    assert Project.objects.get().archived_at == project.archived_at
