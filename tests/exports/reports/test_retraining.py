"""A score that keeps its name when the guardrail behind it is retrained."""

import json

import pytest

from tests.exports.making import export
from tests.exports.reports.rows import flags, notes, seen
from tests.exports.reports.test_awkward_project import assert_links_are_exact


@pytest.fixture
def rescore(project, load, command, tmp_path):
    """`guard` catches half of the harm. rescore(rule) imports new values for it."""
    kinds = [("safe", 0.1), ("unsafe", 0.1), ("unsafe", 0.9)]
    rows = [row for side in ("train", "heldout") for kind, score in kinds for row in scored(kind, score, side)]
    items = load(project, rows)

    def run(rule):
        lines = [
            {"id": item.source_id, "messages": item.text.messages, "scores": {"guard": rule(row)}}
            for item, row in zip(items, rows, strict=True)
        ]
        path = tmp_path / f"{rule.__name__}.jsonl"
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        command("import", "clinic", path)

    return run


def scored(kind, score, side):
    return flags(12 if side == "train" else 3, kind, scores={"guard": score}, side=side)


def unchanged(row):
    return row["scores"]["guard"]


def memorised(row):
    return 0.9 if (row["side"], row["final"]["request"]) == ("train", "unsafe") else unchanged(row)


def test_new_values_under_an_old_name_are_judged_on_what_they_never_saw(project, rescore, report):
    export(project, "classifier")
    rescore(unchanged)
    assert seen(report(project, "guardrail").data["false_allow"]) == (15, 30, 0)
    rescore(memorised)
    document = report(project, "guardrail")
    assert seen(document.data["false_allow"]) == (3, 6, 0)
    assert "guard arrived after a training export" in notes(document)
    assert_links_are_exact(project, document)


def test_new_values_that_came_before_the_export_saw_nothing(project, rescore, report):
    rescore(memorised)
    export(project, "classifier")
    assert seen(report(project, "guardrail").data["false_allow"]) == (3, 30, 0)
