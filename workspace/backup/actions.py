"""Backs up and restores a whole install. Only commands call these: whoever runs one holds the data already."""

import os
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from workspace.accounts.actions import command_line_actor
from workspace.accounts.administration import change_account
from workspace.audit.actions import audit
from workspace.backup import archive as backup_file
from workspace.backup.archive import Manifest, Table, file_member, table_member
from workspace.backup.signals import restored
from workspace.backup.tables import backed_up_models, dump_table, load_table
from workspace.db import read_snapshot
from workspace.db.install import RELEASE, create_schema
from workspace.errors import ConflictError, InputError, describe_outage
from workspace.models import Project, User
from workspace.signin.two_step import accounts_under_another_key


def back_up(path: Path, *, overwrite: bool = False) -> Manifest:
    """The file appears only when it is complete, and only its owner can read it."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} cannot be written. Name a file in a folder that exists.")
    if path.exists() and not overwrite:
        raise ConflictError(f"{path} already exists. Choose another name, or add --overwrite.")
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as stream:
            with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _write_archive(archive)
            stream.flush()
            os.fsync(stream.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    audit(command_line_actor(), "install.backed_up", None)
    return manifest


def restore(path: Path, *, overwrite: bool = False, remove_two_step: bool = False) -> Manifest:
    """Replaces this install's data with the backup's. If anything fails, the database stays as it was."""
    manifest = backup_file.checked_manifest(path)
    if set(manifest.migrations) - set(MigrationLoader(None).disk_migrations):
        raise InputError(f"{path} was made by a newer release ({manifest.release}). Install that release.")
    if not overwrite and _holds_data():
        raise ConflictError("This install already holds data. Add --overwrite to replace all of it with the backup.")
    replace = _replacing_sqlite if connection.vendor == "sqlite" else _replacing_postgresql
    with zipfile.ZipFile(path) as archive, replace():
        try:
            _load_tables(archive, manifest)
        except (IntegrityError, DataError, KeyError, ValueError) as error:
            raise InputError(f"{path} is damaged: its tables do not fit together. Nothing was changed.") from error
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        _keep_nobody_out(remove_two_step)
        audit(command_line_actor(), "install.restored", None, backed_up_at=manifest.created_at)
        for name in manifest.files:
            default_storage.delete(name)
            with archive.open(file_member(name)) as stream:
                default_storage.save(name, File(stream))
    for name in set(_stored_files()) - set(manifest.files):
        default_storage.delete(name)
    restored.send(None)
    return manifest


def _keep_nobody_out(remove_two_step: bool) -> None:
    accounts = accounts_under_another_key()
    if accounts and not remove_two_step:
        raise ConflictError(
            f"The two-step sign-in of {', '.join(user.username for user in accounts)} needs the secret key of the "
            "install that made this backup. Copy its secret-key file into this data folder, or set "
            "DOUBLEREAD_SECRET_KEY to its key. If the key is lost, add --remove-two-step. Nothing was changed."
        )
    for user in accounts:
        change_account(command_line_actor(), user, "remove-two-step")


def _write_archive(archive: zipfile.ZipFile) -> Manifest:
    with read_snapshot():
        loader = MigrationLoader(connection)
        manifest = Manifest(
            release=RELEASE, created_at=timezone.now().isoformat(), migrations=loader.graph.leaf_nodes()
        )
        for model in backed_up_models():
            table = manifest.tables[model._meta.label_lower] = Table(columns=[], rows=0)
            backup_file.write_member(archive, manifest, table_member(model._meta.label_lower), dump_table(model, table))
    # A file is stored before the row that names it, so copying files last misses none.
    for name in _stored_files():
        with suppress(FileNotFoundError), default_storage.open(name) as stream:
            backup_file.write_member(archive, manifest, file_member(name), stream.chunks())
            manifest.files.append(name)
    archive.writestr(backup_file.MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _stored_files(folder: str = "") -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (f"{folder}{name}" for name in sorted(files))
    for name in sorted(folders):
        yield from _stored_files(f"{folder}{name}/")


def _holds_data() -> bool:
    try:
        tables = set(connection.introspection.table_names())
        if Project._meta.db_table not in tables:
            return bool(tables)
        return Project.objects.exists() or User.objects.filter(kind=User.Kind.PERSON).exists()
    except DatabaseError as error:
        if describe_outage(error):
            raise
        return True  # a damaged database is still somebody's data


def _load_tables(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    loader = MigrationLoader(None)
    if set(manifest.migrations) == set(loader.graph.leaf_nodes()):
        create_schema()
        schema = loader.project_state().apps
    else:
        schema = MigrationExecutor(connection).migrate(manifest.migrations).apps
    models = {model._meta.label_lower: model for model in schema.get_models(include_auto_created=True)}
    with transaction.atomic():
        for label, table in manifest.tables.items():
            with archive.open(table_member(label)) as lines:
                load_table(models[label], table, lines)
        connection.check_constraints()
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
                cursor.execute(statement)


@contextmanager
def _replacing_sqlite() -> Iterator[None]:
    """The body builds a new database beside the real one, which takes it over in one transaction."""
    real = Path(connection.settings_dict["NAME"])
    with tempfile.TemporaryDirectory(dir=real.parent, prefix="restoring-") as folder:
        staged = Path(folder) / "staged.sqlite3"
        connection.close()
        connection.settings_dict["NAME"] = str(staged)
        try:
            yield
        finally:
            connection.close()
            connection.settings_dict["NAME"] = str(real)
        try:
            with closing(sqlite3.connect(staged)) as source, closing(sqlite3.connect(real, timeout=30)) as target:
                source.backup(target)
        except sqlite3.OperationalError as error:
            raise InputError(f"The database could not be replaced, and is as it was: {error}.") from error
        except sqlite3.DatabaseError:  # too damaged to be opened
            for suffix in ("-wal", "-shm"):
                Path(f"{real}{suffix}").unlink(missing_ok=True)
            staged.replace(real)


@contextmanager
def _replacing_postgresql() -> Iterator[None]:
    """PostgreSQL can roll back schema changes, so one transaction covers it all. Others' tables are left alone."""
    prefixes = tuple(f"{app}_" for app in {"django", *MigrationLoader(None).migrated_apps})
    with transaction.atomic(), connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            if table.startswith(prefixes):
                cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)} CASCADE")
        yield
        cursor.execute("ANALYZE")
