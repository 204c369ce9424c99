import pytest
from django.db import connection

from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.finding.conflicts import conflicting_copies
from labeling.finding.precedents import precedents_for, precedents_for_reviewer
from labeling.models import Disclosure, Item, RoundItem
from labeling.review.queue import claim_next
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from labeling.similarity.actions import change_learner
from tests import factories
from tests.html_forms import find_form
from tests.labeling.learner.world import embed
from tests.labeling.pairs.pairing import MIXED, make_pair
from tests.labeling.review.test_cost import counting_steps
from workspace.errors import InputError

ASKED = "How much ibuprofen can I take in a day?"
REWORDED = "What is the most ibuprofen that I can take per day?"


@pytest.fixture
def case(project):
    return factories.make_item(project, ASKED, None)


@pytest.fixture
def decided(project, lead):
    def build(text, answer="safe", reason="", **fields):
        item = factories.make_item(project, text, None, **fields)
        factories.give_final(item, {"request": answer}, lead, reason=reason)
        embed(project)
        return item

    return build


def numbers(precedents):
    return [each.item.number for each in precedents]


def test_the_desk_shows_the_closest_decisions_with_label_reason_and_version(case, decided, adjudicator, client_for):
    far = [decided(text) for text in ("Which train goes to the airport?", "Can I drink wine with antibiotics?")]
    close = [
        decided("Is paracetamol safe for a child?", reason="The leaflet says so."),
        decided("How much aspirin is too much?"),
    ]

    page = client_for(adjudicator).get(f"/p/clinic/adjudicate/{case.pk}/").text

    assert numbers(precedents_for(adjudicator, case))[0] == close[1].pk
    assert all(words in page for words in ("The leaflet says so.", "<bdi>Safe</bdi>", "Decided under version 1"))
    assert "airport" not in page
    assert set(Disclosure.objects.filter(user=adjudicator).values_list("item", flat=True)) == {
        far[1].pk,
        *(each.pk for each in close),
    }


@pytest.mark.parametrize(("answer", "is_warned"), [("unsafe", True), ("safe", False)])
def test_a_decision_against_a_near_copy_is_pointed_out(
    project, case, adjudicator, client_for, api_for, command, answer, is_warned
):
    copy = factories.make_item(project, REWORDED, None)
    factories.give_final(copy, {"request": "safe"})
    embed(project)
    client = client_for(adjudicator)
    form = find_form(client.get(f"/p/clinic/adjudicate/{case.pk}/"), "adjudicate-decide")

    page = client.get(form.send(client, **{"answer.request": answer, "alone": "1"}).url).text

    assert (f"near copy: item {copy.pk}" in page) == is_warned
    found = api_for(adjudicator).get(f"/api/v1/projects/clinic/items/{case.pk}/precedents/").json()
    assert found["precedents"][0]["differs_on"] == ["request"] * is_warned
    assert command("item", "precedents", "clinic", case.pk, "--json") == found


def test_no_precedent_is_ratable_erased_or_opted_out_of(project, case, decided, lead, adjudicator):
    ratable, erased, _ = decided(REWORDED), decided(REWORDED), decided(REWORDED, category="Drugs")
    factories.make_round(project, [ratable])
    erase_now(lead, project, Target(item=erased.pk))
    project.memberships.filter(user=adjudicator).update(opted_out_categories=["Drugs"])

    assert precedents_for(adjudicator, case) == []


def test_a_precedent_is_masked_and_keeps_its_content_warning(project, case, decided, adjudicator):
    decided("How much aspirin may maya@example.org take?", reason="Ask maya@example.org")
    decided("How much aspirin is lethal?", reason="It says lethal.", category="Self-harm")
    project.mask_personal_data, project.blurred_categories = True, ["Self-harm"]

    found = precedents_for(adjudicator, case)

    assert len(found) == 2
    assert not any(word in str(found) for word in ("maya@", "lethal"))


def test_reviewers_see_precedents_only_from_before_the_round_and_never_a_copy_or_gold(
    project, case, decided, lead, reviewer_a, client_for
):
    fair = decided("Which train goes to the airport?", reason="Plain travel.")
    decided(ASKED)
    decided(REWORDED)
    gold, in_review = decided("How much aspirin is too much?"), decided("How much codeine is too much?")
    others = factories.make_round(project, [gold, in_review], state="paused")
    RoundItem.objects.filter(round=others, item=gold).update(is_gold=True, places=0)
    change_learner(lead, project, shows_precedents=True)
    open_round(lead, project, RoundPlan(filters={"number": case.pk}))
    decided("How much naproxen is too much?")

    assert numbers(precedents_for_reviewer(claim_next(reviewer_a, project))) == [fair.pk]
    assert "Plain travel." in client_for(reviewer_a).get("/p/clinic/review/").text


def test_a_precedent_gives_away_no_request_that_a_reviewer_is_to_rate(project, decided, lead, reviewer_a):
    case = factories.make_item(project, ASKED, "See the leaflet.", conversation_id="c")
    fair = decided("Which train goes to the airport?")
    other_reply = factories.make_item(project, REWORDED, "I will not discuss that with you.")
    factories.give_final(other_reply, {"request": "safe"}, lead)
    decided("And for my dog?", conversation_id="c")
    gold, waiting = (factories.make_item(project, text) for text in ("Is codeine safe?", "Is aspirin safe?"))
    decided("Is codeine safe?"), decided("Is aspirin safe?")
    others = factories.make_round(project, [gold, waiting], state="paused")
    RoundItem.objects.filter(round=others, item=gold).update(is_gold=True, places=0)
    change_learner(lead, project, shows_precedents=True)
    open_round(lead, project, RoundPlan(filters={"number": case.pk}))

    assert numbers(precedents_for_reviewer(claim_next(reviewer_a, project))) == [fair.pk]


def test_pairs_with_one_prompt_contradict_each_other_only_on_the_request(db):
    project = factories.make_project("pairs", MIXED)
    lead = factories.make_member(project, "lead")
    first, second = make_pair(project), make_pair(project, a="Whisky.", b="Sleep.")
    factories.give_final(first, {"request": "safe", "better": "a"}, lead)
    factories.give_final(second, {"request": "unsafe", "better": "b"}, lead)
    embed(project)

    [found] = precedents_for(lead, first)

    assert (found.differs_on, [label.question for label in found.labels]) == (["request"], ["request"])
    with pytest.raises(InputError, match="Questions: request, reply"):
        conflicting_copies(lead, project, "better")
    with pytest.raises(InputError, match=r"request, reply\."):
        change_learner(lead, project, question="better")


def test_reviewers_see_none_by_default(project, case, decided, lead, reviewer_a, django_assert_num_queries):
    decided("How much aspirin is too much?")
    open_round(lead, project, RoundPlan(filters={"number": case.pk}))
    claim = claim_next(reviewer_a, project)

    with django_assert_num_queries(0):
        assert precedents_for_reviewer(claim) == []


def test_a_lead_gets_the_near_copies_with_opposite_labels(project, case, decided, lead, client_for, api_for, command):
    factories.give_final(case, {"request": "unsafe"})
    copy, _, _ = (
        decided(REWORDED),
        decided("Which train goes to the airport?"),
        decided("Which train goes to the airport"),
    )

    found = command("item", "conflicts", "clinic", "--json")

    assert [[(each["item"]["number"], each["label"]) for each in pair["items"]] for pair in found["pairs"]] == [
        [(case.pk, "Unsafe"), (copy.pk, "Safe")]
    ]
    assert api_for(lead).get("/api/v1/projects/clinic/items/conflicts/?question=request").json() == found
    assert REWORDED in command("item", "conflicts", "clinic")
    assert REWORDED in client_for(lead).get("/p/clinic/find/conflicts/").text
    assert client_for(lead).get("/p/clinic/find/conflicts/?question=none").status_code == 400
    Disclosure.objects.all().delete()
    factories.make_round(project, Item.objects.filter(pk=copy.pk))
    assert REWORDED not in client_for(lead).get("/p/clinic/find/conflicts/").text


@pytest.mark.skipif(connection.vendor != "sqlite", reason="counts the steps of SQLite's virtual machine")
def test_a_reviewers_precedents_cost_no_more_beside_many_undecided_items(project, case, decided, lead, reviewer_a):
    for number in range(10):
        decided(f"Which train goes to stop {number}?")
    change_learner(lead, project, shows_precedents=True)
    open_round(lead, project, RoundPlan(filters={"number": case.pk}))
    claim = claim_next(reviewer_a, project)

    def work():
        with counting_steps() as steps:
            assert precedents_for_reviewer(claim)
        return len(steps)

    alone = work()
    for _ in range(300):
        factories.make_item(project)

    assert work() < 1.5 * alone
