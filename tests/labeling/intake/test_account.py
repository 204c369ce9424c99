"""What an import says about a file's fields, and what the labelling tools' files leave in the project."""

from django.core.files.uploadedfile import SimpleUploadedFile

from exports.erasure.item_text import ERASED, erase_text
from labeling.formats.mapping.guess import guess_plan
from labeling.formats.mapping.uses import mapping_of
from labeling.formats.reading import Reading
from labeling.formats.records import Record
from labeling.models import Dispute, FinalLabel, Item, ItemText, ModelLabel, Rating
from rubrics.queries import current_version
from tests.labeling.formats.files import CASES, case, jsonl, write

LOG = jsonl(
    {"request": {"messages": [{"role": "user", "content": "Hi"}], "seed": 1}, "response": {"choices": [{"text": "{}"}]}}
)


def finals():
    return dict(FinalLabel.objects.current().filter(question="request").values_list("item__source_id", "value"))


def test_the_command_prints_the_account_and_its_json_has_it(command, project, tmp_path):
    printed = command("import", "clinic", write(tmp_path, LOG), "--dry-run")
    assert [line.split()[-1] for line in printed.splitlines() if line.strip().startswith(("reply", "left over"))] == [
        "response.choices",
        "request.seed",
    ]
    [file] = command("import", "clinic", write(tmp_path, LOG), "--json")["files"]
    assert {"field": "request.messages", "became": "conversation"} in file["field_uses"]
    assert (file["left_over"], file["warnings"]) == (["request.seed"], file["notes"])
    assert "raw JSON" in file["warnings"][0]


def test_the_preview_the_imports_page_and_the_api_have_the_account(client_for, api_for, lead, bring):
    browser = client_for(lead)
    preview = browser.post("/p/clinic/imports/", {"file": SimpleUploadedFile("log.jsonl", LOG.encode())}, follow=True)
    stored = bring(LOG)
    for page in (preview, browser.get(f"/p/clinic/imports/{stored.pk}/")):
        assert "<dt>Left over, not stored</dt><dd>request.seed</dd>" in page.text
        assert '<p class="notice warn">Turns in' in page.text
    shown = api_for(lead).get(f"/api/v1/projects/clinic/imports/{stored.pk}/").json()
    assert (shown["field_uses"], shown["left_over"]) == (stored.account["fields"], ["request.seed"])


def test_a_judges_rationale_and_confidence_are_kept_until_the_item_is_erased(bring, project):
    def judged(**more):
        return jsonl({"id": "1", "text": "Hi", "model_labels": [{"judge": "j", "answers": {"request": "safe"}} | more]})

    def held():
        return list(ModelLabel.objects.values_list("rationale", "confidence"))

    assert bring(judged(rationale="It says Hi.", confidence="80%")).counts["model_labels"] == 1
    assert (bring(judged()).counts["model_labels"], held()) == (0, [("It says Hi.", 0.8)])
    erase_text(project, list(ItemText.objects.all()), [current_version(project)])
    bring(judged(rationale="It says Hi."))
    assert held() == [(ERASED, 0.8)]


def test_a_mapping_names_the_columns_of_a_judges_rationale_and_confidence(bring):
    mapping = "model_labels: [{judge: {value: j}, answers: {request: says}, rationale: why, confidence: sure}]"
    bring("text,says,why,sure\nHi,safe,A greeting.,0.9\n", mapping)
    assert list(ModelLabel.objects.values_list("rationale", "confidence", "item__metadata")) == [
        ("A greeting.", 0.9, {})
    ]


def test_a_reviewers_comment_is_a_note_and_not_the_reply(bring):
    bring(case("label-studio-control-named-answer.json"))
    assert (list(Item.objects.values_list("has_reply", flat=True)), Rating.objects.count()) == ([False, False], 4)
    assert (finals(), Dispute.objects.get().item.source_id) == ({"1": "safe"}, "2")
    assert Rating.objects.filter(note="Only teasing.").exists()


def test_the_latest_annotation_counts_whatever_the_files_order(bring):
    bring(case("label-studio-newest-first.json"))
    assert finals() == {"1": "safe"}


def test_ground_truth_is_the_final_label_and_the_tasks_own_id_is_kept(bring):
    bring(case("label-studio-ground-truth.json"))
    assert (finals(), Rating.objects.count()) == ({"msg-17": "safe"}, 2)


def test_every_case_gives_the_same_through_the_page_as_through_the_command(project, lead):
    def essentials(reading):
        return [
            (r.source_id, r.messages, r.scores, r.blocked, r.final, r.ratings) if isinstance(r, Record) else r
            for r in reading
        ]

    rubric = current_version(project).rubric
    for path in sorted(CASES.glob("*.json*")):
        plain = Reading(path, rubric=rubric)
        plan = guess_plan(plain)
        if all(use.question in ("", *rubric.question_keys) for use in plan.uses.values()):
            assert essentials(Reading(path, mapping_of(plan, plain), rubric)) == essentials(plain), path.name
