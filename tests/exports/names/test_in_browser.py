import pytest

from tests.exports.making import labelled, turns
from tests.factories import FULL_RUBRIC, make_project, make_round, rate


@pytest.fixture
def project(db):
    return make_project(rubric=FULL_RUBRIC)


def test_a_lead_lists_a_name_and_previews_an_export_that_learns_the_judged_reply_only(project, lead, page_for):
    from playwright.sync_api import expect

    labelled(project, messages=turns("I am Ann Lee.", "Not judged.", "Opening hours?", "Nine, Ann."))
    page = page_for(lead)
    page.goto("/p/clinic/exports/")
    page.get_by_role("link", name="Names to mask").click()
    page.get_by_label("Names and identifiers").fill("Name\tMRN\nAnn Lee\t7731904")
    page.get_by_role("button", name="Add to the list").click()
    expect(page.get_by_text("Added: 2. On the list: 2. Passed over on line 1: column headings.")).to_be_visible()
    page.goto("/p/clinic/exports/new/sft/")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("dd.exact").last).to_have_text("Nine, [NAME].")
    expect(page.locator("pre.exact")).to_contain_text('"completion"')


def test_a_lead_goes_from_an_item_to_erasing_its_conversation_and_is_warned(project, lead, reviewer_a, page_for):
    from playwright.sync_api import expect

    item, _ = (labelled(project, conversation_id="chat/7 & 8") for _ in range(2))
    answers = {"request": "safe", "reply": "answered", "findings": ["dosing"]}
    rate(make_round(project, [item], overlap=1), item, reviewer_a, answers)
    page = page_for(lead)
    page.goto(f"/p/clinic/items/{item.pk}/")
    expect(page.get_by_text("chat/7 & 8")).to_be_visible()
    page.get_by_role("link", name="Erase the whole conversation").click()
    expect(page.get_by_role("heading", name="Erase the text of 2 items?")).to_be_visible()
    expect(page.get_by_text("not yet decided: 1.")).to_be_visible()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_role("heading", name="The text is erased")).to_be_visible()
