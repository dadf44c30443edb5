"""An index held by the core, and the calls that are made on it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from isel_rs import _core
from isel_rs._bridge import core_table, naming_places, place_error
from isel_rs._execution import is_watched, reporting
from isel_rs._options import Options
from isel_rs._reading import require_dense
from isel_rs._tables import Columns, FeatureMatrix

_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False)
class Searcher:
    """An index, with how its table was read."""

    index: _core.Index
    columns: Columns
    is_precomputed: bool
    column_of: NDArray[np.intp] | None = None
    """The columns of precomputed queries that are the index's rows, if not all of them."""

    def ask(
        self,
        call: Callable[..., _Result],
        queries: FeatureMatrix | None,
        setting: Any,
        n_neighbors: Any,
        options: Options,
        name: str,
        context: _core.Context | None = None,
    ) -> _Result:
        """`call(queries, setting, context, report)`. Errors call the queries `name`."""
        table = None
        try:
            if queries is not None:
                if self.is_precomputed:
                    require_dense(queries)
                if self.column_of is not None:
                    queries = FeatureMatrix(queries.values[:, self.column_of], queries.columns)
                table = core_table(queries)
                is_count = isinstance(n_neighbors, int | np.integer) and 0 < n_neighbors < 2**31
                is_small = is_count and self.index.is_small(table, n_neighbors)
                if is_small and not (is_watched(options.progress) or options.is_approximate):
                    return call(table, setting, None, None)
            with reporting(options.progress) as report:
                return call(table, setting, context or options.context(), report)
        except _core.PlacedError as error:
            raise place_error(error, name, self.columns, None, self.column_of) from None

    def to_arrays(self) -> dict[str, Any]:
        """The same in dicts, words and NumPy arrays, which any later release can unpickle."""
        return {
            "index": np.frombuffer(self.index.to_bytes(), np.uint8),
            "columns": dict(vars(self.columns)),
            "is_precomputed": self.is_precomputed,
            "column_of": self.column_of,
        }

    @classmethod
    def from_arrays(cls, state: dict[str, Any], options: Options) -> "Searcher":
        try:
            index = _core.Index.from_bytes(state["index"].tobytes(), options.context())
        except _core.PlacedError as error:
            raise ValueError(f"malformed saved index: {error.args[0]}") from None
        return cls(index, Columns(**state["columns"]), state["is_precomputed"], state["column_of"])

    @classmethod
    def of_prototypes(
        cls,
        geometry: dict[str, Any],
        prototypes: FeatureMatrix,
        rows: NDArray[np.intp],
        context: _core.Context,
    ) -> "Searcher":
        """Index the `rows` of a training table, in the distance that was fitted to it."""
        with naming_places("X", prototypes.columns, rows):
            index = _core.Index.for_queries(geometry, core_table(prototypes), context)
        is_precomputed = geometry["metric"] == "precomputed"
        return cls(index, prototypes.columns, is_precomputed, rows if is_precomputed else None)
