"""The core's neighbour search and distances, on any table.

The options `metric`, `scale`, `categorical_features`, `feature_weights`, `search`, `recall`,
`n_jobs` and `progress` are those of `Selector`, but no weights are learned here: pass a selector's
`feature_weights_`. The distance is fitted to X, and ties go to the earlier row of X.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from isel_rs import _core
from isel_rs._bridge import core_table, distance_options, naming_places, neighbor_count, to_json
from isel_rs._execution import Progress, reporting
from isel_rs._options import Options, Search
from isel_rs._reading import read_features, require_dense
from isel_rs._tables import read_queries
from isel_rs._tables.labels import read_every_label

_Result = TypeVar("_Result")
Neighbors = tuple[NDArray[np.float64], NDArray[np.intp]]


class _Call:
    """X, and perhaps labels and queries, ready for one call of the core."""

    def __init__(self, X: Any, y: Any, queries: Any, queries_name: str, options: Options) -> None:
        self._options = options
        features = read_features(X, options)
        self.codes = None
        if y is not None:
            labels = read_every_label(y)
            labels.check_length(features.values.shape[0])
            self.codes = labels.codes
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

    Without queries, each row's nearest other rows. If X has fewer than `n_neighbors` to offer,
    all are returned. Only HVDM needs the labels `y`. To ask more than once, keep a `NeighborIndex`.
    """
    distance = metric, scale, categorical_features, feature_weights
    options = Options(*distance, n_jobs, progress, search=search, recall=recall)
    call = _Call(X, y, queries, "queries", options)
    inputs = (call.table, call.queries, neighbor_count(n_neighbors))
    distances, indices = call.run(_core.kneighbors, *inputs)
    return distances, indices.view(np.intp)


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
    """Each row's nearest row of another class, as `(distances, indices)`, one entry a row."""
    if y is None:
        raise ValueError("nearest_enemy needs the labels y.")
    distance = metric, scale, categorical_features, feature_weights
    options = Options(*distance, n_jobs, progress, search=search, recall=recall)
    call = _Call(X, y, None, "", options)
    found = call.run(_core.nearest_enemy, call.table)
    return found[0][:, 0], found[1][:, 0].view(np.intp)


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

    A row with a missing value is at a distance above 0 even from itself. Only HVDM needs the
    labels `y` of X.
    """
    options = Options(metric, scale, categorical_features, feature_weights, n_jobs, progress)
    call = _Call(X, y, Y, "Y", options)
    inputs = (call.table, call.queries)
    return call.run(_core.pairwise_distances, *inputs)
