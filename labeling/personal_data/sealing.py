"""Recognises names and identifiers by keyed hashes of them, so that the words themselves need not be kept.

Letter case, accents and punctuation do not count, nor do a number's grouping and leading zeros.
"""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from labeling.personal_data.kinds import Span
from labeling.personal_data.measurements import UNIT_AFTER

# A number, a word, or one character of a script that is written without spaces.
_TOKEN = re.compile(r"\d+|(?:[^\W\d_\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]++[\u0300-\u036f]*)+|[^\W_]")
_NUMBER_OPENING = 0


class Seal(NamedTuple):
    digest: str
    opening: int  # 16 bits of a hash of the first word: enough to pass over most words, too few to name one
    length: int

    @property
    def is_telling(self) -> bool:
        """An initial, an age or a house number says who someone is only where it was marked."""
        return self.length >= (5 if self.opening == _NUMBER_OPENING else 2)


def plain_form(text: str) -> str:
    form = ""
    for token in _TOKEN.findall(text):
        form = _extended(form, token)
    return form


def seal(key: str, text: str) -> Seal | None:
    """None if the text has no letter or digit."""
    first, form = _TOKEN.search(text), plain_form(text)
    return Seal(_digest(key, form), _opening(key, first[0]), len(form)) if first and form else None


class Seals:
    def __init__(self, key: str, sealed: Iterable[tuple[Seal, str]]) -> None:
        """Takes each seal with its kind."""
        self._key = key
        self._kinds: dict[str, str] = {}
        self._lengths: dict[int, set[int]] = defaultdict(set)
        for (digest, opening, length), kind in sealed:
            self._kinds[digest] = kind
            self._lengths[opening].add(length)

    def search(self, text: str) -> Iterator[Span]:
        key = self._key
        openers = {token for token in set(_TOKEN.findall(text)) if _opening(key, token) in self._lengths}
        tokens = list(_TOKEN.finditer(text)) if openers else []
        for position, token in enumerate(tokens):
            if token[0] in openers:
                yield from self._starting_at(text, tokens, position)

    def _starting_at(self, text: str, tokens: list[re.Match[str]], position: int) -> Iterator[Span]:
        lengths, form = self._lengths[_opening(self._key, tokens[position][0])], ""
        longest = max(lengths)
        for token in tokens[position : position + longest]:
            form = _extended(form, token[0])
            if len(form) > longest:
                return
            kind = self._kinds.get(_digest(self._key, form)) if len(form) in lengths else None
            if kind and not (form.isdecimal() and UNIT_AFTER.match(text, token.end())):
                yield Span(tokens[position].start(), token.end(), kind)


def _extended(form: str, token: str) -> str:
    word = _folded(token)
    if not form:
        return word.lstrip("0")
    return form + word if form[-1].isdecimal() or word.isdecimal() else f"{form} {word}"


@lru_cache(maxsize=1 << 16)
def _folded(token: str) -> str:
    letters = (char for char in unicodedata.normalize("NFKD", token) if not "\u0300" <= char <= "\u036f")
    return "".join(str(unicodedata.decimal(char, char)) for char in letters).casefold()


@lru_cache(maxsize=1 << 16)
def _opening(key: str, token: str) -> int:
    return _NUMBER_OPENING if token.isdecimal() else 1 + int(_digest(key, f"opening:{_folded(token)}")[:4], 16)


def _digest(key: str, form: str) -> str:
    return hashlib.blake2b(form.encode(), key=key.encode(), digest_size=12).hexdigest()
