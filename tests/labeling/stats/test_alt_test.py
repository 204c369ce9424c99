import numpy as np
import pytest

from labeling.stats.alt_test import alt_test, student_t_cdf


def of(*groups, epsilon=0.2):
    """Each group is how many items, the judge's answer, and each reviewer's in turn."""
    items = [(judge, answers) for times, judge, *answers in groups for _ in range(times)]
    rows = [(n, who, said, judge) for n, (judge, answers) in enumerate(items) for who, said in enumerate(answers)]
    return alt_test(*np.array(rows, np.int64).reshape(-1, 4).T, epsilon)


# The 5% points of Student's t, from any table.
@pytest.mark.parametrize(("degrees", "t"), [(1, 6.3138), (2, 2.92), (3, 2.3534), (29, 1.6991), (30, 1.6973)])
def test_students_distribution(degrees, t):
    assert [student_t_cdf(-t, degrees), student_t_cdf(t, degrees)] == pytest.approx([0.05, 0.95], abs=1e-5)


def test_a_judge_that_always_matches_passes_and_one_that_never_does_fails():
    perfect, useless = of((30, 0, 0, 0)), of((30, 1, 0, 0))
    assert (perfect.passes, perfect.winning_rate, perfect.advantage, perfect.reviewers) == (True, 1, 1, 2)
    assert (useless.passes, useless.advantage, useless.ratings_needed) == (False, 0, None)


def test_the_judge_wins_where_it_sides_with_the_others_against_a_reviewer():
    # It loses 20 items to everyone, and wins 20 back from the third reviewer alone.
    groups = (60, 0, 0, 0, 0), (20, 1, 0, 0, 0), (20, 0, 0, 0, 1)
    # Alone, that reviewer's p of 0.010 would do. Corrected for three, it must be under 0.009.
    assert of(*groups, epsilon=0.15).winning_rate == 0
    result = of(*groups, epsilon=0.17)
    assert (result.winning_rate, result.advantage, result.passes) == (pytest.approx(1 / 3), pytest.approx(0.8), False)


def test_a_narrow_failure_says_how_many_more_ratings_could_pass():
    assert (of((36, 0, 0, 0), (4, 1, 0, 0)).passes, of((36, 0, 0, 0), (4, 1, 0, 0), epsilon=0.15).passes) == (
        True,
        False,
    )
    assert of((36, 0, 0, 0), (4, 1, 0, 0), epsilon=0.15).ratings_needed == 240
    assert of((144, 0, 0, 0), (16, 1, 0, 0), epsilon=0.15).passes


@pytest.mark.parametrize(
    ("groups", "needed"), [([], 60), ([(29, 0, 0, 0)], 2), ([(100, 0, 0)], 30), ([(10, 0, 0, 0), (5, 0, 0)], 35)]
)
def test_with_too_few_ratings_it_says_how_many_are_needed(groups, needed):
    result = of(*groups)
    assert (result.passes, result.winning_rate, result.reviewers, result.ratings_needed) == (None, None, 0, needed)
