"""A neighbour index that is built once, and then answers any number of queries."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from isel_rs import _core
from isel_rs._bridge import core_table, distance_options, naming_places, neighbor_count, to_json
from isel_rs._execution import Progress, reporting
from isel_rs._help import plain_signature
from isel_rs._options import Options, Search
from isel_rs._reading import read_features
from isel_rs._search import Searcher
from isel_rs._stored import check_format, with_format
from isel_rs._tables import read_queries
from isel_rs._tables.labels import read_codes


@plain_signature
class NeighborIndex:
    """The rows of X, indexed for neighbour queries.

    It holds its own copy of X, pickles, and serves many threads at once. Ties go to the earlier
    row of X.

    Parameters
    ----------
    X : array, sparse matrix or data frame
    y : array, optional
        The labels, which only HVDM needs.
    metric, scale, categorical_features, feature_weights, n_jobs, progress
        As for `kneighbors`. The distance is fitted to X, and a column that is constant in X is not
        scaled.
    search : {"exact", "approximate"}, default="exact"
        With "approximate", `query` and `graph` may miss some neighbours. The first call with each
        `n_neighbors` tunes the search on the rows of X, which suits queries that are like them.
        A batch of 2,000 or more is checked, and searched harder if need be. `within` is exact.
    recall : float, default=0.95
        The share of the true neighbours that an approximate search must find.

    Attributes
    ----------
    recall_ : float
        The recall on the sample that the last call was tuned on; 1.0 if it was exact.

    See Also
    --------
    kneighbors : The same search, in one call.

    Examples
    --------
    >>> import isel_rs as isel
    >>> index = isel.NeighborIndex([[0], [1], [3]])
    >>> distances, indices = index.query([[2.5]], n_neighbors=2)
    >>> distances.tolist(), indices.tolist()
    ([[0.5, 1.5]], [[2, 1]])
    >>> index.within(1.0).toarray().tolist()
    [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 0.0]]
    """

    __module__ = "isel_rs"  # a pickle names it, so every release must have it

    def __init__(
        self,
        X: Any,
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
    ) -> None:
        measure = metric, scale, categorical_features, feature_weights
        options = Options(*measure, n_jobs, progress, search=search, recall=recall)
        context, features = options.context(), read_features(X, options)
        codes = read_codes(y, features.values.shape[0])
        columns, distance = features.columns, to_json(distance_options(features, options))
        with naming_places("X", columns), reporting(progress) as report:
            table = core_table(features)
            del features  # a converted copy need not outlive the core's
            index = _core.Index(table, codes, distance, context, report)
        self._searcher = Searcher(index, columns, options.is_precomputed)
        self._options = Options(n_jobs=n_jobs, progress=progress, search=search, recall=recall)
        self.recall_ = options.reached_recall("the index", context.measured_recall())

    def __len__(self) -> int:
        return self._searcher.index.n_rows()

    def __repr__(self) -> str:
        return f"<NeighborIndex of {len(self):,} rows × {len(self._searcher.columns):,} columns>"

    def query(
        self, queries: Any = None, n_neighbors: int = 10
    ) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """The rows nearest to each query, nearest first, as `(distances, indices)`.

        Without queries, each row's nearest other rows. If there are fewer than `n_neighbors` to
        offer, all are returned. Precomputed queries hold their distances to the rows.
        """
        k = neighbor_count(n_neighbors)
        distances, indices = self._ask(self._searcher.index.query, queries, k, n_neighbors)
        return distances, indices.view(np.intp)

    def within(self, radius: float, queries: Any = None) -> sparse.csr_matrix:
        """The distances that are at most `radius`, from each query to the rows, nearest first.

        Without queries, from each row to the others. A distance of 0 is a stored entry.
        """
        if isinstance(radius, bool) or not isinstance(radius, Real):
            raise ValueError(
                f"invalid radius: must be a number, not {type(radius).__name__}. "
                "The call is within(radius, queries)."
            )
        return self._matrix(*self._ask(self._searcher.index.within, queries, float(radius), 1))

    def graph(self, n_neighbors: int = 10, queries: Any = None) -> sparse.csr_matrix:
        """The distances to each query's nearest rows, as scikit-learn takes for "precomputed".

        Without queries, each row comes first in its own list, at a stored distance of 0, and its
        `n_neighbors` nearest others follow.
        """
        k = neighbor_count(n_neighbors)
        return self._matrix(*self._ask(self._searcher.index.graph, queries, k, n_neighbors))

    def _ask(self, call: Any, queries: Any, setting: Any, n_neighbors: Any) -> Any:
        if queries is not None:
            queries = read_queries(queries, self._searcher.columns, "the index", "queries")
        options = self._options
        context = options.context() if options.is_approximate else None
        found = self._searcher.ask(call, queries, setting, n_neighbors, options, "queries", context)
        if context is not None:
            self.recall_ = context.measured_recall() or 1.0
        return found

    def _matrix(
        self, distances: NDArray[np.float64], indices: NDArray[np.uintp], starts: NDArray[np.uintp]
    ) -> sparse.csr_matrix:
        parts = (distances, indices.view(np.intp), starts.view(np.intp))
        return sparse.csr_matrix(parts, shape=(len(starts) - 1, len(self)))

    def __getstate__(self) -> dict[str, Any]:
        options = {name: getattr(self._options, name) for name in ("n_jobs", "search", "recall")}
        # A callback belongs to the program that made it, and may not pickle.
        options["progress"] = "auto" if callable(self._options.progress) else self._options.progress
        return with_format({**self._searcher.to_arrays(), "options": options})

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = check_format(state, self)
        self._options, self.recall_ = Options(**state["options"]), 1.0
        self._searcher = Searcher.from_arrays(state, self._options)
