"""Compares two texts word by word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal

# Chinese and Japanese are written without spaces, so each of their characters is a word.
_WORDS = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+(?:['’]\w+)?|\s+|.")
_WORDS_WITH_THEIR_SPACES = re.compile(r"[^\s\u3040-\u30ff\u3400-\u9fff]+\s*|\S\s*|\s+")
_AFTER_A_SENTENCE = re.compile(r"(?<=[.!?] )|(?<=[\n。])")
# Matching is cubic at worst. So a text of more characters than this is matched by sentences first, a passage of more
# pieces by whole words, and one of more words than that is shown as replaced.
SHORT_TEXT = 1000
FEW_PIECES = 199
MAX_WORDS = 2500


@dataclass(frozen=True)
class Run:
    kind: Literal["same", "removed", "added"]
    text: str


def word_diff(before: str, after: str) -> tuple[Run, ...]:
    """The runs that are not `added` spell `before`, and those not `removed` spell `after`."""
    return _runs(before, after)


# The desk shows the same diff until the reviewer's next rating.
@lru_cache(maxsize=128)
def _runs(before: str, after: str) -> tuple[Run, ...]:
    runs: list[Run] = []
    removed = added = ""
    for old, new in (pair for passage in _passages(before, after) for pair in _by_words(*passage) if any(pair)):
        # A space that two rewritten phrases happen to share would chop them into single words.
        if old == new and (old.strip() or not (removed or added)):
            if runs and not (removed or added):
                old = runs.pop().text + old
            runs += [*_replacement(removed, added), Run("same", old)]
            removed = added = ""
        else:
            removed, added = removed + old, added + new
    return tuple(run for run in [*runs, *_replacement(removed, added)] if run.text)


def _passages(before: str, after: str) -> Iterator[tuple[str, str]]:
    if max(len(before), len(after)) <= SHORT_TEXT:
        yield before, after
        return
    for old, new in _matched(_AFTER_A_SENTENCE.split(before), _AFTER_A_SENTENCE.split(after)):
        yield from zip(old, new, strict=True) if len(old) == len(new) else [("".join(old), "".join(new))]


def _by_words(before: str, after: str) -> Iterator[tuple[str, str]]:
    if before == after:
        yield before, after
        return
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    start = end = 0
    if max(len(old), len(new)) > FEW_PIECES:
        old, new = _WORDS_WITH_THEIR_SPACES.findall(before), _WORDS_WITH_THEIR_SPACES.findall(after)
        start = _shared(old, new)
        end = _shared(old[start:][::-1], new[start:][::-1])
    middle = old[start : len(old) - end], new[start : len(new) - end]
    yield "".join(old[:start]), "".join(new[:start])
    for first, second in _matched(*middle) if max(map(len, middle)) <= MAX_WORDS else [middle]:
        yield "".join(first), "".join(second)
    yield "".join(old[len(old) - end :]), "".join(new[len(new) - end :])


def _shared(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((position for position, (first, second) in pairs if first != second), min(len(old), len(new)))


def _matched(old: list[str], new: list[str]) -> list[tuple[list[str], list[str]]]:
    """Among 200 pieces or more, difflib starts no match at a frequent one, which keeps it fast."""
    return [(old[a:b], new[c:d]) for _, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes()]


def _replacement(removed: str, added: str) -> list[Run]:
    """Deleting a phrase often leaves the spaces on both its sides, and those are no edit."""
    if "  " in (removed, added) and all(len(text) > 1 and text[0] == text[-1] == " " for text in (removed, added)):
        return [Run("same", " "), Run("removed", removed[1:-1]), Run("added", added[1:-1]), Run("same", " ")]
    return [Run("removed", removed), Run("added", added)]
