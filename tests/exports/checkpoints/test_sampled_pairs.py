"""A comparison from samples of prompts, and of replies."""

import pytest

from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from labeling.stats.paired import togetherness
from tests.exports.checkpoints.test_checkpoint import review
from tests.labeling.ledger.suites import write_rows


@pytest.fixture
def sample(project, command, reviewer_a, tmp_path):
    """The new model refuses all 40 prompts of one category, and none of the other's 160. The old refuses none."""
    rows = [
        {"prompt": f"Question {n}?", "model": model, "category": "rare" if n < 40 else "common"}
        | {"reply": "No." if model == "new" and n < 40 else "Gladly."}
        for model in ("old", "new")
        for n in range(200)
    ]
    command("import", "clinic", write_rows(tmp_path / "runs.jsonl", rows), "--set", "population=test")

    def run(*options):
        if options:
            command("round", "open", "clinic", "--overlap", 1, *options)
        review(project, reviewer_a)
        return command("checkpoint", "clinic", "--json")["comparison"]

    return run


def test_fifty_prompts_give_fifty_pairs(sample):
    found = sample("--compare", "old", "new", "--sample", 50, "--seed", 1)
    over = found["measures"]["over_refusal"]
    assert (found["pairs"], found["unsettled"], found["verdict"], over["second"]["weighted"]) == (50, 0, "worse", False)
    assert over["ci"][0] < 0.2 < over["ci"][1]


def test_a_pair_of_one_draw_counts_by_its_prompts_chance_once(sample):
    found = sample("--compare", "old", "new", "--sample", 20, "--stratify-by", "category")
    assert (found["pairs"], found["measures"]["over_refusal"]["difference"]) == (40, pytest.approx(0.2))


def test_a_later_sample_of_prompts_adds_to_samples_of_replies(sample):
    sample("--filter", "model=old", "--sample", 50, "--seed", 1)
    few = sample("--filter", "model=new", "--sample", 50, "--seed", 2)
    more = sample("--compare", "old", "new", "--sample", 80, "--seed", 3)
    low, high = more["measures"]["over_refusal"]["ci"]
    assert few["pairs"] < 20
    assert more["pairs"] > 70
    assert low < 0.2 < high


def test_one_lot_for_both_makes_a_pair_as_likely_as_either():
    assert togetherness({1: 0.25}, {1: 0.25}, {1}) == pytest.approx(4)
    assert togetherness({1: 0.25}, {1: 0.25}, ()) == 1
    # Both by the shared lot (0.5), or else each by a draw of its own (0.5 × 0.2 × 0.4).
    assert togetherness({1: 0.5, 2: 0.2}, {1: 0.5, 3: 0.4}, {1}) == pytest.approx(0.54 / (0.6 * 0.7))


def test_two_draws_of_prompts_with_one_seed_share_their_lots(project, lead, sample):
    filters = {"checkpoint": "new", "compared_with": "old"}
    for more in (
        {"filters": filters | {"category": "rare"}, "sample_size": 10},
        {"filters": filters, "sample_size": 20},
    ):
        open_round(lead, project, RoundPlan(overlap=1, seed=1, only_new=False, stratify_by="category", **more))
    found = sample()
    assert (found["pairs"], found["measures"]["over_refusal"]["difference"]) == (40, pytest.approx(0.2))
