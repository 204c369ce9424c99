"""Which encoding a file's bytes are in. No Django."""

import math
import re
from collections.abc import Iterable
from itertools import chain, islice

HIGH_BYTES = bytes(range(128, 256))
# Text of two or four bytes a character cannot be cut into lines. This takes its start, short of half an emoji.
_WIDE_START = re.compile(rb"(?s)(?=.?[\0\xfe]|.{,80}(?:\0[^\0]){3})(?:....){1,256}(?<![\xd8-\xdb].)(?<![\xd8-\xdb])")
# Nearly any bytes decode as Windows-1252, but a whole word of accents is another alphabet. The library's threshold
# cannot tell: it finds "Hyvää päivää" as messy as Greek.
_FOREIGN_WORD = re.compile(rb"([\xa1-\xff])(?!\1)[\xa1-\xff]{4}")


def encoding_of(chunks: Iterable[bytes]) -> str | None:
    """None if it is not UTF-8, UTF-16, UTF-32 or Windows-1252. No chunk but the last may end inside a character."""
    from charset_normalizer import from_bytes

    sample, allowed = _sample(chunks)
    # No threshold, since odd symbols are no reason to doubt valid UTF-8: jailbreaks are full of them.
    # The first few characters, which are a header's, show the byte order better than the symbols after them.
    matches = from_bytes(
        sample, steps=1, chunk_size=12, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False
    )
    return min((each.encoding for each in matches), key=lambda name: name == "cp1252", default=None)


def _sample(chunks: Iterable[bytes]) -> tuple[bytes, list[str]]:
    """The line with the most accents, so that neither a long plain start nor one broken byte decides."""
    rest = iter(chunks)
    start = next(rest, b"")
    if wide := _WIDE_START.match(start):
        return wide[0], ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
    lines = (line for chunk in chain([start], rest) if not chunk.isascii() for line in chunk.splitlines())
    accented = islice((line for line in lines if not line.isascii()), 200)
    line = max(accented, key=lambda line: len(line) - len(line.translate(None, HIGH_BYTES)), default=b"")
    return line, ["utf_8"] if _FOREIGN_WORD.search(line) else ["utf_8", "cp1252"]
