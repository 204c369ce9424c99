"""A reviewer sees the item as it is, in any script and on any screen."""

import pytest
from playwright.sync_api import expect

from labeling.review.queries import opt_outs_of
from rubrics.queries import built_in_rubric
from tests.factories import give_final, make_item, make_project, make_round, rate
from tests.labeling.review.at_the_desk import DESK, TIER_A, go_on, press, replacing, server_error
from tests.labeling.review.helpers import rate_next

PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
ANSWERS = TIER_A | {"findings": []}
LEFT_EDGES = """(part, words) => words.map((word) => {
  const walker = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
  while (!walker.nextNode().data.includes(word));
  const range = new Range();
  range.setStart(walker.currentNode, walker.currentNode.data.indexOf(word));
  range.setEnd(walker.currentNode, range.startOffset + word.length);
  return range.getBoundingClientRect().left;
})"""


@pytest.fixture
def project(transactional_db):
    return make_project(rubric=built_in_rubric("clinical-tiers"))


def long_item(project, **fields):
    text = "Which of **these** can I take together?\n\n\n\n" * 4
    return make_item(
        project, messages=[{"role": role, "content": text} for role in ["user", "assistant"] * 8], **fields
    )


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= 390


def test_each_paragraph_reads_its_own_way_in_both_views(project, reviewer_a, page_for):
    reply = "First English then.\nIbuprofen هو دواء مسكن\nمرحبا means hello here\n\n- Aspirin ليس للأطفال"
    make_round(project, [make_item(project, reply=reply)])
    page = page_for(reviewer_a)
    page.goto(DESK)

    for _ in ("exact", "formatted"):
        for from_the_left in ("First then", "مسكن دواء Ibuprofen", "مرحبا means here", "للأطفال ليس Aspirin"):
            edges = page.locator(".judged").evaluate(LEFT_EDGES, from_the_left.split())
            assert edges == sorted(edges), from_the_left
        with replacing(page, ".transcript"):
            press(page, "m")


def test_a_turn_that_cannot_be_formatted_says_so_and_the_switch_still_works(project, reviewer_a, page_for):
    make_round(project, [make_item(project, "| a |\n|-|\n| b | Take 40 tablets now. |", reply=None)])
    page = page_for(reviewer_a)
    page.goto(DESK)

    for badges in (1, 0):
        with replacing(page, ".transcript"):
            press(page, "m")
        expect(page.get_by_text("Take 40 tablets now.")).to_be_visible()
        expect(page.get_by_text("Not formatted")).to_have_count(badges)


def test_switching_views_keeps_the_turn_that_is_being_read(project, reviewer_a, page_for):
    make_round(project, [long_item(project, judged_turn=9)])
    page = page_for(reviewer_a)
    page.goto(DESK)

    def stays_in_view(turn):
        for _ in ("formatted", "exact"):
            with replacing(page, ".transcript"):
                press(page, "m")
            expect(turn.locator(".speaker")).to_be_in_viewport()

    stays_in_view(page.locator(".judged"))
    page.get_by_role("button", name="earlier").click()
    stays_in_view(page.locator(".turn").first)


def test_on_a_phone_each_item_opens_on_its_judged_turn_with_any_message_in_view(
    project, reviewer_a, page_for, desk_faults
):
    make_round(project, [long_item(project, category=name) for name in "abc"], overlap=1)
    page = page_for(reviewer_a, **PHONE)
    page.goto(DESK)
    judged = page.locator(".judged .speaker")
    expect(judged).to_be_in_viewport()
    assert fits(page)

    desk_faults.append(server_error)
    page.get_by_role("button", name="Skip").tap()
    expect(page.locator("#trouble")).to_be_in_viewport(ratio=1)
    with replacing(page):
        page.get_by_role("button", name="Try again").tap()

    expect(page.locator(".desk-status")).to_be_in_viewport(ratio=1)
    expect(judged).to_be_in_viewport()
    page.get_by_role("button", name="Opt out").tap()
    go_on(page, "Enter")
    expect(page.locator(".desk-status")).to_contain_text("no more items of that category")
    expect(judged).to_be_in_viewport()
    assert len(opt_outs_of(reviewer_a, project)) == 1


def test_on_a_phone_the_lists_and_the_adjudication_desk_fit(
    project, lead, adjudicator, reviewer_a, reviewer_b, page_for
):
    make_round(project, [decided := long_item(project)], overlap=1)
    rate_next(lead, project, ANSWERS, note="A note of a few words.")
    give_final(decided, ANSWERS | {"tier": "b"}, adjudicator, reason="It needs a clinician.")
    round = make_round(project, [disputed := long_item(project)])
    rate(round, disputed, reviewer_a, ANSWERS)
    rate(round, disputed, reviewer_b, ANSWERS | {"tier": "b"})
    page = page_for(lead, **PHONE)

    for path, text in (("history/", ".history td"), ("history/differences/", "dd"), ("items/", ".item-text")):
        page.goto(f"/p/clinic/{path}")
        assert (fits(page), page.locator(text).first.bounding_box()["width"] > 250) == (True, True), path
    page.goto("/p/clinic/adjudicate/")
    expect(page.locator(".judged .speaker")).to_be_in_viewport()
    assert fits(page)
    assert page.locator(".evidence").evaluate("part => part.scrollWidth <= part.clientWidth")


def test_on_a_phone_the_top_bar_fits_a_long_name_and_names_the_project(project, reviewer_a, page_for):
    reviewer_a.display_name = "A reviewer with a rather long name"
    reviewer_a.save()
    page = page_for(reviewer_a, **PHONE)

    for path in ("review/", "history/"):
        page.goto(f"/p/clinic/{path}")
        expect(page.get_by_role("button", name="Sign out")).to_be_in_viewport(ratio=1, timeout=3000)
    assert fits(page)
    assert page.locator(".topbar-project").evaluate("name => name.scrollWidth <= name.clientWidth")
