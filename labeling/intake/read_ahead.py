"""Reads the next batches on a second thread while the database, which needs no interpreter, stores the last."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, Full, Queue
from typing import Generic, TypeVar

T = TypeVar("T")

_PATIENCE_SECONDS = 0.1
# Enough to go on reading while the database commits.
_BATCHES_AHEAD = 12
_TURN_SECONDS = 0.002


def in_short_turns(records: Iterable[T]) -> Iterator[T]:
    """For the reading thread. Without its pauses, the storing thread would wait long after each of its statements."""
    turn_ends = 0.0
    for record in records:
        if time.monotonic() > turn_ends:
            time.sleep(1e-6)
            turn_ends = time.monotonic() + _TURN_SECONDS
        yield record


class ReadAhead(Generic[T]):
    def __init__(self, batches: Iterable[list[T]]) -> None:
        self._queue: Queue[list[T] | Exception | None] = Queue(maxsize=_BATCHES_AHEAD)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._produce, args=[batches], daemon=True)
        self.is_finished = False

    def take(self) -> list[T]:
        """The next batch. It is empty if none is ready yet, so that the caller can report progress or stop."""
        try:
            batch = self._queue.get(timeout=_PATIENCE_SECONDS)
        except Empty:
            return []
        if isinstance(batch, Exception):
            raise batch
        self.is_finished = batch is None
        return batch or []

    def take_ready(self, most: int) -> list[T]:
        """Up to `most` batches as one. Each statement ends with a wait for the interpreter, so fewer are faster."""
        joined = self.take()
        return joined + [each for _ in range(min(most - 1, self._queue.qsize())) for each in self.take()]

    def _produce(self, batches: Iterable[list[T]]) -> None:
        try:
            for batch in batches:
                if self._stopping.is_set():
                    return
                if batch:
                    self._put(batch)
        except Exception as error:  # raised again on the thread that takes it
            self._put(error)
        else:
            self._put(None)

    def _put(self, entry: list[T] | Exception | None) -> None:
        while not self._stopping.is_set():
            with suppress(Full):
                self._queue.put(entry, timeout=_PATIENCE_SECONDS)
                return

    @contextmanager
    def running(self) -> Iterator[None]:
        self._thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self._thread.join(timeout=2)
