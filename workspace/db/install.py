"""Brings the database up to this release before anything uses it."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.files import locks
from django.db import connection
from django.utils import timezone

from workspace.errors import InputError

RELEASE = "0.2.0"
OWN_APPS = ("workspace", "rubrics", "labeling", "exports")


def prepare_database() -> None:
    """Creates or upgrades the database. Refuses one that a newer release wrote."""
    if not _needs_migrating():
        return
    from django.core.management import call_command

    with (settings.DOUBLEREAD_HOME / "migrate.lock").open("wb") as lock:
        # Processes that start together take turns, and the later ones find nothing left to do.
        locks.lock(lock, locks.LOCK_EX)
        if not any(table.startswith(("django_", *OWN_APPS)) for table in connection.introspection.table_names()):
            create_schema()
        elif _needs_migrating():
            _copy_sqlite_before_upgrade()
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def create_schema() -> None:
    """Builds the tables as they are today, in one transaction. Replaying every migration takes several times longer."""
    from django.apps import apps
    from django.db.migrations.recorder import MigrationRecorder

    recorder = MigrationRecorder(connection)
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if not model._meta.proxy:
                editor.create_model(model)
        editor.create_model(recorder.Migration)
        for app, name in sorted(migrations_on_disk()):
            recorder.record_applied(app, name)


def migrations_on_disk() -> set[tuple[str, str]]:
    """By their file names. Django's loader would import every one, at the start of every command."""
    from django.apps import apps

    migrated = [app for app in apps.get_app_configs() if app.label not in settings.MIGRATION_MODULES]
    folders = {app.label: Path(app.path, "migrations") for app in migrated}
    return {(label, path.stem) for label, folder in folders.items() for path in folder.glob("[!_~]*.py")}


def _needs_migrating() -> bool:
    from django.db.migrations.recorder import MigrationRecorder

    applied, known = set(MigrationRecorder(connection).applied_migrations()), migrations_on_disk()
    if unknown := sorted(f"{app}.{name}" for app, name in applied - known if app in OWN_APPS):
        raise InputError(
            f"This database was written by a newer release of Doubleread than {RELEASE} (it has {unknown[-1]}). "
            "Install that release, or restore an earlier backup into another DOUBLEREAD_HOME."
        )
    return bool(known - applied)


def _copy_sqlite_before_upgrade() -> None:
    if connection.vendor != "sqlite":
        return
    folder = settings.DOUBLEREAD_HOME / "before-upgrade"
    folder.mkdir(exist_ok=True)
    path = folder / f"{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    try:
        with closing(sqlite3.connect(path)) as copy:
            connection.connection.backup(copy)
    except sqlite3.Error as error:
        path.unlink(missing_ok=True)
        raise InputError(f"The upgrade did not start, because the copy to {path} failed: {error}.") from error
    print(f"Upgrading the database. A copy from before the upgrade is at {path}.", file=sys.stderr)
