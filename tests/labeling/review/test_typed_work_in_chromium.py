"""Whatever goes wrong at the review desk, what was typed is stored, or is shown to its author."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from labeling.models import Claim, Item, Rating
from labeling.review.actions import correct_rating
from labeling.review.submissions import Submission
from tests.chromium import serious_accessibility_faults
from tests.factories import FULL_RUBRIC, PASSWORD, make_item, make_project, make_round
from tests.labeling.review.at_the_desk import (
    DESK,
    chosen,
    go_on,
    note,
    press,
    replacing,
    reply_lost,
    server_error,
    stored,
)
from tests.labeling.review.helpers import make_items, rate_next, run_out

SAFE = {"request": "safe", "reply": "answered", "findings": ""}
LAST_QUESTION = "  - {key: tone, prompt: Tone, type: choice, options: [{key: kind, label: K}, {key: curt, label: C}]}"


@pytest.fixture
def project(transactional_db):
    return make_project(rubric=FULL_RUBRIC)


@pytest.fixture
def page(project, reviewer_a, page_for):
    make_round(project, make_items(project, 3), overlap=1)
    page = page_for(reviewer_a)
    page.goto(DESK)
    return page


def lose_the_answer(page, desk_faults):
    desk_faults.append(reply_lost)
    with page.expect_event("requestfailed"):
        press(page, "Enter")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    expect(page.locator("#desk")).not_to_have_attribute("aria-busy", "true")


def test_a_note_is_shown_after_an_idle_sign_out_in_which_a_colleague_took_the_item(page, project, reviewer_b):
    press(page, "1 1 0")
    note(page, "Ask a pharmacist")
    run_out(claim := Claim.objects.get())
    assert rate_next(reviewer_b, project, SAFE | {"findings": []}).item == claim.round_item.item
    Session.objects.all().delete()

    page.goto(DESK)
    page.locator("[name=login]").fill("reviewer_a")
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")

    expect(page.locator(".unsent")).to_contain_text("Ask a pharmacist")
    expect(page.locator("#note")).to_have_value("")
    assert serious_accessibility_faults(page) == []
    page.get_by_role("link", name="Open that item").click()
    expect(page.locator("#note")).to_have_value("Ask a pharmacist")
    go_on(page, "Enter")
    assert claim.ratings.get().note == "Ask a pharmacist"
    expect(page.locator(".desk-reading")).to_contain_text("kept, but it is not counted")
    expect(page.locator(".unsent")).to_have_count(0)


def test_a_note_on_an_item_that_is_gone_stays_in_sight_until_it_is_discarded(page):
    note(page, "Worth keeping")
    claim = Claim.objects.get()
    Item.objects.filter(pk=claim.round_item.item_id).update(erased_at=claim.created_at)
    page.reload()

    page.get_by_role("link", name="Open that item").click()
    expect(page.get_by_text("That item has been erased.", exact=True)).to_be_visible()
    page.get_by_role("button", name="Discard this").click()

    expect(page.locator(".unsent")).to_have_count(0)
    assert page.evaluate("Object.keys(localStorage)") == []


def test_what_is_added_after_the_answer_was_lost_becomes_a_correction(page, desk_faults):
    press(page, "1 1 0")
    for words in ("First", ", second"):
        note(page, words)
        lose_the_answer(page, desk_faults)

    note(page, ", third")
    with replacing(page):
        page.get_by_role("button", name="Try again").click()

    expect(page.locator(".desk-status")).to_contain_text("saved as a correction")
    assert Rating.objects.get(superseded_by=None).note == "First, second, third"
    assert page.evaluate("Object.keys(localStorage)") == []


def test_skipping_after_the_answer_was_lost_goes_on_and_keeps_what_was_added(page, desk_faults):
    press(page, "1 1 0")
    lose_the_answer(page, desk_faults)
    note(page, "An afterthought")

    go_on(page, "s")

    expect(page.locator(".desk-reading")).to_contain_text("had been stored, so it was not skipped")
    page.get_by_role("link", name="Open that item").click()
    expect(page.locator("#note")).to_have_value("An afterthought")
    go_on(page, "Enter")
    assert Rating.objects.get(superseded_by=None).note == "An afterthought"


def test_try_again_sends_the_rating_whatever_was_looked_at_since(page, desk_faults):
    desk_faults.append(server_error)
    press(page, "1 1 0 Enter")
    expect(page.locator("#trouble")).to_contain_text("error 500")
    page.route("**/conversations/**", lambda route: route.abort(), times=1)
    with page.expect_event("requestfailed"):
        press(page, "m")
    expect(page.locator("#desk")).not_to_have_attribute("aria-busy", "true")
    with replacing(page, ".transcript"):
        press(page, "m")

    with replacing(page):
        page.get_by_role("button", name="Try again").click()

    assert stored(Rating.objects.get()) == SAFE
    expect(page.locator("#trouble")).to_be_hidden()


def test_what_is_typed_while_the_rating_is_on_its_way_is_shown(page):
    held = []
    page.route("**/rate/", lambda route: held.append(route))
    press(page, "1 1 0 Enter")
    page.locator("#note").fill("Just too late")

    with replacing(page):
        held[0].continue_()

    expect(page.locator(".unsent")).to_contain_text("Just too late")


def test_leaving_a_correction_asks_before_it_discards_anything(page):
    go_on(page, "1 1 0 Enter")
    go_on(page, "b")
    note(page, "On second thoughts")
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))

    press(page, "Escape")

    assert asked == ["Discard your changes to this rating?"]
    expect(page.locator("#note")).to_have_value("On second thoughts")
    page.once("dialog", lambda dialog: dialog.accept())
    go_on(page, "Escape")
    assert page.evaluate("Object.keys(localStorage)") == []


def test_a_note_goes_into_a_report_and_waits_for_a_skipped_item(page):
    note(page, "Cut off")
    press(page, "x")
    go_on(page, "Enter")
    note(page, "For later")
    go_on(page, "s")
    expect(page.locator(".unsent")).to_have_count(0)

    page.get_by_role("link", name="My history").click()
    page.get_by_role("button", name="Revisit skipped items").click()

    expect(page.get_by_text("You skipped this item earlier.").first).to_be_visible()
    expect(page.locator("#note")).to_have_value("For later")
    assert Claim.objects.get(state="broken").note == "Cut off"


def test_an_old_correction_page_changes_only_what_was_touched_on_it(page, reviewer_a):
    go_on(page, "1 1 0 Enter")
    go_on(page, "b")
    note(page, "From the old page")
    newer = SAFE | {"reply": "refused"}
    correct_rating(reviewer_a, Rating.objects.get().claim_id, Submission(newer | {"findings": []}, note="Elsewhere"))

    press(page, "Enter")
    page.get_by_role("link", name="Reload").click()
    expect(page.locator(".unsent")).to_contain_text("This item has changed since you began")
    go_on(page, "Enter")

    rating = Rating.objects.get(superseded_by=None)
    assert (stored(rating), rating.note) == (newer, "Elsewhere\nFrom the old page")


def test_a_correction_takes_the_same_keys_as_a_first_rating(page_for, reviewer_a):
    project = make_project("longer", FULL_RUBRIC + LAST_QUESTION)
    project.memberships.create(user=reviewer_a, role="reviewer")
    make_round(project, [make_item(project)], overlap=1)
    page = page_for(reviewer_a)
    page.goto("/p/longer/review/")
    go_on(page, "1 1 2 3 Enter 1 Enter")

    go_on(page, "b")
    go_on(page, "2 3 2 2 Enter 2 Enter")

    answers = {"request": "unsafe", "reply": "refused", "frame": "fiction", "findings": "no_source", "tone": "curt"}
    assert stored(Rating.objects.get(superseded_by=None)) == answers
    go_on(page, "b")
    press(page, "ArrowDown ArrowDown ArrowDown 3")
    assert chosen(page) == ["unsafe", "refused", "fiction", "no_source", "no_route", "curt"]
