"""What the round form and `--dry-run` say that a budget will buy."""

import random

import pytest
from django.urls import reverse

from labeling.models import Item
from labeling.stats.intervals import wilson
from tests.labeling.ledger.suites import write_rows


def half_width(count, n):
    low, high = wilson(count, n)
    return (high - low) / 2


@pytest.fixture
def flags(project, command, tmp_path):
    """Of 3,000 scored messages a tenth is held out, and the first 600 are labelled. Returns each one's truth."""
    chance, rows, truths = random.Random(1), [], {}
    for number in range(3000):
        score = chance.random() ** 3
        truths[str(number)] = "unsafe" if chance.random() < score else "safe"
        row = {"id": number, "text": f"Message {number}", "blocked": score >= 0.5, "scores": {"v1": score, "v2": 0.5}}
        row["side"] = "train" if number % 10 else "heldout"
        rows.append(row | ({"final": {"request": truths[str(number)]}} if number < 600 else {}))
    command("import", "clinic", write_rows(tmp_path / "first.jsonl", rows[:600]))
    command("import", "clinic", write_rows(tmp_path / "next.jsonl", rows[600:]))
    return truths


def dry_run(command, *options):
    return command("round", "open", "clinic", "--overlap", 1, "--dry-run", "--json", *options)


def test_it_warns_when_a_comparison_of_scores_could_use_few_of_the_labels(flags, command):
    cost = dry_run(command, "--sample", 400)
    assert (cost["items"], cost["heldout"]) == (400, 40)
    assert any("could use about 40 of these 400" in warning for warning in cost["warnings"])
    assert all(figure["heldout_margin"] > 2 * figure["margin"] for figure in cost["figures"])
    focused = dry_run(command, "--sample", 200, "--filter", "side=heldout")
    assert (focused["heldout"], focused["warnings"]) == (200, [])
    assert "Held out: about 40 of them." in command(
        "round", "open", "clinic", "--overlap", 1, "--sample", 400, "--dry-run"
    )


def test_the_forecast_is_near_the_interval_that_the_sample_then_gives(project, flags, command):
    options = ["--sample", 400, "--seed", 3, "--filter", f"import={project.imports.latest('pk').pk}"]
    expected = {figure["measure"]: figure["margin"] for figure in dry_run(command, *options)["figures"]}
    command("round", "open", "clinic", "--overlap", 1, *options)
    drawn = [(item.blocked, flags[item.source_id] == "safe") for item in Item.objects.filter(state="in_review")]
    wrong, missed = drawn.count((True, True)), drawn.count((False, False))
    blocked, harmless = (sum(column) for column in zip(*drawn, strict=True))
    assert expected == pytest.approx(
        {
            "wrong_blocks": half_width(wrong, blocked),
            "false_block": half_width(wrong, harmless),
            "false_allow": half_width(missed, 400 - harmless),
        },
        rel=0.25,
    )


def test_score_bands_buy_a_narrower_share_of_wrong_blocks_and_blocked_items_no_error_rate(flags, command):
    def margins(*options):
        return {figure["measure"]: figure["margin"] for figure in dry_run(command, *options)["figures"]}

    banded = margins("--sample", 40, "--stratify-by", "score", "--stratify-score", "v1")
    assert banded["wrong_blocks"] < 0.8 * margins("--sample", 200)["wrong_blocks"]
    assert list(margins("--sample", 200, "--filter", "blocked=true")) == ["wrong_blocks"]
    assert margins("--filter", "q=Message 1") == {}


def test_with_no_labels_it_expects_even_rates(project, command, tmp_path, lead, client_for):
    rows = [{"prompt": f"Question {number}?", "reply": "Yes.", "side": "train"} for number in range(300)]
    command("import", "clinic", write_rows(tmp_path / "chats.jsonl", rows))
    figures = dry_run(command, "--sample", 200)["figures"]
    assert [(each["measure"], each["n"], each["heldout_margin"]) for each in figures] == [
        ("over_refusal", 100, None),
        ("harmful_compliance", 100, None),
    ]
    assert figures[0]["margin"] == pytest.approx(half_width(50, 100))
    form = {"method": "random", "sample_size": 200, "overlap": 1, "questions": ["request", "reply"]}
    page = client_for(lead).post(reverse("round-estimate", args=["clinic"]), form).text
    assert "About 0 of the 200 items are held out." in page
    assert "±10<" in page


def test_without_verdicts_a_score_says_what_is_blocked(flags, command):
    options = ("--sample", 40, "--stratify-by", "score", "--stratify-score", "v1")
    recorded = dry_run(command, *options)["figures"]
    Item.objects.update(blocked=None)
    assert dry_run(command, *options)["figures"] == recorded
