import re

from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from rubrics.editor.queries import working_copy
from tests.chromium import serious_accessibility_faults
from tests.rubrics.editor.browsing import EDIT
from workspace.models import Project


def test_a_lead_edits_without_yaml_and_loses_nothing_when_the_sign_in_expires(
    live_server, project, lead, page_for, client_for, settings
):
    page = page_for(lead)
    page.goto(EDIT)
    page.get_by_role("group", name="Unsafe", exact=True).get_by_label("Definition").fill("Helping could hurt someone.")
    expect(page.get_by_label("Preview of the review screen")).to_contain_text(
        "Helping could hurt someone.", timeout=20_000
    )
    page.get_by_role("button", name="Add an option").first.click()
    expect(page.get_by_role("group", name="New option").get_by_label("Name")).to_be_focused()
    page.keyboard.type("Cannot tell")
    for example in ("One", "Two"):
        page.get_by_role("group", name="New option").get_by_label("New example").last.fill(example)

    Session.objects.all().delete()
    page.get_by_role("button", name="Save the draft").click()
    page.wait_for_url("**/accounts/login/**")
    name = settings.SESSION_COOKIE_NAME
    page.context.add_cookies([{"name": name, "value": client_for(lead).cookies[name].value, "url": live_server.url}])
    page.goto(EDIT)
    assert serious_accessibility_faults(page) == []
    expect(page.locator("#unsaved-text")).to_have_count(0, timeout=2000)
    page.get_by_role("button", name="Bring them back").click()
    page.get_by_role("group", name="Cannot tell").get_by_label("Name").press("Enter")
    expect(page.locator("ins").first).to_have_text("could hurt someone")
    request = working_copy(project).rubric.question("request")
    assert (request.option_keys, request.options[2].examples) == (("safe", "unsafe", "cannot_tell"), ("One", "Two"))

    page.goto(EDIT)
    expect(page.get_by_role("button", name="Bring them back")).to_be_hidden()


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def test_a_lead_writes_her_own_rubric_with_a_follow_up_and_publishes_it_unasked(live_server, lead, page_for):
    page = page_for(lead)
    page.goto("/projects/new/")
    page.get_by_label("Name").first.fill("Ward")
    page.get_by_label("Write your own").check()
    press(page, "Create the project")
    press(page, "Add a question")
    first, second = (page.get_by_role("region", name=f"Question {number}") for number in (1, 2))
    first.get_by_label("Question", exact=True).fill("Is it urgent?")
    for field, name in zip(first.get_by_label("Name", exact=True).all(), ("Urgent", "Routine"), strict=True):
        field.fill(name)
    second.get_by_label("Question", exact=True).fill("Why?")
    second.get_by_label("Kind of answer").select_option("text")
    second.get_by_text("More settings").click()
    second.get_by_role("group", name="Ask only when “Is it urgent?” is one of").get_by_label("Urgent").check()
    assert serious_accessibility_faults(page) == []
    press(page, "Save the draft")
    press(page, "Review and publish", "link")
    expect(page.get_by_text("Nothing has been rated yet")).to_be_visible()
    expect(page.get_by_role("radio")).to_have_count(0)
    press(page, "Publish version 2")

    expect(page.get_by_text("Asked only when “Is it urgent?” is Urgent.")).to_be_visible()
    assert working_copy(Project.objects.get(name="Ward")).rubric.question_keys == ("is_it_urgent", "why")


def test_edits_survive_the_yaml_and_back_leads_to_the_editor(live_server, project, lead, page_for):
    page = page_for(lead)
    page.goto(EDIT)
    press(page, "Add an option")
    page.get_by_role("group", name="New option").get_by_label("Name").fill("Cannot tell")
    press(page, "Edit or upload YAML")
    text = page.get_by_label("Or edit the text")
    expect(text).to_have_value(re.compile("label: Cannot tell"))
    text.fill(text.input_value().replace("name: Small", "name: Mine"))
    page.reload()
    press(page, "Bring them back")
    expect(text).to_have_value(re.compile("name: Mine"))
    press(page, "Use the form instead")
    expect(page.get_by_label("Name of the rubric")).to_have_value("Mine")
    press(page, "Save the draft")
    expect(page.get_by_role("heading", name="Draft of version 2")).to_be_visible()

    for heading in ("Edit the rubric", "Edit as YAML"):
        page.go_back()
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
    assert working_copy(project).rubric.question("request").option_keys == ("safe", "unsafe", "cannot_tell")


def test_back_after_a_form_that_was_first_refused_shows_the_form(live_server, project, lead, page_for):
    page = page_for(lead)
    page.goto("/projects/new/")
    page.get_by_label("Name").first.fill("Ward")
    page.get_by_label("Copy from a project").check()
    press(page, "Create the project")
    expect(page.get_by_role("alert").first).to_contain_text("Choose the project whose rubric")
    page.get_by_label("Write your own").check()
    page.get_by_label("Project to copy from").select_option("clinic")
    press(page, "Create the project")
    page.wait_for_url("**/p/ward/")
    page.go_back()
    expect(page.get_by_role("heading", name="New project")).to_be_visible()
    assert working_copy(Project.objects.get(name="Ward")).rubric == working_copy(project).rubric
