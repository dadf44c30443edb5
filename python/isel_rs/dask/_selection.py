"""The public functions: selecting on a cluster, and taking rows from a collection."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from dask.base import is_dask_collection
from numpy.typing import ArrayLike, NDArray

from isel_rs import _core
from isel_rs._catalogue import CATALOGUE
from isel_rs._help import plain_signature
from isel_rs._options import Options, is_word
from isel_rs._selector import Selector
from isel_rs.dask._cluster import opened
from isel_rs.dask._partitions import Partitions, check_collection, check_features
from isel_rs.dask._source import check_metric
from isel_rs.dask._training import ClusterTraining, read_dataset
from isel_rs.methods import as_selector

METHODS = tuple(name for name, entry in CATALOGUE.items() if not entry.needs.local_rows)
"""The methods that run on a cluster, at least with their default settings."""


@plain_signature
def check_selector(selector: Selector | str) -> None:
    """Raise a ValueError unless the selector can run on a cluster.

    Parameters
    ----------
    selector : selector or name
        Its method and its settings are checked. No cluster is needed.

    Examples
    --------
    >>> import isel_rs as isel
    >>> import isel_rs.dask
    >>> isel_rs.dask.check_selector(isel.ENN())
    >>> isel_rs.dask.check_selector(isel.GGA())
    Traceback (most recent call last):
        ...
    ValueError: GGA cannot run on a cluster. These can: ...
    """
    selector = as_selector(selector) if isinstance(selector, str) else selector
    name = getattr(selector, "_name", type(selector).__name__)
    if name not in CATALOGUE or selector._needs().local_rows:
        raise ValueError(
            f"{name} cannot run on a cluster. These can: {', '.join(METHODS)}."
            if name not in METHODS
            else f"{selector!r} cannot run on a cluster with these settings, which need all rows "
            "in one process."
        )
    check_metric(selector.metric)
    if is_word(selector.unlabelled, "infer"):
        raise ValueError(
            'unlabelled="infer" cannot be used on a cluster, since it needs all rows in one '
            'process. Use "keep" or "drop".'
        )


class Run(NamedTuple):
    """A finished selection, whose partitions are still on the cluster."""

    selector: Selector
    partitions: Partitions
    training: ClusterTraining
    selection: _core.Selection

    def resampled(self) -> tuple[Any, Any]:
        rows = self.selector.sample_indices_
        return self.partitions.take(rows), self.partitions.take_labels(rows)


@contextmanager
def running(
    selector: Selector | str,
    X: Any,
    y: Any,
    client: Any = None,
    block_rows: int | None = None,
    *,
    weighted: bool = False,
    explains: bool = False,
    **row_arguments: Any,
) -> Iterator[Run]:
    """Fit the selector, and release the cluster at the end of the `with` block."""
    selector = as_selector(selector)
    check_selector(selector)
    check_features(X)
    if weighted and not selector._needs().gives_weights:
        raise ValueError(f"{selector!r} gives no weights. CoresetSelector does.")
    seed = selector._seed_to_explain() if explains else selector._draw_seed()
    if not is_dask_collection(y):
        selector._method(selector._read_target(y, 0), seed)  # a wrong setting costs no time
    with opened(client, block_rows) as cluster:
        partitions = Partitions(cluster, X, y)
        labels = selector._read_target(partitions.y, len(partitions))
        method, options = selector._method(labels, seed), Options.of(selector)
        data = read_dataset(partitions, labels, options, selector._text_use(), **row_arguments)
        training = ClusterTraining(data, check_scale=selector._checks_scale, explains=explains)
        selection = selector._select(training, method, seed, weighted=weighted)
        yield Run(selector, partitions, training, selection)


@plain_signature
def fit_resample(
    selector: Selector | str,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    keep: Any = None,
    client: Any = None,
    block_rows: int | None = None,
) -> tuple[Any, Any]:
    """Select on a Dask cluster exactly the rows that `selector.fit_resample` would.

    Only `LabelCleaner` differs a little, past 50,000 distinct rows. No result depends on the
    partitions or the workers.

    Parameters
    ----------
    selector : selector or name
        One of `METHODS`. It is fitted, so `sample_indices_` holds the positions of the rows kept.
        Its `n_jobs` is the client's threads; a worker uses all of its own.
    X : Dask array or data frame
    y : Dask collection, or a target in memory
        One class for each row of X, in the same order; values or None if the selector takes them.
        It is brought to the client. If X comes out of a shuffle, such as `set_index` or `merge`, y
        must be a column of the same frame.
    sample_weight, keep : in memory
        As in `Selector.fit`.
    client : distributed.Client, default=the current one
    block_rows : int, default=chosen from the workers' memory
        About how many rows the workers handle at a time. It never changes the result.

    Returns
    -------
    X, y : Dask collections
        The rows kept, untouched and in their order, with X and y partitioned alike.

    Examples
    --------
    With a `distributed.Client` running. ENN removes the "b" at 3.

    >>> import dask.array as da
    >>> import isel_rs.dask
    >>> X, y = da.from_array([[0], [1], [3], [6], [10], [20], [26], [33]], 4), list("aabaabbb")
    >>> X_kept, y_kept = isel_rs.dask.fit_resample("enn", X, y)
    >>> X_kept.compute().tolist()
    [[0], [1], [6], [10], [20], [26], [33]]
    """
    with running(selector, X, y, client, block_rows, sample_weight=sample_weight, keep=keep) as run:
        return run.resampled()


@plain_signature
def fit(
    selector: Selector | str,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    keep: Any = None,
    client: Any = None,
    block_rows: int | None = None,
) -> Selector:
    """As `fit_resample`, but return the fitted selector and take no rows.

    Parameters
    ----------
    selector, X, y, sample_weight, keep, client, block_rows
        As for `fit_resample`.

    Returns
    -------
    Selector
        The selector itself, with `sample_indices_` and its other fitted attributes.

    Examples
    --------
    With a `distributed.Client` running. ENN removes the "b" at 3, which is row 2.

    >>> import dask.array as da
    >>> import isel_rs.dask
    >>> X, y = da.from_array([[0], [1], [3], [6], [10], [20], [26], [33]], 4), list("aabaabbb")
    >>> isel_rs.dask.fit("enn", X, y).sample_indices_.tolist()
    [0, 1, 3, 4, 5, 6, 7]
    """
    with running(selector, X, y, client, block_rows, sample_weight=sample_weight, keep=keep) as run:
        return run.selector


@plain_signature
def fit_resample_weighted(
    selector: Selector | str,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    keep: Any = None,
    client: Any = None,
    block_rows: int | None = None,
) -> tuple[Any, Any, NDArray[np.float64]]:
    """`selector.fit_resample_weighted` on a cluster.

    Parameters
    ----------
    selector, X, y, sample_weight, keep, client, block_rows
        As for `fit_resample`.

    Returns
    -------
    X, y : Dask collections
        The rows kept.
    weights : ndarray
        Their weights, in memory.

    Examples
    --------
    With a `distributed.Client` running. The weights of a tenth of the rows add up to the whole
    table.

    >>> import dask.array as da
    >>> import isel_rs as isel
    >>> import isel_rs.dask
    >>> X = da.arange(200, chunks=100)[:, None]
    >>> selector = isel.CoresetSelector(size=0.1)
    >>> X_kept, y_kept, weights = isel_rs.dask.fit_resample_weighted(selector, X, X[:, 0] / 3)
    >>> len(weights), round(weights.sum())
    (20, 200)
    """
    by_row = {"sample_weight": sample_weight, "keep": keep}
    with running(selector, X, y, client, block_rows, weighted=True, **by_row) as run:
        weights = run.selector._subset_weights(run.training, run.selection, sample_weight)
        return *run.resampled(), weights


@plain_signature
def explain(
    selector: Selector | str,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    keep: Any = None,
    client: Any = None,
    block_rows: int | None = None,
) -> Any:
    """`selector.explain` on a cluster.

    Parameters
    ----------
    selector, X, y, sample_weight, keep, client, block_rows
        As for `fit_resample`.

    Returns
    -------
    table
        In memory: a pandas frame with X's index, or for an array a NumPy record array.

    Examples
    --------
    With a `distributed.Client` running. ENN removes the "b" at 3, which is row 2.

    >>> import dask.array as da
    >>> import isel_rs.dask
    >>> X, y = da.from_array([[0], [1], [3], [6], [10], [20], [26], [33]], 4), list("aabaabbb")
    >>> table = isel_rs.dask.explain("enn", X, y)
    >>> bool(table["kept"][2]), str(table["reason"][2])
    (False, 'noise')
    """
    by_row = {"sample_weight": sample_weight, "keep": keep}
    with running(selector, X, y, client, block_rows, explains=True, **by_row) as run:
        return run.selector._explanation(run.partitions.index_frame(), run.training, run.selection)


@plain_signature
def take_rows(collection: Any, rows: ArrayLike, *, client: Any = None) -> Any:
    """The rows of a Dask array or data frame at ascending positions, such as `sample_indices_`.

    Use it for columns that were left out of X. Pass the very frame that X was taken from.

    Parameters
    ----------
    collection : Dask array or data frame
        The table to take rows from.
    rows : array of int
        Their positions, ascending.
    client : distributed.Client, default=the current one
        The cluster.

    Returns
    -------
    Dask array or data frame
        Those rows, untouched.

    Examples
    --------
    With a `distributed.Client` running.

    >>> import dask.array as da
    >>> import isel_rs.dask
    >>> X = da.from_array([[10], [11], [12], [13]], 2)
    >>> isel_rs.dask.take_rows(X, [0, 3]).compute().tolist()
    [[10], [13]]
    """
    check_collection(collection, "collection")
    positions = np.asarray(rows)
    is_whole = positions.dtype.kind in "iu" or not positions.size  # NumPy takes [] for floats
    if positions.ndim != 1 or not is_whole or (positions[1:] < positions[:-1]).any():
        raise ValueError("rows must be a list of positions, ascending.")
    with opened(client) as cluster:
        partitions = Partitions(cluster, collection)
        partitions.check_repeatable()
        if len(positions) and not 0 <= positions[0] <= positions[-1] < partitions.starts[-1]:
            raise ValueError(f"rows must lie between 0 and {partitions.starts[-1] - 1}.")
        return partitions.take(positions.astype(np.intp))
