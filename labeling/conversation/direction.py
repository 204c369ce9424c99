"""Which way a paragraph reads. A browser goes by its first letter, which is wrong for Arabic after a drug's name."""

import re
import unicodedata
from collections.abc import Iterator
from html import escape

from django.utils.safestring import SafeString, mark_safe

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]")
_PARAGRAPH = re.compile(r"[^\n]+")
# Under a half, because Latin names are commoner in Arabic or Hebrew than the other way round.
_SHARE_OF_WORDS = 0.4
_WORDS_READ = 300


def direction(text: str) -> str:
    """`rtl` or `ltr`, by how its words are written."""
    if not _RIGHT_TO_LEFT.search(text):
        return "ltr"
    kinds = [kind for word in text.split(maxsplit=_WORDS_READ)[:_WORDS_READ] if (kind := _first_letter(word))]
    return "rtl" if sum(kind != "L" for kind in kinds) > _SHARE_OF_WORDS * len(kinds) else "ltr"


def direction_cue(paragraph: str) -> str:
    """HTML to put before it. The style sheet gives that an invisible first letter, so the text itself stays exact."""
    return f'<span class="reads-{direction(paragraph)}"></span>' if _RIGHT_TO_LEFT.search(paragraph) else ""


def direction_cues(text: str) -> Iterator[tuple[int, str]]:
    """The position and cue of each paragraph that needs one."""
    for paragraph in _PARAGRAPH.finditer(text) if _RIGHT_TO_LEFT.search(text) else ():
        if cue := direction_cue(paragraph[0]):
            yield paragraph.start(), cue


def paragraphs(text: str) -> SafeString:
    """Anyone's text as HTML, for an element of the class `exact`."""
    return mark_safe("\n".join(direction_cue(line) + escape(line) for line in text.split("\n")))


def _first_letter(word: str) -> str:
    return next((kind for kind in map(unicodedata.bidirectional, word) if kind in ("L", "R", "AL")), "")
