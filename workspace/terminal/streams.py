"""Standard output and error, when a script is at the other end. No Django."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


def accept_any_text() -> None:
    """A pipe or a file gets UTF-8 whatever the locale. A terminal escapes what it cannot show."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")


@contextmanager
def until_closed(stream: TextIO) -> Iterator[None]:
    """Leaves the block quietly if the stream's reader, such as `head`, has had enough."""
    try:
        yield
        stream.flush()
    except BrokenPipeError:
        _abandon(stream)


def flush_or_abandon(stream: TextIO) -> None:
    """Before exiting with an error, which may be that the stream's disk is full."""
    try:
        stream.flush()
    except OSError:
        _abandon(stream)


def _abandon(stream: TextIO) -> None:
    """Later writes go nowhere, as does the flush at exit, whose failure would change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
