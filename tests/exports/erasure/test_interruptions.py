import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.core.management import CommandError
from django.db import connection

from exports.datasets.actions import release_export
from exports.erasure import files
from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from exports.erasure.tasks import clear_scraps_of_erasures
from exports.models import Erasure, Export
from tests.exports.making import export, labelled
from tests.installs import only_on_sqlite
from workspace.backup import actions as backups
from workspace.errors import ConflictError, InputError

MARKER = "zqmarker"


@pytest.mark.parametrize("step", ["exports.erasure.actions.erase_text", "exports.erasure.files.delete_export_files"])
def test_an_interrupted_erasure_hands_out_no_export_that_carried_the_text(
    project, lead, command, monkeypatch, tmp_path, step
):
    def fail(*_):
        raise InputError("The disk is full.")

    labelled(project, MARKER, source_id="gone")
    carrier = export(project, "sft").export
    monkeypatch.setattr(step, fail)
    with pytest.raises(InputError):
        erase_now(lead, project, Target(id="gone"))
    carrier.refresh_from_db()
    assert carrier.state == "erased"
    with pytest.raises(ConflictError):
        release_export(lead, carrier)
    with pytest.raises(CommandError):
        command("exports", "fetch", "clinic", carrier.pk, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def database_holds(text):
    database = Path(connection.settings_dict["NAME"])
    return any(text.encode() in file.read_bytes() for file in database.parent.glob(f"{database.name}*"))


@pytest.fixture
def reader(project):
    """Another connection, in the middle of a read that began before the erasure."""
    labelled(project, MARKER, source_id="gone")
    with closing(sqlite3.connect(connection.settings_dict["NAME"], check_same_thread=False)) as other:
        other.execute("BEGIN")
        other.execute("SELECT * FROM labeling_itemtext").fetchall()
        yield other


@only_on_sqlite
@pytest.mark.django_db(transaction=True)
def test_an_erasure_waits_for_a_reader_before_it_empties_the_log(project, lead, reader, monkeypatch):
    monkeypatch.setattr(files.time, "sleep", lambda seconds: reader.rollback() if seconds >= 0.1 else None)
    assert erase_now(lead, project, Target(id="gone")).left_scraps is False
    assert not database_holds(MARKER)


@only_on_sqlite
@pytest.mark.django_db(transaction=True)
def test_an_erasure_that_cannot_empty_the_log_says_so_and_a_chore_finishes_it(
    project, lead, reader, monkeypatch, command, client_for
):
    monkeypatch.setattr(files, "PATIENCE", 0)
    assert command("erase", "clinic", "--id", "gone", "--yes", "--json")["left_scraps"] is True
    page = Erasure.objects.get().get_absolute_url()
    assert "may still hold scraps" in client_for(lead).get(page).text
    reader.rollback()
    clear_scraps_of_erasures()
    assert ("may still hold scraps" in client_for(lead).get(page).text, database_holds(MARKER)) == (False, False)


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_backup_that_an_erasure_overtook_restores_its_export_as_erased(
    project, lead, monkeypatch, tmp_path, settings
):
    settings.MIGRATION_MODULES = {}  # a backup names its migrations, also under --nomigrations
    labelled(project, MARKER, source_id="gone", category="a")
    labelled(project, category="b")
    for category in "ab":
        export(project, "sft", categories=[category])
    stored_files = backups._stored_files

    def erase_first():
        monkeypatch.setattr(backups, "_stored_files", stored_files)
        erase_now(lead, project, Target(id="gone"))
        return stored_files()

    monkeypatch.setattr(backups, "_stored_files", erase_first)
    backups.back_up(tmp_path / "backup.zip")
    backups.restore(tmp_path / "backup.zip", overwrite=True)
    assert [each.state for each in Export.objects.order_by("pk")] == ["erased", "ready"]
