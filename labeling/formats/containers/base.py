from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from labeling.formats import limits
from labeling.formats.records import Fields, FileError, Problem, Row


@dataclass(frozen=True)
class Layout:
    """What the user has said about how the file is laid out. Anything left empty is detected."""

    encoding: str = ""
    delimiter: str = ""
    sheet: str = ""
    header_row: int | None = None
    expected_columns: frozenset[str] = frozenset()
    records: str = ""


class Container(ABC):
    """A file as a stream of rows, which can be read any number of times."""

    label: str
    unit = "line"

    def __init__(self, path: Path, layout: Layout) -> None:
        self.path = path
        self.layout = layout
        self.columns: list[str] | None = None  # only tables have them
        self.header: Fields = {}  # what a document says before its rows
        self.records_key = ""  # the key under which it has them
        self.notes: list[str] = []
        self.encoding_is_guessed = False
        self.fraction_read = 0.0

    @abstractmethod
    def rows(self) -> Iterator[Row | Problem]: ...

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def check_unpacked(unpacked_bytes: int, path: Path) -> None:
    allowance = limits.unpacked_allowance(path.stat().st_size)
    if unpacked_bytes > allowance:
        raise FileError(f"the file unpacks to more than {allowance // limits.MB:,} MB, the limit for its size")


def check_archive(archive: ZipFile, path: Path) -> None:
    check_unpacked(sum(member.file_size for member in archive.infolist()), path)


def too_large(line: int) -> FileError:
    return FileError(f"a record is larger than {limits.RECORD_CHARACTERS // limits.MB} MB", line)
