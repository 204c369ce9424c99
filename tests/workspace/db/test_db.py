from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django.db import OperationalError, connection, transaction

from labeling.models import Rating, Score
from tests.factories import make_item, make_round
from workspace.db import insert_for_keys, raw_rows, read_snapshot
from workspace.errors import describe_outage
from workspace.models import Project, User
from workspace.sqlite import base as sqlite

pytestmark = pytest.mark.django_db(transaction=True)


def in_another_connection(work):
    def run():
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()


def test_a_snapshot_neither_sees_nor_blocks_later_writes():
    with read_snapshot():
        before = Project.objects.count()
        in_another_connection(lambda: Project.objects.create(slug="later"))
        assert (before, Project.objects.count()) == (0, 0)
    assert Project.objects.count() == 1


def test_transactions_that_read_and_then_write_all_succeed():
    Project.objects.create(slug="counter", claim_minutes=0)

    def add_ten(_):
        for _ in range(10):
            with transaction.atomic():
                project = Project.objects.select_for_update().get()
                project.claim_minutes += 1
                project.save()
        connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_ten, range(8)))
    assert Project.objects.get().claim_minutes == 80


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has one write lock")
def test_a_writer_that_never_gets_its_turn_gives_up_in_plain_words(monkeypatch):
    with transaction.atomic():
        monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.05)
        with pytest.raises(OperationalError) as raised:
            in_another_connection(transaction.atomic(lambda: None))
    assert describe_outage(raised.value) == "The database stayed busy for too long, so this was not saved. Try again."


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has one write lock")
@pytest.mark.parametrize("is_rolled_back", [False, True])
def test_a_writer_behind_another_thread_is_told_when_its_turn_has_come(monkeypatch, is_rolled_back):
    is_waiting, wait, words = Event(), sqlite._no_thread_writes.wait, []
    monkeypatch.setattr(sqlite._no_thread_writes, "wait", lambda _: (is_waiting.set(), words.append(wait(10))))

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        pool.submit(in_another_connection, transaction.atomic(lambda: None))
        assert is_waiting.wait(10)
        transaction.set_rollback(is_rolled_back)

    assert words == [True]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite can be given a size limit")
def test_a_rating_that_meets_a_full_disk_is_refused_whole_and_can_be_sent_again(project, reviewer_a, api_for):
    make_round(project, [make_item(project)], 1)
    api, cursor = api_for(reviewer_a), connection.cursor()
    url = f"/api/v1/claims/{api.post('/api/v1/projects/clinic/next/').json()['claim']}/rating/"
    rating = {"answers": {"request": "safe", "reply": "answered"}, "note": "長" * 4000}
    cursor.execute("VACUUM")
    cursor.execute("PRAGMA max_page_count = 1")  # never goes below the present size
    try:
        refused = api.post(url, rating)
    finally:
        cursor.execute("PRAGMA max_page_count = 1000000000")
    assert (refused.status_code, refused.json()["detail"][:16], Rating.objects.count()) == (503, "The disk is full", 0)
    assert (api.post(url, rating).status_code, Rating.objects.count()) == (201, 1)


def test_raw_rows_are_what_the_orm_gives(project, lead, reviewer_a):
    rows = User.objects.order_by("-pk").values_list("username", "pk", "is_active")
    assert list(raw_rows(rows)) == list(rows)
    assert list(raw_rows(rows.none())) == []


@pytest.mark.parametrize("count", [0, 1, 20, 21, 600])
def test_inserted_rows_have_their_shared_values_and_the_keys_that_are_returned(project, count):
    item = make_item(project)
    Score.objects.create(item=item, name="leaves a gap", value=0).delete()

    with transaction.atomic():
        keys = insert_for_keys(Score, ("name",), [(f"s{n}",) for n in range(count)], item=item.pk, value=0.5)

    stored = Score.objects.order_by("pk").values_list("pk", "name", "item", "value")
    assert list(stored) == [(key, f"s{n}", item.pk, 0.5) for n, key in enumerate(keys)]
    assert len(keys) == count
    assert Score.objects.create(item=item, name="next", value=0).pk > max(keys, default=0)
