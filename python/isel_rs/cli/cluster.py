"""`isel select --scheduler`: the same selection, on a Dask cluster."""

from __future__ import annotations

import argparse
import os
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from isel_rs.dask import check_selector, fit_resample, take_rows

# isort: split
# Only now, so that a missing extra is reported by the import above.
import dask
import dask.dataframe as dd
import distributed

from isel_rs._messages import suggestion
from isel_rs._selector import Selector
from isel_rs.cli import summary
from isel_rs.cli.console import count, say
from isel_rs.cli.data import Data
from isel_rs.cli.settings import adapt_to_data
from isel_rs.io.options import ReadOptions

_CONNECT_SECONDS = 10
_PARTITION_CELLS = 2**20
_FOLDER_OPTIONS = ("use", "ignore", "nominal")


def check(selector: Selector, args: argparse.Namespace) -> None:
    """Refuse, before any work, what a cluster cannot do."""
    check_selector(selector)
    for flag in ("explain", "holdout"):
        if getattr(args, flag) is not None:
            raise ValueError(f"--{flag} cannot be used with --scheduler")


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except OSError:
        raise ValueError(f"no Dask scheduler answers at {address}") from None
    # Columns keep the types that they were read with.
    with client, dask.config.set({"dataframe.convert-string": False}):
        try:
            yield client
        except distributed.KilledWorker as error:
            raise ValueError(f"workers keep dying, perhaps for lack of memory: {error}") from None


def fit(selector: Selector, data: Data, address: str) -> None:
    """Fit to a table that was read here, and is sent to the workers."""
    with _connected(address), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        n_partitions = data.X.size // _PARTITION_CELLS + 1
        fit_resample(selector, dd.from_pandas(data.X, n_partitions, sort=False), data.y)


def select_folder(selector: Selector, args: argparse.Namespace) -> None:
    """From one folder of Parquet files to another. Only the workers read and write rows."""
    output = Path(os.path.abspath(args.output))
    _check_folder_arguments(args, output)
    with _connected(args.scheduler):
        frame = dd.read_parquet(os.path.abspath(args.file))
        X, y = _split(frame, args)
        say(f"Read {count(len(y), 'row')} from {args.file} (a folder of Parquet files).")
        say(f"Class: {y.name!r}, with {count(y.nunique(), 'value')}.")
        adapt_to_data(selector, X, y, all_columns=bool(args.use))
        say(summary.method_line(selector))
        fit_resample(selector, X, y)
        say(summary.outcome(selector, y))
        with tempfile.TemporaryDirectory(".part", ".isel-", output.parent) as staging:
            staged = Path(staging, output.name)
            kept = take_rows(frame, selector.sample_indices_)
            kept.to_parquet(staged, write_index=frame.index.name is not None)
            staged.rename(output)


def _check_folder_arguments(args: argparse.Namespace, output: Path) -> None:
    for name in (field.name for field in fields(ReadOptions)):
        if name not in _FOLDER_OPTIONS and getattr(args, name) not in (None, []):
            raise ValueError(f"--{name.replace('_', '-')} does not apply to a folder")
    if args.output == "-" or os.path.lexists(output) or not output.parent.is_dir():
        raise ValueError("a folder's rows go to a new folder, in an existing one: give --output")
    if output.resolve().is_relative_to(Path(args.file).resolve()):
        raise ValueError(f"--output {args.output} is inside the input. Name another")


def _split(frame: Any, args: argparse.Namespace) -> tuple[Any, Any]:
    """The features, still on the cluster, and the labels, here."""
    names = list(frame.columns)
    if not names:
        raise ValueError(f"{args.file} holds no Parquet files")

    def find(name: str) -> str:
        if name not in names:
            raise ValueError(f"{args.file} has no column {name!r}.{suggestion(name, names)}")
        return name

    use, ignore, nominal = (
        {find(name) for each in entries for name in ([each] if each in names else each.split(","))}
        for entries in (args.use, args.ignore, args.nominal)
    )
    target = find(args.target or next((n for n in names[::-1] if n not in ignore), names[-1]))
    if use & ignore or target in use | ignore:
        raise ValueError("no column can be named by two of --target, --use and --ignore")
    features = [name for name in names if name in (use or names) and name not in {target, *ignore}]
    X = frame[features].astype(dict.fromkeys(nominal.intersection(features), "category"))
    return X, frame[target].compute().reset_index(drop=True)
