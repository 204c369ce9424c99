"""How a running job says where it is, and learns that it must stop."""

from collections.abc import Callable

Watcher = Callable[[int, int | None, str], None]


class JobStoppedError(Exception):
    """The job was cancelled, or its lease passed to another worker."""


class Progress:
    """Calling it costs no query, so it is safe in a tight loop and inside a transaction or a snapshot."""

    def __init__(self, watcher: Watcher | None = None) -> None:
        self.done = 0
        self.total: int | None = None
        self.step = ""
        self.must_stop = False
        self._watcher = watcher

    def __call__(self, done: int, total: int | None = None, step: str | None = None) -> None:
        if self.must_stop:
            raise JobStoppedError
        self.done, self.total, self.step = done, total, self.step if step is None else step
        if self._watcher:
            self._watcher(done, total, self.step)
