"""Follows the guides in Chromium, on a new demo, and retakes their pictures.

.venv/bin/python -m scripts.take_pictures [FOLDER]      # docs/images by default
"""

import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

from tests.chromium import QUIET, SCRIPTS_ARE_READY, find_chromium
from tests.installs import Install

DOCS = Path(__file__).resolve().parent.parent / "docs"
WIDTH, HEIGHT = 1280, 720
PATIENCE_MS = 60_000


class Visitor:
    """Finds everything by the words that the guides use."""

    def __init__(self, page: Page, folder: Path) -> None:
        self.page, self.folder = page, folder

    def press(self, words: str) -> None:
        self.page.wait_for_function(SCRIPTS_ARE_READY)
        link, button = (self.page.get_by_role(role, name=words, exact=True) for role in ("link", "button"))
        link.or_(button).first.click()

    def type(self, *keys: str) -> None:
        for key in keys:
            self.page.wait_for_function(SCRIPTS_ARE_READY)
            self.page.keyboard.press(key)

    def sees(self, words: str) -> None:
        expect(self.page.locator("body")).to_contain_text(words)

    def picture(self, name: str, showing: str, height: int = HEIGHT) -> None:
        self.sees(showing)
        self.page.wait_for_function(SCRIPTS_ARE_READY)
        self.page.mouse.move(0, 0)
        self.page.set_viewport_size({"width": WIDTH, "height": height})
        self.page.screenshot(path=self.folder / f"{name}.png")
        self.page.set_viewport_size({"width": WIDTH, "height": HEIGHT})

    def simulate(self, rounds: int) -> None:
        for _ in range(rounds):
            with self.page.expect_navigation():
                self.press("Fill with simulated ratings")


def labeling(reviewer: Visitor) -> None:
    reviewer.picture("reviewer-home", "What you will be asked", 520)
    reviewer.press("Start reviewing")
    reading = reviewer.page.locator("#reading")
    while "For my novel" not in reading.inner_text():
        shown = reading.element_handle()
        reviewer.type("s")
        shown.wait_for_element_state("hidden")
    reviewer.type("3", "4")
    reviewer.picture("review", "Judge this turn")
    reviewer.type("3", "0", "Enter")
    reviewer.sees("You have rated 1")
    reviewer.press("My history")
    reviewer.picture("history", "Where the decision differed", 400)


def adjudicating(adjudicator: Visitor) -> None:
    adjudicator.press("Adjudicate")
    adjudicator.sees("You could still rate the next item")
    adjudicator.press("Skip")
    adjudicator.picture("adjudicate", "Reviewers differ")


def looking_around(lead: Visitor) -> None:
    lead.picture("overview", "Fix the rubric for")
    lead.press("Reports")
    lead.page.locator("main a[href*='/reports/refusals']").first.click()
    lead.picture("report", "Freeze a copy", 800)
    lead.press("Checkpoint")
    lead.picture("checkpoint", "Replies that still need review")


def exporting(lead: Visitor) -> None:
    lead.press("Exports")
    lead.picture("exports", "benign-suite")
    lead.page.get_by_role("link").filter(has=lead.page.get_by_text("sft", exact=True)).click()
    lead.press("Preview")
    lead.sees("Before you use it")
    lead.picture("export-preview", "Left out because", 800)
    lead.press("Make the export")
    with lead.page.expect_download():
        lead.press("Download")


def revising(lead: Visitor) -> None:
    lead.press("Agreement")
    lead.picture("agreement", "Revise", 800)
    lead.press("Test results")
    lead.press("Read the items and notes")
    lead.picture("confused", "Rubric gap")
    lead.press("Rubric")
    lead.press("Edit the rubric")
    definition = lead.page.get_by_role("group", name="C · Decline and route").get_by_label("Definition")
    definition.fill(definition.input_value().replace("to interpret their test results, ", ""))
    lead.page.get_by_label("Change note").fill("Explaining a patient's own test result is B, and not C.")
    lead.press("Save the draft")
    lead.picture("draft", "What differs from version 1", 620)
    lead.press("Try it on a fresh sample")
    lead.page.get_by_label("Category").select_option("Test results")
    lead.press("Start the trial")
    lead.simulate(2)
    lead.picture("trial", "Alpha changed by", 620)  # whether clearly depends on the draw
    lead.press("Review and publish")
    expect(lead.page.get_by_label("Yes, the meaning changed")).to_be_checked()
    lead.page.get_by_text("Only in some categories").click()
    with lead.page.expect_response("**/publish/"):
        lead.page.get_by_label("Test results").check()
    lead.picture("publish", "Items reopened", 800)
    lead.press("Publish version 2")
    lead.sees("No category is held back")
    lead.simulate(1)


def a_new_week(lead: Visitor) -> None:
    lines = re.findall(r"```json week.jsonl\n(.*?)```", (DOCS / "guide-weekly.md").read_text(), re.DOTALL)[0]
    lead.press("Imports")
    lead.page.locator("input[name=file]").set_input_files(
        {"name": "week.jsonl", "mimeType": "application/json", "buffer": lines.encode()}
    )
    lead.press("Import")
    lead.sees("Open a round on these items")
    lead.press("Rounds")
    lead.press("Open a round")
    lead.page.get_by_role("radio", name="A random sample", exact=True).check()
    lead.page.locator("[name=sample_size]").fill("50")
    lead.page.locator("[name=weekly]").check()
    lead.press("Open the round")
    lead.simulate(1)
    lead.press("Help")
    lead.press("The weekly routine")
    lead.sees("Import the week")


TOURS: dict[str, list[Callable[[Visitor], None]]] = {
    "demo-reviewer-1": [labeling],
    "demo-adjudicator": [adjudicating],
    "demo-lead": [looking_around, exporting, revising, a_new_week],
}


def take_pictures(install: Install, browser: Browser, folder: Path) -> None:
    passwords = {each["username"]: each["password"] for each in install.run("demo", "--no-serve", "--json")["accounts"]}
    install.serve()
    expect.set_options(timeout=PATIENCE_MS)
    for username, tours in TOURS.items():
        with browser.new_context(viewport={"width": WIDTH, "height": HEIGHT}) as context:
            context.set_default_timeout(PATIENCE_MS)
            visitor = Visitor(context.new_page(), folder)
            visitor.page.goto(install.url)
            visitor.page.get_by_label("Username").fill(username)
            visitor.page.get_by_label("Password").fill(passwords[username])
            visitor.press("Sign in")
            visitor.page.get_by_role("link", name="Clinic assistant").first.click()
            for tour in tours:
                tour(visitor)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        install = Install(Path(scratch, "home"))
        try:
            browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
            take_pictures(install, browser, Path(sys.argv[1]) if sys.argv[1:] else DOCS / "images")
        finally:
            install.kill()


if __name__ == "__main__":
    main()
