"""A text file in whatever encoding it was saved, plain or gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from labeling.formats import limits
from labeling.formats.containers.base import check_unpacked, too_large
from labeling.formats.records import FileError
from workspace.text.encodings import BYTES_EXAMINED, GUESSED, encoding_of

CHUNK = 1 << 20
UNDECODABLE = "the record holds bytes that are not valid text. Save the file again as UTF-8, or set encoding"


class TextFile:
    def __init__(self, path: Path, encoding: str = "") -> None:
        self.path = path
        self.notes: list[str] = []
        self.fraction_read = 0.0
        self._size = path.stat().st_size or 1
        with self._open_bytes() as (stream, _):
            sample = stream.read(BYTES_EXAMINED)
            check_unpacked(stream.tell(), path)
            while chunk := stream.read(CHUNK):
                check_unpacked(stream.tell(), path)
                if not chunk.isascii() and sample.isascii() and b"\0" not in chunk:  # UTF-16 shows at its start
                    sample = chunk
        self.encoding = encoding or encoding_of(sample)
        self.is_guessed = not encoding and self.encoding == GUESSED
        if self.is_guessed:
            self.notes.append(
                "The file is not UTF-8, and was read as Windows-1252. If accents look wrong, set encoding."
            )
        self.head = next(self.chunks(), "")
        if sum(map(self.head[:4096].count, "\0\1\2\3\4\5\6\7")) > max(8, len(self.head[:4096]) // 50):
            raise FileError("this is not a text file, a workbook, Parquet or an Inspect log")

    def is_damaged(self, text: str) -> bool:
        try:
            text.encode()
        except UnicodeEncodeError:  # a byte that could not be decoded is held as a surrogate
            return True
        return False

    def chunks(self) -> Iterator[str]:
        with self._open_text() as (text, raw):
            while chunk := text.read(CHUNK):
                self.fraction_read = raw.tell() / self._size
                yield chunk

    def lines(self) -> Iterator[str]:
        """Lines with their own ends, which may be LF, CRLF or CR."""
        with self._open_text() as (text, raw):
            number = 0
            while line := text.readline(limits.RECORD_CHARACTERS + 1):
                number += 1
                if len(line) > limits.RECORD_CHARACTERS:
                    raise too_large(number)
                if number % 256 == 0:
                    self.fraction_read = raw.tell() / self._size
                yield line

    @contextmanager
    def _open_bytes(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        with self.path.open("rb") as raw:
            packed = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)
            try:
                yield (cast("IO[bytes]", gzip.GzipFile(fileobj=raw)) if packed else raw), raw
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise FileError("the gzip file is damaged or was cut short") from error

    @contextmanager
    def _open_text(self) -> Iterator[tuple[IO[str], IO[bytes]]]:
        with self._open_bytes() as (stream, raw):
            try:
                with io.TextIOWrapper(stream, self.encoding, errors="surrogateescape", newline="") as text:
                    if text.read(1) != "\ufeff":
                        text.seek(0)
                    yield text, raw
            except UnicodeError as error:
                raise FileError(f"the file is not valid {self.encoding}", setting="encoding") from error
