import pytest

from exports.reports.document.cells import duration, points, rate_cell
from labeling.stats.rates import simple_rate
from workspace.text.numbers import percent


def test_a_rate_shows_its_count_denominator_interval_and_unsettled_items():
    cell = rate_cell(simple_rate(60, 1000, unsettled=7))
    assert (cell.text, cell.details) == ("6.0%", ("60 of 1,000", "4.7% to 7.6%", "7 unsettled"))


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0.0%"), (1, "100.0%"), (0.0194, "1.9%"), (0.00002, "0.002%"), (0.9999, "99.99%")]
)
def test_a_rare_event_is_not_rounded_to_none_or_all(share, text):
    assert percent(share) == text


def test_differences_and_durations_read_plainly():
    assert [points(value) for value in (-0.123, -0.0001, 0.05)] == ["−12.3", "+0.0", "+5.0"]
    assert [duration(seconds) for seconds in (60, 7200, 300_000)] == ["1 minute", "2 hours", "3 days"]
