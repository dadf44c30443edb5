"""Kept rows that vote on new ones, in the distance that they were selected in."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from isel_rs import _core
from isel_rs._bridge import to_json
from isel_rs._execution import new_context
from isel_rs._options import Options
from isel_rs._search import Searcher
from isel_rs._tables import Columns, FeatureMatrix
from isel_rs._training import Training


def voting(n_neighbors: Any, weights: Any) -> str:
    """The core's `Voting`."""
    is_plain = type(n_neighbors) is int and type(weights) is str
    return (_cached_voting if is_plain else _voting)(n_neighbors, weights)


def _voting(n_neighbors: Any, weights: Any) -> str:
    return to_json({"n_neighbors": n_neighbors, "weights": weights})


_cached_voting = lru_cache(_voting)


class Prototypes:
    """The rows `rows` of a training table, indexed in the order that breaks ties."""

    def __init__(
        self, searcher: Searcher, codes: NDArray[np.uint32], rows: NDArray[np.intp], n_classes: int
    ) -> None:
        self.searcher, self.codes, self.rows = searcher, codes, rows
        self._core = _core.Classifier(searcher.index, codes, n_classes)

    @classmethod
    def of(
        cls, training: Training, features: FeatureMatrix, kept: NDArray[np.intp] | None
    ) -> "Prototypes":
        """The rows `kept` (None is all) of the table that `training` was made from."""
        rows, codes = training.in_working_order(kept)
        if len(rows) == 0:
            raise ValueError("No row was kept, so none can vote. Set min_per_class to 1 or more.")
        # Precomputed queries bring their own distances, so those among the rows are not needed.
        cells = (
            np.zeros((len(rows), 1)) if training.options.is_precomputed else features.values[rows]
        )
        prototypes = FeatureMatrix(cells, features.columns)
        searcher = Searcher.of_prototypes(training.geometry, prototypes, rows, training.context)
        return cls(searcher, codes, rows, len(training.labels.classes))

    def vote(
        self,
        queries: FeatureMatrix,
        n_neighbors: Any,
        options: Options,
        weights: Any = "uniform",
        *,
        as_shares: bool = False,
        context: _core.Context | None = None,
    ) -> NDArray[Any]:
        """Each query's winning class code, or each class's share of its votes.

        Precomputed queries hold their distances to every training row, kept or not.
        """
        call: Any = self._core.predict_proba if as_shares else self._core.predict
        setting = voting(n_neighbors, weights)
        ask = self.searcher.ask
        votes: NDArray[Any] = ask(call, queries, setting, n_neighbors, options, "X", context)
        return votes

    def to_arrays(self) -> dict[str, Any]:
        """The same in dicts, words and NumPy arrays, which any later release can unpickle."""
        return {**self.searcher.to_arrays(), "codes": self.codes, "rows": self.rows}

    @classmethod
    def from_arrays(cls, state: dict[str, Any], n_classes: int, options: Options) -> "Prototypes":
        open_searcher = Searcher.from_arrays if "index" in state else _from_cells
        codes = np.require(state["codes"], np.uint32, "A")
        return cls(open_searcher(state, options), codes, state["rows"], n_classes)


def _from_cells(state: dict[str, Any], options: Options) -> Searcher:
    """Format 1 holds the prototypes' cells and the geometry, in place of their index."""
    columns, cells = Columns(**state["columns"]), state["cells"]
    if isinstance(cells, dict):
        parts = (cells["data"], cells["indices"], cells["indptr"])
        cells = sparse.csr_array(parts, shape=(len(state["rows"]), columns.starts()[-1]))
    else:
        cells = np.require(cells, requirements="A")
    geometry = {
        name: field if isinstance(field, str) else np.require(field, requirements="A")
        for name, field in state["geometry"].items()
    }
    prototypes, context = FeatureMatrix(cells, columns), new_context(options.n_jobs)
    return Searcher.of_prototypes(geometry, prototypes, state["rows"], context)
