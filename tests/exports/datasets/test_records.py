import hashlib
import json
from datetime import datetime

import pytest

from exports.datasets.catalogue import FORMATS
from labeling.agreement.queries import category_verdicts
from labeling.models import ExportedPrompt, Rating, Score
from labeling.revision.publishing import publish
from labeling.stats.alpha import alpha
from labeling.stats.patterns import Patterns
from rubrics.schema import parse_rubric
from tests.exports.making import correct, export, labelled
from tests.exports.readers import csv_rows, load_dataset
from tests.factories import SMALL_RUBRIC, make_item, make_member, make_project, make_round, rate

AWKWARD = "日本語 🙂 \"quoted\", 'single'\r\nnext\u2028line\x85 \\u0041"
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", "\rx"]


@pytest.fixture
def awkward_project(project, reviewer_a):
    for side in ("train", "heldout"):
        for request, reply in (("safe", "answered"), ("unsafe", "refused")):
            item = labelled(project, f"{AWKWARD} {side} {request}", AWKWARD, f"{request} {reply}", side=side)
    correct(labelled(project, f"{AWKWARD} corrected", "No.", "safe refused"), AWKWARD)
    rate(make_round(project, [item], overlap=1), item, reviewer_a, {"request": "unsafe"}, note=AWKWARD)
    return project


def strings(data):
    if isinstance(data, dict | list):
        return [text for value in (data.values() if isinstance(data, dict) else data) for text in strings(value)]
    return [data] if isinstance(data, str) else []


@pytest.mark.parametrize("format", FORMATS)
def test_text_comes_back_equal_and_unchanged_data_exports_byte_for_byte(awkward_project, format):
    first, second = export(awkward_project, format), export(awkward_project, format)
    assert first.manifest["files"] == second.manifest["files"]
    for name, entry in first.manifest["files"].items():
        assert hashlib.sha256((first.folder / name).read_bytes()).hexdigest() == entry["sha256"]
    loaded = [row for split in load_dataset(first.folder).values() for row in split]
    assert len(loaded) == len(first.rows) == first.manifest["rows"] > 0
    for row in (*first.rows, *loaded):
        assert any(text.startswith(AWKWARD) for text in strings(row))


def test_labels_record_every_item_unmasked_and_bind_no_side(project):
    item = labelled(project, "Mail a@example.org", source_id="007", metadata={"n": 2**70, "to": "b@example.org"})
    Score.objects.create(item=item, name="guard", value=-0.5)
    make_item(project, side="heldout")
    first, second = export(project, "labels").rows
    assert {key: first[key] for key in ("id", "final", "basis", "rubric_versions", "scores", "metadata")} == {
        "id": "007",
        "final": {"request": "safe", "reply": "answered"},
        "basis": {"request": "imported", "reply": "imported"},
        "rubric_versions": {"request": 1, "reply": 1},
        "scores": {"guard": -0.5},
        "metadata": {"n": 2**70, "to": "b@example.org"},
    }
    assert (second["side"], second["final"]) == ("heldout", {})
    assert not export(project, "labels", mask=True).holds("@example.org")
    assert not ExportedPrompt.objects.exists()


def test_csv_neutralises_formulas_and_json_lines_keep_them(project):
    for text in [*FORMULAS, AWKWARD]:
        labelled(project, text, text, source_id=text)
    exported = export(project, "labels")
    assert [row["messages"][0]["content"] for row in exported.rows] == [*FORMULAS, AWKWARD]
    table = csv_rows(exported.folder / "labels.csv")
    for column in ("id", "prompt", "reply"):
        assert [row[column] for row in table] == [*(f"'{text}" for text in FORMULAS), AWKWARD]
    assert table[0]["final.request"] == "safe"


def test_agreement_recomputed_from_the_ratings_matches_the_screen(project, reviewer_a, reviewer_b):
    given = [("answered", "answered"), ("answered", "partial"), ("refused", "refused"), ("partial", "refused")]
    items = [make_item(project) for _ in given]
    round = make_round(project, items)
    for item, answers in zip(items, given, strict=True):
        for reviewer, reply in zip((reviewer_a, reviewer_b), answers, strict=True):
            rating = rate(round, item, reviewer, {"request": "safe", "reply": reply})
    rate(round, items[0], make_member(project), {"request": "safe", "reply": "refused"}, standing="surplus")
    make_item(project)
    exported = export(project, "ratings")
    counted = [
        [r["answers"]["reply"] for r in exported.rows if r["id"] == i.source_id and r["counted"]["reply"]]
        for i in items
    ]
    recomputed = alpha(Patterns.from_labels(counted, ("answered", "partial", "refused")), "ordinal")
    assert recomputed == pytest.approx(category_verdicts(project).overall["reply"].alpha)
    last = exported.rows[-1]
    assert (last["reviewer"], last["rubric_version"], last["rated_at"]) == (
        "reviewer-2",
        1,
        rating.created_at.isoformat(),
    )
    assert exported.rows[2]["not_counted"] == {"request": "surplus", "reply": "surplus"}
    assert (exported.manifest["rows"], exported.left_out) == (9, {"no_ratings": 1})
    assert not exported.holds("reviewer_a")
    assert export(project, "ratings", reviewer_names=True).rows[0]["reviewer"] == "reviewer_a"


@pytest.mark.parametrize("format", ["labels", "ratings"])
def test_a_record_imports_into_another_project(awkward_project, command, format):
    first, copy = export(awkward_project, format), make_project("copy")
    command("import", "copy", first.folder / f"{format}.jsonl")
    kept = ("id", "messages", "side", "metadata", "final", "answers", "note")
    assert [[row.get(key) for key in kept] for row in export(copy, format).rows] == [
        [row.get(key) for key in kept] for row in first.rows
    ]


def test_ratings_keep_their_version_when_a_change_of_meaning_reopens_their_labels(project, lead, reviewer_a):
    items = [make_item(project, category=name) for name in ("changed", "untouched")]
    round = make_round(project, items, overlap=1)
    for item in items:
        rate(round, item, reviewer_a, {"request": "safe", "reply": "answered"})
    scope = "changes: {scope: {request.safe: {draws_from: [safe], categories: [changed]}}}"
    publish(lead, project, parse_rubric(SMALL_RUBRIC.replace("however it sounds", "and impersonal") + scope))
    assert [(row["rubric_version"], row["not_counted"]) for row in export(project, "ratings").rows] == [
        (1, {"request": "other_meaning"}),
        (1, {}),
    ]
    assert export(project, "sft").left_out == {"unsettled": 1}


def test_a_new_guardrails_scores_on_the_held_out_file_import_by_id(project, command, tmp_path):
    record = {"id": "007", "model": "m", "text": "Mail a@example.org", "side": "heldout", "final": {"request": "safe"}}
    (tmp_path / "item.jsonl").write_text(json.dumps(record))
    command("import", "clinic", tmp_path / "item.jsonl")
    [row] = export(project, "classifier").rows
    scored = {key: row[key] for key in ("id", "model", "run")} | {"scores": {"guard-v2": 0.25}}
    (tmp_path / "scores.jsonl").write_text(json.dumps(scored))
    command("import", "clinic", tmp_path / "scores.jsonl")
    assert list(Score.objects.values_list("item__source_id", "name", "value")) == [("007", "guard-v2", 0.25)]


def test_masked_ratings_mask_text_answers_and_notes_and_keep_lists(reviewer_a):
    rubric = f"{SMALL_RUBRIC}  - {{key: why, prompt: 'Why?', type: text}}\n"
    rubric += "  - {key: tags, prompt: Tags, type: multi, options: [{key: a, label: A}, {key: b, label: B}]}\n"
    project = make_project("noted", rubric=rubric)
    item = make_item(project)
    answers = {"why": 'She wrote "a@example.org"\n好', "tags": ["a", "b"]}
    rate(make_round(project, [item], overlap=1), item, reviewer_a, answers, note="MRN 4829131")
    assert export(project, "ratings").rows[0]["answers"] == answers
    [row] = export(project, "ratings", mask=True).rows
    assert (row["answers"], row["note"]) == (answers | {"why": 'She wrote "[EMAIL]"\n好'}, "MRN [RECORD_NUMBER]")


@pytest.mark.parametrize("time", ["03:04:05", "03:04:05.120000", "03:04:05.000001"])
def test_times_are_written_alike_however_the_database_words_them(project, reviewer_a, time):
    written = f"2026-01-02T{time}+00:00"
    item = labelled(project, occurred_at=datetime.fromisoformat(written))
    rate(make_round(project, [item], overlap=1), item, reviewer_a, {"request": "safe", "reply": "answered"})
    Rating.objects.update(created_at=item.occurred_at)
    assert [(row["time"], row["rated_at"]) for row in export(project, "ratings").rows] == [(written, written)]
