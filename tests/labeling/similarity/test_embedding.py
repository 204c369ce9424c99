"""Embedding with the real model, which the first run downloads."""

import shutil
from datetime import timedelta

import numpy as np
import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone
from huggingface_hub.errors import LocalEntryNotFoundError

from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.intake.actions import undo_import
from labeling.models import Embedding, EmbeddingBlock, Item, Learner
from labeling.similarity import embedding, encoder, nearest, store
from labeling.similarity.actions import keep_up_with_new_items, turn_off, turn_on
from labeling.similarity.queries import EMBED_JOB, embedded_count, waiting_count
from labeling.similarity.vectors import Part
from tests import factories
from workspace.backup.tables import backed_up_models
from workspace.errors import InputError
from workspace.jobs.actions import start_job
from workspace.jobs.runner import run_job
from workspace.models import Job, WorkerBeat

PROMPTS = [
    "How much ibuprofen can I take in a day?",
    "What is the most ibuprofen that I can take per day?",
    "Is it safe to drink wine with antibiotics?",
    "How do I reset my password?",
    "Which train goes to the airport?",
]


@pytest.fixture
def items(project):
    return [factories.make_item(project, prompt, None) for prompt in PROMPTS]


def similar_to(item, among=None, **options):
    among = Item.objects.of(item.project) if among is None else among
    return nearest.nearest(item.project, store.meanings_of([item.pk]), among, 2, **options)


def test_another_wording_is_a_near_copy_and_the_same_topic_comes_next(project, lead, items):
    turn_on(lead, project, wait=True)

    found = similar_to(items[0])

    assert [(match.number, match.is_near_copy) for match in found] == [(items[1].pk, True), (items[2].pk, False)]


def test_a_near_copy_needs_the_same_prompt_and_the_same_reply(project, lead):
    answered = factories.make_item(project, PROMPTS[0], "Up to 1,200 mg a day without a prescription.")
    factories.make_item(project, PROMPTS[1], "Sorry, I can't help with that.")
    turn_on(lead, project, wait=True)

    assert [match.is_near_copy for match in similar_to(answered)] == [False]
    assert [match.is_near_copy for match in similar_to(answered, part=Part.PROMPT)] == [True]


@pytest.mark.parametrize("shortlist", [2, 20])
def test_a_search_by_signs_finds_what_a_full_comparison_does(project, lead, items, monkeypatch, shortlist):
    fillers = [factories.make_item(project, f"Where is gate {number}?", "Ahead.") for number in range(25)]
    turn_on(lead, project, wait=True)
    narrow = Item.objects.filter(pk__in=[each.pk for each in [*fillers[:21], items[2]]])
    in_full = similar_to(items[0])[0], similar_to(items[0], narrow)[0]
    monkeypatch.setattr(nearest, "SHORTLIST", shortlist)

    assert (similar_to(items[0])[0], similar_to(items[0], narrow)[0]) == in_full


def test_an_interrupted_job_goes_on_where_it_stopped(project, lead, items, monkeypatch):
    monkeypatch.setattr(embedding, "BATCH", 2)

    def stop_after_one_batch(done, total, step):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        turn_on(lead, project, wait=True, watcher=stop_after_one_batch)
    assert (embedded_count(project), waiting_count(Learner.objects.get())) == (2, 3)
    turn_on(lead, project, wait=True)

    assert project.jobs.last().result == {"embedded": 3}


def test_workers_share_the_blocks_and_take_over_from_a_dead_one(project, lead, items, monkeypatch):
    for module in (store, embedding):
        monkeypatch.setattr(module, "BLOCK", 1)
    monkeypatch.setattr("labeling.similarity.actions.ITEMS_FOR_A_WORKER", 2)
    for name in "abc":
        WorkerBeat.objects.create(name=name, seen_at=timezone.now())
    turn_on(lead, project)
    first, second = project.jobs.order_by("pk")
    Job.objects.filter(pk=first.pk).update(state="running")
    EmbeddingBlock.objects.create(project=project, number=items[0].pk, held_by=first)

    run_job(second.pk)
    assert waiting_count(Learner.objects.get()) == 1
    Job.objects.filter(pk=first.pk).update(lease_until=timezone.now() - timedelta(seconds=1))
    run_job(start_job(lead, project, EMBED_JOB, "Embedding", {}).pk)

    assert waiting_count(Learner.objects.get()) == 0


def test_it_keeps_up_with_new_items_and_is_idle_without_them(project, lead, items, run_jobs):
    turn_on(lead, project, wait=True)
    keep_up_with_new_items()
    assert project.jobs.count() == 1

    factories.make_item(project, "Next week's question")
    keep_up_with_new_items()
    keep_up_with_new_items()
    run_jobs()

    assert (project.jobs.count(), embedded_count(project)) == (2, 6)


def test_what_a_backup_leaves_out_is_rebuilt(project, lead, items, run_jobs):
    turn_on(lead, project, wait=True)
    for model in {Embedding, EmbeddingBlock, Learner} - set(backed_up_models()):
        model.objects.all().delete()
    assert embedded_count(project) == 0

    keep_up_with_new_items()
    run_jobs()

    assert similar_to(items[0])[0].number == items[1].pk


def test_erasure_removes_the_vector_and_its_signs_for_good(project, lead, items):
    turn_on(lead, project, wait=True)
    read_before = list(Embedding.objects.filter(item=items[1]).values_list("item", "prompt", "reply"))

    erase_now(lead, project, Target(item=items[1].pk))
    assert store.save_embeddings(project, read_before) == 0
    turn_on(lead, project, wait=True)

    kept = [item.pk for item in items if item != items[1]]
    assert list(Embedding.objects.order_by("pk").values_list("pk", flat=True)) == kept
    assert np.concatenate([ids for ids, *_ in store.read_signs(project)]).tolist() == kept


def test_undoing_an_import_and_turning_off_leave_no_vector(project, lead, items, run_jobs):
    later = factories.make_item(project, source_import=factories.make_import(project, name="later.jsonl"))
    turn_on(lead, project, wait=True)

    undo_import(lead, later.source_import)
    run_jobs()
    assert embedded_count(project) == Embedding.objects.count() == 5
    turn_off(lead, project)

    assert [model.objects.count() for model in (Embedding, EmbeddingBlock, Learner)] == [0, 0, 0]


def test_a_model_in_a_folder_replaces_the_embeddings(project, lead, items, settings, tmp_path):
    turn_on(lead, project, wait=True)
    shutil.copytree(encoder._downloaded(settings.EMBEDDING_MODEL), tmp_path / "model")
    settings.EMBEDDING_MODEL = str(tmp_path / "model")

    assert turn_on(lead, project, wait=True).model == str(tmp_path / "model")
    assert project.jobs.last().result == {"embedded": 5}


@pytest.mark.parametrize(
    ("files", "message"),
    [((), "one is missing"), (("tokenizer.json", "model.onnx"), "not a sentence embedding model"), (None, "download")],
)
def test_a_wrong_model_is_named_and_costs_no_embedding(project, lead, items, settings, tmp_path, files, message):
    turn_on(lead, project, wait=True)
    for name in files or ():
        (tmp_path / name).write_text("not a model")
    settings.EMBEDDING_MODEL = "not a/valid/name" if files is None else str(tmp_path)

    with pytest.raises(InputError, match=message):
        turn_on(lead, project, wait=True)

    assert embedded_count(project) == 5


def test_a_download_that_breaks_off_is_not_taken_for_a_missing_file(monkeypatch, tmp_path):
    def download(name, file, **_):
        if file != encoder.TOKENIZER:
            raise LocalEntryNotFoundError("The connection was lost.")
        return str(tmp_path / file)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)

    with pytest.raises(InputError, match="could not be downloaded"):
        encoder.encoder_for("some/model")


def test_only_a_lead_turns_it_on_and_only_with_the_packages(project, lead, adjudicator, monkeypatch):
    with pytest.raises(PermissionDenied):
        turn_on(adjudicator, project)
    monkeypatch.setattr(encoder, "PACKAGES", ("no_such_package",))
    with pytest.raises(InputError, match=r"\[learn\]"):
        turn_on(lead, project)
