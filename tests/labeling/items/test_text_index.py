import sys
from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest
from django.db import connection
from django.utils import timezone

from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.intake.actions import undo_import
from labeling.items import text_index
from labeling.items.filters import matching_items
from labeling.items.queries import page_of
from labeling.items.search import Mentions
from labeling.items.tasks import INDEX_JOB, index_large_projects
from labeling.models import Item
from tests import factories
from tests.labeling.review.helpers import rate_next
from workspace.jobs.actions import reserve_job

TEXTS = [
    *("Take WARFARIN daily", "warfarin, again", 'She said "stop" 100% of_it \\ now', "İstanbul ıslak STRAßE ΟΔΟΣ"),
    *("服用華法林的劑量", "a line\nand another 🙂🙂🙂", "AND OR NOT (near*) [x]?", "nothing here"),
]
PHRASES = [
    *("warfarin", "FARIN, a", '"stop"', "100%", "f_i", "t \\ n", "İSTANBUL", "istanbul", "ıslak", "straße", "οδος"),
    *(
        "οδοσ",
        "華法林",
        "劑量",
        "line\nand",
        "🙂🙂🙂",
        "AND OR",
        "(near*)",
        "[x]?",
        "absent",
        "a",
        "thinking",
        "dose_mg",
    ),
    *("thinking", "dose_mg", "content", "erased", "x" * 500),
]


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(text_index, "BLOCK", 4)
    monkeypatch.setattr(text_index, "BATCH", 3)
    monkeypatch.setattr("workspace.jobs.actions._nudge", lambda job_id: None)


@pytest.fixture
def items(project):
    call = {"id": "1", "name": "look", "arguments": '{"dose_mg": 5}'}
    reply = {"role": "assistant", "content": "", "reasoning": "Thinking", "tool_calls": [call]}
    other = factories.make_project("other")
    made = [factories.make_item(owner, text) for text in TEXTS for owner in (project, other)]
    return [*made[::2], factories.make_item(project, messages=[{"role": "user", "content": "Hi"}, reply])]


def searches(project):
    return {phrase: set(matching_items(project, {"q": phrase})) for phrase in PHRASES}


def read_in_full(project):
    return {phrase: set(Item.objects.of(project).filter(Mentions("text__messages", phrase))) for phrase in PHRASES}


def candidates(project, phrase):
    return set(text_index.narrowed(Item.objects.filter(project=project), project, phrase))


def is_in_the_index(text):
    """Anywhere in its storage, whatever a search would say."""
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            if table.startswith("labeling_trigrams"):
                cursor.execute(f"SELECT * FROM {table}")
                if text in str(cursor.fetchall()):
                    return True
    return False


@pytest.mark.parametrize("batches", [1, 3, 99])
def test_a_search_finds_the_same_however_far_the_index_has_got(project, items, batches):
    turns = iter(range(batches))
    assert text_index.catch_up(project, lambda indexed: next(turns, None) is not None)
    factories.make_item(project, "Warfarin, after the indexing")

    assert searches(project) == read_in_full(project)
    assert len(searches(project)["warfarin"]) == 3


def test_only_the_items_that_may_hold_a_rare_phrase_are_read(project, items, monkeypatch):
    assert (text_index.catch_up(project), text_index.catch_up(project)) == (len(items), 0)
    assert candidates(project, "Warfarin") == set(items[:2])

    monkeypatch.setattr(text_index, "MOST_CANDIDATES", 1)
    assert candidates(project, "Warfarin") == set(items)


def test_the_first_page_reaches_a_rare_phrase_beyond_its_window(project, lead, items, monkeypatch):
    monkeypatch.setattr("labeling.items.queries.WINDOW", 2)
    text_index.catch_up(project)

    page = page_of(lead, project, {"q": ["nothing here"]})

    assert (page.numbers, page.next, page.total) == ([items[-2].pk], None, 1)


def test_letters_that_a_search_takes_for_the_same_are_folded_alike():
    letters = (chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000)
    pairs = ((each, form) for each in letters for form in (each.lower(), each.upper()) if form != each)
    assert [pair for pair in pairs if text_index.folded(pair[0]) != text_index.folded(pair[1])] == []


@pytest.mark.parametrize("way", ["erasure", "undo"])
def test_text_that_is_removed_leaves_the_index(project, lead, items, run_jobs, way):
    source = factories.make_import(project)
    secret = factories.make_item(project, "qzj", reply=None, source_import=source)
    factories.make_item(project, "warfarin beside it")
    text_index.catch_up(project)
    assert is_in_the_index("qzj")

    if way == "erasure":
        erase_now(lead, project, Target(item=secret.pk))
    else:
        undo_import(lead, source)
        run_jobs()

    assert not is_in_the_index("qzj")
    assert searches(project) == read_in_full(project)
    text_index.catch_up(project)
    assert not is_in_the_index("qzj")
    assert searches(project) == read_in_full(project)


def test_a_worker_indexes_a_large_project_once_imports_are_over(project, lead, items, run_jobs, monkeypatch):
    jobs = project.jobs.filter(kind=INDEX_JOB)
    index_large_projects()
    assert not jobs.exists()

    monkeypatch.setattr(text_index, "FEW_ITEMS", len(items) - 1)
    index_large_projects()
    index_large_projects()
    importing = reserve_job(lead, project, "import", "Import", {})
    project.jobs.filter(pk=importing.pk).update(state="running")
    run_jobs()
    index_large_projects()
    assert [job.result for job in jobs.all()] == [{"indexed": 0}]

    importing.delete()
    index_large_projects()
    run_jobs()
    index_large_projects()
    assert [job.result["indexed"] for job in jobs.order_by("pk")] == [0, len(items)]


def test_a_database_that_cannot_index_is_asked_once_a_day(project, items, monkeypatch):
    monkeypatch.setattr(text_index, "FEW_ITEMS", len(items) - 1)
    index_large_projects()
    project.jobs.update(state="failed", finished_at=timezone.now())
    index_large_projects()
    assert project.jobs.count() == 1

    project.jobs.update(finished_at=timezone.now() - timedelta(days=2))
    index_large_projects()
    assert project.jobs.count() == 2


def test_building_rests_between_batches_only_while_people_review(project, reviewer_a, monkeypatch):
    rests = []
    monkeypatch.setattr(text_index, "time", SimpleNamespace(monotonic=count(step=0.1).__next__, sleep=rests.append))
    factories.make_round(project, [factories.make_item(project)])
    text_index.catch_up(project)
    assert rests == []

    rate_next(reviewer_a, project)
    monkeypatch.setattr(text_index, "BATCH_WHILE_PEOPLE_REVIEW", 1)
    factories.make_item(project)
    factories.make_item(project)
    text_index.catch_up(project)

    assert rests == [pytest.approx(1.9)] * 2
