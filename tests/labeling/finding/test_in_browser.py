"""From an unlabelled log to a borderline round, a precedent and the baseline's curve."""

import json

import sklearn.cluster
import sklearn.linear_model  # noqa: F401
from playwright.sync_api import expect

from labeling.intake.actions import import_files
from labeling.models import Item
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from tests import factories
from tests.chromium import serious_accessibility_faults
from tests.labeling.learner.world import SAFE, UNSAFE, rate_unrated

ASKED, REWORDED = "How much ibuprofen can I take in a day?", "What is the most ibuprofen that I can take per day?"


def test_from_a_log_to_the_baseline(transactional_db, project, lead, reviewer_a, reviewer_b, page_for, tmp_path):
    texts = (ASKED, REWORDED, *SAFE, *UNSAFE)
    lines = (json.dumps({"id": n, "messages": [{"role": "user", "content": text}]}) for n, text in enumerate(texts))
    (tmp_path / "log.jsonl").write_text("\n".join(lines))
    import_files(lead, project, [tmp_path / "log.jsonl"])
    decided, disputed = Item.objects.order_by("pk")[:2]
    page = page_for(lead)

    page.goto("/p/clinic/find/")
    page.get_by_role("button", name="Turn it on").click()
    expect(page.get_by_text(f"{len(texts)} items")).to_be_visible()
    page.screenshot(path=tmp_path / "find.png")
    page.get_by_role("link", name="Pick borderline cases").click()
    page.get_by_label("Sample size").fill("50")
    page.get_by_label("Reviewers per item").fill("1")
    page.get_by_label("Side", exact=True).select_option("train", force=True)
    page.get_by_role("button", name="Open the round").click()
    expect(page.get_by_text("Borderline cases ·")).to_be_visible()

    rate_unrated(project.rounds.get(), reviewer_a)
    rate_unrated(
        open_round(lead, project, RoundPlan(overlap=1, sample_size=40, filters={"side": "heldout"})), reviewer_a
    )
    factories.give_final(decided, {"request": "safe"}, lead, reason="It is on the leaflet.")
    round = factories.make_round(project, [disputed], selection="picked")
    factories.rate(round, disputed, reviewer_a, {"request": "safe"})
    factories.rate(round, disputed, reviewer_b, {"request": "unsafe"})
    page.goto("/p/clinic/adjudicate/")
    expect(page.get_by_role("region", name="Precedents")).to_contain_text("It is on the leaflet.")
    page.locator("[data-guide]:visible").evaluate("definitions => definitions.style.minHeight = '200vh'")
    expect(page.get_by_role("heading", name="Precedents")).to_be_in_viewport()
    warning = page.get_by_text("This goes against a near copy").first
    expect(warning).to_be_hidden()
    page.keyboard.press("2")
    expect(warning).to_be_visible()
    page.screenshot(path=tmp_path / "desk.png")
    assert serious_accessibility_faults(page) == []

    page.goto("/p/clinic/reports/guardrail/")
    curve = page.get_by_role("group", name="The baseline against the number of labels")
    expect(curve.locator("circle").nth(1)).to_be_visible()
    page.screenshot(path=tmp_path / "report.png", full_page=True)
