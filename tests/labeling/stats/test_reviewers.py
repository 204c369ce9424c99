import numpy as np
import pytest

from labeling.stats.alpha import alpha
from labeling.stats.ratings import Ratings
from labeling.stats.reviewers import Pair, alpha_without_each, leans, pair_agreement


def ratings_of(*rows):
    """One string per reviewer, one character per item."""
    entries = [
        (item, who, int(label)) for who, row in enumerate(rows) for item, label in enumerate(row) if label != "-"
    ]
    return Ratings(*np.array(entries, dtype=np.int64).reshape(-1, 3).T, label_count=3)


RATINGS = ratings_of("00110-2", "0011-02", "111100-")


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_alpha_without_a_reviewer_is_alpha_on_the_other_ratings(level):
    expected = {who: alpha(RATINGS.where(RATINGS.reviewers != who).patterns(), level) for who in range(3)}
    assert {who: left.alpha for who, left in alpha_without_each(RATINGS, level).items()} == expected
    assert expected[2] == 1


def test_without_one_of_two_reviewers_there_is_nothing_to_compare():
    assert [(left.items, left.alpha) for left in alpha_without_each(ratings_of("01", "01"), "nominal").values()] == [
        (0, None)
    ] * 2


def test_each_pair_is_compared_on_the_items_that_both_rated():
    assert pair_agreement(RATINGS) == [
        Pair((0, 1), 5, 1, 1),
        Pair((0, 2), 5, 0.6, pytest.approx(2 / 7)),
        Pair((1, 2), 5, 0.6, pytest.approx(2 / 7)),
    ]


def test_a_reviewer_who_only_drew_the_worst_items_does_not_lean():
    found = leans(ratings_of("0000222", "0000222", "----222"), [0, 0.5, 1])
    assert [(lean.items, lean.mean) for lean in found.values()] == [(7, 0), (7, 0), (3, 0)]


def test_a_stricter_reviewer_leans_above_their_peers():
    strict = leans(RATINGS, [0, 1, 1])[2]
    assert (strict.items, strict.mean) == (6, pytest.approx(1 / 3))
    assert strict.interval == pytest.approx((-0.079864, 0.746531), abs=1e-6)


def test_confused_pairs_come_most_confused_first_with_their_items():
    ratings = ratings_of("01120", "02210", "0-201")
    assert list(ratings.patterns().confusions().items()) == [((1, 2), 3), ((0, 1), 2), ((0, 2), 1)]
    assert ratings.items_with_both(1, 2).tolist() == [1, 2, 3]


def test_no_ratings_give_no_figures():
    empty = ratings_of()
    assert (alpha_without_each(empty, "nominal"), leans(empty, [0, 0, 1]), pair_agreement(empty)) == ({}, {}, [])


@pytest.fixture(params=range(3))
def crowd(request):
    random = np.random.default_rng(request.param)
    return ratings_of(*("".join(random.choice(list("0012------"), 25)) for _ in range(14)))


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_alpha_without_each_of_a_crowd_is_alpha_on_the_other_ratings(crowd, level):
    for who, left in alpha_without_each(crowd, level).items():
        others = crowd.where(crowd.reviewers != who).patterns()
        assert (left.items, left.alpha) == (others.pairable().items, pytest.approx(alpha(others, level)))


def test_the_pairs_that_share_most_are_those_of_a_plain_count(crowd):
    given = [dict(zip(crowd.items[rows], crowd.labels[rows], strict=True)) for rows in crowd.reviewers == np.c_[:14]]
    shared = {(a, b): given[a].keys() & given[b].keys() for a in range(14) for b in range(a + 1, 14)}
    most = sorted(sorted(shared, key=lambda pair: -len(shared[pair]))[:10])

    assert [(pair.reviewers, pair.items, pair.raw) for pair in pair_agreement(crowd, 10)] == [
        ((a, b), len(shared[a, b]), np.mean([given[a][item] == given[b][item] for item in shared[a, b]]))
        for a, b in most
    ]


def test_patterns_by_group_are_those_of_each_group_alone(crowd):
    groups = (crowd.items + crowd.reviewers // 7) % 4 - 1
    split = crowd.patterns_by(groups)

    assert list(split) == [0, 1, 2]
    for group, patterns in split.items():
        alone = crowd.where(groups == group).patterns()
        assert (patterns.counts.tolist(), patterns.weights.tolist()) == (alone.counts.tolist(), alone.weights.tolist())
    assert crowd.patterns_by(np.full_like(groups, -1)) == {}
