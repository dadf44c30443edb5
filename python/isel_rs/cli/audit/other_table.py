"""The table of `--against`, read so that its cells equal those of the audited table if they should.

Each file's types are found from its own cells, so the two may disagree about a column.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from isel_rs.cli.audit.table import AuditedTable, short_name
from isel_rs.cli.console import say
from isel_rs.cli.data import naming_source, open_source, read_options, say_read, source_name
from isel_rs.io.errors import ReadError
from isel_rs.io.libsvm import LibsvmSource
from isel_rs.io.options import ReadOptions
from isel_rs.io.source import Kind, Source

#: What to do to some columns. On a cluster it is done to each part of a frame.
_Changes = dict[str, Callable[[pd.Series], pd.Series]]


class Pair(NamedTuple):
    """The audited table's features and the other table, in the same columns and types."""

    X: Any
    other: AuditedTable


def read_other(table: AuditedTable, args: argparse.Namespace) -> Pair:
    args = argparse.Namespace(**vars(args) | {"file": args.against, "example": None})
    options = read_options(args)
    with naming_source(args):
        # This table may lack columns that are ignored or given a type.
        source = open_source(args, replace(options, nominal=()))
        source.check_copy()
        if isinstance(source, LibsvmSource) != isinstance(table.source, LibsvmSource):
            raise ReadError("LIBSVM can be compared only with LIBSVM, as its columns have no names")
        read = _sparse if isinstance(source, LibsvmSource) else _frames
        ours, theirs = read(table, source, options)
        y = _target(table, source, options)
    say_read(source, theirs.shape[0], args)
    if y is None and table.y is not None:
        say(f"It has no {table.y.name!r}, so only the other columns are compared.")
    name = short_name(args) if short_name(args) != table.name else source_name(args)
    return Pair(ours, replace(table, name=name, source=source, X=theirs, y=y))


def _sparse(table: AuditedTable, source: Source, options: ReadOptions) -> tuple[Any, Any]:
    """A file's width, and whether it counts from 0, depend on the indices that it uses."""
    from scipy import sparse

    matrices = table.X, source.features(options)
    firsts = [0 if options.use else int(each.names[0]) for each in (table.source, source)]
    shifts = [first - min(firsts) for first in firsts]
    width = max(X.shape[1] + shift for X, shift in zip(matrices, shifts, strict=True))
    ours, theirs = (
        sparse.csr_array((X.data, X.indices + shift, X.indptr), (X.shape[0], width))
        for X, shift in zip(matrices, shifts, strict=True)
    )
    return ours, theirs


def _frames(table: AuditedTable, source: Source, options: ReadOptions) -> tuple[Any, Any]:
    ours, names = table.X, list(table.X.columns)
    for name in names if source.names else ():
        try:
            source.find(name)
        except ReadError:
            raise ReadError(
                f"there is no column {name!r}, which {table.name} has. "
                "To compare the rows without it, name it in `ignore`"
            ) from None
    numeric = [name for name in _named(table, options.numeric) if name in ours]

    def read(nominal: list[str]) -> pd.DataFrame:
        given = replace(options, use=names, ignore=(), nominal=nominal, numeric=numeric)
        frame = source.features(given)
        return frame.pipe(partial(_renamed, [source.find(name) for name in names], names))

    # Reading words as `auto` forgives slips of spelling, as it did in the audited table.
    words, theirs = [name for name in names if ours.dtypes[name] == "category"], None
    with suppress(ReadError):
        theirs = read([name for name in _named(table, options.nominal) if name in ours])
    if theirs is None or any(theirs.dtypes[name] != "category" for name in words):
        theirs = read(words)
    both: _Changes = {}
    only_ours: _Changes = {}
    for name, mine, other in zip(names, ours.dtypes, theirs.dtypes, strict=True):
        if name in words:
            both[name] = _spelled
        elif other == "category" and not ours[name].count():
            only_ours[name] = partial(_blank, other)
        elif _holds(mine) != _holds(other) and ours[name].count() and theirs[name].count():
            raise ReadError(
                f"column {name!r} holds {_holds(other)}, but {_holds(mine)} in {table.name}. "
                "Name it in `nominal`, `numeric` or `ignore`"
            )
        elif {str(mine), str(other)} == {"float32", "float64"}:
            both[name] = methodcaller("astype", np.float32)
    ours = ours.pipe(partial(_changed, both | only_ours))
    theirs = theirs.pipe(partial(_changed, both))
    theirs.attrs = ours.attrs  # so that neither is searched for identifiers again
    return ours, theirs


def _renamed(old: list[str], new: list[str], frame: pd.DataFrame) -> pd.DataFrame:
    return frame[old].set_axis(new, axis=1)


def _changed(changes: _Changes, frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for name, change in changes.items():
        frame[name] = change(frame[name])
    return frame


def _spelled(column: pd.Series) -> pd.Series:
    return column.cat.rename_categories(str)


def _blank(dtype: Any, column: pd.Series) -> pd.Series:
    return pd.Series(index=column.index, dtype=dtype)


def _named(table: AuditedTable, entries: Any) -> set[str]:
    """The columns that a flag names. A NumPy matrix's name is not a column, so gives none."""
    with suppress(ReadError):
        return table.source.find_all(entries)
    return set()


def _holds(dtype: Any) -> str:
    if dtype.type is list:
        return "vectors"
    kinds = {"b": "true and false", "M": "dates", "m": "times", "O": "text"}
    return kinds.get(dtype.kind, "numbers")


def _target(table: AuditedTable, source: Source, options: ReadOptions) -> pd.Series | None:
    """None if the file has no such column, as a test set may not."""
    if table.y is None:
        return None
    name = str(table.y.name)
    try:
        name = source.find((name == table.source.target and source.target) or name)
    except ReadError:
        return None
    is_number = not table.has_classes or table.y.name in _named(table, options.numeric)
    is_word = table.y.dtype == "category" and table.y.cat.categories.dtype.kind == "O"
    kind: Kind = "numeric" if is_number else "class"
    y = source.column(source.names.index(name), kind)
    if is_word and y.dtype != "category":
        y = source.column(source.names.index(name), "nominal")
    return y.rename(name) if y.count() else None
