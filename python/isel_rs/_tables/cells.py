"""What a column holds, and its cells as the f64 values that the core compares."""

import datetime as dt
import sys
from decimal import Decimal
from hashlib import blake2b
from numbers import Complex, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from isel_rs._tables.containers import Coded, Column, Plain

Kind = Literal["number", "date", "nominal"]

NUMBERS: tuple[type, ...] = (Real, Decimal)
BOOLEANS = (bool, np.bool_)
_TIMES = (dt.date, dt.time, dt.timedelta, np.datetime64, np.timedelta64)
_EXACT_INTEGERS = 2**53


class CellError(ValueError):
    """A cell that cannot be read. The caller knows which column it is in."""


def category_key(value: Any) -> float:
    """The number that stands for a category, as docs/reproducibility.md defines it."""
    if not isinstance(value, str):
        if isinstance(value, _TIMES):
            return _time_in_seconds(value)
        if isinstance(value, np.generic):
            value = value.item()
        if _is_exact_number(value):
            return float(value)
    text = value if isinstance(value, bytes) else str(value).encode(errors="surrogatepass")
    return float(int.from_bytes(blake2b(text, digest_size=8).digest(), "little") >> 11)


def _is_exact_number(value: Any) -> bool:
    is_number = issubclass(type(value), NUMBERS)
    return is_number and abs(value) <= sys.float_info.max and float(value) == value


def kind_of_type(cell_type: type) -> Kind:
    if issubclass(cell_type, _TIMES):
        return "date"
    is_number = issubclass(cell_type, Complex | Decimal) and not issubclass(cell_type, BOOLEANS)
    return "number" if is_number else "nominal"


def kind_of(column: Column) -> Kind:
    """Text, categories and booleans are nominal. A column that mixes kinds is an error."""
    if isinstance(column, Plain):
        letter = column.values.dtype.kind
        return "nominal" if letter == "b" else "date" if letter in "mM" else "number"
    if column.is_category:
        return "nominal"
    kinds = {kind_of_type(cell_type) for cell_type in set(map(type, column.distinct))}
    if len(kinds) <= 1:
        return kinds.pop() if kinds else "number"
    by_code = [kind_of_type(type(value)) for value in column.distinct]
    common = max(sorted(kinds), key=by_code.count)
    usual = by_code.index(common)
    stray = next(code for code, kind in enumerate(by_code) if kind != common)
    raise CellError(
        f"mixes values such as {column.distinct[usual]!r} with {column.distinct[stray]!r} in row "
        f"{column.first_row(stray)}. Make them one type (None or NaN is a missing value), or "
        "name the column in categorical_features"
    )


def holds_times(column: Column) -> bool:
    if isinstance(column, Plain):
        return column.values.dtype.kind in "mM"
    return bool(column.distinct) and isinstance(column.distinct[0], _TIMES)


def as_numbers(column: Column) -> NDArray[Any]:
    """The cells of a numeric column. Times are in seconds, and NaN is missing."""
    if isinstance(column, Plain):
        values = column.values
        if values.dtype.kind == "c":
            raise CellError("holds complex numbers. Complex data not supported")
        if values.dtype.kind in "mM":
            values = _seconds(values)
        if column.missing is not None and column.missing.any():
            return np.where(column.missing, np.nan, values)
        return values
    numbers = []
    for code, value in enumerate(column.distinct):
        try:
            numbers.append(_time_in_seconds(value) if isinstance(value, _TIMES) else float(value))
        except (TypeError, ValueError, OverflowError):
            raise CellError(
                f"is read as numeric, but row {column.first_row(code)} holds {value!r:.60}. "
                "Correct the value, or name the column in categorical_features"
            ) from None
    return _by_row(numbers, column)


def as_keys(column: Column) -> NDArray[Any]:
    """The cells of a nominal column: each category's key, and NaN where it is missing."""
    if isinstance(column, Coded):
        return _by_row([category_key(value) for value in column.distinct], column)
    values = column.values
    if values.dtype.kind in "iu" and (
        max(int(values.max(initial=0)), -int(values.min(initial=0))) > _EXACT_INTEGERS
    ):
        distinct, codes = np.unique(values, return_inverse=True)
        keys = as_keys(Coded(codes, distinct.tolist()))
        return as_numbers(Plain(keys, column.missing))
    return as_numbers(column)


def _by_row(by_code: list[float], column: Coded) -> NDArray[np.float64]:
    return np.array([*by_code, np.nan], np.float64).take(column.codes)


def _seconds(times: NDArray[Any]) -> NDArray[np.float64]:
    """Whole seconds plus a fraction, so that an instant is the same number in every unit."""
    whole = times.astype(f"{times.dtype.kind}8[s]")
    seconds: NDArray[np.float64] = whole.view(np.int64).astype(np.float64)
    seconds += (times - whole) / np.timedelta64(1, "s")  # NaT gives NaN
    return seconds


def _time_in_seconds(value: Any) -> float:
    if isinstance(value, np.generic):
        return float(_seconds(np.array([value]))[0])
    if isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date(1970, 1, 1), value)
    if isinstance(value, dt.datetime):
        value = value - dt.datetime(1970, 1, 1, tzinfo=dt.timezone.utc if value.tzinfo else None)
    elif isinstance(value, dt.date):
        value = value - dt.date(1970, 1, 1)
    nanoseconds = value.microseconds * 1000 + getattr(value, "nanoseconds", 0)
    return float(value.days * 86400 + value.seconds + nanoseconds / 1e9)
