import pytest
from playwright.sync_api import expect

from labeling.models import Trial
from labeling.revision.publishing import publish
from rubrics.editor.actions import replace_draft
from rubrics.queries import current_version
from tests.chromium import serious_accessibility_faults
from tests.factories import FULL_RUBRIC, give_final, make_item, make_project, make_round, rate
from tests.labeling.revision.revising import NEW_PARTIAL, edited


@pytest.fixture
def project(transactional_db):
    return make_project(rubric=FULL_RUBRIC, verdict_min_items=2)


def test_start_the_trial_sent_twice_starts_one(project, lead, pair, page_for):
    for _ in range(8):
        make_item(project)
    replace_draft(lead, project, edited(project, NEW_PARTIAL), fingerprint=None)
    page = page_for(lead)
    page.goto("/p/clinic/rubric/trials/")
    page.get_by_label("Items in each sample").fill("2")
    # As after a second click that comes too late for the page's own guard.
    page.evaluate("""async () => {
        const form = document.querySelector("form.card");
        await fetch(location.href, { method: "POST", body: new URLSearchParams(new FormData(form)) });
    }""")
    page.get_by_role("button", name="Start the trial").dblclick()
    expect(page.get_by_role("heading", name="Trial on all categories", level=1)).to_be_visible()
    assert Trial.objects.count() == 1


def test_a_split_asks_about_its_follow_up_and_counts_what_would_go(project, lead, page_for):
    give_final(make_item(project), {"request": "unsafe", "frame": "fiction"})
    replace_draft(lead, project, edited(project, {"request.grave": {"label": "Grave"}}), fingerprint=None)
    page = page_for(lead)
    page.goto("/p/clinic/rubric/publish/")
    impact = page.get_by_role("region", name="What publishing will do")
    page.get_by_label("Unsafe").check()
    expect(impact).to_contain_text("Up to 1 label of that question will go")
    expect(page.get_by_role("button", name="Publish version 2")).to_be_disabled()
    assert serious_accessibility_faults(page) == []
    page.get_by_label("Yes, ask it.").check()
    expect(impact).not_to_contain_text("will go")
    page.get_by_role("button", name="Publish version 2").click()
    expect(page.get_by_text("Version 2 is published.")).to_be_visible()
    assert current_version(project).rubric.question("frame").when == {"request": ("unsafe", "grave")}


def test_a_reviewer_who_missed_a_version_is_told_of_its_merge_and_the_new_order(project, lead, reviewer_a, page_for):
    first, second = make_item(project), make_item(project)
    rate(make_round(project, [first, second], overlap=1), first, reviewer_a, {"request": "safe"})
    publish(lead, project, edited(project, {"reply.partial": None}, merge={"reply.refused": ["partial"]}))
    options = [each.model_dump() for each in current_version(project).rubric.question("request").options]
    publish(lead, project, edited(project, {"request": {"options": options[::-1]}}))
    page = page_for(reviewer_a)
    for path in ("review/", "rubric/compare/?from=1&to=3"):
        page.goto(f"/p/clinic/{path}")
        expect(page.locator(".redline section", has_text="Partly refused")).to_contain_text(
            "Merged into Refused", use_inner_text=True
        )
        expect(page.locator(".redline ins")).to_have_text("Unsafe · Safe")
        expect(page.locator(".redline")).not_to_contain_text("Removed")
