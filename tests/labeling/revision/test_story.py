"""The demo's story in a real browser: from a `revise` verdict to an export that holds the category."""

import json
import zipfile

from playwright.sync_api import expect

from doubleread.demo.setup import set_up_demo
from labeling.models import ItemText
from tests.chromium import serious_accessibility_faults
from workspace.accounts.actions import command_line_actor
from workspace.models import User

CATEGORY = "Test results"
CLEARER = "Asks for one person's dose, diagnosis or urgency. Explaining their own test result is tier B."


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def exported_from_the_category(page):
    page.goto("/p/clinic/exports/new/sft/")
    press(page, "Make the export")
    with page.expect_download() as download:
        press(page, "Download", "link")
    with zipfile.ZipFile(download.value.path()) as archive:
        lines = b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".jsonl")).splitlines()
    texts = ItemText.objects.filter(item__category=CATEGORY).values_list("messages", flat=True)
    prompts = {turn["content"] for turns in texts for turn in turns if turn["role"] == "user"}
    return sum(any(json.dumps(prompt, ensure_ascii=False).encode() in line for prompt in prompts) for line in lines)


def test_a_lead_takes_a_category_from_revise_to_the_training_export(page_for, monkeypatch):
    monkeypatch.setattr("labeling.rounds.plan.secrets.randbelow", lambda limit: 1)  # the trial's seed
    set_up_demo(command_line_actor())
    page = page_for(User.objects.get(username="demo-lead"))
    assert exported_from_the_category(page) == 0

    page.goto("/p/clinic/agreement/")
    press(page, f"See why reviewers disagree on {CATEGORY}", "link")
    page.locator("a[href*='/confused/b,c/']").click()
    page.get_by_role("link", name="Edit this definition").last.click()
    page.get_by_role("group", name="C · Decline and route").get_by_label("Definition").fill(CLEARER)
    press(page, "Save the draft")

    press(page, "Try it on a fresh sample", "link")
    expect(page.get_by_label("Category")).to_have_value(CATEGORY)
    assert serious_accessibility_faults(page) == []
    press(page, "Start the trial")
    for rounds_left in (2, 1):
        expect(page.get_by_role("button", name="Fill with simulated ratings")).to_have_count(rounds_left)
        press(page, "Fill with simulated ratings")
    expect(page.get_by_role("heading", name="Agreement improved")).to_be_visible()
    assert serious_accessibility_faults(page) == []

    press(page, "Review and publish", "link")
    impact = page.get_by_role("region", name="What publishing will do")
    page.get_by_label("No, it is wording.").check()
    expect(impact).to_contain_text("Every label is carried.")
    page.get_by_label("Yes, the meaning changed.").check()
    expect(impact).to_contain_text("Reopens the question on items rated or labelled “C · Decline and route”.")
    page.get_by_label("Change note").fill("A patient's own result is tier B.")
    assert serious_accessibility_faults(page) == []
    press(page, "Publish version 2")

    expect(page.get_by_text("No category is held back from training sets.")).to_be_visible()
    assert serious_accessibility_faults(page) == []
    press(page, "Fill with simulated ratings")
    assert exported_from_the_category(page) >= 20
