"""A file whose chunks another thread stores and hashes, while the next ones are being made."""

import hashlib
from concurrent.futures import Future, ThreadPoolExecutor
from io import RawIOBase
from pathlib import Path
from typing import Any


class WriteBehind(RawIOBase):
    """One chunk is under way at a time. Its failure is raised by the next `write`, or by `close`."""

    def __init__(self, path: Path) -> None:
        self.sha256 = hashlib.sha256()
        self._thread = ThreadPoolExecutor(1)
        self._under_way: Future[None] | None = None
        self._file = path.open("wb")

    def writable(self) -> bool:
        return True

    def write(self, chunk: Any) -> int:
        self._wait()
        self._under_way = self._thread.submit(self._store, bytes(chunk))
        return len(chunk)

    def close(self) -> None:
        super().close()
        with self._file, self._thread:
            self._wait()

    def _wait(self) -> None:
        if self._under_way:
            self._under_way.result()

    def _store(self, chunk: bytes) -> None:
        self._file.write(chunk)
        self.sha256.update(chunk)
