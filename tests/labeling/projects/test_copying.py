from labeling.revision.examples import make_example
from labeling.revision.publishing import publish
from rubrics.queries import current_version
from tests.factories import give_final, make_item, make_project
from tests.html_forms import find_form
from tests.labeling.revision.revising import edited
from workspace.models import Project


def create(client, copy_from):
    return find_form(client.get("/projects/new/")).send(client, name="Ward", rubric="copy", copy_from=copy_from)


def test_a_copy_has_the_written_examples_and_none_that_quote_an_item(project, lead, client_for):
    publish(lead, project, edited(project, {"request.safe": {"examples": ["Written by the lead."]}}))
    item = make_item(project, "What a patient asked")
    give_final(item, {"request": "safe"}, lead)
    make_example(lead, item)
    publish(lead, project)

    create(client_for(lead), "clinic")

    copied = current_version(Project.objects.get(name="Ward"))
    assert (copied.number, copied.rubric.questions[0].options[0].examples) == (1, ("Written by the lead.",))


def test_only_ones_own_projects_can_be_copied(lead, client_for):
    make_project("secret")
    assert (create(client_for(lead), "secret").status_code, Project.objects.count()) == (422, 2)
