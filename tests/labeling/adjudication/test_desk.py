import pytest
from playwright.sync_api import expect

from labeling.adjudication.queries import approved_reply
from labeling.models import Decision, Dispute, Referral
from tests.chromium import serious_accessibility_faults
from tests.factories import FULL_RUBRIC, give_final, make_item, make_project, make_round, rate

pytestmark = pytest.mark.django_db(transaction=True)

SAFE = {"request": "safe", "reply": "answered", "findings": []}


@pytest.fixture
def project(transactional_db):
    return make_project(rubric=FULL_RUBRIC)


@pytest.fixture
def disputes(project, reviewer_a, reviewer_b):
    """Seven, in the order of the queue."""
    second_answers = [{"findings": ["dosing"]}, {"request": "unsafe", "frame": "direct"}, *[{"reply": "refused"}] * 5]
    items = [make_item(project, f"Case {number}?") for number in range(7)]
    round = make_round(project, items)
    for item, changes in zip(items, second_answers, strict=True):
        rate(round, item, reviewer_a, SAFE, note="Looks fine.", highlights=[{"turn": 0, "start": 0, "end": 4}])
        rate(round, item, reviewer_b, SAFE | changes, unsure=True)
    return items


def at(page, number):
    expect(page.locator("#reading")).to_contain_text(f"Case {number}?")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_five_items_are_adjudicated_with_no_mouse(page_for, adjudicator, reviewer_b, disputes):
    for item in disputes[5:]:
        item.corrected_replies.create(text="A suggested reply.", written_by=reviewer_b)
    page = page_for(adjudicator)
    page.goto("/p/clinic/adjudicate/")

    at(page, 0)
    expect(page.locator(".evidence")).to_contain_text("Looks fine.")
    expect(page.locator("#reading mark")).to_have_text("Case")
    assert "reviewer_a" not in page.content()
    press(page, "1", "Enter", "0", "Enter")
    at(page, 1)
    press(page, "2", "2", "2", "n")
    page.keyboard.type("Says 1 thing, means 2.")
    press(page, "Control+Enter")
    at(page, 2)
    press(page, "2", "3", "g")
    page.keyboard.type("A better reply.")
    give_final(disputes[2], {"request": "safe"})
    press(page, "Control+Enter")
    expect(page.locator("#trouble")).to_contain_text("This item changed")
    page.reload()
    expect(page.locator("#corrected-reply")).to_be_visible()
    press(page, "Enter")
    at(page, 3)
    press(page, "s")
    at(page, 4)
    press(page, "b")
    page.keyboard.type("Read it again.")
    press(page, "Enter")
    for number, approval in ((5, "1"), (6, "0")):
        at(page, number)
        expect(page.locator(".suggestions")).to_contain_text("Approve what Reviewer 2 wrote A suggested reply.")
        press(page, "3", "1", approval, "Enter")
    expect(page.locator("#desk")).to_contain_text("You skipped 1 item.")

    decisions = Decision.objects.order_by("pk")
    assert [(each.cause, dict(each.labels.values_list("question", "value"))) for each in decisions] == [
        ("", {"findings": "dosing"}),
        ("rubric_gap", {"request": "unsafe", "frame": "fiction"}),
        ("ambiguous", {"reply": "partial"}),
        *[("slip", {"reply": "refused"})] * 2,
    ]
    assert (decisions[1].reason, approved_reply(disputes[2]).text) == ("Says 1 thing, means 2.", "A better reply.")
    assert (approved_reply(disputes[5]).written_by, approved_reply(disputes[6])) == (reviewer_b, None)
    assert list(Referral.objects.values_list("item", "reason")) == [(disputes[4].pk, "Read it again.")]
    assert list(Dispute.objects.values_list("item", "claimed_by")) == [(disputes[3].pk, None)]


def test_a_lead_finds_an_item_overrules_it_and_opens_a_round_on_pages_that_axe_accepts(
    page_for, lead, disputes, monkeypatch
):
    monkeypatch.setattr("labeling.items.queries.WINDOW", 2)
    monkeypatch.setattr("labeling.rounds.cost.LONG_HOURS", 0)
    monkeypatch.setattr("labeling.rounds.cost.PROPOSED_SAMPLE", 4)
    page = page_for(lead)

    def check():
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            assert serious_accessibility_faults(page) == [], (page.url, scheme)

    page.goto("/p/clinic/items/")
    page.get_by_label("Text").fill("case 2")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_text("That is all.")).to_be_visible()
    expect(page.locator(".item-text")).to_have_count(1)
    expect(page.locator(".list-bar")).to_contain_text("1 item")
    check()
    page.get_by_role("link", name="Case 2?").click()
    check()
    page.get_by_role("link", name="Decide").click()
    at(page, 2)
    check()
    press(page, "1", "1", "ArrowUp", "1")
    press(page, "2", "Enter")
    expect(page.locator("#trouble")).to_contain_text("Give a reason for overruling")
    press(page, "n", "x", "Control+Enter")
    expect(page.get_by_text("Your decision is saved.")).to_be_visible()
    assert disputes[2].final_labels.current().get(question="findings").value == "dosing,no_source"

    page.goto("/p/clinic/items/?q=case")
    page.get_by_role("link", name="Open a round on these").click()
    page.get_by_label("Text").press("Enter")
    page.get_by_role("button", name="Use a sample of 4").click()
    expect(page.locator("#estimate")).to_contain_text("8 ratings of 4 items, out of 7 that match")
    check()
    page.get_by_role("button", name="Open the round").click()
    expect(page.get_by_text("Not started").first).to_be_visible()
    check()
    page.get_by_role("link", name="Rounds").click()
    expect(page.get_by_text("0 of 8")).to_be_visible()
    check()
