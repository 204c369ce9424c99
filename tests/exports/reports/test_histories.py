"""A small version of `benchmarks.histories`, on made-up items."""

import random

import pytest

from benchmarks.replay import Row, Study


def made_up(is_scored):
    chance = random.Random(1)
    for number in range(900):
        topic = chance.choice(["rare", "common", "common", "common"])
        is_harmful = chance.random() < 0.3
        truth = {"request": "unsafe" if is_harmful else "safe"}
        if is_scored:
            yield Row(f"week-{number % 3}", topic, truth, chance.betavariate(*((4, 2) if is_harmful else (1, 4))))
        else:
            [reply] = chance.choices(["answered", "partial", "refused"], [1, 1, 6] if topic == "rare" else [6, 1, 1])
            yield Row(f"week-{number % 3}", topic, truth | {"reply": reply})


@pytest.mark.long
@pytest.mark.parametrize("is_scored", [True, False])
def test_random_histories_cover_the_truth_and_lose_no_figure(db, is_scored):
    results = Study("histories", list(made_up(is_scored))).run(10)
    assert results.removals == []
    assert [figure.given for figure in results.figures.values()] == [10] * 4
    assert sum(figure.coverage for figure in results.figures.values()) / 4 >= 0.9
    assert max(abs(figure.bias) for figure in results.figures.values()) < 4
