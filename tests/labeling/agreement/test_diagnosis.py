import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeling.agreement.diagnosis import strictness
from labeling.models import Decision, Disclosure, Item, Rating
from rubrics.schema import Question
from tests import factories
from tests.labeling.agreement.building import AGREEING, DIVIDED, add_items, add_ratings, add_version

API = "/api/v1/projects/clinic/agreement/"
PAGE = "/p/clinic/agreement/"
CONFUSED = "request/confused/unsafe,safe/"
MARKER = "marker <b>note</b> for ana@example.org"


@pytest.fixture
def murky(project):
    """Its disputed items, each with a note."""
    add_ratings(project, AGREEING, "clear")
    add_ratings(project, DIVIDED, "murky")
    Rating.objects.update(note=MARKER)
    items = Item.objects.filter(category="murky").order_by("pk")
    return [item for item, pattern in zip(items, DIVIDED, strict=True) if len(set(pattern)) > 1]


def test_one_strict_reviewer_shows_as_a_person_and_not_the_rubric(project, command):
    add_ratings(project, ["sss", "uuu", "ssu"] * 10)
    document = command("agreement", "clinic", "--diagnose", "request", "--json")
    assert document["confusions"] == [{"options": ["safe", "unsafe"], "items": 10, "rubric_gaps": 0}]
    assert [(each["reviewer"], round(each["alpha_without"], 2), each["leans"]) for each in document["reviewers"]] == [
        ("Rater 1", 0.34, "more lenient"),
        ("Rater 2", 0.34, "more lenient"),
        ("Rater 3", 1, "stricter"),
    ]
    assert [pair["kappa"] for pair in document["pairs"]] == pytest.approx([1, 0.4, 0.4])
    assert "Rater 1 and Rater 3" in command("agreement", "clinic", "--diagnose", "request")


@pytest.mark.parametrize(
    ("kind", "meanings", "scores"),
    [
        ("choice", ["decline", None, "allow"], [1, 0.5, 0]),
        ("choice", [None, "never_event"], [0, 1]),
        ("choice", [None, None], None),
        ("ordinal", ["refused", "partial", "answered"], [1, 0.5, 0]),
        ("ordinal", [None, None, None], [0, 0.5, 1]),
    ],
)
def test_strictness_comes_from_what_options_mean(kind, meanings, scores):
    options = [{"key": f"o{n}", "label": "Option", "means": means} for n, means in enumerate(meanings)]
    scale = strictness(Question(key="q", prompt="?", type=kind, options=options))
    assert (scale and scale[0]) == scores


def test_figure_pages_show_no_note_text_or_name_and_cost_no_right_to_rate(
    murky, adjudicator, observer, client_for, api_for
):
    for user in (adjudicator, observer):
        pages = [client_for(user).get(PAGE + path) for path in ("", "request/", "request/?group=murky")]
        for response in [*pages, api_for(user).get(f"{API}request/?group=murky")]:
            assert response.status_code == 200
            assert not any(secret in response.text for secret in ("marker", "Text of", "Rater 1"))
    assert not Disclosure.objects.exists()


def test_a_group_small_enough_to_give_away_an_items_answers_names_no_options(project, adjudicator, api_for):
    add_ratings(project, ["su"], "alone")
    document = api_for(adjudicator).get(f"{API}request/?group=alone").json()
    assert (document["confusions"], document["options"], document["reviewers"]) == ([], {}, [])


def test_reading_the_confused_items_is_recorded_for_exactly_those_shown(murky, lead, client_for):
    Decision.objects.create(item=murky[-1], adjudicator=lead, cause="rubric_gap", reason="B and C overlap.")
    page = client_for(lead).get(f"{PAGE}{CONFUSED}?group=murky")
    assert [entry.item for entry in page.context["entries"]] == [murky[-1], *murky[:-1]]
    assert set(Disclosure.objects.values_list("user", "item")) == {(lead.pk, item.pk) for item in murky}
    for shown in ("marker &lt;b&gt;note", "Rater 1", "Rubric gap", "B and C overlap.", "Helping would do harm."):
        assert shown in page.text


def test_the_route_masks_notes_and_names_as_the_project_asks(project, murky, adjudicator, api_for):
    project.mask_personal_data = True
    project.save()
    entries = api_for(adjudicator).get(API + CONFUSED).json()
    assert [(each["reviewer"], each["answer"]) for each in entries[0]["answers"]] == [
        ("Reviewer 1", "Safe"),
        ("Reviewer 2", "Unsafe"),
    ]
    assert entries[0]["answers"][0]["note"].startswith("marker")
    assert "ana@example.org" not in str(entries)
    assert (len(entries), Disclosure.objects.count(), entries[0]["cause"]) == (10, 10, None)


def test_observers_and_reviewers_cannot_open_the_items(murky, observer, reviewer_a, client_for, api_for):
    for user in (observer, reviewer_a):
        assert client_for(user).get(PAGE + CONFUSED).status_code == api_for(user).get(API + CONFUSED).status_code == 403
    assert client_for(reviewer_a).get(PAGE).status_code == 403


def test_the_page_opens_on_the_worst_question_with_the_worst_category_first(murky, lead, client_for):
    page = client_for(lead).get(PAGE)
    assert (page.context["question"].key, [row.name for row in page.context["rows"]]) == ("request", ["murky", "clear"])
    assert "Held back from training sets" in page.text


def test_a_held_category_says_why_and_links_to_the_ratings_behind_that(project, murky, lead, client_for, api_for):
    add_version(project, request=2)
    client = client_for(lead)
    assert "Reviewers disagreed under version 1" in client.get(PAGE).text
    assert "ratings=version-1" in client.get(f"{PAGE}request/?group=murky").text
    assert api_for(lead).get(f"{API}request/?group=murky").json()["cell"]["verdict"] == "revise"
    assert client.get(f"{PAGE}request/?group=murky&ratings=version-1").context["cell"].disputed == 10


def test_every_link_on_every_split_opens(db, client_for):
    project = factories.make_project(rubric=factories.FULL_RUBRIC)
    round = add_ratings(project, [("dosing", ""), ("", "")] * 5, "a/b & <c>", question="findings")
    client = client_for(factories.make_member(project, "lead"))
    for query in ["by=category", "by=model", "by=round", "by=version", "by=request", f"ratings=round-{round.pk}"]:
        page = client.get(f"{PAGE}?question=findings&{query}")
        [row] = page.context["rows"]
        assert client.get(row.url).context["cell"].disputed == 5
    assert client.get(f"{PAGE}findings/confused/dosing/").context["confusion"].items == 5


@pytest.mark.parametrize(
    "path", ["?by=%00", "?ratings=round-x", "?ratings=version-9", "mood/", "request/?by=round&group=x"]
)
def test_a_bad_address_gets_a_plain_refusal(project, lead, client_for, path):
    assert client_for(lead).get(PAGE + path).status_code == 400


def test_an_empty_project_says_what_is_needed(project, lead, client_for):
    assert "No item has two ratings of this question yet" in client_for(lead).get(PAGE).text


def test_a_few_disagreements_in_one_direction_do_not_brand_a_reviewer(project, command):
    add_ratings(project, AGREEING + ["su"] * 5)
    reviewers = command("agreement", "clinic", "--diagnose", "request", "--json")["reviewers"]
    assert [(each["lean"], each["leans"]) for each in reviewers] == [(-0.2, None), (0.2, None)]


def test_metadata_values_that_few_items_share_are_for_leads_only(project, lead, observer, client_for, api_for):
    add_ratings(project, AGREEING, items=add_items(project, 20, metadata={"who": "common"}))
    add_ratings(project, ["su"], items=add_items(project, 1, metadata={"who": "patient-77"}))
    for user, is_shown in [(lead, True), (observer, False)]:
        for text in (client_for(user).get(f"{PAGE}?by=who").text, api_for(user).get(f"{API}?by=who").text):
            assert ("common" in text, "patient-77" in text) == (True, is_shown)


def test_the_page_makes_no_more_queries_for_more_categories_and_rounds(project, lead, client_for):
    client, source, counts = client_for(lead), factories.make_import(project), []
    for categories in ("a", "bcdef"):
        for category in categories:
            add_ratings(project, DIVIDED, items=add_items(project, 20, category=category, source_import=source))
        client.get(PAGE)
        with CaptureQueriesContext(connection) as queries:
            page = client.get(PAGE)
        counts.append(len(queries))
    assert (len(page.context["rows"]), counts[1]) == (6, counts[0])


def test_many_reviewers_are_paged_with_the_one_who_matters_most_first(project, lead, client_for, monkeypatch):
    monkeypatch.setattr("labeling.agreement.views.REVIEWERS_PER_PAGE", 2)
    add_ratings(project, ["sss", "uuu", "ssu"] * 10)

    pages = [client_for(lead).get(f"{PAGE}request/", {"page": number}) for number in (1, 2)]

    names = [[name for name, _ in page.context["reviewers"]] for page in pages]
    assert names == [["Rater 3", "Rater 1"], ["Rater 2"]]
    assert "Page 1 of 2" in pages[0].text
