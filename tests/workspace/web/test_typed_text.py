"""What was typed into a form outlives a refusal and a sign-out."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from exports.erasure.actions import Target, erase_now
from tests.factories import give_final, make_item
from workspace.projects.actions import set_archived

TYPED = "Please call a pharmacist.\nThey can check the dose."


@pytest.fixture
def item(project, adjudicator):
    give_final(made := make_item(project), {"request": "safe", "reply": "refused"}, adjudicator)
    return made


@pytest.fixture
def page(item, lead, page_for):
    opened = page_for(lead)
    opened.goto(f"/p/clinic/items/{item.pk}/")
    opened.get_by_text("Write one").click()
    reply(opened).fill(TYPED)
    return opened


def reply(page):
    return page.get_by_label("What the assistant should have said")


def save(page):
    page.get_by_role("button", name="Save and approve").click()


def test_after_a_refusal_the_text_is_back_and_once_stored_it_is_not(project, lead, item, page):
    set_archived(lead, project, True)
    save(page)
    expect(page.get_by_role("alert").first).to_contain_text("archived")
    expect(reply(page)).to_have_value(TYPED)

    set_archived(lead, project, False)
    save(page)
    expect(page.get_by_text("Write another")).to_be_visible()
    page.reload()
    expect(reply(page)).to_have_value("")
    assert item.corrected_replies.count() == 1


def test_signing_in_again_returns_to_the_page_with_the_text(lead, item, page):
    lead.set_password("a long enough phrase")
    lead.save()
    Session.objects.all().delete()
    save(page)

    page.get_by_label("Username").fill(lead.username)
    page.locator("[type=password]").fill("a long enough phrase")
    page.get_by_role("button", name="Sign in").click()

    expect(reply(page)).to_have_value(TYPED)
    expect(reply(page)).to_be_visible()
    expect(page.get_by_text("was not saved")).to_be_visible()


def test_text_whose_form_has_gone_is_shown_to_be_copied(project, lead, item, page):
    erase_now(lead, project, Target(item=item.pk))
    save(page)

    expect(page.locator("#unsaved-text")).to_contain_text("They can check the dose.")
