"""The core's neighbour search and distances, on any table."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from isel_rs import _core
from isel_rs._bridge import core_table, distance_options, naming_places, neighbor_count, to_json
from isel_rs._execution import Progress, reporting
from isel_rs._help import plain_signature
from isel_rs._options import Options, Search
from isel_rs._reading import read_features, require_dense
from isel_rs._tables import read_queries
from isel_rs._tables.labels import read_codes

_Result = TypeVar("_Result")
Neighbors = tuple[NDArray[np.float64], NDArray[np.intp]]


class _Call:
    """X, and perhaps labels and queries, ready for one call of the core."""

    def __init__(self, X: Any, y: Any, queries: Any, queries_name: str, options: Options) -> None:
        self._options = options
        features = read_features(X, options)
        self.codes = read_codes(y, features.values.shape[0])
        self._distance = to_json(distance_options(features, options))
        self._columns, self._name = features.columns, "X"
        with naming_places("X", features.columns):
            self.table = core_table(features)
        self.queries = None
        if queries is not None:
            others = read_queries(queries, features.columns, "the table searched", queries_name)
            if options.is_precomputed:
                require_dense(others)
            with naming_places(queries_name, features.columns):
                self.queries = core_table(others)
            self._name = f"X or {queries_name}"

    def run(self, function: Callable[..., _Result], *inputs: Any) -> _Result:
        options, context = self._options, self._options.context()
        with naming_places(self._name, self._columns), reporting(options.progress) as report:
            result = function(*inputs, self.codes, self._distance, context, report)
        options.reached_recall(function.__name__, context.measured_recall())
        return result


@plain_signature
def kneighbors(
    X: Any,
    n_neighbors: int,
    queries: Any = None,
    *,
    y: Any = None,
    metric: str = "euclidean",
    scale: str | None = "auto",
    categorical_features: Any = "from_dtype",
    feature_weights: Any = None,
    search: Search = "exact",
    recall: float = 0.95,
    n_jobs: int | None = -1,
    progress: Progress = "auto",
) -> Neighbors:
    """The rows of X nearest to each query, nearest first, as `(distances, indices)`.

    Ties go to the earlier row of X.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The rows to search.
    n_neighbors : int
        If X has fewer to offer, all are returned.
    queries : array, data frame or sparse matrix, optional
        Without queries, each row's nearest other rows are found.
    y : array, optional
        The labels of X, which only HVDM needs.

    Returns
    -------
    distances, indices : ndarray of shape (queries, neighbours)
        The indices are positions in X.

    Other Parameters
    ----------------
    metric, scale, categorical_features, feature_weights, search, recall, n_jobs, progress
        As for `Selector`, but no weights are learned here: pass a selector's `feature_weights_`.
        The distance is fitted to X.

    See Also
    --------
    NeighborIndex : Builds the index once, for many queries.

    Examples
    --------
    >>> import isel_rs as isel
    >>> distances, indices = isel.kneighbors([[0], [1], [3]], 2, queries=[[2.5]])
    >>> distances.tolist(), indices.tolist()
    ([[0.5, 1.5]], [[2, 1]])
    """
    distance = metric, scale, categorical_features, feature_weights
    options = Options(*distance, n_jobs, progress, search=search, recall=recall)
    call = _Call(X, y, queries, "queries", options)
    inputs = (call.table, call.queries, neighbor_count(n_neighbors))
    distances, indices = call.run(_core.kneighbors, *inputs)
    return distances, indices.view(np.intp)


@plain_signature
def nearest_enemy(
    X: Any,
    y: Any,
    *,
    metric: str = "euclidean",
    scale: str | None = "auto",
    categorical_features: Any = "from_dtype",
    feature_weights: Any = None,
    search: Search = "exact",
    recall: float = 0.95,
    n_jobs: int | None = -1,
    progress: Progress = "auto",
) -> Neighbors:
    """Each row's nearest row of another class, as `(distances, indices)`, one entry a row.

    Ties go to the earlier row of X.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The rows.
    y : array or column
        Each row's class.

    Returns
    -------
    distances, indices : ndarray of shape (rows,)
        The indices are positions in X.

    Other Parameters
    ----------------
    metric, scale, categorical_features, feature_weights, search, recall, n_jobs, progress
        As for `Selector`, but no weights are learned here: pass a selector's `feature_weights_`.
        The distance is fitted to X.

    Examples
    --------
    >>> import isel_rs as isel
    >>> distances, indices = isel.nearest_enemy([[0], [1], [3]], ["a", "a", "b"])
    >>> distances.tolist(), indices.tolist()
    ([3.0, 2.0, 2.0], [2, 2, 1])
    """
    if y is None:
        raise ValueError("nearest_enemy needs the labels y.")
    distance = metric, scale, categorical_features, feature_weights
    options = Options(*distance, n_jobs, progress, search=search, recall=recall)
    call = _Call(X, y, None, "", options)
    found = call.run(_core.nearest_enemy, call.table)
    return found[0][:, 0], found[1][:, 0].view(np.intp)


@plain_signature
def pairwise_distances(
    X: Any,
    Y: Any = None,
    *,
    y: Any = None,
    metric: str = "euclidean",
    scale: str | None = "auto",
    categorical_features: Any = "from_dtype",
    feature_weights: Any = None,
    n_jobs: int | None = -1,
    progress: Progress = "auto",
) -> NDArray[np.float64]:
    """The distance from each row of X to each row of Y, or of X itself.

    A row with a missing value is at a distance above 0 even from itself.

    Parameters
    ----------
    X : array, data frame or sparse matrix
        The rows.
    Y : array, data frame or sparse matrix, optional
        Other rows, with the same columns.
    y : array, optional
        The labels of X, which only HVDM needs.

    Returns
    -------
    ndarray of shape (rows of X, rows of Y)
        The distances.

    Other Parameters
    ----------------
    metric, scale, categorical_features, feature_weights, n_jobs, progress
        As for `Selector`, but no weights are learned here: pass a selector's `feature_weights_`.
        The distance is fitted to X.

    Examples
    --------
    >>> import isel_rs as isel
    >>> isel.pairwise_distances([[0, 0], [3, 4]]).tolist()
    [[0.0, 5.0], [5.0, 0.0]]
    """
    options = Options(metric, scale, categorical_features, feature_weights, n_jobs, progress)
    call = _Call(X, y, Y, "Y", options)
    return call.run(_core.pairwise_distances, call.table, call.queries)
