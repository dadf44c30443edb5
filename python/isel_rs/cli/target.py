"""The target column as classes or as values, checked and in the words of the command."""

from __future__ import annotations

import argparse
from math import sqrt
from typing import TYPE_CHECKING

from isel_rs._text import count
from isel_rs.io.errors import ReadError

if TYPE_CHECKING:
    import pandas as pd

    from isel_rs.io.source import Source

# Labels with fractions and more values than this are a measurement.
_MOST_FRACTIONAL_CLASSES = 20


def read_target(
    source: Source, y: pd.Series, args: argparse.Namespace, *, takes_values: bool
) -> tuple[pd.Series, bool]:
    """The target that `split` gave, and whether it holds classes rather than values."""
    if args.target_type == "values":
        y = _as_values(source, y)
    elif args.target_type is None and takes_values and not is_listed(str(y.name), args.nominal):
        y = _respelled(source, y)
    is_open = args.target_type is None and takes_values
    has_classes = args.target_type != "values" and not (is_open and _is_measure(y))
    _check_missing(source, y, args.unlabelled, "class" if has_classes else "target")
    if not has_classes and args.unlabelled == "infer":
        raise ReadError(
            f"--unlabelled infer infers classes, but the target, {y.name!r}, holds values. Give "
            "--unlabelled keep or drop, or if these are classes, --target-type classes"
        )
    if not has_classes:
        return _finite(source, y.astype(float)), False
    if args.target_type is None:
        _check_classes(y)
    if y.dtype.kind == "f":
        is_whole = (y.dropna() % 1 == 0).all() and y.abs().max() < 2**53
        y = y.astype("Int64" if is_whole else "category")
    if args.target_type == "classes" and y.dtype.kind in "iu" and _is_measure(y):
        y = y.astype("category")
    return y, True


def describe(source: Source, y: pd.Series, has_classes: bool, args: argparse.Namespace) -> str:
    is_named = args.target or source.target
    chosen = "" if is_named else " (the last column; --target names another)"
    if has_classes:
        return f"Class: {y.name!r}{chosen}, with {count(y.nunique(), 'value')}."
    other = "" if args.target_type else " (--target-type classes overrules this)"
    return f"Target: {y.name!r}{chosen}, as values from {y.min():g} to {y.max():g}{other}."


def is_listed(column: str, entries: list[str]) -> bool:
    """Whether a flag such as `--use A,B` names the column."""
    names = (name for entry in entries for name in (entry, *entry.split(",")))
    return column.strip().casefold() in (name.strip().casefold() for name in names)


def _respelled(source: Source, y: pd.Series) -> pd.Series:
    """As classes, 12.5 and 12.50 are two. With this many spellings they are more likely amounts."""
    if y.dtype != "category" or y.nunique() <= max(_MOST_FRACTIONAL_CLASSES, 2 * sqrt(len(y))):
        return y
    numbers = source.column(source.names.index(y.name), "auto").rename(y.name)
    return numbers if _is_measure(numbers) else y


def _as_values(source: Source, y: pd.Series) -> pd.Series:
    if y.dtype.kind in "iufb":
        return y
    if y.dtype.kind in "mM":
        raise ReadError(f"the target, {y.name!r}, holds dates or times. Convert them to numbers")
    numbers = source.column(source.names.index(y.name), "numeric").rename(y.name)
    if (is_stray := (numbers.isna() & y.notna()).to_numpy()).any():
        row = int(is_stray.argmax())
        raise ReadError(
            f"{source.place(row)}: {str(y.iloc[row])[:60]!r} in the target, {y.name!r}, is not a "
            "number. Correct it, or name the column in `numeric` (such cells are then missing)"
        )
    return numbers


def _finite(source: Source, y: pd.Series) -> pd.Series:
    if (is_infinite := (y.abs() == float("inf")).to_numpy()).any():
        row = int(is_infinite.argmax())
        raise ReadError(f"the target, {y.name!r}, is {y.iloc[row]} in {source.place(row)}")
    return y


def _check_missing(source: Source, y: pd.Series, unlabelled: str | None, noun: str) -> None:
    missing = y.isna().to_numpy().nonzero()[0]
    if len(missing) == len(y):
        raise ReadError(
            f"the {noun}, {y.name!r}, is missing in every row. Name another --target, or select "
            "with --no-target"
        )
    if len(missing) and unlabelled is None:
        places = ", ".join(source.place(row) for row in missing[:5])
        more = f" and {len(missing) - 5:,} more" if len(missing) > 5 else ""
        hint = ", or infer. If NA is a class, give --missing '?'" if noun == "class" else ""
        raise ReadError(
            f"the {noun}, {y.name!r}, is missing in {places}{more}. "
            f"Fill it in, or give --unlabelled keep or drop{hint}"
        )


def _has_many_fractions(y: pd.Series) -> bool:
    has_many = y.dtype.kind == "f" and y.nunique() > _MOST_FRACTIONAL_CLASSES
    return bool(has_many and (y % 1 > 0).any())


def _is_distinct(y: pd.Series) -> bool:
    return bool(y.nunique() == y.count() > _MOST_FRACTIONAL_CLASSES)


def _is_measure(y: pd.Series) -> bool:
    from isel_rs._tables.labels import is_amount

    if y.dtype.kind not in "iuf":
        return False
    if _has_many_fractions(y) or _is_distinct(y):
        return True
    counts = y.value_counts().sort_index()
    return is_amount(counts.index.to_numpy(float), counts.to_numpy())


def _check_classes(y: pd.Series) -> None:
    values, labelled = y.nunique(), y.count()
    other = ". For values, use CoresetSelector, the default method" * (y.dtype.kind in "iuf")
    if _has_many_fractions(y) or _is_distinct(y):
        raise ReadError(
            f"{y.name!r} has {values:,} values in {labelled:,} rows, so it does not look like a "
            f"class. Name the class with --target{other}"
        )
    if _is_measure(y):
        raise ReadError(
            f"{y.name!r} has {values:,} different numbers in {labelled:,} rows, so it looks "
            "continuous, like a price, and not like a class. Name the class with --target; "
            f"if these are classes, name the column in --nominal too{other}"
        )
