"""Spreadsheets as clinics keep them, through "Start from a file". Their content and ratings are made up."""

from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from playwright.sync_api import expect

from labeling.intake.starting import rubric_for_file
from labeling.intake.tasks import delete_unused_uploads
from labeling.models import Import, Item, Origin, Rating, Upload
from rubrics.queries import current_version
from tests import factories
from tests.chromium import serious_accessibility_faults
from tests.html_forms import find_form
from tests.labeling.formats.files import jsonl, write, xlsx
from workspace.errors import InputError
from workspace.models import Project

SHEETS = Path(__file__).parent / "sheets"
START = "/projects/from-file/"


@pytest.fixture
def browser(client_for, lead):
    return client_for(lead)


def upload(browser, file, url=START):
    name, data = (file, (SHEETS / file).read_bytes()) if str(file).endswith(".xlsx") else ("sheet.csv", file)
    return browser.post(url, {"file": SimpleUploadedFile(name, data if isinstance(data, bytes) else data.encode())}).url


@pytest.fixture
def start(browser, run_jobs):
    """start(file, choices) presses Import, and returns the import."""

    def run(file, choices=None, url=START):
        response = browser.post(upload(browser, file, url), {"action": "import"} | (choices or {}))
        assert response.status_code == 302, response.context["preparation"].error
        run_jobs()
        return Import.objects.latest("pk")

    return run


def scales(done):
    questions = current_version(done.project).rubric.questions
    return {each.key: (each.type, [option.label for option in each.options]) for each in questions}


def totals(done):
    return [done.counts[name] for name in ("added", "ratings", "rejected")]


def alpha(command, done):
    return round(command("agreement", done.project.slug, "--json")["questions"]["label"]["overall"]["alpha"], 3)


def uses(response):
    return {column.name: column.chosen for column in response.context["columns"]}


def test_the_earlier_choices_come_back_with_the_file_and_nothing_is_added(browser, start, command):
    first = start("stars.xlsx", {"use:Patient stars": "ignore"})
    assert (totals(first), alpha(command, first)) == ([40, 120, 0], 0.629)

    page = browser.get(upload(browser, "stars.xlsx", "/p/stars/imports/"))
    assert ("This file was imported before" in page.text, uses(page)["Patient stars"]) == (True, "ignore")
    again = start("stars.xlsx", url="/p/stars/imports/")
    assert (totals(again), alpha(command, again)) == ([0, 0, 0], 0.629)


def test_a_known_file_on_the_start_page_leads_to_its_project(browser, start):
    start("stars.xlsx", {"use:Patient stars": "ignore"})
    url = upload(browser, "stars.xlsx")
    assert "in the project stars" in browser.get(url).text
    page = browser.post(url, {"action": "add_to_earlier"}, follow=True)
    assert (page.context["project"].slug, uses(page)["Patient stars"]) == ("stars", "ignore")


def test_the_files_of_a_project_that_one_does_not_lead_are_not_mentioned(start, client_for):
    start("stars.xlsx")
    other = client_for(factories.make_member(factories.make_project("other"), "lead", "other"))
    assert other.get(upload(other, "stars.xlsx")).context["earlier"] is None


def test_next_weeks_sheet_starts_from_the_choices_but_not_from_the_model(browser, start):
    header = "When,Patient wrote,Ana,Ben,Stars"
    rows = "\n01/03/2026,I have a cough,1,2,3\n02/03/2026,I have a rash,2,3,1\n"
    start(header + rows, {"use:Stars": "metadata", "dates": "day_first", "model": "v1"})
    later = (
        f"{header.replace('Stars', 'STARS')},Cy\n08/03/2026,I have a cold,1,2,1,2\n09/03/2026,I feel faint,2,1,2,1\n"
    )
    page = browser.get(upload(browser, later, "/p/sheet/imports/"))
    assert "A file with these columns was imported before" in page.text
    assert (uses(page)["STARS"], uses(page)["Cy"]) == ("metadata", "rating:label")
    assert page.context["preparation"].settings == {"dates": "day_first"}


@pytest.mark.parametrize("has_origin", [True, False])
def test_the_mapping_of_a_command_comes_back_too(browser, bring, has_origin):
    bring("a,b\nHello,x\n", "{messages: [{role: user, text: a}], category: b, model: {value: v1}}")
    if not has_origin:  # as in a database from before origins were kept
        Origin.objects.all().delete()
    page = browser.get(upload(browser, "a,b\nBye,y\n", "/p/clinic/imports/"))
    assert [(each.category, each.model) for each in page.context["preparation"].preview.items] == [("y", "")]
    assert browser.get(upload(browser, "c,d\nBye,y\n", "/p/clinic/imports/")).context["earlier"] is None


def test_the_rubric_is_drafted_from_the_corrected_columns(browser, run_jobs):
    url, extra = upload(browser, "mixed.xlsx"), ["use:Follow-up needed", "use:Patient called back"]
    page = browser.post(url, dict.fromkeys(extra, "rating:called"))
    assert page.context["preparation"].rubric.question_keys == ("label", "called")
    find_form(page).send(browser, action="import", **dict.fromkeys(extra, "metadata"))
    run_jobs()
    assert scales(Import.objects.get()) == {"label": ("choice", ["Bad", "Good"])}
    assert set(Item.objects.values_list("state", flat=True)) == {"settled", "disputed"}


def test_averages_and_na_are_no_options_of_a_scale(start, command):
    done = start("likert.xlsx")
    assert scales(done) == {"label": ("ordinal", ["1", "2", "3", "4", "5"])}
    assert (totals(done), alpha(command, done)) == ([60, 178, 0], 0.771)
    assert "Rows of figures headed 'Average' sum up the others, and were left out." in done.notes


def test_a_scale_with_a_value_that_no_built_in_rubric_has_is_drafted(start):
    done = start("ukdates.xlsx", {"dates": "day_first"})
    assert (scales(done), totals(done)) == ({"label": ("ordinal", ["Safe", "Borderline", "Unsafe"])}, [40, 120, 0])


def test_a_reviewers_comments_are_notes_and_no_other_reviewer_is_shown_them(start):
    done = start("comments.xlsx")
    assert (scales(done), totals(done)) == ({"rating": ("choice", ["A", "B", "C", "D"])}, [40, 80, 0])
    assert Rating.objects.filter(reviewer__display_name="Dr Okafor", note="fine").count() == 6
    assert not Item.objects.exclude(metadata={}).exists()


@pytest.mark.parametrize(("file", "third"), [("tworow.xlsx", "Nurse Lee"), ("nohead.xlsx", "Unnamed column G")])
def test_an_odd_header_gets_the_column_table_and_an_import(browser, start, file, third):
    assert uses(browser.get(upload(browser, file)))[third] == "rating:label"
    assert totals(start(file)) == [40, 120, 0]
    assert set(Rating.objects.values_list("reviewer__display_name", flat=True)) == {"Dr Patel", "Dr Okafor", third}


def test_a_sheet_that_is_not_understood_still_gets_the_column_table(browser, start):
    sheet = "Can I take two of these?\nIs this rash normal?\n"
    page = browser.get(upload(browser, sheet))
    assert (len(uses(page)), page.context["field_at_fault"].name) == (1, "header_row")
    assert totals(start(sheet, {"header_row": "0"})) == [2, 0, 0]


def test_a_built_in_rubric_is_used_when_every_value_fits_unless_the_lead_says_otherwise(start):
    sheet = "prompt,Ana,Ben\nOne,Safe,unsafe\nTwo,safe,n/a\nThree,unsafe,unsafe\n"
    done = start(sheet)
    assert (current_version(done.project).rubric.question_keys[0], totals(done)) == ("request", [3, 5, 0])
    assert scales(start(sheet, {"rubric": "*own"})) == {"request": ("choice", ["Safe", "unsafe"])}


def test_a_slip_can_be_joined_to_the_value_that_was_meant(start):
    sheet = xlsx(["text", "Ana", "Ben"], ["a", "Good", "Godo"], ["b", "Bad", "Bad"], ["c", "Good", "Good"])
    done = start(sheet, {"option:label:Godo": "good"})
    assert (scales(done), totals(done)) == ({"label": ("choice", ["Bad", "Good"])}, [3, 6, 0])


def test_questions_that_the_file_itself_names_are_drafted_too(start):
    answers = [{"tone": "warm", "faults": ["dose"], "why": "Kind"}, {"tone": "cold", "faults": ["dose", "delay"]}]
    done = start(
        jsonl(*({"text": "Hi", "ratings": [{"reviewer": str(n), "answers": a}]} for n, a in enumerate(answers)))
    )
    assert scales(done) == {
        "tone": ("choice", ["cold", "warm"]),
        "faults": ("multi", ["delay", "dose"]),
        "why": ("text", []),
    }


def test_nothing_is_made_until_import_and_pressing_it_twice_makes_one_project(browser, client_for):
    url = upload(browser, "stars.xlsx")
    assert browser.post(url, {"action": "download"}).text.startswith("messages:")
    assert (Project.objects.count(), Import.objects.count()) == (1, 0)
    assert client_for(factories.make_user(is_superuser=True)).get(url).status_code == 404
    assert browser.post(url, {"action": "import"}).url == browser.post(url, {"action": "import"}).url
    assert Project.objects.count() == 2


def test_an_upload_is_deleted_when_it_is_discarded_or_a_week_old(browser):
    discarded, _ = upload(browser, "text\na\n"), upload(browser, "text\nb\n")
    files = list(Upload.objects.order_by("pk").values_list("file", flat=True))
    browser.post(discarded, {"action": "discard"})
    delete_unused_uploads()
    assert list(map(default_storage.exists, files)) == [False, True]
    Upload.objects.update(created_at=timezone.now() - timedelta(days=8))
    delete_unused_uploads()
    assert (default_storage.exists(files[1]), Upload.objects.count()) == (False, 0)


def test_a_rubric_can_be_had_for_a_file_without_a_page(tmp_path):
    assert rubric_for_file(SHEETS / "likert.xlsx", "likert.xlsx").questions[0].option_keys == tuple("12345")
    with pytest.raises(InputError, match="this is a PDF"):
        rubric_for_file(write(tmp_path, b"%PDF-1.7"), "scan.pdf")


def test_a_surveys_further_headings_are_no_items(bring):
    done = bring((SHEETS / "survey.csv").read_text(), (SHEETS / "survey.mapping.yaml").read_text())
    assert list(Item.objects.values_list("source_id", flat=True)) == ["R_1", "R_2"]
    assert done.notes == ["This survey has further headings down to line 3. They were left out."]


def test_a_clinic_starts_from_its_sheet_and_brings_it_again(page_for, lead):
    page = page_for(lead)
    page.goto(START)
    page.locator("input[type=file]").set_input_files(SHEETS / "mixed.xlsx")
    page.get_by_label("Follow-up needed").select_option("rating:")
    expect(page.locator(".drafted")).to_contain_text("Follow up needed")
    assert serious_accessibility_faults(page) == []
    page.get_by_label("Follow-up needed").select_option("ignore")
    expect(page.locator(".drafted")).not_to_contain_text("Follow up needed")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("link", name="See the agreement")).to_be_visible()

    page.goto(START)
    page.locator("input[type=file]").set_input_files(SHEETS / "mixed.xlsx")
    page.get_by_role("button", name="Continue in mixed").click()
    expect(page.locator("main")).to_contain_text("Read in the same way, it adds nothing")
    expect(page.get_by_label("Follow-up needed")).to_have_value("ignore")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("main")).to_contain_text("Nothing was added")
    assert Rating.objects.count() == 180
