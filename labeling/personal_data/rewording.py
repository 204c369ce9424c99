"""Finds a known birth date, number or name again where another turn words it differently."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product

from labeling.personal_data.kinds import Mark, Span
from labeling.personal_data.measurements import UNIT_AFTER

_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_UNITS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
_TEENS = [
    "tenth",
    "eleventh",
    "twelfth",
    "thirteenth",
    "fourteenth",
    "fifteenth",
    "sixteenth",
    "seventeenth",
    "eighteenth",
    "nineteenth",
]
_ORDINALS = [*_UNITS, *_TEENS, "twentieth", *(f"twenty {unit}" for unit in _UNITS), "thirtieth", "thirty first"]

_MONTH = "(?:sept|" + "|".join(f"{month[:3]}(?:{month[3:]})?" for month in _MONTHS) + r")(?![a-z])\.?"
_DAY = rf"(?:[0-3]?\d(?!\d)(?:st|nd|rd|th)?|{'|'.join(_ORDINALS).replace(' ', '[ -]')})"
_YEAR = r"(?:\d{4}|['’]?\d\d)(?![\d:])"
_DATES = [
    re.compile(rf"(?<![a-z\d]){pattern}", re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"(?P<d>{_DAY})[ ./-]*(?:of )?(?P<m>{_MONTH})(?:,?[ /-]*(?:of |in )?(?P<y>{_YEAR}))?",
        rf"(?P<m>{_MONTH})[ /-]*(?:the )?(?P<d>{_DAY})(?:,?[ /-]*(?:of |in )?(?P<y>{_YEAR}))?",
        rf"(?P<m>{_MONTH}),? (?:of )?(?P<y>\d{{4}})(?!\d)",
        rf"(?P<y>\d{{4}})[ ./年-]+(?P<m>\d\d?|{_MONTH})[ ./月-]+(?P<d>{_DAY})",
        r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)(?!\d)",
        rf"(?P<either>\d\d?)[ ./-]{{1,3}}(?P<other>\d\d?)[ ./-]{{1,3}}(?P<y>{_YEAR})",
        rf"(?P<either>\d\d)(?P<other>\d\d)(?P<y>{_YEAR})",
    )
]

_NUMBERS = {"record_number", "national_id", "phone", "card_number", "bank_account"}
_GROUP = re.compile(r"\d+")
_BETWEEN_GROUPS = re.compile(r"[\s()./‐-―-]{1,3}|[-/. ]?[A-Za-z]{1,3}[-/. ]?")
_LAST_DIGITS = re.compile(r"(?:\bend(?:ing|s)(?: in| with)?|\blast \w+(?: digits)?(?: are)?|[*x]{3})[ :-]*\Z", re.I)
_WORD = re.compile(r"[^\W\d_]{2,}")

Date = tuple[int | None, int, int | None]  # the year's last two digits, the month and the day


def rewordings(found: Mapping[str, str]) -> Iterator[Mark]:
    """Takes the values that a conversation is known to hold, each with its kind."""
    if born := {date for value, kind in found.items() if kind == "birth_date" for _, date in _dates(value)}:
        yield Mark("", "birth_date", partial(_same_dates, born))
    numbers = {_digits(value): kind for value, kind in found.items() if kind in _NUMBERS}
    if numbers := {digits: kind for digits, kind in numbers.items() if _is_telling(digits)}:
        yield Mark("", "record_number", partial(_same_numbers, numbers))
    names = (_WORD.findall(value) for value, kind in found.items() if kind == "name")
    if parts := {word.casefold() for words in names if len(words) > 1 for word in words}:
        yield Mark("", "name", partial(_parts_of_names, parts))


def usual_wordings(mark: Mark) -> set[str]:
    """Spells out what `rewordings` would find, for a mark whose own words cannot be kept."""
    wordings = {mark.text}
    if mark.kind == "name":
        wordings.update(_WORD.findall(mark.text))
    elif mark.kind in _NUMBERS and _is_telling(digits := _digits(mark.text)):
        wordings.add(digits)
    elif mark.kind == "birth_date":
        for _, (year, month, day) in _dates(mark.text):
            if day and 1 <= month <= len(_MONTHS) and day <= len(_ORDINALS):
                wordings.update(_spelt_dates(year, month, day))
    return wordings


def _spelt_dates(year: int | None, month: int, day: int) -> Iterator[str]:
    years = [] if year is None else [f"{century}{year:02}" for century in ("", "19", "20")]
    days = (f"{day}", f"{day:02}", f"{day}{_ORDINALS[day - 1][-2:]}", _ORDINALS[day - 1])
    for d, m, y in product(days, (_MONTHS[month - 1], _MONTHS[month - 1][:3]), ["", *years]):
        yield from (f"{d} {m} {y}", f"{d} of {m} {y}", f"{m} {d} {y}")
    for (d, m), y in product([(f"{day}", f"{month}"), (f"{day:02}", f"{month:02}")], years):
        yield from (f"{d} {m} {y}", f"{m} {d} {y}", f"{y} {m} {d}")


def _dates(text: str) -> Iterator[tuple[tuple[int, int], Date]]:
    """Every reading of every date, since 03/04 is March in one country and April in another."""
    for match in (match for pattern in _DATES for match in pattern.finditer(text)):
        parts = match.groupdict()
        year = int(parts["y"][-2:]) if parts["y"] else None
        if "either" in parts:
            yield match.span(), (year, int(parts["either"]), int(parts["other"]))
            yield match.span(), (year, int(parts["other"]), int(parts["either"]))
        else:
            month, day = _month(parts["m"]), _day(parts["d"]) if "d" in parts else None
            yield (match.start(), match.end() - match[0].endswith(".")), (year, month, day)
            if day and year is not None and len(parts["y"]) < 4 and not parts["m"].isdecimal():
                yield (match.start(), max(match.end("m"), match.end("d"))), (None, month, day)  # "4 March, 20 mg"


def _month(text: str) -> int:
    return int(text) if text.isdecimal() else [month[:3] for month in _MONTHS].index(text[:3].lower()) + 1


def _day(text: str) -> int:
    number = _GROUP.match(text)
    return int(number[0]) if number else _ORDINALS.index(text.lower().replace("-", " ")) + 1


def _same_dates(born: set[Date], text: str) -> Iterator[Span]:
    """Also the birthday without its year, and the month of birth without its day."""
    known = {
        form for year, month, day in born for form in ((year, month, day), (None, month, day), (year, month, None))
    }
    for (start, end), date in _dates(text):
        if date in known and not UNIT_AFTER.match(text, end):
            yield Span(start, end, "birth_date")


def _digits(value: str) -> str:
    return "".join(filter(str.isdecimal, value)).lstrip("0")


def _is_telling(digits: str) -> bool:
    """A short round number could be a dose when it comes up again, and 2024 a year."""
    return len(digits) > 4 or (len(digits) == 4 and int(digits) % 25 != 0 and digits[:2] not in ("19", "20"))


def _same_numbers(numbers: Mapping[str, str], text: str) -> Iterator[Span]:
    groups, longest = list(_GROUP.finditer(text)), max(map(len, numbers))
    endings = {digits[-4:]: kind for digits, kind in numbers.items()}
    for position, first in enumerate(groups):
        if first[0] in endings and _LAST_DIGITS.search(text[max(first.start() - 30, 0) : first.start()]):
            yield Span(*first.span(), endings[first[0]])
        digits, end = "", first.start()
        for group in groups[position : position + 2 * longest]:
            if len(digits) >= longest or (
                group is not first and not _BETWEEN_GROUPS.fullmatch(text, end, group.start())
            ):
                break
            digits, end = (digits + group[0]).lstrip("0"), group.end()
            if digits in numbers and not UNIT_AFTER.match(text, end):
                yield Span(first.start(), end, numbers[digits])


def _parts_of_names(parts: set[str], text: str) -> Iterator[Span]:
    """Only with a capital, so that Will Long leaves "it will not take long" alone."""
    for word in _WORD.finditer(text):
        if word[0][0].isupper() and word[0].casefold() in parts:
            yield Span(*word.span(), "name")
