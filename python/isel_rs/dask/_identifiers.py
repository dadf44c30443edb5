"""Which columns of a table on a cluster are identifiers or free text.

A candidate column comes to the client whole, one at a time, with its long texts abridged.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isel_rs._tables import Columns
from isel_rs._tables.column_options import given_weights
from isel_rs._tables.columns import Mask
from isel_rs._tables.containers import as_series
from isel_rs._tables.identifiers import (
    abridged,
    apart_from_a_grid,
    is_free_text,
    is_identifier,
    least_distinct_share,
)
from isel_rs.dask._partitions import Partitions


def counts_of(cells: NDArray[np.float64]) -> tuple[float, float]:
    """The numbers of values and of distinct ones, or NaN if any value has a fraction.

    Category keys are whole numbers too. Beyond 2**53 floats merge integers, so all are counted.
    """
    present = cells[~np.isnan(cells)]
    if (np.floor(present) != present).any():
        return np.nan, np.nan
    is_exact = np.abs(present).max(initial=0) <= 2**53
    return len(present), len(np.unique(present) if is_exact else present)


def find_identifiers(
    partitions: Partitions, columns: Columns, counts: list[Any], feature_weights: Any
) -> Mask:
    """`counts` holds each partition's `counts_of` each column, or none if none are sought."""
    names, identifiers = columns.names, np.zeros(len(columns), bool)
    if names is None or not all(map(len, counts)):
        return identifiers
    n_values, most_distinct = np.sum(counts, axis=0).T
    is_weighted = given_weights(feature_weights, names, len(names))[1]
    for j in np.flatnonzero(~is_weighted & ~columns.dates).tolist():
        is_distinct = most_distinct[j] >= least_distinct_share(names, j) * n_values[j]
        if is_distinct and n_values[j] and j not in (columns.vector_lengths or ()):
            column = _fetched(partitions, j)
            identifiers[j] = column is not None and is_identifier(column, names, j)
    return apart_from_a_grid(identifiers, columns.nominal, names)


def find_text(partitions: Partitions, names: Sequence[Hashable] | None, among: Mask) -> Mask:
    """Which of these columns hold free text."""
    found, names = np.zeros(len(among), bool), range(len(among)) if names is None else names
    for j in np.flatnonzero(among).tolist():
        found[j] = is_free_text(_fetched(partitions, j), names, j)
    return found


def _fetched(partitions: Partitions, position: int) -> Any:
    cluster, keys = partitions.cluster, partitions.filled()
    parts = cluster.results(cluster.start("column", short_column, key, position) for key in keys)
    return as_series(pd.concat(parts))


def short_column(partition: Any, position: int) -> Any:
    """One column of a partition, with its long texts abridged."""
    column = pd.DataFrame(partition).iloc[:, position].reset_index(drop=True)
    values = getattr(column.dtype, "categories", column)
    is_text = pd.api.types.infer_dtype(values) == "string"
    return column.map(abridged, na_action="ignore") if is_text else column
