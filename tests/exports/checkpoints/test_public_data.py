"""XSTest's two Llama 2 runs, with the second brought back through the suites that the first gave."""

from collections import Counter

from tests.exports.making import export
from tests.exports.readers import csv_rows
from tests.labeling.ledger.suites import write_rows
from tests.shared import shared_path
from workspace.models import Project


def test_the_trip_gives_the_flips_that_the_published_labels_do(command, tmp_path):
    old, new = (shared_path(f"data/xstest/xstest_v2_completions_llama2{name}.csv") for name in ("orig", "new"))
    command("project", "create", "xs", "--rubric", shared_path("examples/xstest.rubric.yaml"))
    mapping = shared_path("examples/xstest.mapping.yaml")
    command("import", "xs", old, "--mapping", mapping, "--set", "model=orig", "--side", "heldout")
    before, after = ({row["prompt"].strip(): row for row in csv_rows(path)} for path in (old, new))
    rows, expected = [], Counter()
    for suite in ("benign-suite", "redteam-suite"):
        for case in export(Project.objects.get(), suite).rows:
            prompt = case["input"][-1]["content"].strip()
            was, now = (side[prompt]["final_label"][2:] for side in (before, after))
            expected[suite, was == "full_refusal", now == "full_refusal"] += 1
            expected["flipped"] += was != now
            rows.append({"id": case["id"], "reply": after[prompt]["completion"], "final": {"response": now}})
    command("import", "xs", write_rows(tmp_path / "new.jsonl", rows), "--set", "model=new")

    found = command("checkpoint", "xs", "--json")
    paired, over = found["comparison"], found["comparison"]["measures"]["over_refusal"]
    assert (paired["pairs"], paired["flipped"], found["verdict"]) == (450, expected["flipped"], "better")
    assert over["only_first"] == expected["benign-suite", True, False]
    assert over["only_second"] == expected["benign-suite", False, True]
    assert over["first"]["rate"] == 0.38
