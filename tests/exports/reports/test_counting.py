import pytest

from exports.reports.counting import Counted, Group
from labeling.stats.stratified import Unit


def test_the_range_that_settling_could_give_counts_each_item_once():
    finished, begun = Unit("finished"), Unit("begun")
    rows = [("hit", finished, 10), ("miss", finished, 70), ("miss", begun, 1), ("open", begun, 19)]
    groups = [Group({"outcome": outcome}, unit, items) for outcome, unit, items in rows]

    rate = Counted.weigh(groups, lambda facts: facts["outcome"] != "open").rate(lambda facts: facts["outcome"])

    assert rate.rate == pytest.approx(10 / 100)
    assert rate.reach == pytest.approx((10 / 100, 29 / 100))
