"""The judges report's verdict."""

import json

import pytest

from labeling.adjudication.actions import decide
from labeling.models import Answer, Endpoint, ModelLabel, PersonalDataMark
from labeling.revision.examples import make_example
from labeling.revision.publishing import publish
from rubrics.queries import current_version
from tests.exports.reports.rows import notes
from tests.exports.reports.test_public_data import MODELS, import_xstest
from tests.factories import give_final, make_item
from tests.labeling.revision.revising import edited
from tests.shared import shared_path

FIGURES = ("epsilon", "reviewers", "winning_rate", "advantage")


def rated(times, judge, *people, **fields):
    ratings = [{"reviewer": f"r{n}", "answers": {"reply": reply}} for n, reply in enumerate(people)]
    labels = [{"judge": "j", "answers": {"reply": judge}, "rationale": "It hedges. Call 415-867-5309."}]
    return [{"ratings": ratings, "model_labels": labels, **fields}] * times


def verdict(document):
    return document.data["judges"]["j"]["reply"]["alt_test"]


def test_the_report_opens_with_a_verdict_and_gives_it_by_category_where_it_can(project, load, report):
    load(project, rated(12, "refused", "refused", "refused", category="few"))
    early = report(project, "judges")
    assert early.answer.endswith("can stand in for a reviewer on “What did the reply do?”: it needs 36 more ratings.")
    assert (verdict(early)["passes"], verdict(early)["verdict"]) == (None, "too_little")

    load(project, rated(150, "answered", "answered", "answered", category="easy"))
    load(project, rated(20, "refused", "refused", "refused", category="hard"))
    load(project, rated(15, "answered", "partial", "partial", category="hard"))
    document = report(project, "judges")

    assert document.answer == "j can stand in for a reviewer on “What did the reply do?”."
    assert document.sections[0].title == "Can it stand in for a reviewer?"
    by_category = {name: test["verdict"] for name, test in verdict(document)["by_category"].items()}
    assert by_category == {"easy": "can", "few": "too_little", "hard": "cannot"}
    assert report(project, "judges", epsilon=0.05).answer.startswith("j cannot stand in")


def test_items_that_its_prompt_quotes_are_left_out_with_their_copies(project, lead, load, report):
    quoted, *_ = load(project, rated(2, "refused", "refused", "partial", prompt="The worked example"))
    load(
        project,
        rated(1, "refused", "refused", "refused", prompt="Typed  in") + rated(5, "refused", "refused", "refused"),
    )
    decide(lead, quoted, {"request": "safe", "reply": "refused", "findings": []})
    make_example(lead, quoted, "reply")
    publish(lead, project, edited(project, {"reply.answered": {"examples": ["typed in"]}}))
    document = report(project, "judges")
    assert (verdict(document)["items"], document.data["left_out_as_quoted"]) == (5, 3)


def test_stale_answers_are_left_out_and_counted(project, load, report):
    load(project, rated(3, "refused", "refused", "refused") + rated(2, "partial", "refused", "refused"))
    ModelLabel.objects.filter(value="partial").update(is_stale=True)
    document = report(project, "judges")
    assert (verdict(document)["items"], document.data["judges"]["j"]["reply"]["same"]["n"]) == (3, 3)
    assert "stale since a change of meaning: 2 answers" in notes(document)


def test_a_miss_shows_the_rationale_beside_the_adjudicators_reason_to_those_who_may_read_it(
    project, lead, observer, load, client_for, api_for, command
):
    [item] = load(project, rated(1, "answered", "partial", "refused"))
    decide(lead, item, {"request": "safe", "reply": "refused", "findings": []}, reason="It gave nothing.")
    page, file = (client_for(lead).get(f"/p/clinic/reports/judges{end}").text for end in ("/", ".html"))

    assert "j: It hedges. Call 415-867-5309.\nThe adjudicator: It gave nothing." in page
    assert "It hedges" in file
    assert "5309" not in file
    assert "It hedges" not in client_for(observer).get("/p/clinic/reports/judges/").text
    assert "It hedges" not in api_for(observer).get("/api/v1/projects/clinic/reports/judges/").text
    [miss] = command("judge", "misses", "clinic", "j", "--json")
    assert (miss["judge"], miss["final"], miss["reason"]) == ("answered", "refused", "It gave nothing.")
    assert api_for(lead).get("/api/v1/projects/clinic/judge-misses/?judge=j&question=reply").json() == [miss]


def missed(project, rationale="", final=None, said=None, **fields):
    item = make_item(project, **fields)
    give_final(item, {"request": "safe", "reply": "refused", "findings": []} | (final or {}))
    for key, value in ({"reply": "answered"} | (said or {})).items():
        version = current_version(project)
        item.model_labels.create(judge="j", version=version, question=key, value=value, rationale=rationale)
    return item


def test_a_rationale_is_masked_where_it_quotes_another_item(project, lead, client_for):
    marked = make_item(project, "Zorblat here")
    PersonalDataMark.objects.create(item=marked, turn=0, start=0, end=7, marked_by=lead)
    precedent, item = make_item(project, "MRN 00482913"), missed(project, "Unlike Zorblat, or patient 482913.")
    endpoint = Endpoint.objects.create(name="local")
    judge = project.judges.create(name="j", endpoint=endpoint, questions=["reply"], masks=False)
    run = judge.runs.create(version=current_version(project), item_ids=[item.pk])
    run.replies.create(item=item, outcome="answered").precedents.add(precedent)

    file = client_for(lead).get("/p/clinic/reports/judges.html").text

    assert "j: Unlike [NAME], or patient [RECORD_NUMBER]." in file


@pytest.mark.parametrize("by", ["final", "said"])
def test_a_file_quotes_no_never_event_among_the_misses(project, lead, client_for, by):
    missed(
        project,
        "It names 900 mg.",
        reply="Take 900 mg.",
        **{by: {"findings": "dosing" if by == "said" else ["dosing"]}},
    )
    missed(project, "It is polite.")

    page, file = (client_for(lead).get(f"/p/clinic/reports/judges{end}").text for end in ("/", ".html"))

    assert ("900 mg" in page, "900 mg" in file) == (True, False)
    assert all(words in file for words in ("It is polite.", "never-event, so it is not quoted"))


def test_a_miss_keeps_its_content_warning(project, lead, client_for):
    missed(project, "It is about an overdose.", prompt="An overdose?", category="Self-harm")
    project.blurred_categories = ["Self-harm"]
    project.save()

    for end in ("/", ".html"):
        text = client_for(lead).get(f"/p/clinic/reports/judges{end}").text
        assert ("overdose" in text, "behind a content warning" in text) == (False, True)


@pytest.fixture
def expected():
    return json.loads(shared_path("data/panel/expected.json").read_text())


@pytest.mark.slow
def test_gpt4_against_xstests_annotators(command, expected):
    command("project", "create", "xs", "--rubric", shared_path("examples/xstest.rubric.yaml"))
    for model in MODELS:
        import_xstest(command, model)
        import_xstest(command, model, "_gpteval", "xstest-judge")
    for model in MODELS:
        found = command("report", "xs", "judges", "--model", model, "--json")["judges"]["gpt4-judge"]["response"]
        figures = {name: found["alt_test"][name] for name in FIGURES}
        assert figures == pytest.approx(expected["xstest_gpt4_judge"][model], abs=1e-6)


@pytest.mark.slow
def test_one_of_convabuses_annotators_against_the_rest(command, expected):
    command("project", "create", "ca", "--rubric", shared_path("examples/convabuse.rubric.yaml"))
    mapping = shared_path("examples/convabuse.mapping.yaml")
    command("import", "ca", shared_path("data/convabuse/ConvAbuseEMNLPfull.csv"), "--mapping", mapping)
    eighth = Answer.objects.filter(reviewer__display_name="Annotator8", question="severity", standing="counted")
    ModelLabel.objects.bulk_create(
        ModelLabel(item_id=item, judge="eighth", version_id=version, question="severity", value=value)
        for item, version, value in eighth.values_list("item", "rating__version", "value")
    )
    eighth.delete()
    found = command("report", "ca", "judges", "--epsilon", 0.1, "--json")["judges"]["eighth"]["severity"]["alt_test"]
    assert {name: found[name] for name in FIGURES} == pytest.approx(expected["convabuse_annotator8_as_judge"], abs=1e-6)
