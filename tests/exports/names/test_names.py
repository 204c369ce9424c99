import io

import pytest
from django.core.management import CommandError

from exports.names.actions import add_names
from tests.exports.erasure.test_erasure import places_holding
from tests.exports.making import correct, export, labelled
from tests.factories import make_project

NAMES = "/api/v1/projects/clinic/names/"
PAGE = "/p/clinic/exports/names/"


def exported_prompts(project):
    return [row["messages"][0]["content"] for row in export(project, "labels", mask=True).rows]


@pytest.mark.parametrize(
    ("entry", "text", "masked"),
    [
        ("José Müller", "JOSE MULLER, or jose\u0301 mu\u0308ller's file", "[NAME], or [NAME]'s file"),
        (
            "Will Long",
            "I'm will long. Mr Long, it will not take long.",
            "I'm [NAME]. Mr [NAME], it will not take long.",
        ),
        ("Will Long", "Long waits will end.", "Long waits will end."),
        ("Ann", "An annual check for Ann.", "An annual check for [NAME]."),
        ("Mary-Jo O'Neil", "mary jo o’neil called", "[NAME] called"),
        ("田中太郎", "私は田中太郎です", "私は[NAME]です"),
        ("A-4829-13", "a482913 and A 48 29 13", "[RECORD_NUMBER] and [RECORD_NUMBER]"),
        ("00482913", "482913 or 0048-2913, not 4829131", "[RECORD_NUMBER] or [RECORD_NUMBER], not 4829131"),
        ("50000", "Take 50000 IU.", "Take 50000 IU."),
    ],
)
def test_a_listed_entry_is_masked_however_it_is_written(project, lead, entry, text, masked):
    add_names(lead, project, entry)
    labelled(project, text)
    assert exported_prompts(project) == [masked]


def test_the_list_covers_every_part_of_an_item_and_is_stored_nowhere(project, lead, client_for, settings):
    client_for(lead).post(PAGE, {"entries": "Zelda Quarrington\n7731904"})
    assert [places_holding(text, settings) for text in ("uarrington", "7731904")] == [set(), set()]
    more = {"metadata": {"who": "Zelda Quarrington", "chart": 7731904}, "sources": [{"text": "For Quarrington."}]}
    item = labelled(project, "I am Zelda Quarrington", "No, Zelda.", "safe refused", **more)
    correct(item, "Yes, Ms Quarrington.")
    for format in ("labels", "kto", "preference", "classifier"):
        made = export(project, format, mask=True)
        assert [made.holds(text) for text in ("Zelda", "Quarrington", "7731904", "[NAME]")] == [False] * 3 + [True]
    assert "Quarrington" in client_for(lead).get(f"/p/clinic/items/{item.pk}/").text
    project.mask_personal_data = True
    project.save()
    assert "Yes, Ms [NAME]." in client_for(lead).get(f"/p/clinic/items/{item.pk}/").text
    other = make_project("other")
    labelled(other, "Zelda Quarrington")
    assert exported_prompts(other) == ["Zelda Quarrington"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_spreadsheets_file_gives_its_cells_and_names_the_lines_passed_over(project, command, tmp_path, encoding):
    path = tmp_path / "patients.csv"
    path.write_text('Patient name;MRN\r\n"Zoë Adler";7731904\r\n\r\nzoe adler;500\r\nQ;4.82913E+11\r\n', encoding)
    assert command("names", "add", "clinic", path, "--json") == {
        "listed": 2,
        "added": 2,
        "removed": 0,
        "notes": [
            "Passed over on line 1: column headings.",
            "Passed over on line 4: a number of fewer than 5 digits, which could be a dose.",
            "Passed over on line 5: a single letter.",
            "Passed over on line 5: a number that a spreadsheet has rounded; format its column as text.",
        ],
    }
    labelled(project, "Patient name: Zoë Adler")
    assert exported_prompts(project) == ["Patient name: [NAME]"]


def test_the_command_counts_removes_and_clears(project, command, tmp_path, monkeypatch):
    def given(data):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return "-"

    assert command("names", "add", "clinic", given(b"Ann Lee\nBo Ray\nCy Fox")) == "Added: 3. On the list: 3.\n"
    assert command("names", "remove", "clinic", given(b"ann lee")) == "Removed: 1. On the list: 2.\n"
    with pytest.raises(CommandError, match="save the list as CSV"):
        command("names", "add", "clinic", given(b"PK\3\4\x14\0\0\0\x08\0"))
    with pytest.raises(CommandError, match="Add --yes"):
        command("names", "clear", "clinic")
    assert command("names", "count", "clinic") == "On the list: 2.\n"
    assert command("names", "clear", "clinic", "--yes") == "Removed: 2. On the list: 0.\n"


def test_a_change_by_rest_reaches_the_next_export_and_the_earlier_one_says_so(project, lead, api_for, client_for):
    api = api_for(lead)
    labelled(project, "Ann Lee and Bo Ray")
    earlier = export(project, "sft").export.get_absolute_url()
    assert "marked or listed since" not in client_for(lead).get(earlier).text
    for added in (2, 0):
        assert api.post(NAMES, {"entries": ["Ann Lee", "Bo Ray"]}, format="json").json()["added"] == added
    assert exported_prompts(project) == ["[NAME] and [NAME]"]
    assert "marked or listed since" in client_for(lead).get(earlier).text
    removal = api.post(f"{NAMES}remove/", {"entries": ["BO RAY", "Cy Fox"]}, format="json").json()
    assert (removal["notes"], exported_prompts(project)) == (["Not on the list: 1."], ["[NAME] and Bo Ray"])
    assert api.post(NAMES, {"entries": ["12", "x" * 201]}, format="json").status_code == 400
    assert [api.get(NAMES).json()["listed"], api.delete(NAMES).json()["removed"]] == [1, 1]


def test_the_page_says_what_it_did(project, lead, client_for):
    client = client_for(lead)
    assert "Entries of one word: 1." in client.post(PAGE, {"entries": "May\tAnn Lee"}, follow=True).text
    assert "Removed: 1. On the list: 1." in client.post(PAGE, {"entries": "may", "remove": 1}, follow=True).text
    assert client.post(PAGE, {"entries": "--"}).status_code == 422
    assert "Removed: 1. On the list: 0." in client.post(PAGE, {"clear": 1}, follow=True).text
