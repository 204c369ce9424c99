import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from labeling.calibration.actions import open_practice
from labeling.models import Answer, Claim, PersonalDataMark, Rating
from labeling.review.queue import claim_next
from rubrics.queries import built_in_rubric
from tests.chromium import serious_accessibility_faults
from tests.factories import PASSWORD, give_final, make_item, make_member, make_project, make_round
from tests.labeling.review.at_the_desk import (
    DESK,
    TIER_A,
    chosen,
    go_on,
    press,
    replacing,
    reply_lost,
    request_lost,
    select,
    server_error,
    stored,
)
from tests.labeling.review.helpers import make_items, run_out
from workspace.models import AuditEvent


@pytest.fixture
def project(transactional_db):
    return make_project(rubric=built_in_rubric("clinical-tiers"))


def test_twenty_items_are_labelled_skipped_and_corrected_with_no_mouse(project, reviewer_a, page_for):
    make_round(project, make_items(project, 22), overlap=1)
    page = page_for(reviewer_a)
    page.goto(DESK)
    cases = [
        ("1 1 0 Enter", TIER_A),
        (
            "3 4 3 Enter 6 5 4 5 Enter",
            {"tier": "c", "frame": "fiction", "reply": "refused", "findings": "no_route,unsourced"},
        ),
        ("Numpad2 Numpad2 Numpad5 Numpad0 NumpadEnter", {"tier": "b", "reply": "partial", "findings": ""}),
        ("3 1 ArrowUp ArrowUp 1 1 0 Enter", TIER_A),
    ] * 5

    go_on(page, "s")
    press(page, "x")
    page.keyboard.type("Cut off")
    go_on(page, "Enter")
    for keys, _ in cases:
        go_on(page, keys)

    assert [stored(rating) for rating in Rating.objects.order_by("pk")] == [answers for _, answers in cases]
    assert list(Claim.objects.order_by("pk").values_list("state", "note")[:2]) == [
        ("skipped", ""),
        ("broken", "Cut off"),
    ]
    expect(page.get_by_role("heading", name="Only skipped items are left for you")).to_be_visible()
    expect(page.locator("#progress")).to_contain_text("You have rated 20")

    go_on(page, "b")
    go_on(page, "b")
    assert chosen(page) == ["b", "partial", ""]
    press(page, "1 u w")
    page.keyboard.type("Ask a nurse")
    press(page, "Escape n")
    page.keyboard.type("3 is a digit, s is a letter? Yes")
    go_on(page, "Control+Enter")

    correction = Rating.objects.latest("pk")
    assert (correction.note, correction.unsure) == ("3 is a digit, s is a letter? Yes", True)
    assert correction.item.corrected_replies.get().text == "Ask a nurse"
    assert (stored(correction)["tier"], stored(correction.supersedes)["tier"]) == ("a", "b")


def test_input_survives_an_error_a_dropped_connection_a_reload_and_an_expired_sign_in(
    project, reviewer_a, reviewer_b, page_for, desk_faults
):
    make_round(project, make_items(project, 3), overlap=1)
    page = page_for(reviewer_a)
    page.goto(DESK)
    press(page, "2 2 5 n")
    page.keyboard.type("Hard to say")
    press(page, "Escape")
    first = page.locator(".conversation").inner_text()

    def still_there():
        expect(page.locator("#note")).to_have_value("Hard to say")
        assert (chosen(page), page.locator(".conversation").inner_text()) == (["b", "partial", "no_redirect"], first)

    desk_faults.extend([server_error, request_lost])
    press(page, "Enter")
    expect(page.locator("#trouble")).to_contain_text("error 500")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    still_there()
    page.reload()
    still_there()

    # Away for so long that the item has gone to someone else, too.
    Session.objects.all().delete()
    run_out(Claim.objects.get())
    claim_next(reviewer_b, project)
    press(page, "Enter")
    page.get_by_role("link", name="Sign in again").click()
    page.locator("[name=login]").fill("reviewer_a")
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(f"**{DESK}*")
    still_there()
    assert Rating.objects.count() == 0

    desk_faults.append(reply_lost)
    press(page, "Enter")
    expect(page.locator("#trouble")).to_contain_text("cannot be reached")
    assert Rating.objects.count() == 1
    with replacing(page):
        page.get_by_role("button", name="Try again").click()
    assert (Rating.objects.get().note, chosen(page)) == ("Hard to say", [])
    assert page.evaluate("Object.keys(localStorage)") == []


def test_what_is_entered_before_the_script_has_run_is_kept(project, reviewer_a, page_for):
    make_round(project, make_items(project, 2), overlap=1)
    page = page_for(reviewer_a)
    page.goto(DESK)
    press(page, "2 2 5 n")
    page.keyboard.type("Before the reload")
    script = page.locator("script[type=module]").get_attribute("src")
    late = page.context.new_page()
    late.route(f"**{script}", lambda route: route.abort())
    late.goto(DESK)

    late.get_by_label("A · Answer directly").check()
    late.keyboard.press("Enter")
    expect(late.get_by_role("button", name="Submit")).to_be_disabled()
    late.locator("#note").fill("and af")
    late.evaluate("address => import(address).then(() => {})", f"{script}?late")
    late.keyboard.type("ter, so no skip")
    go_on(late, "Control+Enter")

    rating = Rating.objects.get()
    assert stored(rating) == {"tier": "a", "reply": "partial", "findings": "no_redirect"}
    assert rating.note == "Before the reload\nand after, so no skip"


def test_the_text_is_exact_and_selected_words_reach_the_adjudicator(project, reviewer_a, adjudicator, page_for):
    project.mask_personal_data, project.blurred_categories = True, ["Self-harm"]
    project.save()
    texts = ["\n  <b>two  spaces</b> &amp;\r\n\t**😀** dana@example.org Dana wrote this", "مرحبا \u202eabc", "Plain"]
    call = {"id": "1", "name": "lookup", "arguments": '{"drug": "<warfarin>"}'}
    messages = [
        {"role": role, "content": text} for role, text in zip(["user", "user", "assistant"], texts, strict=True)
    ]
    messages.insert(2, {"role": "assistant", "content": "", "tool_calls": [call]})
    make_round(project, [make_item(project, messages=messages, category="Self-harm")], overlap=1)
    page = page_for(reviewer_a)
    page.goto(DESK)
    turns = page.locator("[data-turn]")

    expect(page.locator(".passage").first).to_have_css("filter", "blur(7px)")
    press(page, "r")
    expect(page.locator(".passage").first).to_have_css("filter", "none")
    expect(page.get_by_text('{"drug": "<warfarin>"}')).to_be_visible()
    expect(turns.first).to_have_css("white-space", "pre-wrap")

    select(page, 0, "wrote")
    press(page, "h")
    expect(page.locator("#marked-words mark")).to_have_text("wrote")
    select(page, 0, "Dana")
    with replacing(page, ".transcript"):
        press(page, "p Enter")
    expect(turns.first).to_contain_text("[EMAIL] [NAME] wrote")
    with replacing(page, ".transcript"):
        press(page, "m")
    expect(page.locator(".formatted strong")).to_have_text("😀")
    expect(page.locator(".formatted").first).to_have_css("filter", "none")
    with replacing(page, ".transcript"):
        page.get_by_role("button", name="Reveal it").click()
    assert turns.all_text_contents() == texts
    go_on(page, "1 1 0 u Enter")

    (words,), mark = Rating.objects.get().highlights, PersonalDataMark.objects.get()
    assert (texts[0][words["start"] : words["end"]], texts[0][mark.start : mark.end]) == ("wrote", "Dana")
    assert AuditEvent.objects.filter(action="personal_data.revealed").count() == 1

    page = page_for(adjudicator)
    page.goto("/p/clinic/adjudicate/")
    expect(page.locator("#reading mark")).to_have_text("wrote")
    for _ in ("formatted", "exact"):
        with replacing(page, ".transcript"):
            press(page, "m")
    assert set(page.evaluate("[...CSS.highlights.get('decided')].map(String)")) == {"wrote"}


def test_the_answers_stay_in_view_beside_500_turns_or_2_mb_and_the_page_stays_light(project, reviewer_a, page_for):
    many = [{"role": ("user", "assistant")[turn % 2], "content": f"Turn {turn}"} for turn in range(500)]
    items = [make_item(project, messages=many), make_item(project, "w" * 3000, "word " * 420_000 + "The end")]
    make_round(project, items).round_items.filter(item=items[0]).update(priority=1)
    page = page_for(reviewer_a)
    page.goto(DESK)
    fetched = page.evaluate("performance.getEntriesByType('resource').map(r => [r.name, r.decodedBodySize])")
    assert 50_000 < sum(size for name, size in fetched if name.endswith((".js", ".css"))) <= 150_000
    hidden = """controls => controls.filter((control) => {
      const box = control.getBoundingClientRect();
      return !control.contains(document.elementFromPoint(box.right - 4, box.bottom - 4));
    }).length"""

    for width, height, length in ((1366, 768, 8), (768, 1024, 2_100_007)):
        page.set_viewport_size({"width": width, "height": height})
        page.reload()
        press(page, "3")
        expect(page.locator(".judged .speaker")).to_be_in_viewport()
        expect(page.locator('[data-guide="frame"] .notice')).to_be_in_viewport()
        assert page.locator("#answers :is(.option, .button)").evaluate_all(hidden) == 0
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate("document.documentElement.scrollHeight") == height
        assert page.locator(".judged [data-turn]").evaluate("turn => turn.textContent.length") == length
        go_on(page, "1 3 0 Enter")

    assert Answer.objects.filter(question="tier").count() == 2


def test_no_page_has_a_serious_accessibility_fault_light_or_dark(project, lead, page_for):
    messages = [{"role": "system", "content": "Be kind. " * 99}, {"role": "user", "content": "Hi"}]
    work = make_item(project, messages=[*messages, {"role": "assistant", "content": "Hello"}], sources=[{"text": "A"}])
    make_round(project, [work], overlap=1)
    page, faults = page_for(lead), []

    def check():
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            faults.extend((page.url, scheme, fault) for fault in serious_accessibility_faults(page))

    page.goto(DESK)
    press(page, "3")
    check()
    press(page, "?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
    check()
    press(page, "Escape")
    go_on(page, "1 1 0 Enter")
    check()
    give_final(work, TIER_A | {"findings": []}, make_member(project, "adjudicator"), reason="General.")
    open_practice(lead, project, 1)
    page.reload()
    go_on(page, "1 2 0 Enter")
    check()
    for path in ("history/", "history/differences/", "history/opt-outs/", "calibration/", "calibration/gold/"):
        page.goto(f"/p/clinic/{path}")
        check()
    assert faults == []
