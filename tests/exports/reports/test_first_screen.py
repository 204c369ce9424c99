import pytest

from doubleread.demo.loading import load_projects
from tests import factories
from workspace.accounts.actions import command_line_actor


@pytest.fixture
def demo(transactional_db):
    clinic, guardrail, _ = load_projects(command_line_actor())
    return {"refusals": clinic, "guardrail": guardrail}


def test_the_main_reports_open_with_their_answer_and_fold_their_long_tables(demo, page_for, report):
    for kind, project in demo.items():
        browser = page_for(factories.make_member(project, "lead"))
        browser.goto(f"/p/{project.slug}/reports/{kind}/")
        answer = browser.get_by_text(report(project, kind).answer, exact=True).bounding_box()
        assert answer["y"] + answer["height"] < 400
        assert browser.evaluate("document.body.scrollHeight") < 3300
        if kind == "guardrail":
            browser.get_by_role("link", name="Appeals", exact=True).click()
            browser.get_by_text("Appeals upheld").wait_for(state="visible")
        fold = browser.locator("details.report-fold:has(table)").first
        assert not fold.locator("table").is_visible()
        fold.locator("summary").click()
        fold.locator("a.figure").first.click()
        browser.wait_for_url("**/items/**")
