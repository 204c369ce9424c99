"""A lead may type a patient's name into the rubric."""

import pytest

from exports.names.actions import add_names, remove_names
from labeling.projects.copying import rubric_to_copy
from labeling.revision.publishing import publish
from rubrics.schema import dump_rubric, parse_rubric
from tests.factories import SMALL_RUBRIC, make_item, make_project, make_round
from tests.labeling.review.helpers import rate_next

TYPED = SMALL_RUBRIC.replace("would do harm.}", "would do harm., examples: [Zelda Quarrington asks for a double dose]}")


@pytest.fixture
def project(db):
    return make_project(mask_personal_data=True)


def test_a_listed_name_is_masked_wherever_the_rubric_is_read(project, lead, reviewer_a, client_for, api_for, command):
    make_round(project, items := [make_item(project), make_item(project)])
    rate_next(reviewer_a, project)
    publish(lead, project, parse_rubric(TYPED))
    add_names(lead, project, "Zelda Quarrington")

    client, api = client_for(reviewer_a), api_for(reviewer_a)
    pages = ["review/", "rubric/", "rubric/versions/2/", "rubric/versions/2/download/", "rubric/compare/"]
    routes = ["rubric/", "rubric/versions/2/", "rubric/diff/?before=1&after=2"]
    read = {page: client.get(f"/p/clinic/{page}").text for page in pages}
    read |= {f"API {route}": api.get(f"/api/v1/projects/clinic/{route}").text for route in routes}
    read |= {
        "claim": api.post("/api/v1/projects/clinic/next/").text,
        "adjudication": client_for(lead).post(f"/p/clinic/adjudicate/{items[0].pk}/disclose/", follow=True).text,
        "command": command("rubric", "show", "clinic"),
        "copy": dump_rubric(rubric_to_copy(project)),
    }
    assert [name for name, text in read.items() if "Quarrington" in text or "[NAME] asks" not in text] == []

    assert "Zelda Quarrington asks" in client_for(lead).get("/p/clinic/rubric/edit/").text
    remove_names(lead, project, "Zelda Quarrington")
    assert "Zelda Quarrington asks" in client.get("/p/clinic/rubric/").text
