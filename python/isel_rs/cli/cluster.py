"""`--scheduler`: the command's work, on a Dask cluster."""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from isel_rs import dask as on_cluster

# isort: split
# These come second, so that the import above can say which extra is missing.
import dask
import dask.dataframe as dd
import distributed

from isel_rs import _core
from isel_rs._options import Options
from isel_rs._selector import Selector
from isel_rs._tables import read_labels
from isel_rs._training import Training
from isel_rs.dask._cluster import opened
from isel_rs.dask._partitions import Partitions
from isel_rs.dask._selection import running
from isel_rs.dask._training import ClusterTraining, read_dataset
from isel_rs.io.suffixes import PARQUET, asked_for

_CONNECT_SECONDS = 10
_SENT_BYTES = 2**23


def check(selector: Selector, args: argparse.Namespace, *, is_folder: bool) -> None:
    """Refuse, before any work, a selection that a cluster cannot make."""
    on_cluster.check_selector(selector)
    if args.holdout is not None:
        raise ValueError("--holdout cannot be used with --scheduler")
    suffix, codec = asked_for(args.output)
    if is_folder and (codec or suffix not in (None, *PARQUET)):
        raise ValueError("on a cluster, a folder's rows go to a folder of Parquet files")


@contextmanager
def connected(address: str) -> Iterator[None]:
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except OSError:
        raise ValueError(f"no Dask scheduler answers at {address}") from None
    # Columns keep the types that they were read with.
    with client, dask.config.set({"dataframe.convert-string": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            yield
        except distributed.KilledWorker as error:
            raise ValueError(f"workers keep dying, perhaps for lack of memory: {error}") from None


def fit(selector: Selector, X: Any, y: Any, **arguments: Any) -> tuple[Training, _core.Selection]:
    with running(selector, _as_dask(X), y, **arguments) as run:
        return run.training, run.selection


def find_duplicates(X: Any, y: Any, against: Any = None, **options: Any) -> Any:
    other = None if against is None else _as_dask(against)
    return on_cluster.find_duplicates(_as_dask(X), y, other, **options)


def find_label_errors(X: Any, y: Any, **options: Any) -> Any:
    return on_cluster.find_label_errors(_as_dask(X), y, **options)


def neighbors(
    X: Any, y: Any, rows: list[int], k: int, **options: Any
) -> list[list[tuple[int, float]]]:
    """For each of a few rows, in any order, its nearest other rows and their distances."""
    ascending = sorted(rows)
    with opened() as cluster:
        partitions = Partitions(cluster, _as_dask(X), y)
        data = read_dataset(partitions, read_labels(y), Options(row_order="given", **options))
        lists = ClusterTraining(data, check_scale=False).kneighbors(ascending, k)
    found = dict(zip(ascending, lists, strict=True))
    return [found[row] for row in rows]


def _as_dask(X: Any) -> Any:
    """A folder's rows are on the workers already. A file's were read here, and are sent to them."""
    if hasattr(type(X), "to_dask"):
        return X.to_dask()
    if not hasattr(X, "columns"):
        raise ValueError("--scheduler takes no sparse table. Use it without a cluster")
    return dd.from_pandas(X, int(X.memory_usage().sum()) // _SENT_BYTES + 1, sort=False)
