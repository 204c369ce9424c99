"""Records that a JSON document keeps under a key of its own choosing, by id, or as columns."""

from collections.abc import Callable, Iterator
from itertools import islice

from labeling.formats.chat import is_conversation
from labeling.formats.containers import Container
from labeling.formats.containers.json_lines import as_row
from labeling.formats.mapping.sources import MISSING, find
from labeling.formats.records import Fields, FileError, Problem, Row
from labeling.formats.values import listing, text_of

_DEEPEST = 3
_GROUP = "group"


class Nested(Container):
    """Takes apart the rows of another container, at `paths`. The empty path is the row itself."""

    def __init__(self, outer: Container, paths: list[str], *, is_one_document: bool) -> None:
        super().__init__(outer.path, outer.layout)
        self.label, self.notes, self.encoding_is_guessed = outer.label, outer.notes, outer.encoding_is_guessed
        self.unit = "record" if is_one_document else outer.unit
        self._outer, self._paths, self._is_one_document = outer, paths, is_one_document

    def rows(self) -> Iterator[Row | Problem]:
        number = 0
        for row in self._outer.rows():
            if isinstance(row, Problem):
                yield row
                continue
            roots = {*self._paths, *(path.partition(".")[0] for path in self._paths)}
            self.header = {} if "" in roots else {key: each for key, each in row.fields.items() if key not in roots}
            for path in self._paths:
                if (records := _records_in(find(row.fields, path) if path else row.fields)) is None:
                    yield Problem(row.line, f"{path!r} is not a list of records", row.fields)
                for record in records or ():
                    number += 1
                    inner = as_row(number if self._is_one_document else row.line, record)
                    if len(self._paths) > 1 and isinstance(inner, Row):
                        # Each list may number its records afresh.
                        own_id = {"id": f"{path}/{text_of(inner.fields['id'])}"} if "id" in inner.fields else {}
                        inner.fields = {_GROUP: path} | inner.fields | own_id
                    yield inner
            self.fraction_read = self._outer.fraction_read


def with_nested_records(container: Container, path: str, is_record: Callable[[Fields], bool]) -> Container:
    """The container itself, unless its records lie inside its rows. `path` is where the user says that they are."""
    if container.columns is not None:
        if path:
            raise FileError("records names a list inside a JSON file, and this is a table", setting="records")
        return container
    first = list(islice(container.rows(), 2))
    if not first or not isinstance(first[0], Row) or (path and container.records_key == path):
        return container
    document = first[0].fields
    if path:
        if find(document, path) is MISSING:
            raise FileError(f"records is {path!r}, but the file's fields are: {listing(document)}", setting="records")
        return Nested(container, [path], is_one_document=len(first) == 1)
    if len(first) > 1 or (is_record(document) and not _as_columns(document)):
        return container
    lists = dict(_lists_in(document, ""))
    rows = {
        path: [row.fields for each in own[:20] if _may_be_a_record(each) and isinstance(row := as_row(0, each), Row)]
        for path, own in lists.items()
    }
    # A list of words is more likely settings than messages.
    objects = [path for path, own in lists.items() if not isinstance(own[0], str)]
    paths = [path for path in objects if any(map(is_record, rows[path]))]
    paths = [
        path
        for path in paths
        if not any(path != other and path.startswith(f"{other}." if other else "") for other in paths)
    ]
    longest = max(objects or lists, key=lambda path: len(lists[path]), default=None)
    if not paths and (longest is None or len(lists[longest]) < 2 or not (objects or len(document) == 1)):
        return container
    paths = paths or [longest or ""]
    if paths != [""]:
        grouped = f" Each has its list's name as the metadata {_GROUP!r}." if len(paths) > 1 else ""
        container.note(f"The records were found under {listing(map(repr, paths), 8)}.{grouped} Set records to choose.")
    return Nested(container, paths, is_one_document=True)


def _may_be_a_record(value: object) -> bool:
    return not isinstance(value, list) or is_conversation(value)


def _lists_in(value: object, path: str, depth: int = _DEEPEST) -> Iterator[tuple[str, list[object]]]:
    if (records := _records_in(value)) and not is_conversation(value):
        yield path, records
    if depth and isinstance(value, dict):
        for key, inner in islice(value.items(), 200):
            yield from _lists_in(inner, f"{path}.{key}" if path else key, depth - 1)


def _records_in(value: object) -> list[object] | None:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    if columns := _as_columns(value):
        return columns
    members = [each for each in value.values() if isinstance(each, dict)]
    if len(members) == len(value) > 1 and members[0].keys() & members[-1].keys():
        return [{"id": key} | each for key, each in zip(value, members, strict=True)]
    return None


def _as_columns(document: Fields) -> list[object]:
    """A table as pandas writes it to JSON, or as lists of one length."""
    columns = list(document.values())
    cells = [
        list(each.values()) if isinstance(each, dict) and all(map(str.isdigit, each)) else each for each in columns
    ]
    lists = [each for each in cells if isinstance(each, list)]
    if len(lists) < max(2, len(columns)) or len({len(each) for each in lists}) > 1 or len(lists[0]) < 2:
        return []
    if any(isinstance(each[0], dict) for each in lists):
        return []
    return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
