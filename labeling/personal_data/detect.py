import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from labeling.personal_data import measurements, phones
from labeling.personal_data.kinds import Mark, Span

if TYPE_CHECKING:
    from labeling.personal_data.rules import Rule

# Scripts written without spaces have no word boundary to require.
_SPACED_LETTER = r"[^\W_\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]"
# Patterns with it are slow to compile, so `re` does that when they are first used.
_INSIDE_A_WORD = f"(?<={_SPACED_LETTER}){_SPACED_LETTER}"

_WHEN = r"(?i:\d\d?(?:am|pm|l)|noon|night|bedtime)\."  # as in "5mg@8am.Repeat"
_DOMAIN = rf"@(?!{_WHEN})(?:(?:{_SPACED_LETTER}|-){{1,63}}\.){{1,8}}(?:(?!\d){_SPACED_LETTER}){{2,24}}"
_MAILBOX_REVERSED = rf"(?:{_SPACED_LETTER}|[._%+'-])*{_SPACED_LETTER}"

# Every rule needs four digits close together, a day and a year around a month, or a Medicare number's mix. This picks
# the few places where the rules are worth trying.
_NUMBER = re.compile(
    r"[0-9](?:(?:[ ().,/-]{0,3}[0-9]){3,}|[a-z]{0,2}[ /-]?(?:of )?[A-Za-z]{3,9}[ ,'./-]{0,3}[0-9]{2,4}"
    r"|(?:st|nd|rd|th),? '?[0-9]{2,4}|[ -]?[A-Z]{2}[0-9]{2})"
)
_WORD = re.compile(r"\S+")
_SHORTEST_SHAPE = 6
_REACH_BEFORE, _REACH_AFTER = 64, 32

# One character for one, so that positions hold: other scripts' digits, and typographic spaces and dashes.
_DIGIT_ZEROS = "０٠۰०"
_PLAIN = {chr(ord(zero) + n): str(n) for zero in _DIGIT_ZEROS for n in range(10)}
_PLAIN |= dict.fromkeys("\u00a0\u2009\u202f", " ") | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014", "-")
_PLAIN |= {"’": "'", "：": ":"}
_FANCY = re.compile(f"[{''.join(_PLAIN)}]")

# In an outline, letters are lower case, separators are gone, and a digit, or the byte that starts one, is "0".
_DIGIT_BYTES = b"0123456789" + bytes(zero.encode()[0] for zero in _DIGIT_ZEROS)
_OUTLINE = bytes.maketrans(_DIGIT_BYTES, b"0" * len(_DIGIT_BYTES)).lower()
_DROPPED = b" ().,/-" + bytes(byte for byte in range(128, 256) if byte not in _DIGIT_BYTES)
_LABELS = (b"dob", b"born", b"birth", b"bday", b"medicare", b"mbi")  # of values with fewer than four digits in a row


def find(text: str, marks: Iterable[Mark] = ()) -> list[Span]:
    """The personal data in a text, in order and without overlaps."""
    spans = [*_emails(text)] if "@" in text else []
    if _may_hold_a_number(text):
        plain = text if text.isascii() else _FANCY.sub(lambda match: _PLAIN[match[0]], text)
        spans += _numbers(plain)
        if "  " in plain or "\n" in plain or "\t" in plain:
            taken = {position for span in spans for position in range(span.start, span.end)}
            spans += [span for span in _announced_across_gaps(plain) if span.start not in taken]
    if marks:
        spans += find_marked(text, marks)
    return _joined(spans) if len(spans) > 1 else spans


def find_marked(text: str, marks: Iterable[Mark]) -> list[Span]:
    """The same, without what the detector finds by itself."""
    spans: list[Span] = []
    for mark in marks:
        if mark.search:
            spans += mark.search(text)
        elif mark.text.strip():
            spans += _whole_words(text, mark)
    return _joined(spans) if len(spans) > 1 else spans


def _emails(text: str) -> Iterator[Span]:
    for domain in re.finditer(_DOMAIN, text):
        # Read backwards from the "@", so that the text is not searched from every position.
        if mailbox := re.match(_MAILBOX_REVERSED, text[max(domain.start() - 64, 0) : domain.start()][::-1]):
            yield Span(domain.start() - mailbox.end(), domain.end(), "email")


def _may_hold_a_number(text: str) -> bool:
    """Rules out most text many times faster than a pattern can."""
    outline = text.encode(errors="replace").translate(_OUTLINE)
    if b"0" not in outline:
        return False
    outline = outline.translate(None, _DROPPED)
    return b"0000" in outline or (b"00" in outline and any(word in outline for word in _LABELS))


def _announced_across_gaps(text: str) -> Iterator[Span]:
    """Where a wrapped line or a double space splits a label or its value. Shapes would join a table's cells."""
    starts = None
    for span in _numbers(" ".join(text.split()), only_announced=True):
        starts = starts or [at for word in _WORD.finditer(text) for at in range(word.start(), word.end() + 1)]
        yield Span(starts[span.start], starts[span.end - 1] + 1, span.kind)


def _numbers(text: str, *, only_announced: bool = False) -> Iterator[Span]:
    for start, end, longest in _windows(text):
        lead_in = text[start : end - _REACH_AFTER].lower()
        for rule in _rules(with_shapes=longest >= _SHORTEST_SHAPE and not only_announced):
            if rule.label and not rule.label.search(lead_in):
                continue
            for match in rule.pattern.finditer(text, start, end):
                if span := _accepted(rule, text, *match.span("value")):
                    yield span


@cache
def _rules(*, with_shapes: bool) -> tuple["Rule", ...]:
    # They are slow to compile, and many commands that import this module mask nothing.
    from labeling.personal_data.rules import ANNOUNCED, ANNOUNCED_PHONE, SHAPES

    return (*ANNOUNCED, ANNOUNCED_PHONE, *SHAPES) if with_shapes else ANNOUNCED


def _windows(text: str) -> list[tuple[int, int, int]]:
    """The stretches around numbers that are not measurements, each with the length of its longest number."""
    windows: list[tuple[int, int, int]] = []
    for number in _NUMBER.finditer(text):
        length = number.end() - number.start()
        if length < 2 * _SHORTEST_SHAPE and measurements.UNIT_AFTER.match(text, number.end()):
            continue
        start = max(number.start() - _REACH_BEFORE, 0)
        if windows and start <= windows[-1][1]:
            start, _, longest = windows.pop()
            length = max(length, longest)
        windows.append((start, number.end() + _REACH_AFTER, length))
    return windows


def _accepted(rule: "Rule", text: str, start: int, end: int) -> Span | None:
    before = text[max(start - _REACH_BEFORE, 0) : start]
    if measurements.CATALOGUE_BEFORE.search(before) or measurements.follows_a_quantity(before):
        return None
    # A greedy pattern may have run on into the next number, as in "+44 20 7946 0958 20 mg": give groups back.
    while end > start:
        value = text[start:end]
        if rule.kind == "phone" and (measurements.is_timetable(value) or phones.is_helpline(value, before)):
            return None
        if not measurements.UNIT_AFTER.match(text, end) and rule.check(value):
            return Span(start, end, rule.kind)
        end = text.rfind(" ", start, end) if rule.kind in ("phone", "bank_account") else start
    return None


def _whole_words(text: str, mark: Mark) -> Iterator[Span]:
    pattern, inside_a_word, position = _mark_pattern(mark.text), re.compile(_INSIDE_A_WORD), 0
    while match := pattern.search(text, position):
        if inside_a_word.match(text, match.start()) or inside_a_word.match(text, match.end()):
            position = match.start() + 1
        else:
            position = match.end()
            yield Span(*match.span(), mark.kind)


@lru_cache(maxsize=1024)
def _mark_pattern(marked: str) -> re.Pattern[str]:
    """Without the word boundaries, whose character classes would take milliseconds to compile for every value."""
    return re.compile(r"\s+".join(map(re.escape, marked.split())), re.IGNORECASE)


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return joined
