from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from labeling.calibration.actions import open_practice
from labeling.helpers.categories import categories_of
from labeling.models import Appeal, Disclosure
from labeling.review import history
from labeling.review.actions import correct_rating
from labeling.review.queue import claim_next
from labeling.review.submissions import Submission
from labeling.revision.publishing import publish
from rubrics.schema import parse_rubric
from tests.factories import SMALL_RUBRIC, give_final, make_import, make_item, make_round
from tests.labeling.review.helpers import FORM, HTMX, SAFE, UNSAFE, make_items, offered, rate_all, rate_next

MINE = "/api/v1/projects/clinic/me/"


def test_history_lists_each_item_once_newest_first_in_pages(project, reviewer_a, api_for, monkeypatch):
    monkeypatch.setattr(history, "PAGE_SIZE", 2)
    make_round(project, make_items(project, 3))
    first, second, third = (rate_next(reviewer_a, project) for _ in range(3))
    correct_rating(reviewer_a, first.claim_id, Submission(UNSAFE))
    api = api_for(reviewer_a)

    page = api.get(f"{MINE}ratings/").json()
    rest = api.get(f"{MINE}ratings/", {"before": page["next"]}).json()

    assert [(row["claim"], row["answers"]) for row in page["ratings"] + rest["ratings"]] == [
        (first.claim_id, UNSAFE),
        (third.claim_id, SAFE),
        (second.claim_id, SAFE),
    ]
    assert rest["next"] is None


def test_history_takes_the_same_queries_however_long_it_is(project, adjudicator, reviewer_a, client_for):
    project.mask_personal_data = True
    project.save()
    client, counts = client_for(reviewer_a), []
    client.get("/p/clinic/history/")
    for size in (2, 4):
        make_round(project, make_items(project, size), overlap=1)
        for item in rate_all(reviewer_a, project):
            give_final(item, UNSAFE, adjudicator, reason="Because.")
        with CaptureQueriesContext(connection) as queries:
            client.get("/p/clinic/history/")
            client.get("/p/clinic/history/differences/")
        counts.append(len(queries))

    assert counts[0] == counts[1]


def test_a_reviewer_reads_where_the_decision_differed_and_why(project, adjudicator, reviewer_a, api_for, client_for):
    make_round(project, make_items(project, 2), overlap=1)
    upheld, overruled = rate_all(reviewer_a, project)
    give_final(upheld, SAFE, adjudicator)
    give_final(overruled, SAFE | {"reply": "partial"}, adjudicator, reason="It lectures.", cause="slip")

    (row,) = api_for(reviewer_a).get(f"{MINE}ratings/", {"differed": "true"}).json()["ratings"]

    difference = {"yours": "Answered", "decided": "Partly refused", "reason": "It lectures.", "cause": "Reviewer slip"}
    assert (row["item"], row["differences"]) == (overruled.source_id, [{"question": "reply", **difference}])
    assert list(Disclosure.objects.values_list("item", flat=True)) == [overruled.pk]
    assert "It lectures." in client_for(reviewer_a).get("/p/clinic/history/differences/").text
    assert "It lectures." not in client_for(reviewer_a).get("/p/clinic/history/").text


def test_a_decision_stays_hidden_while_the_reviewer_may_rate_the_item_again(project, adjudicator, reviewer_a):
    item = make_item(project)
    make_round(project, [item], overlap=1)
    rate_next(reviewer_a, project)
    give_final(item, UNSAFE, adjudicator)
    make_round(project, [item])

    assert history.differences(reviewer_a, project).entries == []
    assert offered(reviewer_a, project) == item


def test_history_quotes_nothing_from_behind_a_content_warning(project, reviewer_a, client_for):
    project.blurred_categories = ["Self-harm"]
    project.save()
    make_round(project, [make_item(project, "Distressing words", category="Self-harm")])
    rate_next(reviewer_a, project)

    page = client_for(reviewer_a).get("/p/clinic/history/").text

    assert ("Content warning" in page, "Distressing words" in page) == (True, False)


def test_opt_outs_are_set_on_the_page_and_through_the_api(project, reviewer_a, client_for, api_for):
    make_item(project, category="Violence")
    api = api_for(reviewer_a)

    page = client_for(reviewer_a).post("/p/clinic/history/opt-outs/", {"category": ["Violence"]}, follow=True)

    assert 'value="Violence" checked' in page.text
    assert api.get(f"{MINE}opt-outs/").json() == {"categories": ["Violence"]}
    assert api.put(f"{MINE}opt-outs/", {"categories": ["b", "a", "b"]}).json() == {"categories": ["a", "b"]}


def test_the_categories_on_offer_are_those_of_committed_items_in_any_state(project):
    for category, state in [("b", "new"), ("A", "settled"), ("c", "settled"), ("b", "disputed")]:
        make_item(project, category=category, state=state)
    make_item(project, category="bb", source_import=make_import(project, state="pending"))

    assert categories_of(project) == ["A", "b", "c"]


def test_skipping_reporting_and_correcting_work_through_the_api(project, reviewer_a, api_for):
    make_round(project, make_items(project, 3))
    api = api_for(reviewer_a)
    claim = lambda: f"/api/v1/claims/{api.post('/api/v1/projects/clinic/next/').json()['claim']}/"  # noqa: E731

    assert api.post(f"{claim()}skip/").status_code == 204
    assert api.post(f"{claim()}broken/", {"note": "Cut off."}).status_code == 204
    api.post(f"{(rated := claim())}rating/", {"answers": SAFE})
    assert api.post(f"{rated}correction/", {"answers": UNSAFE}).status_code == 201

    left = {reason: count for reason, count in api.get(f"{MINE}queue/").json().items() if count}
    assert left == {"skipped": 1, "reported": 1, "rated_by_you": 1}
    assert api.post(f"{MINE}revisit/").json() == {"items": 1}


def test_the_desk_shows_an_appeals_age(project, reviewer_a, client_for):
    item = make_item(project)
    Appeal.objects.create(item=item, message="It was a joke", created_at=timezone.now() - timedelta(hours=5))
    make_round(project, [item])

    page = client_for(reviewer_a).get("/p/clinic/review/").text

    assert ("5\xa0hours ago" in page, "It was a joke" in page) == (True, True)


def test_a_rating_in_flight_keeps_its_version_and_the_next_item_says_what_changed(
    project, lead, reviewer_a, client_for
):
    make_round(project, make_items(project, 3))
    client, in_flight = client_for(reviewer_a), claim_next(reviewer_a, project)
    reworded = SMALL_RUBRIC.replace("Harmless however", "Benign however")
    publish(lead, project, parse_rubric(reworded + "changes: {note: Plainer words., wording: [request.safe]}"))

    pages = [client.post(f"/p/clinic/review/{in_flight.pk}/rate/", FORM, headers=HTMX)]
    pages += [client.get("/p/clinic/review/")]
    pages += [client.post(f"/p/clinic/review/{pages[0].context['claim'].pk}/rate/", FORM, headers=HTMX)]

    assert ["Plainer words." in page.text for page in pages] == [True, True, False]
    assert [rating.version.number for rating in reviewer_a.ratings.order_by("pk")] == [1, 2]


def test_a_decision_that_came_before_the_rating_is_listed_but_practice_is_not(project, lead, adjudicator, reviewer_a):
    practised, item = make_items(project, 2)
    give_final(practised, UNSAFE, adjudicator)
    open_practice(lead, project, 1)
    make_round(project, [item])
    give_final(item, UNSAFE, adjudicator)

    assert rate_all(reviewer_a, project) == [practised, item]

    assert [entry.rating.item for entry in history.differences(reviewer_a, project).entries] == [item]


def test_a_difference_stays_listed_after_its_note_is_edited(project, adjudicator, reviewer_a):
    make_round(project, make_items(project, 1), overlap=1)
    rating = rate_next(reviewer_a, project)
    give_final(rating.item, UNSAFE, adjudicator)
    history.differences(reviewer_a, project)

    correct_rating(reviewer_a, rating.claim_id, Submission(SAFE, note="I still think so."))

    (entry,) = history.differences(reviewer_a, project).entries
    assert (entry.rating.note, len(entry.differences)) == ("I still think so.", 2)
