"""Standard output and error, when a script is at the other end. No Django."""

import io
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

# All but tabs and line ends. A lone carriage return would let text overwrite its own line.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


class Styled(str):
    """Text with colours of our own, around parts that have been made safe."""


def without_control_codes(text: str) -> str:
    """Spells out what a terminal would obey, in the escape that JSON and YAML read back as the same character."""
    return text if isinstance(text, Styled) else _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def stop_as_on_ctrl_c() -> None:
    """So that `kill`, or a CI job's time limit, lets a command clear up."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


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
