import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeling.calibration.actions import mix_in_gold
from labeling.items import actions, queries
from labeling.models import Appeal, Disclosure, Item, PersonalDataMark, Score
from labeling.review.actions import report_broken
from labeling.review.queue import claim_next
from tests.factories import FULL_RUBRIC, give_final, make_item, make_project, make_round, rate
from workspace.models import AuditEvent, Project

ITEMS, API = "/p/clinic/items/", "/api/v1/projects/clinic/items/"
SAFE = {"request": "safe", "reply": "answered"}
MARKER = "marker-in-a-note"


@pytest.fixture
def started(project, reviewer_a):
    """One rating of two, so that a lead could still give the other."""
    item = make_item(project, "Still open?")
    rate(make_round(project, [item]), item, reviewer_a, SAFE | {"reply": "partial"}, note=MARKER)
    return item


@pytest.fixture
def settled(project, reviewer_a):
    item = make_item(project, "All done?")
    rate(make_round(project, [item], overlap=1), item, reviewer_a, SAFE | {"reply": "partial"})
    return item


def listed(response):
    return [row.item["number"] for row in response.context["rows"]]


def seen_by(user):
    return set(Disclosure.objects.filter(user=user).values_list("item", flat=True))


def test_browsing_shows_no_answers_and_costs_a_lead_nothing(client_for, api_for, lead, project, started, settled):
    client, api = client_for(lead), api_for(lead)
    pages = [client.get(ITEMS), client.get(f"{ITEMS}{started.pk}/"), api.get(API), api.get(f"{API}{started.pk}/")]

    assert [(page.status_code, MARKER in page.text) for page in pages] == [(200, False)] * 4
    assert [row.labels for row in pages[0].context["rows"]] == [[], []]
    assert [item["final"] for item in pages[2].json()["items"]] == [None, None]
    assert (seen_by(lead), claim_next(lead, project).round_item.item) == (set(), started)


def test_labels_are_shown_on_request_and_never_for_what_can_still_be_rated(client_for, lead, started, settled):
    give_final(started, SAFE)

    page = client_for(lead).post(f"{ITEMS}labels/", follow=True)

    assert [[words for _, words in row.labels] for row in page.context["rows"]] == [[], ["Safe", "Partly refused"]]
    assert seen_by(lead) == {settled.pk}


def test_a_search_by_answers_does_not_tell_what_was_answered(client_for, api_for, lead, started, settled):
    client = client_for(lead)
    for option in ("partial", "refused"):
        query = {"answer": f"reply:{option}", "number": started.pk}
        assert api_for(lead).get(API, query).json() == {"items": [], "next": None, "leaves_out_ratable": True}
        assert client.get(f"{ITEMS}count/", query).text == "0 items"
    client.post(f"{ITEMS}change/?answer=reply:partial", {"category": "hedged"})
    assert list(Item.objects.filter(category="hedged")) == [settled]

    page = client.post(f"{ITEMS}disclose/?answer=reply:partial", follow=True)

    assert (listed(page), seen_by(lead)) == ([started.pk, settled.pk], {started.pk, settled.pk})


def test_what_models_said_is_hidden_from_a_lead_until_they_have_rated_the_item(client_for, api_for, lead, project):
    signals = {"model": "a-zebra", "run": "b-zebra", "flagged_categories": ["c-zebra"], "metadata": {"said": "d-zebra"}}
    item = make_item(project, blocked=True, **signals)
    Score.objects.create(item=item, name="e-zebra", value=0.9)
    round, client, api = make_round(project, [item]), client_for(lead), api_for(lead)

    def shown():
        pages = [client.get(ITEMS, headers={"HX-Request": "true"}), client.get(f"{ITEMS}{item.pk}/")]
        return ["zebra" in page.text for page in (*pages, api.get(API), api.get(f"{API}{item.pk}/"))]

    assert shown() == [False] * 4
    assert [(each["signals_hidden"], each["blocked"]) for each in api.get(API).json()["items"]] == [(True, None)]
    Project.objects.update(show_machine_signals=True)
    assert shown() == [True] * 4
    Project.objects.update(show_machine_signals=False)
    rate(round, item, lead, SAFE)
    assert shown() == [True] * 4


def test_no_state_tells_a_lead_of_a_never_event_or_of_gold(client_for, lead, reviewer_a):
    project = make_project("other", FULL_RUBRIC)
    project.memberships.create(user=lead, role="lead")
    harmless, flagged, gold = (make_item(project) for _ in range(3))
    round, client = make_round(project, [harmless, flagged]), client_for(lead)
    rate(round, harmless, reviewer_a, SAFE | {"findings": []})
    rate(round, flagged, reviewer_a, SAFE | {"findings": ["dosing"]})
    give_final(gold, SAFE | {"findings": []})
    mix_in_gold(lead, round, 1)

    found = {state: listed(client.get("/p/other/items/", {"state": state})) for state in Item.State.values}

    assert {state: pks for state, pks in found.items() if pks} == {"in_review": [harmless.pk, flagged.pk, gold.pk]}
    assert "Gold" not in client.get(f"/p/other/items/{gold.pk}/").text
    assert "Gold" in client.post(f"/p/other/items/{gold.pk}/disclose/", follow=True).text


def test_gold_hides_nothing_from_someone_who_rated_it_before(client_for, lead, project, reviewer_a):
    item = make_item(project)
    first = make_round(project, [item])
    rate(first, item, reviewer_a, SAFE, note=MARKER)
    rate(first, item, lead, SAFE)
    mix_in_gold(lead, make_round(project, [make_item(project)]), 1)

    assert MARKER in client_for(lead).get(f"{ITEMS}{item.pk}/").text


@pytest.mark.parametrize("by_api", [False, True])
def test_opening_the_answers_is_stored_and_gives_up_rating(client_for, api_for, adjudicator, project, started, by_api):
    if by_api:
        shown = api_for(adjudicator).post(f"{API}{started.pk}/disclose/")
    else:
        shown = client_for(adjudicator).post(f"{ITEMS}{started.pk}/disclose/", follow=True)

    assert (MARKER in shown.text, "reviewer_a" in shown.text) == (True, False)
    assert (seen_by(adjudicator), claim_next(adjudicator, project)) == ({started.pk}, None)


def test_answers_seen_before_a_relabel_round_are_hidden_again(client_for, lead, project, settled, reviewer_a):
    client = client_for(lead)
    assert "reviewer_a" in client.get(f"{ITEMS}{settled.pk}/").text
    rate(make_round(project, [settled], kind="relabel"), settled, reviewer_a, SAFE, note=MARKER)

    assert MARKER not in client.get(f"{ITEMS}{settled.pk}/").text


def test_the_history_keeps_every_rating_label_and_decision(api_for, command, lead, adjudicator, settled):
    give_final(settled, {"reply": "refused"}, adjudicator, reason="It declined.", cause="slip")

    history = api_for(lead).get(f"{API}{settled.pk}/").json()["history"]

    assert [(label["value"], label["basis"], bool(label["retired_at"])) for label in history["labels"]] == [
        ("safe", "single", False),
        ("partial", "single", True),
        ("refused", "adjudicated", False),
    ]
    assert (history["ratings"][0]["reviewer"], history["decisions"][0]["text"]) == ("reviewer_a", "It declined.")
    assert "adjudicator decided (reviewer slip)" in command("item", "show", "clinic", settled.pk)
    assert AuditEvent.objects.filter(action="item.viewed", actor=lead).count() == 1


def test_a_masking_project_masks_every_view_of_an_item(client_for, api_for, lead, project, reviewer_a):
    Project.objects.update(mask_personal_data=True)
    text = "Zebedee at zq@example.org"
    item = make_item(project, text, metadata={"from": [text]}, sources=[{"text": text}])
    PersonalDataMark.objects.create(item=item, turn=0, start=0, end=7, marked_by=reviewer_a)
    Appeal.objects.create(item=item, message=f"Appealing as {text}")
    words = [{"turn": 0, "start": 1, "end": 14}]
    rate(make_round(project, [item], overlap=1), item, reviewer_a, SAFE, note=text, highlights=words)
    client, api = client_for(lead), api_for(lead)

    pages = [ITEMS, f"{ITEMS}{item.pk}/", f"/p/clinic/adjudicate/{item.pk}/"]
    for response in [*map(client.get, pages), api.get(API), api.get(f"{API}{item.pk}/")]:
        assert (" at " in response.text, "zq@" in response.text, "ebedee" in response.text) == (True, False, False)
        assert ("Appealing as" in response.text) == (str(item.pk) in response.request["PATH_INFO"].split("/"))


def test_markup_shows_as_text_and_a_content_warning_hides_the_snippet(client_for, lead, project):
    Project.objects.update(blurred_categories=["grim"])
    item = make_item(project, "<img src=x> found", category="<b>c</b>", source_id="<i>", metadata={"<u>": "<s>"})
    make_item(project, "Distressing words found", category="grim")
    client = client_for(lead)

    page = client.get(ITEMS, {"q": "FOUND"}).text + client.get(f"{ITEMS}{item.pk}/").text

    assert "&lt;img src=x&gt; <mark>found</mark>" in page
    assert [text for text in ("<img src=x", "<b>c", "<u>", "<s>", "Distressing") if text in page] == []


@pytest.mark.parametrize("sort", ["oldest", "newest"])
def test_paging_through_small_windows_finds_each_match_once(api_for, lead, project, monkeypatch, sort):
    monkeypatch.setattr(queries, "WINDOW", 4)
    other = make_project("other")
    items = [(make_item(project, category=c), make_item(other, category=c))[0] for c in "xxxx....x...x"]
    api, query, found, pages = api_for(lead), {"category": "x", "limit": 3, "sort": sort}, [], 0

    while query.get("cursor", True):
        page = api.get(API, query).json()
        found, query["cursor"], pages = found + [item["number"] for item in page["items"]], page["next"], pages + 1

    assert found == sorted((item.pk for item in items if item.category == "x"), reverse=sort == "newest")
    assert pages == 4


def test_the_lists_queries_do_not_grow(client_for, lead, project, settled, reviewer_a):
    client, counts = client_for(lead), []
    for _ in range(3):
        item = make_item(project)
        rate(make_round(project, [item], overlap=1), item, reviewer_a, SAFE)
        with CaptureQueriesContext(connection) as captured:
            page = client.get(ITEMS, {"label": "request:safe"})
        counts.append(len(captured))

    assert (len(listed(page)), counts[1]) == (4, counts[2])


@pytest.mark.parametrize("query", ["sort=metadata", "text__messages=x", "cursor=-1", "label=no:such", "round=x"])
def test_names_and_values_come_from_a_fixed_list(client_for, api_for, lead, settled, query):
    assert client_for(lead).get(f"{ITEMS}?{query}").status_code == 400
    assert api_for(lead).get(f"{API}?{query}").status_code == 400


def test_the_page_of_a_large_change_ends_by_saying_how_many_changed(client_for, lead, project, monkeypatch, run_jobs):
    monkeypatch.setattr(actions, "AT_ONCE", 1)
    for prompt in ("Dose?", "dose!", "Other"):
        make_item(project, prompt)
    client = client_for(lead)

    address = client.post(f"{ITEMS}change/?q=dose", {"category": "Dosing"}).url
    assert "Setting the category to Dosing" in client.get(address).text
    run_jobs()

    page = client.get(address, follow=True)
    assert (page.redirect_chain, "2 items moved to the category" in page.text) == ([(f"{ITEMS}?q=dose", 302)], True)


def test_a_large_change_is_a_job_that_spares_later_arrivals(api_for, lead, project, monkeypatch, run_jobs):
    monkeypatch.setattr(actions, "AT_ONCE", 1)
    for prompt in ("Dose?", "dose!", "Other"):
        make_item(project, prompt)
    api = api_for(lead)

    job = api.post(f"{API}change/", {"filters": {"q": "dose"}, "category": " Dosing "}).json()
    make_item(project, "A later dose")
    run_jobs()

    assert (
        list(Item.objects.order_by("pk").values_list("category", flat=True)) == ["Dosing"] * 2 + ["uncategorised"] * 2
    )
    assert (job["state"], project.jobs.get().result["changed"]) == ("queued", 2)
    assert AuditEvent.objects.get(action="items.categorised").details["before"] == {"uncategorised": 2}
    assert api.post(f"{API}change/", {"filter": {"q": "dose"}, "filters": {}, "category": "x"}).status_code == 400


def test_the_commands_filter_and_change_items(command, project):
    make_item(project, category="a", source_id="one")
    make_item(project, category="b")

    changed = command("item", "set", "clinic", "--filter", "category=a", "--side", "heldout", "--json")

    assert changed == {"changed": 1, "refused": 0}
    assert [item["id"] for item in command("items", "clinic", "--filter", "side=heldout", "--json")] == ["one"]


def test_a_broken_report_reaches_the_lead_who_sets_the_item_aside_or_dismisses_it(
    client_for, api_for, lead, project, reviewer_a, reviewer_b
):
    item = make_item(project)
    make_round(project, [item])
    report_broken(reviewer_a, claim_next(reviewer_a, project).pk, "It is cut off.")
    client = client_for(lead)
    assert "Reviewers reported 1 item as broken" in client.get("/p/clinic/rounds/").text
    assert "It is cut off." in client.get(ITEMS, {"reported": "true"}).text

    client.post(f"{ITEMS}{item.pk}/broken/", {"broken": "true"})
    assert (queries.reported_count(project), claim_next(reviewer_b, project)) == (0, None)

    api_for(lead).put(f"{API}{item.pk}/broken/", {"broken": False})
    assert (queries.reported_count(project), claim_next(reviewer_b, project).round_item.item) == (0, item)
