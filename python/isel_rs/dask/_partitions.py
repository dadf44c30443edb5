"""The caller's collection as partitions on the cluster, and some of its rows as a collection."""

import hashlib
from collections.abc import Callable
from datetime import date, timedelta
from itertools import islice, pairwise
from numbers import Number
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.base import is_dask_collection
from numpy.typing import NDArray

from isel_rs._tables import take_rows
from isel_rs._tables.containers import as_frame
from isel_rs._tables.labels import labels_as_array
from isel_rs.dask._cluster import Cluster
from isel_rs.dask._graphs import Graph, graph_of

_HASHED_CELLS = 2**12
_LEAST_HASHED_ROWS = 16
_KEEP_TOGETHER = (
    "Pass both as columns of one Dask frame, or persist() that frame before taking them from it."
)


def check_collection(X: Any, name: str = "X") -> None:
    if not isinstance(X, da.Array | dd.DataFrame):
        advice = "For data in memory, call the selector's own method, or the function in isel_rs."
        if isinstance(X, dd.Series):
            advice = "Call its to_frame()."
        raise TypeError(
            f"{name} must be a Dask array or data frame, not {type(X).__name__}. {advice}"
        )
    if X.ndim != 2:
        raise ValueError(f"{name} must have 2 dimensions (rows and columns), but it has {X.ndim}.")
    if not isinstance(X._meta, np.ndarray | pd.DataFrame):
        raise TypeError(
            f"The partitions of {name} must be NumPy arrays or pandas frames, not {type(X._meta)}."
        )


def check_features(X: Any, name: str = "X") -> None:
    """The same for a table whose cells will be compared."""
    check_collection(X, name)
    if (frame := as_frame(X._meta)) is not None and frame.stored is not None:
        raise TypeError(
            f"Most columns of {name} are sparse, but a cluster takes only dense rows. Convert them "
            "with astype, or select in one process."
        )


class Partitions:
    """A Dask array or data frame, computed once so that its rows keep their positions.

    Labels that are a collection are computed with it, and brought to the client as `y`.
    """

    def __init__(self, cluster: Cluster, collection: Any, y: Any = None) -> None:
        self.cluster, self._collection = cluster, collection
        self._graph = graph = graph_of(collection)
        self._labels_graph = graph_of(y) if is_dask_collection(y) else Graph([])
        tasks = [*graph.partitions, *self._labels_graph.partitions]
        futures = cluster.client.compute(tasks, optimize_graph=False)
        keys = [cluster.adopt(future) for future in futures]
        computed, labels = keys[: len(graph.partitions)], keys[len(graph.partitions) :]
        fingerprints = cluster.results(
            cluster.start("fingerprint", _fingerprint, key) for key in computed
        )
        self.starts = np.cumsum([0, *(length for length, _ in fingerprints)])
        self.y = joined(cluster.results(labels)) if labels else y

        self.keys = [
            cluster.start("rows", _unchanged, key, fingerprint)
            for key, fingerprint in zip(computed, fingerprints, strict=True)
        ]
        # Until these are done, the originals must stay, or Dask might compute them again.
        cluster.results(cluster.start("length", len, key) for key in self.keys)
        for key in computed:
            cluster.release(key)
        self._shares_index = False
        self._has_array = any(isinstance(each, da.Array) for each in (collection, y))

    def __len__(self) -> int:
        return int(self.starts[-1])

    @property
    def names(self) -> list[Any] | None:
        """The names of a frame's columns."""
        is_frame = isinstance(self._collection, dd.DataFrame)
        return list(self._collection.columns) if is_frame else None

    def filled(self) -> dict[int, int]:
        """The key of each partition that has rows, by its number."""
        return {j: self.keys[j] for j in np.flatnonzero(np.diff(self.starts)).tolist()}

    def gather(self, name: str, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """`function(partition, *arguments)` of each partition that has rows."""
        cluster, keys = self.cluster, self.filled().values()
        return cluster.results(cluster.start(name, function, key, *arguments) for key in keys)

    def index_frame(self) -> Any:
        """A frame with X's index and no columns, for `table_like`. None for an array."""
        if not isinstance(self._collection, dd.DataFrame):
            return None
        first, *others = self.gather("index", _index)
        return pd.DataFrame(index=first.append(others))

    def split(self, rows: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        """Ascending rows, as those of each partition."""
        return np.split(rows, np.searchsorted(rows, self.starts[1:-1]))

    def check_labels(self) -> None:
        """Refuse labels, one for each row, that may be in another order than the rows."""
        y, is_indexed = self.y, isinstance(self._collection, dd.DataFrame)
        if y is None:
            return
        if is_indexed and hasattr(y, "iloc"):
            cluster = self.cluster
            ours = cluster.results(cluster.start("index", _index_hashes, key) for key in self.keys)
            theirs = [_index_hashes(y.iloc[a:b]) for a, b in pairwise(self.starts)]
            totals = {sum(total for total, _ in hashes) % 2**64 for hashes in (ours, theirs)}
            self._shares_index = ours == theirs
            if not self._shares_index and len(totals) == 1:
                raise ValueError(
                    "X and y have the same index in different orders, so their rows do not match. "
                    + _KEEP_TOGETHER
                )
        if self._graph.shuffles == self._labels_graph.shuffles:
            # Dask gives an array that is made from a frame its own copy of the frame's steps.
            if self._has_array and not self._graph.shuffles and not self._labels_repeat():
                raise ValueError(
                    "y differs each time that it is computed, as after a random step without a "
                    "seed, so a row could get another's label. " + _KEEP_TOGETHER
                )
            return
        if self._shares_index and _identifies_rows(y.index):
            return
        if self._labels_graph.shuffles or not self._is_sorted_by_index():
            raise ValueError(
                "X and y do not come out of the same shuffle (such as set_index, sort_values or "
                "merge), and a shuffle orders its rows differently each time, so a row could get "
                "another's label. " + _KEEP_TOGETHER
            )

    def check_row_argument(self, name: str, value: Any) -> None:
        """Refuse an argument with a value for each row, if a shuffle leaves their order unknown."""
        if is_dask_collection(value):
            raise TypeError(
                f"{name} must be in memory, in the order of X's rows. Compute it first."
            )
        if value is not None and self._graph.shuffles and not self._is_sorted_by_index():
            raise ValueError(
                f"X comes out of a shuffle, so {name} could go to other rows than you mean. Call "
                f"persist() on the frame, and take X, y and {name} from the result."
            )

    def check_repeatable(self) -> None:
        """Refuse rows whose positions may differ from those of an earlier computation."""
        if not (self._graph.is_repeatable or self._is_sorted_by_index()):
            raise ValueError(
                "This collection comes out of a shuffle that orders its rows differently each "
                "time, so a position names no particular row. Call persist() on the frame, take X "
                "and y from the result, and select again."
            )

    def _labels_repeat(self) -> bool:
        cluster, partitions = self.cluster, self._labels_graph.partitions
        if not partitions:
            return True
        futures = cluster.client.compute(partitions, optimize_graph=False)
        again = joined(cluster.results(map(cluster.adopt, futures)))
        return bool(pd.DataFrame(again).equals(pd.DataFrame(self.y)))

    def _is_sorted_by_index(self) -> bool:
        """Whether the index leaves the rows only one possible order."""
        if not (isinstance(self._collection, dd.DataFrame) and self._collection.known_divisions):
            return False
        return all(self.gather("sorted", _ascends))

    def take(self, rows: NDArray[np.intp]) -> Any:
        """These ascending rows, as a collection with the same partitions."""
        cluster, groups = self.cluster, self.split(rows)
        parts = [
            cluster.call("kept", take_rows, cluster.future(key), group - start)
            for key, group, start in zip(self.keys, groups, self.starts, strict=False)
        ]
        return _collection(parts, groups, self._collection, self._graph.divisions)

    def take_labels(self, rows: NDArray[np.intp]) -> Any:
        """The same rows of the labels, as a collection partitioned alike."""
        if self.y is None:
            return None
        y, groups = self.y if hasattr(self.y, "iloc") else labels_as_array(self.y), self.split(rows)
        parts = [self.cluster.call("kept_labels", _same, take_rows(y, group)) for group in groups]
        return _collection(parts, groups, y, self._graph.divisions if self._shares_index else None)


def _same(value: Any) -> Any:
    return value


def joined(parts: list[Any]) -> Any:
    """Partitions of labels as one column. Each may know only its own categories."""
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], np.ndarray):
        return (np.ma if any(map(np.ma.isMaskedArray, parts)) else np).concatenate(parts)
    parts = [part for part in parts if len(part)] or parts
    are_categories = all(isinstance(part.dtypes, pd.CategoricalDtype) for part in parts)
    if are_categories and any(part.dtype != parts[0].dtype for part in parts):
        known = list(dict.fromkeys(label for part in parts for label in part.cat.categories))
        parts = [part.cat.set_categories(known) for part in parts]
    return pd.concat(parts)


def _fingerprint(part: Any) -> tuple[int, bytes]:
    """The length, and a hash of rows taken at even steps, which shows a change of order."""
    n_rows, n_columns = part.shape
    step = max(1, n_rows // max(_LEAST_HASHED_ROWS, _HASHED_CELLS // max(n_columns, 1)))
    sample = np.asarray(getattr(part, "iloc", part)[::step], object)
    text = repr(list(map(_summary, sample.flat))).encode(errors="surrogatepass")
    return n_rows, hashlib.blake2b(text, digest_size=16).digest()


def _summary(cell: Any) -> Any:
    """A short form of a cell that is the same on every worker, so without object addresses."""
    if isinstance(cell, list) or getattr(cell, "ndim", 0) == 1:
        return [_summary(each) for each in islice(cell, 4)]
    return cell if isinstance(cell, Number | str | bytes | date | timedelta) else None


def _unchanged(part: Any, fingerprint: tuple[int, bytes]) -> Any:
    """Return the partition, after checking that it has not changed if Dask recomputed it."""
    if _fingerprint(part) != fingerprint:
        raise RuntimeError(
            "A lost partition was computed again, and its rows differ or are in another order. "
            "Save the table, for example with to_parquet, and select from what was saved."
        )
    return part


def _identifies_rows(index: Any) -> bool:
    """Whether the index identifies rows. A range index does not: it only counts them."""
    return bool(index.is_unique) and not isinstance(index, pd.RangeIndex)


def _ascends(part: Any) -> bool:
    return bool(part.index.is_monotonic_increasing and part.index.is_unique)


def _index(part: Any) -> Any:
    return part.index


def _index_hashes(part: Any) -> tuple[int, bytes]:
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
