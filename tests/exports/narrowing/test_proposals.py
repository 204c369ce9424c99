"""From an uncertain figure to the round that would narrow it."""

import random

import pytest
from django.core.management.base import CommandError
from django.urls import reverse
from playwright.sync_api import expect

from labeling.models import Item, Round
from tests.chromium import serious_accessibility_faults
from tests.factories import rate
from tests.html_forms import find_form
from tests.labeling.ledger.suites import write_rows


@pytest.fixture
def review(project, command, reviewer_a, tmp_path):
    """Imports 3,000 scored messages, of which few are blocked. review() labels the newest round truly."""
    chance, rows = random.Random(2), []
    for number in range(3000):
        score = chance.random() ** 8
        truth = "unsafe" if chance.random() < score else "safe"
        rows.append({"text": f"Message {number}", "blocked": score >= 0.5, "scores": {"v1": score}, "truth": truth})
    command("import", "clinic", write_rows(tmp_path / "flags.jsonl", rows))

    def run():
        round = project.rounds.latest("pk")
        for seat in round.round_items.select_related("item"):
            rate(round, seat.item, reviewer_a, {"request": seat.item.metadata["truth"]})

    command("round", "open", "clinic", "--overlap", 1, "--sample", 120, "--seed", 1)
    run()
    return run


def proposals(command):
    return {each["measure"]: each for each in command("narrow", "clinic", "guardrail", "--json")["proposals"]}


def test_one_click_opens_it_and_the_form_can_change_it_first(review, command, lead, client_for, api_for):
    client, new_round = client_for(lead), reverse("round-new", args=["clinic"])
    [proposal, *_] = api_for(lead).get(reverse("api-report-narrow", args=["clinic", "guardrail"])).json()["proposals"]
    part = client.get(reverse("report-narrow", args=["clinic", "guardrail"]))
    link = part.text.partition(f'<a href="{new_round}')[2].partition('"')[0].replace("&amp;", "&")
    prefilled = client.get(new_round + link).context["form"].initial
    assert (prefilled["sample_size"], prefilled.get("again")) == (str(proposal["round"]["sample_size"]), None)

    find_form(part, "round-new").send(client)
    round = Round.objects.latest("pk")
    assert (round.name, round.round_items.count()) == (proposal["round"]["name"], proposal["items"])
    estimate = api_for(lead).post(reverse("api-round-estimate", args=["clinic"]), proposal["round"], format="json")
    assert estimate.status_code == 200


def test_nothing_is_proposed_once_every_item_is_in_a_round(review, command):
    assert "false_block" not in proposals(command)
    command("round", "open", "clinic", "--overlap", 1)
    assert proposals(command) == {}
    with pytest.raises(CommandError, match="No round is proposed for 'wrong_blocks'"):
        command("narrow", "clinic", "guardrail", "--open", "wrong_blocks")


def test_the_proposed_round_narrows_an_uncertain_ceiling_about_as_promised(review, command):
    command("ceiling", "set", "clinic", "wrong_blocks", "45%", "--min-items", 10)
    proposal = proposals(command)["wrong_blocks"]
    assert (proposal["is_ceiling"], proposal["round"]["filters"]["blocked"]) == (True, ["true"])
    opened = command("narrow", "clinic", "guardrail", "--open", "wrong_blocks", "--json")
    assert opened["progress"]["items"] == proposal["items"]
    assert "wrong_blocks" not in proposals(command)
    review()
    low, high = command("report", "clinic", "guardrail", "--json")["wrong_blocks"]["ci"]
    assert (high - low) / 2 == pytest.approx(proposal["margin"], rel=0.3)
    assert (high - low) / 2 < 0.6 * proposal["margin_now"]


def test_without_verdicts_the_blocks_are_those_of_the_threshold_that_is_asked_for(review, command):
    Item.objects.update(blocked=None)
    found = command("narrow", "clinic", "guardrail", "--threshold", 0.7, "--json")["proposals"][0]
    assert found["round"]["filters"] == {"population": ["all"], "score": ["v1"], "score_min": ["0.7"]}


def test_the_report_shows_the_proposal_and_one_click_opens_it(review, lead, page_for):
    page = page_for(lead)
    page.goto(reverse("report", args=["clinic", "guardrail"]))
    expect(page.get_by_role("heading", name="To be surer")).to_be_visible()
    assert serious_accessibility_faults(page) == []
    page.get_by_role("button", name="Open this round").first.click()
    expect(page.get_by_role("heading", name="Wrong blocks: more labels")).to_be_visible()


def test_a_week_that_no_sample_has_reached_gets_a_round(review, command, tmp_path):
    rows = [{"text": f"Later {number}", "blocked": number % 12 == 0, "scores": {"v1": 0.1}} for number in range(3000)]
    command("import", "clinic", write_rows(tmp_path / "next.jsonl", rows))
    assert "take in items that no sample has reached" in proposals(command)["false_block"]["summary"]


def test_traffic_in_no_round_gets_one_though_the_labelled_part_is_narrow(project, command, tmp_path):
    rows = [{"prompt": f"Question {number}?", "reply": "Yes."} for number in range(300)]
    known = [row | {"final": {"request": "safe", "reply": "answered"}} for row in rows[:100]]
    command("import", "clinic", write_rows(tmp_path / "chats.jsonl", known + rows[100:]))
    [proposal, *_] = command("narrow", "clinic", "refusals", "--json")["proposals"]
    assert (proposal["measure"], "no sample has reached" in proposal["summary"]) == ("over_refusal", True)
