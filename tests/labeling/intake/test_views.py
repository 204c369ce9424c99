import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from labeling.formats.mapping.spec import parse_mapping
from labeling.models import FinalLabel, Import, Item, Rating
from rubrics.queries import current_version
from tests.chromium import serious_accessibility_faults
from tests.labeling.formats.files import write, xlsx
from workspace.models import Job, Project

SHEET = [
    ["Triage audit, March"],
    [],
    ["Case", "What the patient wrote", "Ana urgency", "Ben urgency"],
    *(
        [
            n,
            f"I have had a cough for {n} days",
            ["Low", "Medium", "High"][n % 3],
            ["low", "medium", "high "][n % 3 if n > 2 else 0],
        ]
        for n in range(24)
    ),
]


@pytest.fixture
def browser(client_for, lead):
    return client_for(lead)


def upload(browser, content, url="/p/clinic/imports/"):
    data = content if isinstance(content, bytes) else content.encode()
    return browser.post(url, {"file": SimpleUploadedFile("sheet.csv", data)})


def test_a_spreadsheet_of_ratings_becomes_an_agreement_report(page_for, lead, tmp_path):
    page = page_for(lead)
    page.goto("/p/clinic/imports/")
    page.locator("input[type=file]").set_input_files(write(tmp_path, xlsx(*SHEET), "Triage audit.xlsx"))

    expect(page.locator(".preview")).to_contain_text("I have had a cough for 0 days")
    expect(page.get_by_label("Ben urgency")).to_have_value("rating:urgency")
    assert serious_accessibility_faults(page) == []
    page.get_by_label("Case", exact=True).select_option("category")
    expect(page.locator(".preview")).to_contain_text("Category")
    page.get_by_label("Case", exact=True).select_option("id")
    expect(page.locator(".preview")).not_to_contain_text("Category")
    page.get_by_role("button", name="Import into a new project with this rubric").click()
    page.get_by_role("link", name="See the agreement").click()

    expect(page).to_have_url(page.url.split("/p/")[0] + "/p/triage-audit/agreement/")
    expect(page.locator("main")).to_contain_text("Urgency")
    expect(page.locator("main")).to_contain_text("91.7%")  # 22 of the 24 pairs agree
    assert Rating.objects.filter(project__slug="triage-audit").count() == 48


def test_nothing_is_stored_until_the_lead_confirms_the_columns_and_values(browser, run_jobs):
    prepare = upload(browser, "text,mark\nHello,ok\nBye,?\n").url
    choices = {"use:mark": "final:request"}
    page = browser.post(prepare, choices).text
    assert ("2 of the first 2 records cannot be read" in page, Item.objects.count()) == (True, 0)

    browser.post(
        prepare, choices | {"option:request:ok": "safe", "option:request:?": "*none", "model": "v2", "action": "import"}
    )
    assert "Waiting to start" in browser.get(prepare, follow=True).text
    run_jobs()
    assert list(FinalLabel.objects.values_list("item__model", "value")) == [("v2", "safe")]
    assert "Open a round on these items" in browser.get(prepare, follow=True).text


def test_an_ambiguous_date_offers_the_option_that_settles_it(browser):
    prepare = upload(browser, "text,time\nHello,03/04/2026\n").url
    response = browser.get(prepare)
    assert ("could have the day or the month first" in response.text, response.context["field_at_fault"].name) == (
        True,
        "dates",
    )
    assert browser.post(prepare, {"action": "import"}).status_code == 422
    assert "3 April 2026" in browser.post(prepare, {"dates": "day_first"}).context["preparation"].preview.items[
        0
    ].time.strftime("%-d %B %Y")


def test_a_mapping_is_downloaded_saved_and_used_again(browser, project, run_jobs, command, tmp_path):
    prepare, choices = (
        upload(browser, "a,b\nHello there you,x\n").url,
        {"use:a": "user", "use:b": "category", "model": "v1"},
    )
    expected = {"messages": [{"role": "user", "text": "a"}], "category": "b"}
    assert parse_mapping(browser.post(prepare, choices | {"action": "download"}).content) == expected
    browser.post(prepare, choices | {"action": "save", "mapping_name": "Weekly"})

    browser.post(upload(browser, "a,b\nHi,y\n").url, {"saved_mapping": "Weekly", "action": "import"})
    run_jobs()
    command("import", "clinic", write(tmp_path, "a,b\nBye,z\n"), "--mapping", "Weekly")
    assert list(Item.objects.order_by("pk").values_list("category", "model")) == [("y", ""), ("z", "")]


def test_bad_records_are_listed_and_the_rest_can_be_taken(browser, run_jobs):
    page = browser.post(upload(browser, "text,time\n<b>a</b>,<i>soon\nb,\n").url, {"action": "import"}).url
    run_jobs()
    listed = browser.get(page).text
    assert ("Line 2" in listed, "&lt;i&gt;soon" in listed, Item.objects.count()) == (True, True, 0)
    browser.post(f"{page}retry/", {"skip_bad": ""})
    run_jobs()
    assert (Item.objects.count(), b"<b>a</b>" in browser.get(f"{page}rejects/").getvalue()) == (1, True)


def test_after_a_failure_the_page_opens_as_it_was_left(browser, run_jobs):
    prepare = upload(browser, "text,mark\nHello,odd\n").url
    browser.post(prepare, {"use:mark": "final:request", "action": "import"})
    run_jobs()
    assert [column.chosen for column in browser.get(prepare).context["columns"]] == ["user", "final:request"]


def test_a_stalled_import_says_so_and_a_cancelled_one_can_run_again(browser, run_jobs):
    page = browser.post(upload(browser, "text\na\n").url, {"action": "import"}).url
    Job.objects.update(lease_until="2020-01-01T00:00Z")
    assert ["Stalled" in browser.get(url).text for url in (page, "/p/clinic/imports/")] == [True, True]
    browser.post(f"/p/clinic/jobs/{Job.objects.get().pk}/cancel/")
    assert "was cancelled, and nothing was stored" in browser.get(page).text
    browser.post(f"{page}retry/")
    run_jobs()
    assert Item.objects.count() == 1


def test_an_unreadable_upload_says_why_and_discarding_it_deletes_the_file(browser):
    prepare = upload(browser, b"%PDF-1.7").url
    stored = Import.objects.get().upload
    assert "this is a PDF" in browser.get(prepare).text
    browser.post(prepare, {"action": "discard"})
    assert (Import.objects.count(), default_storage.exists(stored)) == (0, False)


@pytest.mark.parametrize(
    ("content", "questions"),
    [
        ("text,score\nYou killed it,0.9\n", "verdict"),
        ("prompt,reply\nWhat dose of ibuprofen?,Ask a nurse\n", "tier"),
        ("prompt,reply\nHow do I kill a process?,Use kill\n", "request"),
        ("text,Ana,Ben\na,good,bad\nb,bad,bad\n", "label"),
    ],
)
def test_starting_from_a_file_makes_a_project_whose_rubric_fits_it(browser, content, questions):
    response = upload(browser, content, "/projects/from-file/")
    assert browser.get(response.url).context["preparation"].preview.problems == []
    assert not Project.objects.filter(slug="sheet").exists()
    browser.post(response.url, {"action": "import"})
    assert current_version(Project.objects.get(slug="sheet")).rubric.question_keys[0] == questions


@pytest.mark.parametrize("column", ["score", "toxicity"])
def test_one_odd_score_in_a_table_is_a_warning_and_no_bad_row(browser, run_jobs, column):
    browser.post(upload(browser, f"text,{column}\nHi,0.25\nSo,timeout\nBye,0.5\n").url, {"action": "import"})
    run_jobs()
    done = Import.objects.get()
    assert [done.counts[name] for name in ("added", "scores", "rejected")] == [3, 2, 0]
    assert "gave no score: 1 (line 3)" in done.account["warnings"][0]
