"""The caller's collection as partitions on the cluster, and some of its rows as a collection."""

import hashlib
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.base import is_dask_collection
from numpy.typing import NDArray

from isel_rs._tables import take_rows
from isel_rs.dask._cluster import Cluster


def check_collection(X: Any) -> None:
    if not isinstance(X, da.Array | dd.DataFrame):
        raise TypeError(
            f"X must be a Dask array or data frame, not {type(X).__name__}. For data in memory, "
            "call the selector's own fit_resample."
        )
    if X.ndim != 2:
        raise ValueError(f"X must have 2 dimensions (rows and columns), but it has {X.ndim}.")
    if not isinstance(X._meta, np.ndarray | pd.DataFrame):
        raise TypeError(
            f"The partitions of X must be NumPy arrays or pandas frames, not {type(X._meta)}."
        )


class Partitions:
    """A Dask array or data frame, computed once so that its rows keep their positions."""

    def __init__(self, cluster: Cluster, collection: Any) -> None:
        self.cluster, self._collection = cluster, collection
        if isinstance(collection, da.Array) and collection.numblocks[1] > 1:
            collection = collection.rechunk({1: -1})
        elif isinstance(collection, dd.DataFrame):
            collection = collection.optimize()  # which may join partitions
        delayed = collection.to_delayed()
        delayed = list(delayed.flat) if isinstance(delayed, np.ndarray) else delayed
        self.keys = [cluster.adopt(future) for future in cluster.client.compute(delayed)]
        lengths = cluster.results(cluster.start("length", len, key) for key in self.keys)
        self.starts = np.cumsum([0, *lengths])
        divisions = getattr(collection, "divisions", ())
        self._divisions = divisions if len(divisions) == len(self.starts) else None
        self._shares_index = False

    def split(self, rows: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        """Ascending rows, as those of each partition."""
        return np.split(rows, np.searchsorted(rows, self.starts[1:-1]))

    def compare_index(self, y: Any) -> None:
        """Dask may run a shuffle once for X and once for y, with different results."""
        cluster = self.cluster
        is_indexed = isinstance(self._collection, dd.DataFrame) and hasattr(y, "iloc")
        if not is_indexed or len(y) != self.starts[-1]:
            return
        ours = cluster.results(cluster.start("index", _index_marks, key) for key in self.keys)
        theirs = [
            _index_marks(y.iloc[a:b]) for a, b in zip(self.starts, self.starts[1:], strict=False)
        ]
        totals = {sum(total for total, _ in marks) % 2**64 for marks in (ours, theirs)}
        self._shares_index = ours == theirs
        if not self._shares_index and len(totals) == 1:
            raise ValueError(
                "X and y have the same index in different orders, so their rows do not match. "
                "If they are columns of one frame, persist() it before taking them from it."
            )

    def take(self, rows: NDArray[np.intp]) -> Any:
        """These ascending rows, as a collection with the same partitions."""
        cluster, groups = self.cluster, self.split(rows)
        parts = [
            cluster.call("kept", take_rows, cluster.future(key), group - start)
            for key, group, start in zip(self.keys, groups, self.starts, strict=False)
        ]
        return _collection(parts, groups, self._collection, self._divisions)

    def take_labels(self, rows: NDArray[np.intp], y: Any) -> Any:
        """The same rows of labels in memory, as a collection partitioned alike."""
        y, groups = y if hasattr(y, "iloc") else np.asarray(y), self.split(rows)
        parts = [self.cluster.call("kept_labels", _same, take_rows(y, group)) for group in groups]
        return _collection(parts, groups, y, self._divisions if self._shares_index else None)


def _same(value: Any) -> Any:
    return value


def _index_marks(part: Any) -> tuple[int, bytes]:
    """A hash of the index that ignores its order, and one that does not."""
    hashes = pd.util.hash_pandas_object(part.index).to_numpy()
    return int(hashes.sum()), hashlib.blake2b(hashes.tobytes(), digest_size=16).digest()


def _collection(parts: list[Any], rows: list[NDArray[np.intp]], like: Any, divisions: Any) -> Any:
    if isinstance(like, da.Array | np.ndarray):
        blocks = zip(parts, map(len, rows), strict=True)
        shape, dtype = like.shape[1:], like.dtype
        meta = like._meta if isinstance(like, da.Array) else like[:0]
        return da.concatenate(
            [da.from_delayed(part, (n, *shape), dtype, meta) for part, n in blocks]
        )
    meta = like._meta if is_dask_collection(like) else like.iloc[:0]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(parts, meta, divisions, verify_meta=False)
