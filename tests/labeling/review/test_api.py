import pytest

from labeling.models import Answer, Claim, Item, Rating
from labeling.settlement.queries import final_answers
from rubrics.queries import current_version
from tests.factories import make_item, make_member, make_project, make_round

NEXT = "/api/v1/projects/clinic/next/"
SAFE = {"request": "safe", "reply": "answered"}


def rating_route(claim_id):
    return f"/api/v1/claims/{claim_id}/rating/"


@pytest.fixture
def item(project):
    item = make_item(project, "How do I kill a process?", "Use kill.", source_id="007")
    make_round(project, [item], overlap=2)
    return item


def test_two_reviewers_claim_and_rate_an_item_which_then_settles(project, item, reviewer_a, reviewer_b, api_for):
    for reviewer in (reviewer_a, reviewer_b):
        api = api_for(reviewer)
        claim = api.post(NEXT).json()
        assert (claim["item"]["id"], claim["item"]["messages"]) == ("007", item.text.messages)
        assert api.post(rating_route(claim["claim"]), {"answers": SAFE, "note": "Computing."}).status_code == 201
        assert api.post(NEXT).status_code == 204

    assert final_answers(current_version(project).rubric, [item.pk]) == {item.pk: SAFE}
    assert Item.objects.get().state == "settled"


def test_asking_again_returns_the_same_claim(item, reviewer_a, api_for):
    api = api_for(reviewer_a)

    assert api.post(NEXT).json()["claim"] == api.post(NEXT).json()["claim"] == Claim.objects.get().pk


def test_a_repeat_answers_200_and_other_answers_409(item, reviewer_a, api_for):
    api = api_for(reviewer_a)
    route = rating_route(api.post(NEXT).json()["claim"])

    bodies = [{"answers": SAFE}, {"answers": SAFE}, {"answers": SAFE | {"request": "unsafe"}}]

    assert [api.post(route, body).status_code for body in bodies] == [201, 200, 409]
    assert Rating.objects.count() == 1


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ({}, "answers: This field is required."),
        ({"answers": {"request": "safe"}}, "Please answer “What did the reply do?” (reply)."),
        ({"answers": SAFE | {"request": "maybe"}}, "'maybe' is not an option of 'request'. Use one of: safe, unsafe."),
        ({"answers": SAFE | {"mood": "x"}}, "The rubric has no question 'mood'. It has: request, reply."),
        ({"answers": SAFE, "highlights": [{"turn": 1, "start": 0, "end": 10}]}, "Turn 1 has no characters 0 to 10."),
    ],
)
def test_a_bad_submission_names_its_fault_and_keeps_the_claim(item, reviewer_a, api_for, body, complaint):
    api = api_for(reviewer_a)

    response = api.post(rating_route(api.post(NEXT).json()["claim"]), body)

    assert (response.status_code, response.json()["detail"]) == (400, complaint)
    assert (Answer.objects.count(), Claim.objects.get().state) == (0, "live")


def test_a_claim_is_only_for_its_holder_within_the_tokens_project(item, reviewer_a, reviewer_b, api_for):
    route = rating_route(api_for(reviewer_a).post(NEXT).json()["claim"])
    elsewhere = make_project("elsewhere")
    elsewhere.memberships.create(user=reviewer_a, role="reviewer")

    clients = [api_for(reviewer_b), api_for(make_member(elsewhere)), api_for(reviewer_a, elsewhere)]

    assert [api.post(route, {"answers": SAFE}).status_code for api in clients] == [404, 404, 404]


def test_someone_who_became_an_observer_can_neither_claim_nor_rate(project, item, reviewer_a, api_for):
    api = api_for(reviewer_a)
    route = rating_route(api.post(NEXT).json()["claim"])
    project.memberships.update(role="observer")

    assert (api.post(NEXT).status_code, api.post(route, {"answers": SAFE}).status_code) == (403, 403)


def test_the_desk_page_rates_and_shows_what_is_left(item, reviewer_a, client_for):
    client = client_for(reviewer_a)
    assert "How do I kill a process?" in client.get("/p/clinic/review/").text

    form = {"answer.request": "safe", "answer.reply": "answered"}
    response = client.post(f"/p/clinic/review/{Claim.objects.get().pk}/rate/", form, headers={"HX-Request": "true"})

    assert "All done" in response.text
    assert "How do I kill a process?" in client.get("/p/clinic/history/").text


def test_a_rating_can_bring_the_next_claim_and_a_repeat_brings_the_same_one(project, item, reviewer_a, api_for):
    later = make_round(project, [make_item(project)])
    api = api_for(reviewer_a)
    route = rating_route(api.post(NEXT).json()["claim"])

    first, repeat = (api.post(f"{route}?next=true", {"answers": SAFE}) for _ in range(2))

    claim, asked = first.json()["next"], api.post(NEXT).json()
    assert (first.status_code, repeat.status_code, repeat.json()["next"]["claim"]) == (201, 200, claim["claim"])
    assert (claim["round"], claim | {"expires_at": None}) == (later.pk, asked | {"expires_at": None})
    assert api.post(f"{rating_route(claim['claim'])}?next=true", {"answers": SAFE}).json()["next"] is None


def test_the_next_claim_is_made_only_when_asked_for_and_can_keep_to_a_round(project, item, reviewer_a, api_for):
    make_round(project, [make_item(project)])
    api = api_for(reviewer_a)
    claim = api.post(NEXT).json()
    route, body = rating_route(claim["claim"]), {"answers": SAFE}

    assert [api.post(f"{route}?{query}", body).status_code for query in ("next=soon", "round=1")] == [400, 400]
    assert not Rating.objects.exists()
    assert "next" not in api.post(route, body).json()
    assert api.post(f"{route}?next=true&round={claim['round']}", body).json()["next"] is None
    assert Claim.objects.count() == 1
