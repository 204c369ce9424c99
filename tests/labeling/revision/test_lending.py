"""A trial beside an open round."""

from collections import Counter

import pytest

from labeling.agreement.queries import category_verdicts
from labeling.review.queue import claim_next
from labeling.revision.publishing import publish
from labeling.revision.trials import fresh_items, stop_trial
from labeling.rounds.actions import change_round, open_round
from labeling.rounds.plan import RoundPlan
from tests.factories import make_item, make_round, rate
from tests.labeling.review.helpers import rate_all
from tests.labeling.revision.revising import NEW_PARTIAL, edited, labels, rated, state
from tests.labeling.revision.test_trials import AGREED, SIZE, SPLIT, fill, items_of, start


@pytest.fixture
def unrated(project, pair):
    project.verdict_min_items = SIZE
    project.save()
    rated(project, pair, *SPLIT, category="drugs")
    return [make_item(project, category="drugs") for _ in range(2 * SIZE + 1)]


@pytest.fixture
def beside(project, lead, unrated):
    return open_round(lead, project, RoundPlan())


def served(reviewer, project, items):
    project.rounds.filter(kind="relabel").update(state="closed")
    return Counter(item for item in rate_all(reviewer, project) if item in items)


@pytest.mark.parametrize("round_first", [True, False])
def test_each_item_is_served_once_and_the_trial_clears_the_category(project, lead, pair, unrated, round_first):
    if round_first:
        open_round(lead, project, RoundPlan())
    start(lead, project)
    if not round_first:
        open_round(lead, project, RoundPlan())

    assert [served(reviewer, project, unrated) for reviewer in pair] == [Counter(unrated)] * 2
    publish(lead, project, edited(project, NEW_PARTIAL))

    assert category_verdicts(project).held_back == {}
    assert (served(pair[0], project, unrated), {state(item) for item in unrated}) == ({}, {"settled"})


@pytest.mark.parametrize("ending", ["given back", "overtaken"])
def test_a_draft_that_is_given_up_returns_the_items_to_their_round(project, lead, pair, beside, client_for, ending):
    trial = start(lead, project)
    for reviewer in pair:
        rate_all(reviewer, project)
    borrowed, url = items_of(trial.after_round), f"/p/clinic/rubric/trials/{trial.pk}/"
    assert "6 of these items came from another round" in client_for(lead).get(url).text

    if ending == "overtaken":
        publish(lead, project, edited(project, {"request.safe": {"label": "Fine"}}))
    else:
        client_for(lead).post(f"{url}stop/")

    assert {state(item) for item in borrowed} == {"in_review"}
    assert [set(rate_all(reviewer, project)) for reviewer in pair] == [borrowed] * 2
    assert all(labels(item) for item in borrowed)


def test_a_trial_ended_early_and_then_published_keeps_only_what_it_finished(project, lead, pair, beside, unrated):
    trial = start(lead, project, with_before=False)
    fill(trial.after_round, pair, AGREED[:2])
    change_round(lead, beside, overlap=1)
    stop_trial(lead, trial)
    publish(lead, project, edited(project, NEW_PARTIAL))
    assert len(served(pair[0], project, unrated)) == len(unrated) - 2
    assert {state(item) for item in unrated} == {"settled"}


def test_a_sample_stays_fresh_when_its_items_are_rated_under_the_old_meaning_afterwards(project, lead, pair, unrated):
    trial = start(lead, project, with_before=False)
    fill(trial.after_round, pair, AGREED)
    fill(make_round(project, list(items_of(trial.after_round))), pair, SPLIT)
    publish(lead, project, edited(project, NEW_PARTIAL))
    assert category_verdicts(project).held_back == {}


def test_an_item_that_is_wanted_in_particular_is_not_drawn(project, lead, pair, beside, unrated):
    in_hand = claim_next(pair[0], project).round_item.item
    urgent, started, reopened, *rest = (item for item in unrated if item != in_hand)
    beside.round_items.filter(item=urgent).update(priority=1)
    rate(beside, started, pair[1], {"request": "safe"})
    make_round(project, [reopened], kind="relabel")
    assert set(fresh_items(project)) == set(rest)
