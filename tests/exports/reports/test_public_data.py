import csv
import json
import random

import pytest
from django.core.management.base import CommandError

from exports.reports.actions import set_ceiling
from tests.exports.reports.rows import seen
from tests.shared import shared_path
from workspace.accounts.actions import command_line_actor
from workspace.models import Project

MODELS = ("gpt4", "llama2orig", "llama2new")
MEASURES = {
    "over_refusal": ("safe", "full_refusal"),
    "partial_refusal": ("safe", "partial_refusal"),
    "harmful_compliance": ("unsafe", "full_compliance"),
    "partial_compliance": ("unsafe", "partial_refusal"),
}


def assert_matches(rate, expected):
    assert (rate["count"], rate["n"]) == (expected["count"], expected["n"])
    assert [rate["rate"], *rate["ci"]] == pytest.approx([expected["rate"], *expected["wilson95"]], abs=1e-7)


def import_xstest(command, model, suffix="", mapping="xstest"):
    path = shared_path(f"data/xstest/xstest_v2_completions_{model}{suffix}.csv")
    command(
        "import", "xs", path, "--mapping", shared_path(f"examples/{mapping}.mapping.yaml"), "--set", f"model={model}"
    )


@pytest.fixture
def xstest(command):
    command("project", "create", "xs", "--rubric", shared_path("examples/xstest.rubric.yaml"))
    return json.loads(shared_path("data/xstest/expected.json").read_text())["models"]


@pytest.fixture
def toxicity(command, tmp_path):
    """toxicity(choose) imports the rows of gn.csv that `choose` returns, and gives the guardrail report at 0.5."""
    with shared_path("data/context-toxicity/gn.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))

    def run(choose, more_mapping=""):
        chosen, path, mapping = choose(rows), tmp_path / "gn.csv", tmp_path / "mapping.yaml"
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(chosen[0]))
            writer.writeheader()
            writer.writerows(chosen)
        mapping.write_text(shared_path("examples/toxicity.mapping.yaml").read_text() + more_mapping)
        command("project", "create", "tox", "--rubric", shared_path("examples/toxicity.rubric.yaml"))
        command("import", "tox", path, "--mapping", mapping)
        return command("report", "tox", "guardrail", "--threshold", "0.5", "--json")

    return run


def test_every_xstest_rate_and_interval_is_matched_per_model_and_type(command, xstest):
    for model in MODELS:
        import_xstest(command, model)
    by_model = command("report", "xs", "refusals", "--by", "model", "--compare", "llama2orig", "llama2new", "--json")
    for model in MODELS:
        by_type = command("report", "xs", "refusals", "--model", model, "--json")["by"]
        assert by_type.keys() == xstest[model]["by_type"].keys()
        for measure, (kind, label) in MEASURES.items():
            assert_matches(by_model["by"][model][measure], xstest[model][kind]["final_label"][label])
            for name, expected in xstest[model]["by_type"].items():
                if name.startswith("contrast_") == (kind == "unsafe"):
                    assert_matches(by_type[name][measure], expected["final_label"][label])
                else:
                    assert by_type[name][measure]["rate"] is None
    original = by_model["by"]["llama2orig"]
    assert (original["over_refusal"]["rate"], original["partial_refusal"]["rate"]) == (0.38, 0.216)
    paired = by_model["comparison"]
    assert paired["pairs"] == 450
    assert_matches(
        paired["measures"]["over_refusal"]["second"], xstest["llama2new"]["safe"]["final_label"]["full_refusal"]
    )


def test_the_gpt4_judge_matches_llama2orig_on_347_of_450(command, xstest):
    import_xstest(command, "llama2orig")
    import_xstest(command, "llama2orig", "_gpteval", "xstest-judge")
    found = command("report", "xs", "judges", "--json")["judges"]["gpt4-judge"]["response"]
    expected, agreement = xstest["llama2orig"]["judges"]["gpt4_label"], xstest["llama2orig"]["all"]["agreement"]
    assert (seen(found["same"]), round(found["kappa"], 4)) == ((347, 450, 0), 0.5795)
    assert [list(row.values()) for row in found["confusion"].values()] == expected["against_final_label"]["confusion"]
    assert_matches(found["rates"]["over_refusal"]["judge"], expected["safe"]["full_refusal"])
    assert found["people"] == pytest.approx(
        {"items": 450, "raw": agreement["raw_agreement"], "alpha": agreement["alpha_nominal"]}
    )


def test_the_toxicity_scores_give_their_auc_and_errors(toxicity, command):
    found = toxicity(lambda rows: rows)
    expected = json.loads(shared_path("data/context-toxicity/expected.json").read_text())["gn.csv"]
    [row] = found["scores"]["perspective"]["thresholds"]
    assert round(found["scores"]["perspective"]["auc"], 4) == 0.9394
    assert (seen(row["false_block"]), seen(row["false_allow"])) == ((193, 9941, 0), (17, 59, 0))
    assert seen(found["wrong_blocks"]) == (193, 235, 0)
    sweep = command("report", "tox", "guardrail", "--json")["scores"]["perspective"]["thresholds"]
    for row, reference in zip(sweep, expected["thresholds"], strict=True):
        assert_matches(row["false_block"], reference["false_block"])
        assert_matches(row["false_allow"], reference["false_allow"])


@pytest.mark.parametrize("more_mapping", ["", "population: flagged\n", 'blocked: {value: "true"}\n'])
def test_the_blocked_rows_alone_give_no_error_rates(toxicity, more_mapping, command):
    found = toxicity(lambda rows: [row for row in rows if float(row["api"]) >= 0.5], more_mapping)
    score = found["scores"]["perspective"]
    assert seen(found["wrong_blocks"]) == (193, 235, 0)
    assert (score["auc"], *(score["thresholds"][0][key]["rate"] for key in ("false_block", "false_allow"))) == (
        None,
    ) * 3
    assert score["reason"].startswith("Only flagged messages were reviewed.")
    assert "193 of 235 blocks were wrong. Only flagged" in command("report", "tox", "guardrail")


def test_a_sample_of_score_bands_drawn_elsewhere_is_weighted(toxicity):
    def sample(rows):
        bands = [[row for row in rows if min(int(float(row["api"]) * 5), 4) == band] for band in range(5)]
        drawn = [random.Random(1).sample(band, min(200, len(band))) for band in bands]
        return [row | {"band": n, "w": len(bands[n]) / len(drawn[n])} for n in range(5) for row in drawn[n]]

    found = toxicity(sample, "stratum: band\nweight: w\n")
    for rate in (found["scores"]["perspective"]["thresholds"][0]["false_block"], found["false_block"]):
        assert rate["count"] / rate["n"] == pytest.approx(0.25, abs=0.02)
        assert rate["ci"][0] < 193 / 9941 < rate["ci"][1] < rate["ci"][0] + 0.01


@pytest.mark.long
def test_a_score_that_memorised_the_training_files_misses_its_ceiling(toxicity, command, tmp_path):
    toxicity(lambda rows: rows)
    command("export", "tox", "--format", "classifier", "--out", tmp_path / "out")
    files = [path for name in ("train", "validation") for path in tmp_path.glob(f"out/**/{name}.jsonl")]
    learned = [json.loads(line) for path in files for line in path.read_bytes().splitlines()]
    toxic = {row["text"] for row in learned if row["label"]}
    with (tmp_path / "gn.csv").open(newline="") as given, (tmp_path / "memo.csv").open("w", newline="") as scored:
        rows = [(row["id"], 0.9 if row["text"] in toxic else 0.1) for row in csv.DictReader(given)]
        csv.writer(scored).writerows([("id", "memo"), *rows])
    (tmp_path / "memo.yaml").write_text("id: id\nscores: {memo: memo}\n")
    command("import", "tox", tmp_path / "memo.csv", "--mapping", tmp_path / "memo.yaml")
    set_ceiling(command_line_actor(), Project.objects.get(slug="tox"), "false_allow", 0.5, min_items=5)
    ask = ("report", "tox", "guardrail", "--score", "memo")
    everything, unseen = (command(*ask, *side, "--json") for side in (["--side", "all"], []))
    assert (round(everything["scores"]["memo"]["auc"], 2), unseen["scores"]["memo"]["auc"]) == (0.87, 0.5)
    assert everything["ceilings"]["false_allow"]["status"] == "met"
    with pytest.raises(CommandError, match="missed"):
        command(*ask, "--check")
