"""Reading the table that a subcommand works on, and saying how it was understood."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

from isel_rs._messages import listing, require
from isel_rs._text import count, printable
from isel_rs.cli.console import say
from isel_rs.cli.target import describe, is_listed, read_target
from isel_rs.io.errors import located
from isel_rs.io.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

    from isel_rs._tables.free_text import TextUse
    from isel_rs.io.source import Rows, Source
    from isel_rs.io.strings import Mask

    #: What becomes of free text, given the source and the columns that are no identifiers.
    _TextRule = Callable[[Source, pd.DataFrame], TextUse]


@dataclass(frozen=True)
class Contents:
    """What was read from a source, as the arguments of `fit` and `compare`."""

    source: Source
    #: A pandas data frame, a sparse matrix, or for a folder on a cluster a `ClusterFrame`.
    X: Any
    #: None with `--no-target`.
    y: pd.Series | None
    has_classes: bool = True
    #: A number for each row's group, with `--groups`.
    groups: Rows | None = None
    #: Whether each row must stay, with `--keep`.
    keep: Mask | None = None
    #: The columns of free text that X has only for the sake of exact duplicates.
    text: Sequence[str] = ()

    @property
    def measured(self) -> Any:
        """The columns that say which rows are alike."""
        return self.X.drop(columns=self.text) if self.text else self.X


def connection(args: argparse.Namespace) -> AbstractContextManager[None]:
    """To the cluster of `--scheduler`, if that is given."""
    if args.scheduler is None:
        return nullcontext()
    from isel_rs.cli.cluster import connected

    return connected(args.scheduler)


def is_folder(file: str | None) -> bool:
    return file is not None and file != "-" and os.path.isdir(file)


def read_data(
    args: argparse.Namespace,
    feature_weights: Any,
    *,
    takes_values: bool,
    text_rule: _TextRule | None = None,
) -> Contents:
    """Read the table, say how it was understood, and leave out columns that only identify rows."""
    require("isel_rs.io.files", "cli")
    options = read_options(args)
    with naming_source(args):
        source = open_source(args, options)
        if args.keep is not None:
            options = _without_keep(options, args)
        if args.no_target:
            X, y, has_classes = source.features(options), None, False
            say_read(source, X.shape[0], args)
        else:
            X, y = source.split(args.target, options)
            y, has_classes = accept_target(source, y, args, takes_values=takes_values)
        keep = None if args.keep is None else _keep(source, args.keep)
    text: list[str] = []
    if not hasattr(X, "columns"):
        say(f"Columns: {X.shape[1]:,} numeric, held sparse.")
    else:
        if args.use:
            X = screened(X)
        else:
            X, text = _without_identifiers(source, X, feature_weights, text_rule)
        say(f"Columns: {_kinds(X)}.")
    groups = _groups(source, args.groups) if args.groups else None
    return Contents(source, X, y, has_classes, groups, keep, text)


def _without_keep(options: ReadOptions, args: argparse.Namespace) -> ReadOptions:
    for flag, names in (("--target", [args.target or ""]), ("--use", args.use)):
        if is_listed(args.keep, names):
            raise ValueError(f"{args.keep!r} marks the rows to keep, so {flag} cannot name it")
    return replace(options, ignore=[*options.ignore, args.keep])


def _keep(source: Source, column: str) -> Mask:
    from isel_rs.io.flags import read_flags

    name = source.find(column)
    marks = read_flags(source, name)
    say(f"Keeping the {count(int(marks.sum()), 'row')} that {name!r} marks.")
    return marks


def ignore_groups(args: argparse.Namespace) -> None:
    """Keep the column of `--groups` out of the distance."""
    if args.groups:
        args.ignore = [*args.ignore, args.groups]


def _groups(source: Source, column: str) -> Rows:
    name = source.find(column)
    codes: Rows = source.column(source.names.index(name), "nominal").factorize()[0]
    if (codes < 0).any():
        raise ValueError(f"the group, {name!r}, is missing in {source.place(int(codes.argmin()))}")
    return codes


def check_source(args: argparse.Namespace) -> None:
    """Report a missing file before anything slow is imported."""
    if args.file not in (None, "-"):
        os.stat(args.file)


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**{each.name: getattr(args, each.name) for each in fields(ReadOptions)})


def naming_source(args: argparse.Namespace) -> AbstractContextManager[None]:
    return located(source_name(args))


def accept_target(
    source: Source, y: pd.Series, args: argparse.Namespace, *, takes_values: bool
) -> tuple[pd.Series, bool]:
    """Check the target, say what was read, and return it, and whether it holds classes."""
    y, has_classes = read_target(source, y, args, takes_values=takes_values)
    say_read(source, len(y), args)
    say(describe(source, y, has_classes, args))
    return y, has_classes


def say_read(source: Source, n_rows: int, args: argparse.Namespace) -> None:
    origin = "bundled with scikit-learn" if args.example else source.description
    say(f"Read {count(n_rows, 'row')} from {source_name(args)} ({origin}).")


def source_name(args: argparse.Namespace) -> str:
    return args.example or ("standard input" if args.file == "-" else printable(args.file))


def open_source(args: argparse.Namespace, options: ReadOptions) -> Source:
    from isel_rs.io.files import open_table, parse_table

    if args.example:
        source = parse_table(_example(args.example), options)
        source.target = "class"
        return source
    if args.file == "-":
        return parse_table(sys.stdin.buffer.read(), options)
    if getattr(args, "scheduler", None) is not None and is_folder(args.file):
        from isel_rs.cli.cluster_folder import ClusterFolder

        return ClusterFolder(args.file)
    return open_table(args.file, options)


def _example(name: str) -> bytes:
    """One of scikit-learn's bundled data sets, as CSV."""
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name.replace('-', '_')}")(as_frame=True)
    frame = bunch.data.assign(**{"class": bunch.target_names[bunch.target]})
    text: str = frame.to_csv(index=False, float_format="%.15g", lineterminator="\n")
    return text.encode()


def _without_identifiers(
    source: Source, X: pd.DataFrame, feature_weights: Any, text_rule: _TextRule | None
) -> tuple[pd.DataFrame, list[str]]:
    """The columns to compare, and the names of the free text that stays among them."""
    from isel_rs._tables import identifier_columns, text_columns
    from isel_rs._tables.free_text import COUNT_AS_DUPLICATES, TextUse

    if isinstance(feature_weights, list):
        return X, []  # every column has a weight, by its position
    # A frame on a cluster has its own way to find both.
    find_identifiers = getattr(type(X), "identifier_columns", identifier_columns)
    find_text = getattr(type(X), "text_columns", text_columns)
    is_found = find_identifiers(X, feature_weights)
    is_found &= ~X.columns.isin(list(feature_weights) if isinstance(feature_weights, dict) else [])
    rest = X.drop(columns=X.columns[is_found]) if is_found.any() else X
    use = TextUse.NONE if text_rule is None else text_rule(source, rest)
    is_text = find_text(X, is_found & use.compares)
    found, text = X.columns[is_found & ~is_text], list(X.columns[is_text])
    if len(found) == X.shape[1]:
        return X, []  # the selector takes these as they are, or says why it cannot
    if len(found):
        effect = "" if use is TextUse.NONE else f" {COUNT_AS_DUPLICATES}"
        say(f"Left out, as only identifying rows: {listing(found)} (--use overrules this).{effect}")
    if not text:
        return screened(rest), []
    say(f"Free text, compared only to find exact duplicates: {listing(text)}.")
    return X.drop(columns=found), text  # not screened: a selector must find the text to weigh it


def screened(X: pd.DataFrame) -> pd.DataFrame:
    """Keep the selector from looking for identifiers again."""
    from isel_rs._tables.features import SCREENED

    X.attrs[SCREENED] = True
    return X


def _kinds(X: pd.DataFrame) -> str:
    names_of = dict.fromkeys("iuf", "numeric") | dict.fromkeys("mM", "of dates or times")
    by_kind: dict[str, list[str]] = {
        kind: [] for kind in ("numeric", "nominal", "of dates or times", "of vectors")
    }
    for name, dtype in X.dtypes.items():
        kind = "of vectors" if dtype.type is list else names_of.get(dtype.kind, "nominal")
        by_kind[kind].append(str(name))
    return ", ".join(
        f"{len(names):,} {kind}" + ("" if kind == "numeric" else f" ({listing(names)})")
        for kind, names in by_kind.items()
        if names
    )
