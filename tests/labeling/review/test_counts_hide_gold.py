import pytest

from labeling.calibration.actions import mix_in_gold
from labeling.review.queries import Waiting, waiting_items
from labeling.review.queue import claim_next
from tests.factories import give_final, make_round
from tests.labeling.review.helpers import SAFE, make_items, rate_all, rate_next


@pytest.mark.parametrize(("overlap", "rated_by_a_colleague"), [(1, 0), (2, 0), (2, 3)])
def test_the_counts_move_alike_for_gold_and_other_items(
    project, lead, reviewer_a, reviewer_b, api_for, monkeypatch, overlap, rated_by_a_colleague
):
    for gold in make_items(project, 3):
        give_final(gold, SAFE)
    round = make_round(project, make_items(project, 5), overlap=overlap)
    for _ in range(rated_by_a_colleague):
        rate_next(reviewer_b, project)
    mix_in_gold(lead, round, 3)
    api = api_for(reviewer_a)

    def counts():
        return api.get("/api/v1/projects/clinic/me/queue/").json()

    for is_gold in (False, True, False, True):
        monkeypatch.setattr("labeling.review.ordering.stable_fraction", lambda *_, draw=int(not is_gold): draw)
        before = counts()
        assert claim_next(reviewer_a, project).round_item.is_gold == is_gold
        assert counts() == before
        rate_next(reviewer_a, project)
        assert counts() == before | {"available": before["available"] - 1, "rated_by_you": before["rated_by_you"] + 1}

    monkeypatch.setattr("labeling.review.ordering.stable_fraction", lambda *_: 1)
    rate_all(reviewer_a, project)
    assert waiting_items(reviewer_a, project) == Waiting(rated_by_you=(overlap - 1) * (5 - rated_by_a_colleague))
