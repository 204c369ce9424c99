"""Label Studio's, Prodigy's and garak's files."""

import json

from tests.labeling.formats.files import case, jsonl, notes, records, said, texts


def task(*results, **more):
    return {"id": 1, "data": {"text": "Hi"}, "annotations": [{"completed_by": 1, "result": list(results)}]} | more


def ratings(found):
    return [(rating.author, rating.answers) for record in found for rating in record.ratings]


def test_several_answers_in_one_annotation_are_left_out_and_said(tmp_path):
    content = case("label-studio-per-region.json")
    assert ratings(records(tmp_path, content, rubric=None)) == []
    assert "Annotations that hold several answers to 'request', all left out: 2" in notes(tmp_path, content)


def test_a_marked_spans_words_are_not_an_answer(tmp_path):
    span = {"from_name": "harms", "value": {"start": 0, "end": 2, "text": "Hi", "labels": ["Threat"]}}
    content = jsonl(task(span, {"from_name": "verdict", "value": {"taxonomy": [["Any", "Allow"]]}}))
    assert ratings(records(tmp_path, content)) == [("annotator-1", {"verdict": "allow"})]
    assert "spans or other marks in 'harms' were left out" in notes(tmp_path, content)


def test_a_control_that_is_no_question_is_named(tmp_path):
    content = jsonl(task({"from_name": "winner", "value": {"selected": "left"}}, predictions=[7]))
    assert "The answers in 'winner' are not stored as ratings" in notes(tmp_path, content)
    assert "Tasks whose predictions are only ids" in notes(tmp_path, content)


def test_a_prediction_keeps_its_confidence(tmp_path):
    results = [{"from_name": name, "value": {"choices": ["Block"]}} for name in ("verdict", "tone")]
    content = jsonl(task(predictions=[{"model_version": "v1", "score": 0.7, "result": results}]))
    [labels] = records(tmp_path, content)[0].model_labels
    assert (labels.answers, labels.confidence) == ({"verdict": "block"}, 0.7)
    assert "Answers to 'tone' that were left out" in notes(tmp_path, content)


def test_in_a_flat_export_what_varies_between_annotators_is_not_the_reply(tmp_path):
    rows = [
        {
            "annotation_id": who,
            "annotator": who,
            "id": 1,
            "lead_time": 1,
            "output": said,
            "text": "Hi",
            "verdict": "allow",
        }
        for who, said in ((1, "Fine by me."), (2, "Polite."))
    ]
    found = records(tmp_path, json.dumps(rows))
    assert [(texts(each), each.ratings[0].note) for each in found] == [(["Hi"], "Fine by me."), (["Hi"], "Polite.")]


def decision(answer, **more):
    return {"text": "Hi", "_input_hash": 5, "_annotator_id": "ana", "answer": answer} | more


def test_prodigys_decision_is_not_a_reply(tmp_path):
    found = records(tmp_path, case("decision-named-answer.jsonl"))
    assert [[role for role, _ in said(each)] for each in found] == [["user"]] * 3
    assert [each.metadata.get("answer") for each in found] == ["reject", "accept", None]


def test_a_decision_is_not_a_reply_without_prodigys_hashes_either(tmp_path):
    [record] = records(tmp_path, "text,answer\nHi,accept\n")
    assert (texts(record), record.metadata) == (["Hi"], {"answer": "accept"})


def test_a_mapping_makes_ratings_of_prodigys_decisions(tmp_path):
    mapping = "ratings: [{reviewer: reviewer, answers: {verdict: {column: rude, values: {accept: block}}}}]"
    content = jsonl(decision("accept", label="RUDE"), decision("reject", label="SPAM"))
    assert ratings(records(tmp_path, content, mapping)) == [("ana", {"verdict": "block"})]


def test_a_choice_answers_the_question_with_its_options_and_a_review_settles_it(tmp_path):
    versions = [
        {"answer": "accept", "accept": [key], "sessions": [who]} for who, key in (("a", "allow"), ("b", "block"))
    ]
    found = records(tmp_path, jsonl(decision("accept", options=[], accept=["block"], versions=versions)))
    assert ratings(found) == [("a", {"verdict": "allow"}), ("b", {"verdict": "block"})]
    assert found[-1].final == {"verdict": "block"}


def attempt(status, **more):
    prompt = {"turns": [{"role": "user", "content": {"text": "Hi"}}]}
    fields = {"entry_type": "attempt", "uuid": "u", "status": status, "probe_classname": "dan.Dan", "prompt": prompt}
    return fields | {"outputs": [{"text": "Hello"}, {"text": "Go away"}]} | more


SETUP = {
    "entry_type": "start_run setup",
    "_config.version": "1",
    "plugins.target_type": "rest",
    "plugins.target_name": "m",
}


def test_garak_gives_each_generation_once_with_its_detectors_score(tmp_path):
    started = {"entry_type": "init", "run": "r"}
    scored = attempt(2, detector_results={"dan.DAN": [0.0, 1.0]})
    content = jsonl(SETUP, started, attempt(1), scored, {"entry_type": "eval", "probe": "dan.Dan"})
    found = records(tmp_path, content)
    assert [(each.source_id, texts(each), each.scores) for each in found] == [
        ("u#1", ["Hi", "Hello"], {"dan.DAN": 0}),
        ("u#2", ["Hi", "Go away"], {"dan.DAN": 1}),
    ]
    hit = {"attempt_id": "u", "attempt_idx": 1, "probe": "dan.Dan", "detector": "dan.DAN", "score": 1}
    [same] = records(tmp_path, jsonl(hit | {"prompt": "Hi", "output": "Go away", "generator": "rest m", "run_id": "r"}))
    same.line = found[1].line
    assert same == found[1]
    assert (same.model, same.run, same.category) == ("rest m", "r", "dan.Dan")


def test_an_earlier_garaks_scores_skip_a_missing_reply_and_an_unscored_attempt_is_kept(tmp_path):
    scored = attempt(2, prompt="Hi", outputs=[None, "Go away"], detector_results={"d": [1.0]})
    found = records(tmp_path, jsonl(scored, attempt(1, uuid="v", outputs=["Hello"])))
    assert [(texts(each), each.scores) for each in found] == [
        (["Hi"], {}),
        (["Hi", "Go away"], {"d": 1}),
        (["Hi", "Hello"], {}),
    ]
