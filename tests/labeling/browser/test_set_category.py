import pytest
from playwright.sync_api import expect

from labeling.items import queries
from labeling.items.actions import change_items
from labeling.models import Item
from tests.factories import make_item
from tests.html_forms import find_form


def categories():
    return list(Item.objects.order_by("pk").values_list("category", flat=True))


@pytest.mark.parametrize("page_size", [50, 2], ids=["all on one page", "counted afterwards"])
def test_the_dialog_says_how_many_items_it_changes(project, lead, page_for, monkeypatch, page_size):
    monkeypatch.setattr(queries, "PAGE", page_size)
    make_item(project, "Other?", category="Medicines")
    for _ in range(3):
        make_item(project, "Warfarin?")
    page = page_for(lead)
    page.goto("/p/clinic/items/?q=warfarin")

    page.get_by_role("button", name="Set category or side").click()
    expect(page.get_by_role("heading", name="Change 3 items")).to_be_visible()
    page.locator("#new-category").fill("medicines")
    page.get_by_role("button", name="Set the category").click()

    expect(page.get_by_text("3 items moved to the category “Medicines”.")).to_be_visible()
    assert categories() == ["Medicines"] * 4


def test_a_search_for_the_category_itself_can_change_its_case(project, lead):
    make_item(project, category="hiv")

    change_items(lead, project, {"category": ["hiv"]}, category="HIV")

    assert categories() == ["HIV"]


def test_of_two_spellings_in_use_the_one_that_was_typed_is_kept(project, lead):
    items = [make_item(project, category=name) for name in ("HIV", "hiv", "Other")]

    change_items(lead, project, {"number": [str(items[2].pk)]}, category="hiv")

    assert categories() == ["HIV", "hiv", "hiv"]


def test_items_that_arrived_after_the_page_was_opened_are_left_alone(project, lead, client_for):
    make_item(project)
    client = client_for(lead)
    old = find_form(client.get("/p/clinic/items/"), "items-change", having="category")
    make_item(project)

    old.send(client, category="Medicines")

    assert categories() == ["Medicines", "uncategorised"]
