"""Which columns of a table on a cluster are identifiers or free text.

A candidate column comes to the client whole, one at a time, with its long texts abridged.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isel_rs._tables.cells import holds_times, kind_of
from isel_rs._tables.column_options import given_weights
from isel_rs._tables.columns import Mask
from isel_rs._tables.containers import Coded, Column, as_frame, as_series
from isel_rs._tables.features import is_screened
from isel_rs._tables.identifiers import (
    abridged,
    apart_from_a_grid,
    is_free_text,
    is_identifier,
    least_distinct_share,
)
from isel_rs.dask._partitions import Partitions


def find_identifiers(
    partitions: Partitions, names: Sequence[Hashable], feature_weights: Any
) -> Mask:
    """The identifiers of a frame that `feature_weights` gives no weight."""
    found, nominal = np.zeros((2, len(names)), bool)
    counts = partitions.gather("counts", _count_columns, len(names))
    # A value in several partitions is counted in each, so this sum is an upper bound.
    n_values, most_distinct = sum(counts, np.zeros((len(names), 2))).T
    is_weighted = given_weights(feature_weights, names, len(names))[1]
    for j in np.flatnonzero(~is_weighted & (n_values > 0)).tolist():
        if most_distinct[j] >= least_distinct_share(names, j) * n_values[j]:
            column = _fetched(partitions, j)
            found[j] = is_identifier(column, names, j)
            nominal[j] = found[j] and kind_of(column) == "nominal"
    return apart_from_a_grid(found, nominal, names)


def _count_columns(partition: Any, n_columns: int) -> NDArray[np.float64]:
    """Each column's numbers of values and of distinct ones, or NaN if it is no identifier."""
    counts, frame = np.full((n_columns, 2), np.nan), as_frame(partition)
    if frame is not None and len(frame.names) == n_columns and not is_screened(partition):
        for j in set(range(n_columns)).difference(frame.fractional):
            with suppress(TypeError):  # vectors, or cells that cannot be read
                counts[j] = _count(frame.column(j))
    return counts


def _count(column: Column) -> tuple[float, float]:
    if holds_times(column):
        return np.nan, np.nan
    if isinstance(column, Coded):
        return int((column.codes >= 0).sum()), len(column.distinct)
    values = column.values if column.missing is None else column.values[~column.missing]
    if values.dtype.kind == "f":
        values = values[np.isfinite(values)]
        if (np.floor(values) != values).any():
            return np.nan, np.nan
    return len(values), len(np.unique(values))


def find_text(partitions: Partitions, names: Sequence[Hashable] | None, among: Mask) -> Mask:
    """Which of these columns hold free text."""
    found, names = np.zeros(len(among), bool), range(len(among)) if names is None else names
    for j in np.flatnonzero(among).tolist():
        found[j] = is_free_text(_fetched(partitions, j), names, j)
    return found


def _fetched(partitions: Partitions, position: int) -> Any:
    return as_series(pd.concat(partitions.gather("column", short_column, position)))


def short_column(partition: Any, position: int) -> Any:
    """One column of a partition, with its long texts abridged."""
    column = pd.DataFrame(partition).iloc[:, position].reset_index(drop=True)
    values = getattr(column.dtype, "categories", column)
    is_text = pd.api.types.infer_dtype(values) == "string"
    return column.map(abridged, na_action="ignore") if is_text else column
