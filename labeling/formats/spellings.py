"""Numbers and times as people write them. Where one value can be read two ways, the rest of its column decides."""

import math
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, tzinfo

from labeling.formats.records import BadRecord, FileError
from labeling.formats.values import shown, text_of

Column = Callable[[], Iterable[object]]

_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "–", "—"}
_GROUPED = {
    "point": re.compile(r"[+-]?(\d{1,3}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?(e[+-]?\d+)?"),
    "comma": re.compile(r"[+-]?(\d{1,3}(\.\d{3})+|\d*)(,\d*)?(e[+-]?\d+)?"),
}
_TWO_WAY_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_DAY_AND_MONTH = re.compile(r"(?:[^\W\d]+,? )?(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_TIME_AS_NUMBER = re.compile(r"\d++([.,]\d+)?(e\+?\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 - a spreadsheet's days are in no time zone
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}


class Numbers:
    """Reads one column of numbers. `decimal` is "point", "comma" or empty for not known."""

    def __init__(self, column: Column, decimal: str = "", *, commas_likely: bool = False) -> None:
        self.column = column
        self.decimal = decimal
        self.commas_likely = commas_likely

    def __call__(self, value: object) -> float | None:
        if value is None:
            return None
        try:
            number = float(value) if isinstance(value, int | float) else self._parse(value)
        except (ValueError, OverflowError) as error:
            if isinstance(error, FileError):
                raise
            raise BadRecord(f"{shown(value)} is not a number") from None
        if number is not None and math.isinf(number):
            raise BadRecord(f"{shown(value)} is not a finite number")
        return None if number is None or math.isnan(number) else number

    def _parse(self, value: object) -> float | None:
        text = _compact(value)
        if text in _NO_VALUE:
            return None
        scale, text = (100, text[:-1]) if text.endswith("%") else (1, text)
        if _TWO_WAY_NUMBER.fullmatch(text) and ("," in text or self.commas_likely or self.decimal):
            mark = self.decimal = self.decimal or self._settle(value)
        else:
            mark = _decimal_mark(text)
        if not _GROUPED[mark].fullmatch(text):
            raise ValueError(text)
        plain = text.replace(",", "") if mark == "point" else text.replace(".", "").replace(",", ".")
        return float(plain) if scale == 1 else round(float(plain) / scale, 15)

    def _settle(self, value: object) -> str:
        for text in map(_compact, self.column()):
            if re.fullmatch(r"[+-]?[\d.,]*[.,]\d+", text) and not _TWO_WAY_NUMBER.fullmatch(text):
                return _decimal_mark(text)
        raise FileError(
            f"{shown(value)} could have a decimal mark or a thousands mark. Set decimal to comma or point",
            setting="decimal",
        )


def _compact(value: object) -> str:
    return (
        "".join(unicodedata.normalize("NFKC", text_of(value)).split())
        .lower()
        .replace("−", "-")
        .replace("'", "")
        .replace("’", "")
    )


def _decimal_mark(text: str) -> str:
    if text.count(",") > 1 or text.count(".") > 1:
        return "point" if text.count(",") > 1 else "comma"
    return "comma" if text.rfind(",") > text.rfind(".") else "point"


class Times:
    """Reads one column of times. `order` is "day_first", "month_first" or empty for not known."""

    def __init__(self, column: Column = tuple, order: str = "", zone: tzinfo = UTC) -> None:
        self.column = column
        self.order = order
        self.zone = zone

    def __call__(self, value: object) -> datetime | None:
        if value is None or (text := text_of(value).strip()).lower() in _NO_VALUE:
            return None
        try:
            moment = self._parse(text)
            moment = (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).astimezone(UTC)
        except (FileError, BadRecord):
            raise
        except (ValueError, ArithmeticError, OSError):
            raise BadRecord(f"{shown(value)} is not a date or time") from None
        if not 1900 <= moment.year <= 2200:
            raise BadRecord(f"{shown(value)} is not a date between 1900 and 2200")
        return moment

    def _parse(self, text: str) -> datetime:
        if _TIME_AS_NUMBER.fullmatch(text):
            return _from_number(text)
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return self._parse_spelt(" ".join(text.split()))

    def _parse_spelt(self, text: str) -> datetime:
        from dateutil import parser

        if len(text) > 80:
            raise ValueError(text)
        day_first = False
        if parts := _DAY_AND_MONTH.match(text):
            own = _order_of(parts)
            if not self.order and (own or parts[1].lstrip("0") != parts[3].lstrip("0")):
                self.order = own or self._settle(text, dotted=parts[2] == ".")
            if own and own != self.order:
                raise BadRecord(f"{text!r} does not fit the other dates, which are read as {self.order}")
            day_first = self.order == "day_first"
        # dateutil reads "UTC+2" the POSIX way, as two hours behind, and knows 年月日 not at all.
        text = re.sub(r"(?:UTC|GMT)(?=[+-]\d)", "", re.sub("[年月]", "-", text).replace("日", " "))
        zones = {name: hours * 3600 for name, hours in _ZONE_HOURS.items()}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", parser.UnknownTimezoneWarning)
            # Two different defaults show whether the text itself gives the year, month and day.
            first, second = (
                parser.parse(text, default=datetime(*day), dayfirst=day_first, tzinfos=zones)  # noqa: DTZ001
                for day in ((2000, 1, 1), (2004, 3, 3))
            )
        if first != second or (not first.tzinfo and re.search(r"\d (?![AP]M$)[A-Z]{3,5}$", text)):
            raise ValueError(text)
        return first

    def _settle(self, text: str, *, dotted: bool) -> str:
        for value in self.column():
            if (parts := _DAY_AND_MONTH.match(text_of(value).strip())) and (order := _order_of(parts)):
                return order
        if dotted:
            return "day_first"
        raise FileError(
            f"the date {text!r} could have the day or the month first. Set dates to day_first or month_first",
            setting="dates",
        )


def _order_of(parts: re.Match[str]) -> str:
    first, second = int(parts[1]), int(parts[3])
    return "day_first" if second <= 12 < first <= 31 else "month_first" if first <= 12 < second <= 31 else ""


def _from_number(text: str) -> datetime:
    if re.fullmatch(r"(19|20)\d{6}(\d{6})?", text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    number = float(text.replace(",", "."))
    if 20_000 < number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if not 1e8 <= number < 1e20:
        raise ValueError(text)
    while number >= 1e11:  # milliseconds, microseconds or nanoseconds since 1970
        number /= 1000
    return datetime.fromtimestamp(number, UTC)
