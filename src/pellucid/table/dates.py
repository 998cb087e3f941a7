"""Dates as numbers of days since 1970-01-01, in UTC."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from pellucid.arrays import Array, Floats
from pellucid.errors import PellucidError
from pellucid.table.schema import DateOrder

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_DAY = timedelta(days=1)
_FIRST_SHORT_YEAR = 69  # as in POSIX, 69 is 1969 and 68 is 2068
# Spelt out, since the calendar module's names follow the locale.
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for n in (3, 4, 9)}

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:|$)|\d{8}$")
_TIME = (
    r"(?:(?:[T:]|,? (?:at )?)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?:Z|UTC|GMT)?(?P<zone>[+-]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY_OF_MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?(?: of)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = [
    re.compile(form + _TIME, re.IGNORECASE | re.ASCII)
    for form in (
        r"(?!\d\.|\d\d\.\d\.\d\d$)(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)" + _YEAR,  # not 1.2.10
        r"(?P<first>\d\d?)\. ?(?P<second>\d\d?)\. ?(?P<year>\d{4})\.?",
        r"(?P<year>\d{4})[.年] ?(?P<month>\d\d?)[.月] ?(?P<day>\d\d?)[.日]?",
        r"(?P<year>\d{4})[- /](?P<month>[a-z]{3,9})[- /](?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        _WEEKDAY + _DAY_OF_MONTH + r"[- /]?(?P<month>[a-z]{3,9})[.,]?[- /]?" + _YEAR,
        _WEEKDAY + r"(?P<month>[a-z]{3,9})\.?[- ]" + _DAY_OF_MONTH + r",?[- ]" + _YEAR,
        r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)",
        r"(?P<month>[a-z]{3,9})[- ](?P<year>\d{4})",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
    )
]
_YEAR_LAST = re.compile(r"( \d\d:\d\d:\d\d(?: UTC| GMT)?)( \d{4})$")  # as C's ctime writes it


def format_date(days: float) -> str:
    """Give the ISO date, with the time only when it is not midnight."""
    moment = np.datetime64(round(days * 86_400_000), "ms")
    return str(moment).removesuffix(".000").removesuffix("T00:00:00").replace("T", " ")


def to_days(moments: Array) -> Floats:
    """Turn datetime64 values into days, with NaN for NaT."""
    return np.asarray((moments.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D"))


def parse_dates(texts: Sequence[str]) -> tuple[Floats, Floats]:
    """Read the texts day first and month first. Either reading has NaN where it finds no date."""
    readings = np.array([_readings(text.strip()) for text in texts]).reshape(-1, 2)
    return readings[:, 0], readings[:, 1]


def find_order(day_first: Floats, month_first: Floats, column: str, cure: str) -> DateOrder:
    """Tell which reading the dates themselves prove, or "" if both are the same."""
    if np.array_equal(day_first, month_first, equal_nan=True):
        return ""
    only_day_first = (np.isnan(month_first) & ~np.isnan(day_first)).any()
    only_month_first = (np.isnan(day_first) & ~np.isnan(month_first)).any()
    if only_day_first != only_month_first:
        return "dmy" if only_day_first else "mdy"
    found = "mixes day-first and month-first dates" if only_day_first else "has dates that may be day or month first"
    raise PellucidError(f"Column {column!r} {found}. {cure}")


def _readings(text: str) -> tuple[float, float]:
    if _ISO.match(text) and (days := _from_iso(text)) == days:
        return days, days
    text = " ".join(text.split())
    if ":" in text:
        text = _YEAR_LAST.sub(r"\2\1", text)
    for form in _FORMS:
        if match := form.fullmatch(text):
            parts = match.groupdict()
            if "first" in parts:
                first, second = parts["first"], parts["second"]
                return _from_parts(parts, first, second), _from_parts(parts, second, first)
            days = _from_parts(parts, parts.get("day", "1"), parts["month"])
            return days, days
    return np.nan, np.nan


def _from_parts(parts: dict[str, str], day: str, month: str) -> float:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= _FIRST_SHORT_YEAR else 2000
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "p")
    date = f"{year:04}-{_MONTHS.get(month.lower(), month):0>2}-{day:0>2}"
    return _from_iso(f"{date}T{hour:02}{parts['rest'] or ':00'}{parts['zone'] or ''}")


def _from_iso(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return np.nan
    return (moment - (_UTC_EPOCH if moment.tzinfo else _EPOCH)) / _DAY
