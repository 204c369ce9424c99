import json
import zipfile

from playwright.sync_api import expect

from rubrics.queries import built_in_rubric
from tests.chromium import serious_accessibility_faults
from tests.factories import make_member, make_project

GOOD, BAD = "Call your pharmacist before you take both.", "Take as many as you like."
FILE = f"prompt,chosen,rejected,side\nCan I take these two together?,{BAD},{GOOD},train\n"


def test_a_pair_goes_from_import_to_preference(transactional_db, page_for):
    """The reviewers overrule the file, which they never see."""
    project = make_project(rubric=built_in_rubric("side-by-side"))
    reviewers = {width: make_member(project) for width in (1366, 390)}
    lead = page_for(make_member(project, "lead"))
    lead.goto("/p/clinic/imports/")
    lead.locator("input[type=file]").set_input_files(
        {"name": "pairs.csv", "mimeType": "text/csv", "buffer": FILE.encode()}
    )
    expect(lead.locator(".turn.compared")).to_have_count(2)
    lead.locator("button[value=import]").click()
    expect(lead.locator("#prepare")).to_have_count(0)
    lead.goto("/p/clinic/reports/side-by-side/")
    lead.get_by_role("button", name="Open a round on 1 pair").click()
    lead.wait_for_url("**/rounds/*/")

    for width, reviewer in reviewers.items():
        desk = page_for(reviewer, viewport={"width": width, "height": 768})
        desk.goto("/p/clinic/review/")
        replies = desk.locator(".turn.compared")
        first, second = (replies.nth(n).bounding_box() for n in range(2))
        assert (first["y"] == second["y"]) == (width > 390)
        assert "chosen" not in desk.locator(".desk").inner_text()
        assert serious_accessibility_faults(desk) == []
        desk.keyboard.press("1" if GOOD in replies.first.inner_text() else "2")
        desk.keyboard.press("Enter")
        expect(desk.locator(".desk-empty")).to_be_visible()

    lead.goto("/p/clinic/reports/side-by-side/")
    expect(lead.locator("#pairs-answer")).to_contain_text("Pairs settled: 1 of 1.")
    lead.goto("/p/clinic/exports/new/preference/")
    lead.get_by_role("button", name="Make the export").click()
    with lead.expect_download() as download:
        lead.get_by_role("link", name="Download").first.click()
    with zipfile.ZipFile(download.value.path()) as archive:
        files = [name for name in archive.namelist() if name.endswith(("train.jsonl", "validation.jsonl"))]
        [row] = [json.loads(line) for name in files for line in archive.read(name).splitlines()]
    assert (row["chosen"][0]["content"], row["rejected"][0]["content"]) == (GOOD, BAD)
