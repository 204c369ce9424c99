"""A clinic's second week, in Chromium. The sheets and their ratings are made up."""

import re

from playwright.sync_api import expect

from labeling.models import Item, Rating
from tests.labeling.formats.files import write, xlsx

MARKS = ["Good", "Bad", "Good"]


def sheet(folder, name, cases):
    rows = [[n, f"I have had a cough for {n} days", "Please see a nurse.", MARKS[n % 3], MARKS[n % 2]] for n in cases]
    return write(folder, xlsx(["Case", "Patient wrote", "Bot answer", "Ana", "Ben"], *rows), name)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def upload(page, url, file):
    page.goto(url)
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator(".preview")).to_be_visible()


def test_next_weeks_sheet_a_round_an_erasure_and_an_undo(page_for, lead, tmp_path):
    page, old_tab = page_for(lead), page_for(lead)
    for each in (page, old_tab):
        each.on("dialog", lambda dialog: dialog.accept())
    upload(page, "/projects/from-file/", sheet(tmp_path, "audit.xlsx", range(1, 13)))
    old_tab.goto(page.url)
    press(page, "Import")
    expect(page.get_by_role("link", name="See the agreement")).to_be_visible()
    first = page.url
    press(old_tab, "Import")
    expect(old_tab).to_have_url(first)

    upload(page, "/p/audit/imports/", sheet(tmp_path, "week 2.xlsx", range(9, 19)))
    expect(page.locator("main")).to_contain_text("The project already has 4 of the first 10 items")
    press(page, "Import")
    expect(page.get_by_role("link", name="See the agreement")).to_be_visible()
    assert (Item.objects.count(), Rating.objects.count()) == (18, 36)

    page.goto("/p/audit/rounds/new/")
    page.get_by_label("Include items that are already in a round").check()
    page.get_by_label("Reviewers per item").fill("1")
    press(page, "Open the round")
    page.wait_for_url(re.compile(r"/rounds/\d+/$"))
    round_url = page.url

    page.goto("/p/audit/erasure/")
    page.get_by_label("An item's id").fill("10")
    press(page, "See what would be erased")
    press(page, "Erase for good")
    expect(page.locator("h1")).to_have_text("The text is erased")

    page.goto(first)
    expect(page.locator("main")).to_contain_text("4 will stay")
    press(page, "Undo this import")
    expect(page.locator("main")).to_contain_text("Items that stay, because another import also held them: 4")
    press(old_tab, "Undo this import")
    expect(old_tab.locator("main")).to_contain_text("has already been undone")
    assert (Item.objects.count(), Rating.objects.count()) == (10, 20)
    page.goto(round_url)
    expect(page.locator("main")).to_contain_text("0 of 9 ratings")  # the erased item is not asked

    upload(page, "/p/audit/imports/", tmp_path / "audit.xlsx")
    press(page, "Import")
    expect(page.get_by_role("link", name="See the agreement")).to_be_visible()
    assert (Item.objects.count(), Rating.objects.count()) == (18, 36)
    page.goto("/p/audit/items/")
    expect(page.locator("main")).to_contain_text("for 11 days")
    expect(page.locator("main")).not_to_contain_text("for 10 days")
