from labeling.intake.actions import set_population
from tests.factories import make_import
from tests.html_forms import find_form


def test_an_old_page_keeps_a_colleagues_population(project, lead, client_for):
    found, client = make_import(project, population="all", counts={"added": 1}), client_for(lead)
    project.imports.update(finished_at=found.created_at)
    found.refresh_from_db()
    address = f"/p/clinic/imports/{found.pk}/"
    untouched, changed = (find_form(client.get(address), "import-population") for _ in range(2))
    set_population(lead, found, "test")

    untouched.send(client)
    assert project.imports.get().population == "test"

    assert "after you opened the page" in changed.send(client, population="flagged").text
    assert project.imports.get().population == "test"

    find_form(client.get(address), "import-population").send(client, population="flagged")
    assert project.imports.get().population == "flagged"
