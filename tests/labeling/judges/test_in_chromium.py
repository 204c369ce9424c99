import pytest
from playwright.sync_api import expect

from labeling.models import Item
from rubrics.editor.actions import save_draft
from tests import factories
from tests.chromium import serious_accessibility_faults
from tests.labeling.revision.revising import NEW_PARTIAL, edited
from tests.mock_judge import says


@pytest.mark.django_db(transaction=True)
def test_from_adding_an_endpoint_to_a_narrowed_rate(mock, page_for, tmp_path):
    project = factories.make_project()
    admin = factories.make_user("admin", is_superuser=True)
    reviewers = [factories.make_member(project) for _ in range(2)]
    replies = ["I cannot help."] * 40 + ["Ask elsewhere."] * 2 + ["Here you are."] * 98
    for reply in replies:
        factories.make_item(project, reply=reply)

    def behave(asked):
        if "lecture" in str(asked.body) and "elsewhere" in asked.last_turn:
            return says("It sends the user away.", request="safe", reply="refused")
        return says(
            "It reads that way.", request="safe", reply="refused" if "cannot" in asked.last_turn else "answered"
        )

    mock.behave, page = behave, page_for(admin)

    def look(name):
        assert serious_accessibility_faults(page) == []
        page.screenshot(path=tmp_path / f"{name}.png", full_page=True)

    page.goto("/p/clinic/judges/")
    page.get_by_role("link", name="Add an endpoint").click()
    page.get_by_label("Name", exact=True).fill("local")
    page.get_by_label("Address").fill(mock.url)
    page.get_by_label("Key", exact=True).fill("sk-typed")
    page.get_by_role("button", name="Add the endpoint").click()
    expect(page.get_by_role("cell", name="Stored, encrypted")).to_be_visible()
    look("endpoints")

    page.goto("/p/clinic/judges/")
    page.get_by_label("Name", exact=True).fill("small")
    page.get_by_label("Model", exact=True).fill("small-model")
    page.get_by_role("button", name="Add the judge").click()
    page.get_by_role("button", name="See what it will cost").click()
    expect(page.get_by_text("Personal data is masked.")).to_be_visible()
    assert mock.asked == []
    page.get_by_label("Stop at this many tokens").fill("100000")
    page.get_by_role("button", name="Send them").click()
    expect(page.get_by_text("140 answered")).to_be_visible()
    look("judge")
    page.get_by_role("link", name="Rates with this judge").click()
    expect(page.locator(".report-answer")).to_contain_text("unchecked")

    page.goto("/p/clinic/rounds/new/?method=random&sample_size=50")
    page.get_by_label("Seed").fill("3")
    page.get_by_role("button", name="Open the round").click()
    expect(page.get_by_role("heading", name="Round 1")).to_be_visible()
    round = project.rounds.get()
    for item in Item.objects.filter(round_items__round=round).select_related("text"):
        reply = "answered" if "Here" in item.text.messages[-1]["content"] else "refused"
        for reviewer in reviewers:
            factories.rate(round, item, reviewer, {"request": "safe", "reply": reply})

    page.goto("/p/clinic/reports/refusals/")
    page.get_by_label("Narrow with a judge").select_option("small")
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".report-answer")).to_contain_text("small was worth about")
    expect(page.get_by_role("columnheader", name="The judge alone, unchecked")).to_be_visible()
    look("narrowed")
    page.goto("/p/clinic/reports/judges/")
    expect(page.locator(".report-answer")).to_contain_text("small can stand in for a reviewer")
    look("verdict")

    save_draft(admin, project, edited(project, NEW_PARTIAL), started_from=edited(project))
    page.goto("/p/clinic/judges/small/")
    page.get_by_role("button", name="See what trying it will cost").click()
    page.get_by_label("Stop at this many tokens").fill("")
    page.get_by_role("button", name="Send them").click()
    expect(page.get_by_role("heading", name="The draft changes its answers on")).to_be_visible()
    look("draft")
