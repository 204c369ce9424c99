"""Copies a stored export into a folder on this machine, for the commands."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from exports.datasets.storage import CHUNK, file_names, open_file
from exports.formats.manifest import ACCOUNT, MANIFEST
from exports.models import Export
from workspace.errors import InputError

_IN_EVERY_EXPORT = (MANIFEST, ACCOUNT, "README.md")


def check_destination(out: Path, names: Iterable[str] = _IN_EVERY_EXPORT) -> list[Path]:
    """Returns the files of an earlier export there, which a new one replaces. Refuses to overwrite anything else."""
    out.mkdir(parents=True, exist_ok=True)
    checksums = _earlier_checksums(out / MANIFEST)
    present = [name for name in dict.fromkeys([*checksums, *names]) if (out / name).exists()]
    for name in present:
        is_earlier = bool(checksums) if name == MANIFEST else checksums.get(name) == _sha256(out / name)
        if not is_earlier:
            raise InputError(f"{out / name} is not an unchanged file of an earlier export. Name another folder.")
    return [out / name for name in present]


def copy_out(export: Export, out: Path) -> None:
    """Everything is copied before anything is replaced, so a full disk leaves the folder as it was."""
    names = file_names(export)
    earlier = check_destination(out, names)
    with tempfile.TemporaryDirectory(prefix=".incomplete-", dir=out) as folder:
        for number, name in enumerate(names):
            with open_file(export, name) as source, Path(folder, str(number)).open("wb") as target:
                shutil.copyfileobj(source, target, CHUNK)
        for path in earlier:
            path.unlink()
        # The manifest goes last, so that its presence means that the rest is there.
        for number, name in reversed(list(enumerate(names))):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, str(number)).replace(out / name)


def _earlier_checksums(manifest: Path) -> dict[str, str]:
    try:
        files = json.loads(manifest.read_bytes())["files"].items()
        inside = manifest.parent.resolve()
        return {name: entry["sha256"] for name, entry in files if (inside / name).resolve().is_relative_to(inside)}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
