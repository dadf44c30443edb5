"""Partitions as blocks of cells, with every column read as it would be in the whole table."""

import operator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from isel_rs._bridge import warn_of_identifiers
from isel_rs._tables import Columns, read_table
from isel_rs._tables.cells import is_identifier
from isel_rs._tables.containers import as_series
from isel_rs._tables.features import Mask
from isel_rs.dask._cluster import Block
from isel_rs.dask._partitions import Partitions


@dataclass(frozen=True)
class _Findings:
    """What one partition shows of the columns."""

    columns: Columns
    has_values: Mask
    may_identify: Mask
    is_block: bool
    """Whether the partition can serve as its own cells."""


def read_blocks(
    partitions: Partitions, categorical_features: Any, feature_weights: Any
) -> tuple[dict[int, int], Columns]:
    """The key of the cells of each partition that has rows, by its number, and their columns."""
    cluster, lengths = partitions.cluster, np.diff(partitions.starts)
    if not lengths.any():
        raise ValueError("X has no rows.")
    options = (categorical_features, feature_weights)
    read = {
        number: cluster.start("read", _read, partitions.keys[number], number, _Options(*options))
        for number in np.flatnonzero(lengths).tolist()
    }
    found = cluster.results(
        cluster.start("findings", operator.getitem, key, 1) for key in read.values()
    )
    findings = dict(zip(read, found, strict=True))
    blocks = {}
    for number, key in read.items():
        if findings[number].is_block:
            blocks[number] = cluster.share(partitions.keys[number])
        else:
            blocks[number] = cluster.start("cells", operator.getitem, key, 0)
        cluster.release(key)
    columns = _without_identifiers(partitions, _agreed_columns(findings), found)
    warn_of_identifiers(columns)
    return blocks, columns


@dataclass(frozen=True)
class _Options:
    categorical_features: Any
    feature_weights: Any


def _read(partition: Any, number: int, options: _Options) -> tuple[Block | None, _Findings]:
    try:
        table = read_table(
            partition, options.categorical_features, options.feature_weights, find_identifiers=False
        )
    except (TypeError, ValueError) as error:
        place = f" (This is partition {number}, whose rows count from 0.)"
        raise type(error)(f"{error}{place if ' row ' in str(error) else ''}") from None
    cells, columns = table.values, table.columns
    may_identify = np.zeros(len(columns), bool)
    if columns.names is not None and columns.weights is None:
        may_identify[:] = [_is_distinct_and_whole(column) for column in cells.T]
    is_block = cells is partition
    findings = _Findings(columns, ~np.isnan(cells).all(axis=0), may_identify, is_block)
    return None if is_block else np.ascontiguousarray(cells), findings


def _is_distinct_and_whole(cells: NDArray[np.float64]) -> bool:
    """Every part of an identifier is; the keys of text are whole numbers too."""
    present = cells[~np.isnan(cells)]
    return bool((np.floor(present) == present).all()) and len(np.unique(present)) == len(present)


def _agreed_columns(findings: dict[int, _Findings]) -> Columns:
    """A column of Python objects is known by its values, so a partition without any has no say."""
    numbers, found = list(findings), list(findings.values())
    columns = found[0].columns
    for number, each in findings.items():
        if len(each.columns) != len(columns) or each.columns.names != columns.names:
            raise ValueError(f"Partitions {numbers[0]} and {number} of X have different columns.")
    has_values = np.array([each.has_values for each in found])
    nominal = np.array([each.columns.nominal for each in found])
    dates = np.array([each.columns.dates for each in found])
    first = (has_values.argmax(axis=0), np.arange(len(columns)))
    for at, column in np.argwhere(
        has_values & ((nominal != nominal[first]) | (dates != dates[first]))
    ):
        raise ValueError(
            f"In X, {columns.describe(int(column))} holds one kind of value in partition "
            f"{numbers[first[0][column]]} and another in partition {numbers[at]}. Make them one "
            "type, or name the column in categorical_features."
        )
    return replace(columns, nominal=nominal[first], dates=dates[first])


def _without_identifiers(
    partitions: Partitions, columns: Columns, findings: list[_Findings]
) -> Columns:
    """Each column that every partition suspects comes to the client alone, to be judged whole."""
    cluster, identifiers = partitions.cluster, np.zeros(len(columns), bool)
    keys = [key for key, n in zip(partitions.keys, np.diff(partitions.starts), strict=True) if n]
    for j in np.flatnonzero(np.all([each.may_identify for each in findings], axis=0)).tolist():
        parts = cluster.results(cluster.start("column", _column, key, j) for key in keys)
        column = as_series(pd.concat(parts))
        identifiers[j] = column is not None and is_identifier(column)
    if identifiers.all() or not identifiers.any():
        return columns
    nominal, weights = columns.nominal & ~identifiers, np.where(identifiers, 0.0, 1.0)
    return replace(columns, identifiers=identifiers, nominal=nominal, weights=weights)


def _column(partition: Any, position: int) -> Any:
    return partition.iloc[:, position].reset_index(drop=True)
