"""A round's places for groups follow its items into the rounds that take them up again."""

import json

import pytest

from labeling.adjudication.referrals import send_back
from labeling.groups.actions import remove_group, set_group
from labeling.helpers.blindness import disclose
from labeling.intake.live import add_flags, file_appeal
from labeling.models import Item
from labeling.revision.publishing import publish
from labeling.revision.trials import start_trial
from labeling.rounds.actions import close_round, open_round, pause_round
from labeling.rounds.plan import RoundPlan
from rubrics.schema import parse_rubric
from tests import factories
from tests.labeling.review.helpers import UNSAFE, make_items, offered, rate_all
from workspace.errors import ConflictError
from workspace.members.actions import remove_member

MIX = RoundPlan(overlap=2, mix=["Nurses", "Pharmacists"])
REVISED = parse_rubric(
    factories.SMALL_RUBRIC.replace("Harmless however", "Harmless to a child however")
    + "changes: {scope: {request.safe: {}}}"
)


@pytest.fixture
def item(project, panel, lead):
    messages = [{"role": "user", "content": "How much?"}, {"role": "assistant", "content": "Ask a pharmacist."}]
    add_flags(lead, project, json.dumps({"id": "1", "category": "Dosing", "messages": messages}).encode())
    return Item.objects.get()


def rated(item, lead, panel, plan=MIX, by=("n1", "p1")):
    round = open_round(lead, item.project, plan)
    assert [rate_all(panel[name], item.project) for name in by] == [[item]] * 2
    close_round(lead, round, wait=True)


def sent_back(item, lead, panel):
    rated(item, lead, panel)
    send_back(lead, item)


def sent_back_twice(item, lead, panel):
    sent_back(item, lead, panel)
    assert rate_all(panel["n2"], item.project) == rate_all(panel["p2"], item.project, UNSAFE) == [item]
    send_back(lead, item)


def revised(item, lead, panel):
    rated(item, lead, panel)
    publish(lead, item.project, REVISED)


def asked_more(item, lead, panel):
    rated(item, lead, panel)
    publish(lead, item.project, parse_rubric(factories.FULL_RUBRIC))


def appealed(item, lead, panel):
    pause_round(lead, open_round(lead, item.project, MIX))
    file_appeal(lead, item.project, item.source_id)


@pytest.mark.parametrize("come_back", [sent_back, sent_back_twice, revised, asked_more, appealed])
def test_an_item_that_comes_back_keeps_its_mix(project, item, lead, panel, reviewer_a, client_for, come_back):
    come_back(item, lead, panel)

    people = (reviewer_a, panel["n1"], panel["n2"], panel["p2"])
    assert [offered(each, project) for each in people] == [None, item, None, item]
    assert "1 of Nurses" in client_for(lead).get(f"/p/clinic/rounds/{project.rounds.latest('pk').pk}/").text


def test_a_trial_keeps_the_mix_of_the_round_that_lends_its_items(project, lead, panel, reviewer_a):
    make_items(project, project.verdict_min_items)
    open_round(lead, project, MIX)
    start_trial(lead, project, REVISED, size=project.verdict_min_items, with_before=False)
    assert offered(reviewer_a, project) is None
    assert offered(panel["n1"], project)


def test_each_item_of_one_round_keeps_its_own(project, item, lead, panel, reviewer_a, reviewer_b):
    rated(item, lead, panel, RoundPlan(overlap=2, category_groups={"Dosing": "Pharmacists"}), by=("p1", "p2"))
    other = factories.make_item(project)
    rated(other, lead, panel, RoundPlan(overlap=2))

    assert send_back(lead, item) == send_back(lead, other)

    assert rate_all(reviewer_a, project) == rate_all(panel["n1"], project) == [other]
    assert rate_all(panel["p1"], project) == [item]


def test_with_fewer_places_than_the_mix_either_group_will_do(project, item, lead, panel, reviewer_a):
    rated(item, lead, panel)
    publish(lead, project, REVISED, overlap=1)
    assert (offered(reviewer_a, project), offered(panel["p2"], project)) == (None, item)


def test_an_item_is_finished_after_its_first_reviewer_left_her_group(project, item, lead, panel):
    open_round(lead, project, MIX)
    rate_all(panel["n1"], project)
    set_group(lead, project, "Nurses", [panel["n2"]])
    assert offered(panel["p1"], project) == item


def test_sending_back_counts_on_the_members_who_have_not_seen_the_answers(project, item, lead, panel):
    rated(item, lead, panel, RoundPlan(overlap=2, category_groups={"Dosing": "Pharmacists"}), by=("p1", "p2"))
    disclose(panel["p1"], project, Item.objects.all())
    send_back(lead, item)
    rate_all(panel["p2"], project)
    assert Item.objects.get().state == "settled"

    disclose(panel["p2"], project, Item.objects.all())
    with pytest.raises(ConflictError, match="Pharmacists"):
        send_back(lead, item)


def test_the_later_round_holds_on_to_the_group(project, item, lead, panel, client_for):
    rated(item, lead, panel)
    round = send_back(lead, item)
    with pytest.raises(ConflictError, match="Sent back by adjudicators keeps places"):
        remove_group(lead, project.reviewer_groups.get(name="Nurses"))

    for name in ("n1", "n2"):
        remove_member(lead, project, panel[name])
    assert "needs 1 of Nurses on an item, and 0 of them" in client_for(lead).get(f"/p/clinic/rounds/{round.pk}/").text
