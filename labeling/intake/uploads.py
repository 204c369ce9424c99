"""Uploads and reject lists in file storage, which a worker on another machine can read."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db.models import QuerySet

from labeling.formats import limits
from labeling.models import Import, Upload
from workspace.errors import InputError
from workspace.models import Project


def store_file(project: Project | None, content: "File[bytes] | IO[bytes]", suffix: str = "") -> str:
    file = content if isinstance(content, File) else File(content)
    if file.size > limits.FILE_BYTES:
        raise InputError(f"The file is larger than {limits.FILE_BYTES // limits.MB:,} MB. Split it.")
    return default_storage.save(f"imports/{project.pk if project else 'new'}/{secrets.token_hex(16)}{suffix}", file)


@contextmanager
def local_path(name: str) -> Iterator[Path]:
    if not name or not default_storage.exists(name):
        raise InputError("The uploaded file is no longer here. Upload it again.")
    if isinstance(default_storage, FileSystemStorage):
        yield Path(default_storage.path(name))
        return
    with tempfile.TemporaryDirectory() as folder:
        with default_storage.open(name) as stored, (path := Path(folder, "upload")).open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        yield path


def delete_files(source_import: Import, *fields: str) -> None:
    """Deletes the `upload`, the `rejects`, or by default both. Each holds message text."""
    for field in fields or ("upload", "rejects"):
        if name := getattr(source_import, field):
            default_storage.delete(name)
            setattr(source_import, field, "")
            source_import.save(update_fields=[field])


def delete_uploads(uploads: QuerySet[Upload]) -> int:
    """Returns how many of them still had their file."""
    files = list(uploads.exclude(file="").values_list("file", flat=True))
    for name in files:
        default_storage.delete(name)
    uploads.delete()
    return len(files)
