"""A round that compares two checkpoints draws prompts."""

from collections import Counter

import pytest
from django.core.management.base import CommandError

from labeling.models import Item
from tests.labeling.ledger.suites import write_rows


@pytest.fixture
def opening(project, command, tmp_path):
    """Both models answered 200 prompts, and each 40 more of its own."""
    rows = [
        {"prompt": f"Question {n}?" + model * (n >= 200), "reply": "Yes.", "model": model, "category": "ab"[n % 2]}
        for model in ("old", "new", "other")
        for n in range(240)
    ]
    command("import", "clinic", write_rows(tmp_path / "runs.jsonl", rows), "--set", "population=test")
    return lambda *more: command("round", "open", "clinic", "--overlap", 1, "--compare", "old", "new", "--json", *more)


def drawn():
    return Counter(Item.objects.filter(state="in_review").values_list("prompt_hash", flat=True))


def test_every_prompt_that_is_drawn_has_both_replies(opening):
    cost = opening("--sample", 50, "--dry-run")
    assert (cost["items"], cost["matching"], cost["figures"][0]["n"]) == (100, 400, 25)
    round = opening("--sample", 50)
    assert round["strata"] == [{"name": "All items", "population": 200, "sample_size": 50}]
    assert list(drawn().values()) == [2] * 50
    assert set(Item.objects.filter(state="in_review").values_list("model", flat=True)) == {"old", "new"}

    assert opening("--sample", 20, "--stratify-by", "category")["progress"]["items"] == 80
    assert list(drawn().values()) == [2] * 90


def test_it_cannot_go_by_score_or_stand(opening):
    with pytest.raises(CommandError, match="A comparison draws prompts"):
        opening("--sample", 5, "--stratify-by", "score", "--stratify-score", "x")
    with pytest.raises(CommandError, match="cannot filter by 'checkpoint'"):
        opening("--standing")
