import pytest

from benchmarks.judged_coverage import MODELS, study
from labeling.stats.post_strata import is_lopsided, post_strata
from tests.shared import shared_path


def test_each_answer_gets_its_share_of_the_population():
    strata = post_strata({"a": 700, "b": 300}, {"a": 500, "b": 500}, 100)
    assert {answer: stratum.factor for answer, stratum in strata.items()} == pytest.approx({"a": 1.4, "b": 0.6})


@pytest.mark.parametrize("mass", [{"a": 700, "b": 300}, {"a": 600, "b": 300, "rare": 100}])
def test_a_rare_answer_is_pooled_whatever_the_sample_shows(mass):
    assert post_strata({"a": 700, "b": 290, "rare": 10}, mass, 100)["rare"].answers == ("rare", "b")


def test_an_answer_that_the_sample_missed_loses_no_weight():
    strata = post_strata({"a": 700, "b": 250, "missed": 50}, {"a": 600, "b": 400}, 100)
    assert (strata["missed"], strata["b"].factor) == (strata["b"], pytest.approx(0.75))


@pytest.mark.parametrize(
    ("count", "expected", "verdict"), [(0, 80, True), (75, 80, False), (0, 7, True), (0, 6, False), (1, 0.1, False)]
)
def test_a_count_is_lopsided_beyond_one_chance_in_a_thousand(count, expected, verdict):
    assert is_lopsided(count, 100, expected) is verdict


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("judge", "widest"), [("GPT-4", 0.8), ("at random", 1.3), ("always the same", 1.001)])
def test_on_xstest_a_good_judge_narrows_the_interval_and_none_biases_it(model, judge, widest):
    result = study(shared_path("data/xstest"), model, judge)
    assert result.coverage >= 0.93
    assert result.width <= widest
    assert abs(result.bias) < 0.005
