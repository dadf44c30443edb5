"""Dates as people write them."""

from __future__ import annotations

import re

import pandas as pd

_DAY = (
    r"\d{4}-\d\d?-\d\d?|\d{4}/\d\d?/\d\d?|\d\d?[./-]\d\d?[./-]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?[ -]MONTH[ -]\d\d(?:\d\d)?|MONTH \d\d?,? \d{4}"
).replace("MONTH", "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*")
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?"
#: What a date looks like, whichever of its numbers is the month.
PATTERN = rf"(?:{_DAY})(?:[T ]{_TIME})?"
#: A time of day, or a length of time.
CLOCK = r"\d{1,3}:[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?"

_YEAR_LAST = re.compile(r"(\d\d?)[./-](\d\d?)[./-]")


def day_comes_first(cells: list[str]) -> bool | None:
    """Whether 01/02/2024 is in February; None if the cells allow both."""
    pairs = {(int(at[1]), int(at[2])) for cell in cells if (at := _YEAR_LAST.match(cell))}
    by_day, by_month = sum(a > 12 for a, _ in pairs), sum(b > 12 for _, b in pairs)
    if by_day or by_month:
        return by_day > by_month
    if all(a == b for a, b in pairs):
        return False
    # Nobody who writes dates with dots puts the month first.
    return True if all("." in cell[:3] for cell in cells) else None


def to_dates(cells: list[str], day_first: bool) -> pd.Series:
    """The instants in UTC; NaT for a cell that is no date in this order of day and month."""
    day, month = (1, 2) if day_first else (2, 1)

    def month_first(cell: str) -> str:
        # Left to itself, pandas would swap day and month wherever only that gives a date.
        if not (at := _YEAR_LAST.match(cell)):
            return cell
        return f"{at[month]}/{at[day]}/{cell[at.end() :]}" if 0 < int(at[month]) <= 12 else ""

    dates = by_format(cells, "ISO8601")
    return by_format(list(map(month_first, cells)), "mixed") if dates.hasnans else dates


def to_durations(cells: list[str]) -> pd.Series:
    """Hours and minutes, with or without seconds."""
    return pd.Series(pd.to_timedelta([cell + ":00" * (cell.count(":") == 1) for cell in cells]))


def by_format(cells: list[str], date_format: str) -> pd.Series:
    """The instants in UTC; NaT for a cell that does not have this format."""
    text = pd.Series(cells, dtype=object)
    return pd.to_datetime(text, format=date_format, errors="coerce", utc=True).dt.tz_localize(None)
