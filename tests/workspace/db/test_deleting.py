import pytest
from django.apps import apps
from django.db import connection, transaction
from django.db.models import ProtectedError

from labeling.models import Item, Rating, Score
from tests import factories
from workspace.db.deleting import delete_rows
from workspace.jobs.actions import reserve_job
from workspace.models import Job


def keys_after(delete):
    with transaction.atomic():
        delete()
        connection.check_constraints()
        keys = {model: set(model._base_manager.values_list("pk")) for model in apps.get_models(True)}
        transaction.set_rollback(True)
    return keys


def test_it_deletes_the_same_rows_as_django(project, reviewer_a):
    items = [factories.make_item(project) for _ in range(3)]
    round = factories.make_round(project, items)
    Score.objects.bulk_create(Score(item=item, name="risk", value=0.5) for item in items)
    factories.rate(round, items[0], reviewer_a, {"request": "safe", "reply": "answered"})

    for rows in (Item.objects.exclude(pk=items[0].pk), Rating.objects.all()):
        left = keys_after(lambda: delete_rows(rows))  # noqa: B023
        assert left == keys_after(rows.delete) != keys_after(lambda: None)


def test_a_protected_row_is_refused(project, reviewer_a):
    item = factories.make_item(project)
    factories.rate(factories.make_round(project, [item]), item, reviewer_a, {"request": "safe", "reply": "answered"})
    with pytest.raises(ProtectedError):
        delete_rows(Item.objects.all())


def test_a_reference_that_may_be_empty_is_emptied(project, lead):
    source_import = factories.make_import(project, job=reserve_job(lead, project, "import", "Import", {}))
    delete_rows(Job.objects.all())
    source_import.refresh_from_db()
    assert (source_import.job, Job.objects.count()) == (None, 0)
