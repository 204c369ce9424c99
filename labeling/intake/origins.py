"""Knows a file, or its header, when it comes again, and gives back the choices that were made for it."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from django.db.models import QuerySet

from labeling.formats.mapping.spec import CONSTANTS, MappingError, check_mapping, dump_mapping
from labeling.formats.reading import Reading
from labeling.formats.records import FileError
from labeling.formats.values import fold
from labeling.intake.forms import ImportSettingsForm
from labeling.models import Import, Origin

_SAMPLED_BYTES = 4_000_000
_RECENT = 100
_LAYOUT = ("sheet", "header_row", "delimiter", "encoding")
# Next week's sheet may have one more reviewer.
_SHARED_COLUMNS = 0.7


class Earlier(NamedTuple):
    source_import: Import
    is_same_file: bool
    choices: dict[str, str]  # as the page's form sends them


def fingerprint(path: Path) -> str:
    """Of its size and its two ends, since the page asks at every change."""
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(_SAMPLED_BYTES)
        file.seek(max(len(start), size - _SAMPLED_BYTES))
        return hashlib.sha256(b"%d %s%s" % (size, start, file.read())).hexdigest()


def remember_file(source_import: Import, path: Path, reading: Reading) -> None:
    known = {"fingerprint": fingerprint(path), "columns": reading.columns[:500]}
    Origin.objects.update_or_create(source_import=source_import, defaults=known)


def remember_choices(source_import: Import, choices: dict[str, str]) -> None:
    Origin.objects.update_or_create(source_import=source_import, defaults={"choices": choices})


def earlier_import(path: Path, imports: QuerySet[Import]) -> Earlier | None:
    """The latest of these that read this very file, else the latest that was told how to read its columns."""
    done = imports.filter(state=Import.State.COMMITTED).select_related("origin", "project").order_by("-pk")
    done = done.defer("problems")
    if same := done.filter(origin__fingerprint=fingerprint(path)).first():
        return Earlier(same, True, choices_of(same))
    for each, columns in _with_columns(path, [each for each in done[:_RECENT] if each.mapping or _chosen(each)]):
        if _has_its_columns(each, {fold(name) for name in columns}):
            return Earlier(each, False, choices_of(each, columns))
    return None


def _chosen(source_import: Import) -> dict[str, str]:
    return dict(source_import.origin.choices) if hasattr(source_import, "origin") else {}


def _with_columns(path: Path, imports: list[Import]) -> Iterator[tuple[Import, list[str]]]:
    """Each with the columns that the file has when it is laid out as that one was."""
    by_layout: dict[str, list[str]] = {}
    for each in imports:
        layout = {key: each.mapping[key] for key in _LAYOUT if key in each.mapping}
        if (key := repr(layout)) not in by_layout:
            by_layout[key] = []
            with suppress(FileError, MappingError):
                by_layout[key] = Reading(path, layout).columns
        yield each, by_layout[key]


def _has_its_columns(earlier: Import, columns: set[str]) -> bool:
    try:
        mapping = check_mapping(earlier.mapping)
    except MappingError:
        return False
    named = {fold(name) for name in mapping.columns()}
    if not hasattr(earlier, "origin"):
        return mapping.names_the_text and named <= columns and len(named) >= _SHARED_COLUMNS * len(columns)
    theirs = {fold(name) for name in earlier.origin.columns}
    # Choices are made column by column, but a mapping that names a missing column is refused.
    usable = bool(_chosen(earlier)) or named & theirs <= columns
    return usable and len(theirs & columns) >= _SHARED_COLUMNS * len(theirs | columns) > 0


def choices_of(earlier: Import, columns: Sequence[str] = ()) -> dict[str, str]:
    """`columns` are those of another file, which does not inherit what was set for this one, such as its model."""
    own = {*ImportSettingsForm.ABOUT, *CONSTANTS} if columns else set()
    if choices := _chosen(earlier):
        spelling = {fold(name): name for name in columns}
        for field, value in list(choices.items()):
            kind, _, name = field.partition(":")
            if kind in ("use", "author") and fold(name) in spelling:
                choices[f"{kind}:{spelling[fold(name)]}"] = value
        return {field: value for field, value in choices.items() if field not in own}
    mapping = {
        key: value
        for key, value in earlier.mapping.items()
        if not (key in own and (key == "population" or (isinstance(value, dict) and "value" in value)))
    }
    return {"own_mapping": "1", "mapping_text": dump_mapping(mapping)} if mapping else {}
