"""Dates and times as people write them."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from isel_rs.io.errors import ReadError
from isel_rs.io.source import Rows
from isel_rs.io.strings import bounds_of, joined, matches, pieces

_BATCH = 2**16
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY = (
    r"\d{4}(?:-\d\d?-|/\d\d?/|\.\d\d\.)\d\d?|\d\d?[./-]\d\d?[./-]\d{4}|\d\d?/\d\d?/\d\d"
    r"|[0-3]\d\.(?:0[1-9]|1[0-2])\.\d\d|[0-3]\d-[0-3]\d-\d\d"
    r"|\d\d?[ -]MONTH[ -]\d\d(?:\d\d)?|MONTH \d\d?,? \d{4}"
).replace("MONTH", f"(?i:{'|'.join(_MONTHS)})[a-zA-Z]{{0,6}}")
#: A time of day, or a length of time.
CLOCK = r"\d{1,3}:[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?(?i: ?[ap]m)?"
#: What a date looks like, whichever of its numbers is the month.
PATTERN = rf"(?:{_DAY})(?:(?:T|,? ){CLOCK} ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
_FIELDS = re.compile(
    r"(?:(\w+)[-/. ](\w+)[-/., ]+(\d+))?[T, ]*(?:(\d+):(\d+)(?::(\d+)(?:\.(\d{1,6})\d*)?)?"
    r" ?(?i:(?P<half>[ap])m)? ?(?:(?P<sign>[+-])(\d\d):?(\d\d)?)?)?"
)


def parse(cells: pa.Array) -> NDArray[Any] | None:
    """Instants in UTC, with NaT for what is not one; None if the day or month could be first.

    Arrow's `strptime` is no use here: it takes one format, and no fractions of a second.
    """
    year, month, day = np.zeros((3, len(cells)), np.int16)
    clock, (unclear, short) = np.zeros(len(cells), "m8[us]"), np.zeros((2, len(cells)), bool)
    for layout, rows in _by_layout(cells):
        found = _FIELDS.match(layout)
        assert found is not None
        text = np.frombuffer(joined(cells.take(rows)), np.uint8).reshape(len(rows), -1)
        # The date's three parts, as written, and then the time's.
        a, b, c, hour, minute, second, part, *_, zone_hour, zone_minute = (
            _field(text, found, group) for group in range(1, 12)
        )
        if found["half"]:
            hour = np.where(hour > 12, 24, hour % 12 + 12 * (found["half"] in "Pp"))
        zone = (60 * zone_hour + zone_minute) * (-1 if found["sign"] == "-" else 1)
        seconds = 60 * (60 * hour + minute - zone) + second
        clock[rows] = seconds.astype(np.int64) * 10**6 + part * 10 ** (6 - len(found[7] or ""))
        b = b * ((hour < 24) & (minute < 60) & (second < 60))  # 0 makes the date invalid
        is_year_first = found[1] == "1111"
        fields = (a, b, c) if is_year_first else (c, b, a) if found[2].isalpha() else (c, a, b)
        year[rows], month[rows], day[rows] = fields
        short[rows] = not is_year_first and len(found[3]) == 2
        unclear[rows] = not is_year_first and (found[1] + found[2]).isdigit()
    by_day, by_month = (np.count_nonzero(unclear & (each > 12)) for each in (month, day))
    # Nobody who writes dates with dots puts the month first.
    if by_day > by_month or (not by_month and matches(cells[:1_000], r"\d\d?\..*").all()):
        month, day = np.where(unclear, day, month), np.where(unclear, month, day)
    elif not by_month and (unclear & (month != day)).any():
        return None
    if short.any():
        year[short] += np.where(year[short] < _pivot(np.unique(year[short])), 2000, 1900)
    months = 12 * (year.astype(np.int32) - 1970) + month - 1
    firsts = np.arange(months.min(), months.max() + 2).astype("M8[M]").astype("M8[us]")
    months -= months.min()
    instants = firsts[months] + (day - 1).astype("m8[D]")
    is_valid = (month >= 1) & (month <= 12) & (day >= 1) & (instants < firsts[months + 1])
    return np.where(is_valid, instants + clock, np.datetime64("NaT", "us"))


def _by_layout(cells: pa.Array) -> Iterator[tuple[str, Rows]]:
    """Batches of dates of one pattern. Each comes with the pattern, in which every digit is 1."""
    for start in range(0, len(cells), _BATCH):
        batch = cells[start : start + _BATCH]
        ones = bytes(joined(batch)).translate(bytes.maketrans(b"0123456789", b"1" * 10))
        coded = pieces(ones, bounds_of(batch) - bounds_of(batch)[0]).dictionary_encode()
        for code in np.flatnonzero(matches(coded.dictionary, PATTERN)):
            rows = start + np.flatnonzero(np.equal(coded.indices, code))
            yield coded.dictionary[code].as_py(), rows


def _field(text: NDArray[np.uint8], found: re.Match[str], group: int) -> NDArray[np.int32]:
    """Each row's number for a group of `_FIELDS`; 0 if the layout lacks it."""
    if (name := (found[group] or "")[:3].lower()) in _MONTHS:
        return np.full(len(text), _MONTHS.index(name) + 1, np.int32)
    value = np.zeros(len(text), np.int32)
    for at in range(*found.span(group)):
        value = 10 * value + (text[:, at] - ord("0")).astype(np.int32)
    return value


def _pivot(years: NDArray[Any]) -> int:
    """The first two-digit year of the 1900s: POSIX's 69, unless that would split a run of years."""
    gaps = np.diff(years, prepend=years[-1] - 100)
    at = np.searchsorted(years, 69) % len(years)
    return int(years[gaps.argmax()]) if gaps[at] <= 10 and gaps[at] < gaps.max() else 69


def to_durations(cells: pa.Array) -> pd.Series:
    """Hours and minutes, with or without seconds."""
    texts = [cell.upper().rstrip("APM ") for cell in cells.to_pylist()]
    times = pd.Series(pd.to_timedelta([text + ":00" * (text.count(":") == 1) for text in texts]))
    half, is_late = np.timedelta64(12, "h"), matches(cells, "(?i).*pm")
    return times.mask(matches(cells, "(?i).*m"), times % half + half * is_late)


def by_format(cells: list[str], date_format: str) -> pd.Series:
    """The instants in UTC; NaT for a cell that does not have this format."""
    text = pd.Series(cells, dtype=object).replace(["now", "today"], "")  # pandas would parse these
    try:
        instants = pd.to_datetime(text, format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise ReadError(f"the date format {date_format!r} is not valid: {error}") from None
    return instants.dt.tz_localize(None)
