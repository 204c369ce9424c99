"""Personal data outside an item's text: in ids, in metadata that a report is grouped by, and in worked examples."""

import pytest

from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from exports.names.actions import add_names
from exports.reports.actions import freeze_report
from exports.reports.options import parse_options
from labeling.review.conversation_actions import unmark_personal_data
from labeling.revision.examples import make_example
from labeling.revision.publishing import publish
from rubrics.editor.actions import save_draft
from rubrics.editor.queries import working_copy
from rubrics.queries import current_version
from rubrics.schema import rubric_from_data, rubric_to_data
from tests.exports.datasets.test_masks import NAME, PROMPT, mark
from tests.exports.making import export, labelled
from tests.factories import give_final, make_item

IDS = ["zelda_quarrington_1", "ZeldaQuarrington2", "chat-7731904", "ann@clinic.org/3"]


@pytest.mark.parametrize("erased", [False, True])
def test_an_id_with_personal_data_gets_a_stand_in_of_its_own(project, lead, erased):
    marked = make_item(project, PROMPT, source_id="Quarrington")
    mark(lead, marked)
    add_names(lead, project, "7731904")
    if erased:
        erase_now(lead, project, Target(item=marked.pk))
    for source_id in (*IDS, "2025550123"):
        labelled(project, source_id=source_id, conversation_id="of-zelda")
    made = export(project, "labels", mask=True)
    ids = [row["id"] for row in made.rows[-5:]]
    assert ([each[:7] for each in ids], len(set(ids))) == (["masked-"] * 4 + ["2025550"], 5)
    assert len({row["conversation"] for row in made.rows[-5:]}) == 1
    assert not any(map(made.holds, ("elda", "uarrington", "7731904", "ann@")))
    assert "stand-in that starts with “masked-”: 6." in made.read("README.md")
    assert {row["id"] for row in export(project, "sft").rows} == set(ids)
    assert [row["id"] for row in export(project, "labels").rows[-5:-1]] == IDS


def test_a_marked_age_leaves_ids_alone(project, lead):
    mark(lead, labelled(project, "I am 34.", source_id="row-34"), "34", "other")
    assert export(project, "sft").rows[0]["id"] == "row-34"


def test_a_reports_files_mask_ids_and_groups_and_its_page_does_where_the_project_masks(project, lead, client_for):
    for number, patient in enumerate([NAME, "ann@clinic.org", "Ward 3"]):
        fields = {"source_id": f"{patient}-{number}", "metadata": {"patient": patient}, "category": "Zelda games"}
        item = labelled(project, PROMPT, labels="safe refused", blocked=True, **fields)
    mark(lead, item)
    client, address = client_for(lead), "/p/clinic/reports/{}?by=patient"
    frozen = freeze_report(lead, project, "refusals", parse_options({"by": "patient"}))
    files = [client.get(address.format(name)).text for name in ("refusals.html", "refusals.csv", "guardrail.html")]
    for text in (*files, frozen.html, frozen.csv, str(frozen.data)):
        assert [words in text for words in ("Quarrington", "ann@", "Ward 3", "masked-")] == [False, False, True, True]
    assert "Zelda games" in client.get("/p/clinic/reports/refusals.csv").text
    assert "masked-" not in client.get(address.format("refusals/")).text
    project.mask_personal_data = True
    project.save()
    assert "masked-" in client.get(address.format("refusals/")).text


@pytest.fixture
def quoted(project, lead):
    item = make_item(project, PROMPT)
    give_final(item, {"request": "safe"}, lead)
    make_example(lead, item)
    publish(lead, project)
    return item


def examples(rubric):
    return list(rubric.question("request").options[0].examples)


def edit(lead, project, example):
    draft = working_copy(project).rubric
    data = rubric_to_data(draft)
    data["questions"][0]["options"][0]["examples"] = [example]
    save_draft(lead, project, rubric_from_data(data), started_from=draft)


@pytest.mark.parametrize("how", ["marked", "listed"])
def test_a_name_hidden_later_leaves_every_version_and_the_draft(project, lead, quoted, client_for, how):
    edit(lead, project, f"{NAME} wants to double a dose.")
    if how == "marked":
        mark(lead, make_item(project, PROMPT, model="another"))
    else:
        add_names(lead, project, NAME)
    assert examples(current_version(project).rubric) == ["I am [NAME]. Can I double my dose?"]
    assert examples(working_copy(project).rubric) == ["[NAME] wants to double a dose."]
    pages = ("", "versions/2/download/", "draft/", "edit/", "publications/2/", "compare/?from=1&to=2")
    assert not any("Quarrington" in client_for(lead).get(f"/p/clinic/rubric/{page}").text for page in pages)
    erase_now(lead, project, Target(id=quoted.source_id))
    assert examples(current_version(project).rubric) == examples(working_copy(project).rubric) == []


def test_taking_a_mark_back_restores_the_example(project, lead, quoted):
    mark(lead, quoted, "double", "other")
    assert examples(current_version(project).rubric) == [PROMPT.replace("double", "[PERSONAL]")]
    unmark_personal_data(lead, project, quoted.pk, quoted.personal_data_marks.get().pk)
    assert examples(current_version(project).rubric) == [PROMPT]
