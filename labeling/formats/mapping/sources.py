"""Finding a mapping's sources in a row."""

import fnmatch
import re
from collections.abc import Callable

from labeling.formats.mapping.spec import Source
from labeling.formats.records import BadRecord, Fields
from labeling.formats.values import flag_of, fold, is_empty, listing, structured, text_of

Getter = Callable[[Fields], object]

MISSING = object()


def find(value: object, name: str) -> object:
    """The column with this name, else one that differs in case or spaces, else a dotted path into nested data."""
    value = structured(value)
    if isinstance(value, list):
        index, _, rest = name.partition(".")
        if not re.fullmatch(r"-?[0-9]{1,9}", index) or not -len(value) <= int(index) < len(value):
            return MISSING
        return find(value[int(index)], rest) if rest else value[int(index)]
    if not isinstance(value, dict):
        return MISSING
    if name in value:
        return value[name]
    folded = fold(name)
    for key, child in value.items():
        if fold(key) == folded:
            return child
    for dot in reversed([index for index, char in enumerate(name) if char == "."]):
        parent = next((key for key in value if fold(key) == fold(name[:dot])), None)
        if parent is not None and (found := find(value[parent], name[dot + 1 :])) is not MISSING:
            return found
    return MISSING


def cell_getter(name: str) -> Getter:
    """Rows mostly have the same names, so it remembers the last spelling, and the names of the last row without one."""
    spelling = name
    other_names: set[str] = set()

    def get(fields: Fields) -> object:
        nonlocal spelling, other_names
        if name in fields:
            return fields[name]
        if spelling in fields:
            return fields[spelling]
        if not other_names.issuperset(fields):
            spelling = next((key for key in fields if fold(key) == fold(name)), name)
            if spelling in fields:
                return fields[spelling]
            other_names = set(fields)
        value = find(fields, name) if "." in name else None
        return None if value is MISSING else value

    return get


def getter(source: Source) -> Getter:
    if source.column is None:
        return _from_flags(source) if source.value is None else lambda fields: source.value
    get = cell_getter(source.column)
    if not source.values:
        return get
    translate = translator(source.values)
    return lambda fields: translate(get(fields))


def translator(values: dict[str, str]) -> Callable[[object], object]:
    """Exact values first, then other spellings of them, then `*` patterns in order. Others pass as they are."""
    if not values:
        return lambda value: value
    folded = {fold(value): key for value, key in reversed(values.items())}
    patterns = [(_pattern(value), key) for value, key in values.items() if "*" in value]

    def translate(value: object) -> object:
        if isinstance(value, list):
            return [translate(each) for each in value]
        if is_empty(value):
            return value
        text = text_of(value)
        if text in values:
            return values[text]
        if fold(text) in folded:
            return folded[fold(text)]
        spelling = text.strip().casefold().replace(" ", "_")
        return next((key for matches, key in patterns if matches(spelling)), value)

    return translate


def _pattern(pattern: str) -> Callable[[str], object]:
    # Only `*` is special.
    literal = re.sub(r"([?\[])", r"[\1]", pattern.strip().casefold().replace(" ", "_"))
    return re.compile(fnmatch.translate(literal)).match


def describe(source: Source) -> str:
    names = [repr(name) for name in source.columns()]
    return f"column{'s' * (len(names) > 1)} {listing(names, 3)}" if names else f"the value {source.value!r}"


def _from_flags(source: Source) -> Getter:
    columns = [(cell_getter(name), key) for name, key in (source.one_of or source.any_of).items()]

    def get(fields: Fields) -> object:
        flags = [(_last_flag(cell(fields)), key) for cell, key in columns]
        if all(flag is None for flag, _ in flags):
            return None
        chosen = [key for flag, key in flags if flag]
        if source.any_of:
            return chosen
        if len(set(chosen)) > 1:
            raise BadRecord(f"only one may be set, but {' and '.join(chosen)} are")
        return chosen[0] if chosen else None

    return get


def _last_flag(cell: object) -> bool | None:
    """Someone who rated an item twice may have both flags in one cell, like `0, 1`."""
    return flag_of(cell.rpartition(", ")[2] if isinstance(cell, str) else cell)
